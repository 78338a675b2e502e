"""Draw digits, or bring a picture of some, and the networks read them."""

import streamlit as st

from nnplay.ui import drawing, reading
from nnplay.ui.share import share

SOURCES = {"Draw": drawing.canvas, "Upload": reading.uploaded, "Camera": reading.photographed}

with st.container(key="drawbench"):
    with st.container(key="sliders", gap="xsmall"):
        st.title("Draw a digit", anchor=False)
        source = st.segmented_control(
            "Source", SOURCES, default="Draw", required=True, label_visibility="collapsed"
        )
        picture = SOURCES[source]()

    with st.container(key="stage", gap="xsmall"):
        reading.show(picture)
        reading.offer_training()

    with st.container(key="more", gap="xsmall"):
        if source == "Draw":
            drawing.tools()
        share({})
