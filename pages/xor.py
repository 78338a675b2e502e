"""Small networks on points in a plane."""

import streamlit as st

from nnplay.ui import controls, own_data
from nnplay.ui.workbench import Workbench

bench = Workbench("xor")

with bench.stage:  # first, since it is what the visitor waits for
    bench.show_views()

with bench.sliders:
    st.title("XOR and other shapes", anchor=False)
    controls.presets(bench)
    controls.several(bench, controls.MAIN_SLIDERS)

with bench.more:
    bench.show_buttons()
    bench.section("Data", own_data.plane_data)
    bench.section("Network", controls.dense_layers)
    bench.section("Training", controls.training)
