"""The Share button."""

import html
import io
from collections.abc import Iterable
from urllib.parse import urlencode, urlsplit

import segno
import streamlit as st

from nnplay import links
from nnplay.errors import InputError
from nnplay.spec import Spec
from nnplay.ui import address, words

QR_LENGTH = 1200  # a denser code cannot be read from the back of a room


def share(query: address.Query, specs: Iterable[Spec] = (), hideable: Iterable[str] = ()) -> None:
    popover = st.popover("Share", icon=":material/share:", key="share", on_change="rerun")
    if not popover.open:
        return
    with popover:
        if any(spec.dataset == "table" for spec in specs):
            st.warning(
                "An uploaded table cannot travel in a link, which holds only the settings. "
                "To send the data too, save the run under Take home."
            )
        text, picture = st.container(key="share-layout").columns((3, 2))
        with text:
            query = _with_hidden(query, list(hideable))
            try:
                links.check_length(query)
            except InputError as error:
                words.error(f"{error} Share fewer runs or painted points.")
                return
            link = _show_link(query)
        with picture:
            _show_code(link)


def _with_hidden(query: address.Query, hideable: list[str]) -> address.Query:
    if not hideable:
        return query
    hidden = st.multiselect(
        "Hide controls",
        hideable,
        [name for name in query.get("hide", "").split("-") if name in hideable],
        format_func=lambda name: address.HIDEABLE[name],
        help="Whoever opens the link will not see these.",
    )
    others = {name: value for name, value in query.items() if name != "hide"}
    return others | ({"hide": "-".join(hidden)} if hidden else {})


def _show_link(query: address.Query) -> str:
    page = st.context.url or ""
    link = f"{page}?{urlencode(query)}".removesuffix("?")
    st.code(link, language=None)
    embedded = html.escape(f"{page}?{urlencode(query | {'embed': 'true'})}")
    with st.expander("Embed in a page"):
        frame = f'<iframe src="{embedded}" width="100%" height="760" title="nnplay"></iframe>'
        st.code(frame, language="html")
    if urlsplit(page).hostname in ("localhost", "127.0.0.1"):
        st.caption("This link works on this computer only. `nnplay --host 0.0.0.0` serves a room.")
    return link


def _show_code(link: str) -> None:
    if len(link) > QR_LENGTH:
        st.caption("This link is too long for a QR code.")
        return
    picture = io.BytesIO()
    segno.make(link, error="l", micro=False).save(picture, kind="png", scale=20)
    st.image(picture, width="stretch", alt="The link as a QR code")
