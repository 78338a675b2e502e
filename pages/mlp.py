"""A multilayer perceptron on MNIST."""

import streamlit as st

from nnplay.ui import controls
from nnplay.ui.workbench import Workbench

bench = Workbench("mlp")

with bench.stage:  # first, since it is what the visitor waits for
    bench.show_views()

with bench.sliders:
    st.title("Digits, with an MLP", anchor=False)
    controls.presets(bench)
    controls.several(bench, controls.MAIN_SLIDERS)

with bench.more:
    bench.show_buttons()
    bench.section("Data", controls.digit_data)
    bench.section("Network", controls.dense_layers)
    bench.section("Training", controls.training)
