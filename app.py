"""The entry for `streamlit run app.py`."""

import streamlit as st

from nnplay.ui import shell

app = st.App(shell.main, lifespan=shell.lifespan)

if __name__ == "__main__":  # on a host that runs this file as a plain script instead
    shell.main()
