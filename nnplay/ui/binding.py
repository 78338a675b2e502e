"""Widgets whose value is kept elsewhere, such as in a spec, and can change without them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st


@dataclass
class _Tie:
    """Streamlit keeps the callback of every widget that a session ever had. Callbacks reach a page
    and its run only through this, so that old ones hold on to neither."""

    key: str
    heard: Any  # the widget's value, as far as it has been acted on
    changed: Callable[[Any], None]
    renewals: int = 0

    def hear(self, key: str) -> None:
        if key == self.key:
            new = st.session_state[key]
            self.changed(new)
            self.heard = new


def bound(name: str, value: Any, changed: Callable[[Any], None]) -> dict[str, Any]:
    """Arguments that tie a widget to a value kept elsewhere."""
    state = st.session_state
    tie = state.setdefault("ties", {}).setdefault(name, _Tie(name, value, changed))
    tie.changed = changed
    if tie.key in state and state[tie.key] != value:
        # A script run that is overtaken by the next loses its callbacks, and a last move with them.
        if state[tie.key] != tie.heard:
            tie.hear(tie.key)
            st.rerun()
        # Requests under way still carry the old value, which would pass for a move back to it.
        # So a new widget takes this one's place.
        tie.renewals += 1
        tie.key = f"{tie.renewals}-{name}"
    if tie.key not in state:
        state[tie.key] = value
    tie.heard = value
    return {"key": tie.key, "on_change": partial(tie.hear, tie.key)}
