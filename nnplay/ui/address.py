"""Keeping the address bar and the screen in step."""

import time
from collections import deque

import streamlit as st

from nnplay.links import MAX_LINK_LENGTH
from nnplay.spec import SETTINGS
from nnplay.ui.visitor import visitor

Query = dict[str, str]
# A request that crosses our change of address still carries the one before. After this long, an
# earlier address is the Back button instead.
ECHO_SECONDS = 5
HIDEABLE = {
    "presets": "Presets",
    "buttons": "Run buttons",
    "views": "Views",
    "settings": "All further settings",
} | {name: setting.label for name, setting in SETTINGS.items()}


def _replaced() -> deque[tuple[tuple[str, Query], float]]:
    """Earlier pages and queries, each with when we left it."""
    return st.session_state.setdefault("replaced_addresses", deque(maxlen=100))


def arrived(page: str) -> Query | None:
    """The query, if the visitor brought it, by a link or the Back button."""
    query, now = st.query_params.to_dict(), time.monotonic()
    echoes = [address for address, left in _replaced() if now - left < ECHO_SECONDS]
    ours = (page, query) in [st.session_state.get("address"), *echoes]
    if ours or not query or st.session_state.get("changed_by_hand"):
        return None
    asked = query.get("hide", "")[:MAX_LINK_LENGTH].split("-")
    visitor().hidden_controls = tuple(name for name in HIDEABLE if name in asked)
    return query


def write(page: str, query: Query) -> Query:
    st.session_state.changed_by_hand = False
    if visitor().hidden_controls:
        query = query | {"hide": "-".join(visitor().hidden_controls)}
    # The browser may be on the address that it sent, or already on the last one that we sent.
    possible = [(page, st.query_params.to_dict()), st.session_state.get("address")]
    outdated = [earlier for earlier in possible if earlier and earlier != (page, query)]
    _replaced().extend((earlier, time.monotonic()) for earlier in outdated)
    if outdated:
        st.query_params.from_dict(query)
    st.session_state.address = page, query
    return query
