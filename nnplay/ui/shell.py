"""What every page has in common: the server's start and end, navigation, and the look."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st
from streamlit import net_util
from streamlit.web.cli import main as streamlit_command

from nnplay.runs import scheduler
from nnplay.site import SITE

STATIC = Path(__file__).with_name("static")
PAGES = {
    "home": "Home",
    "xor": "XOR",
    "mlp": "MLP",
    "cnn": "CNN",
    "draw": "Draw",
    "compare": "Compare",
    "lessons": "Lessons",
}

# To judge a connection from another origin, Streamlit would look up this machine's addresses by
# contacting other hosts. There is no option against that.
net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    workers = scheduler.shared()
    gc.freeze()  # the imported modules stay for good, and collections need not visit them
    gc.enable()
    host, port = st.get_option("server.address"), st.get_option("server.port")
    prefix = st.get_option("server.baseUrlPath").strip("/")
    print(f"nnplay is at http://{host}:{port}/{prefix}", flush=True)
    try:
        yield
    finally:
        workers.close()


def serve(**server_options: object) -> int:
    """The same as `streamlit run app.py`, from any folder."""
    flags = [f"--server.{name}={value}" for name, value in server_options.items() if value]
    return streamlit_command(["run", str(SITE / "app.py"), *flags], prog_name="nnplay")


def page(name: str) -> st.Page:
    script = SITE / "pages" / f"{name}.py"
    return st.Page(script, title=PAGES[name], url_path=name, default=name == "home")


def main() -> None:
    chosen = st.navigation([page(name) for name in PAGES], position="top")
    title = f"{chosen.title} · nnplay" if chosen.url_path else "nnplay"
    st.set_page_config(title, str(STATIC / "icon.svg"), layout="wide")
    st.logo(str(STATIC / "icon.svg"), size="large")
    st.html(STATIC / "style.css")
    chosen.run()
