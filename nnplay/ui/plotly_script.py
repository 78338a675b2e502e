"""Serving Plotly's 4.7 MB script quickly.

Streamlit would compress it anew for every visitor, while all the others wait, and let no browser
keep it. Where the app runs as a plain script, Streamlit's way still works.
"""

import gzip
from functools import cache
from importlib.resources import files

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

FOLDER = files("plotly") / "package_data"
NAME = "plotly.min.js"


@cache
def _compressed() -> bytes:
    return gzip.compress((FOLDER / NAME).read_bytes(), compresslevel=1)


class PlotlyScript:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        wanted = scope["type"] == "http" and scope["path"].endswith(f"/{NAME}")
        if not wanted or "gzip" not in Headers(scope=scope).get("accept-encoding", ""):
            return await self.app(scope, receive, send)
        # Its address holds Plotly's version, so it can be kept for good.
        headers = {"Content-Encoding": "gzip", "Cache-Control": "public, max-age=31536000"}
        body = await run_in_threadpool(_compressed)
        await Response(body, media_type="text/javascript", headers=headers)(scope, receive, send)
