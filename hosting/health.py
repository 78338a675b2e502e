"""The container's health check: fails unless the server on this machine answers."""

import os
from http.client import HTTPConnection
from posixpath import join

prefix = os.environ.get("STREAMLIT_SERVER_BASE_URL_PATH", "").strip("/")
server = HTTPConnection("127.0.0.1", int(os.environ["STREAMLIT_SERVER_PORT"]), timeout=8)
server.request("GET", join("/", prefix, "_stcore/health"))
answer = server.getresponse()
# An unknown path gets the app's page, also with status 200.
raise SystemExit((answer.status, answer.read()) != (200, b"ok"))
