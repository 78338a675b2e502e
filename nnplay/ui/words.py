"""Showing text that may hold a visitor's own words."""

import re

import streamlit as st

_MARKUP = re.compile(r"[\\`*_{}\[\]<>#+!|~$&=]|^-|(?<=\d)\.(?=\s)")
# Streamlit finds links, icons and emoji even in escaped text. An invisible joiner breaks them up.
_LINK_OR_ICON = re.compile(r"(?<=:)(?=\S)|(?<=www)(?=\.)|(?<=@)", re.IGNORECASE)


def plain(text: object) -> str:
    """Markdown that shows as exactly this text."""
    one_line = " ".join(str(text).split())
    return _MARKUP.sub(r"\\\g<0>", _LINK_OR_ICON.sub("\N{WORD JOINER}", one_line))


def error(problem: object) -> None:
    st.error(plain(problem), icon=":material/error:")


def duration(seconds: float) -> str:
    return f"{max(1, round(seconds))} s" if seconds < 100 else f"{round(seconds / 60)} min"
