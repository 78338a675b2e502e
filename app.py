"""The entry for `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from nnplay.ui import shell
from nnplay.ui.plotly_script import PlotlyScript

app = st.App(shell.main, lifespan=shell.lifespan, middleware=[Middleware(PlotlyScript)])

if __name__ == "__main__":  # on a host that runs this file as a plain script instead
    shell.main()
