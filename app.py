"""The entry for `streamlit run app.py`."""

import streamlit as st

from nnplay.ui import shell

app = st.App(shell.main, lifespan=shell.lifespan)
