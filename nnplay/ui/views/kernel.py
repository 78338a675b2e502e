"""A kernel to edit by hand, slid over a digit."""

import numpy as np
import streamlit as st

from nnplay import scratch
from nnplay.data.mnist import SIDE
from nnplay.figures import cell as cell_figures
from nnplay.figures import digits, scene
from nnplay.figures.style import Json
from nnplay.insight.arithmetic import cell
from nnplay.layers import Layer
from nnplay.spec import SETTINGS
from nnplay.ui import player
from nnplay.ui.bench import Bench
from nnplay.ui.views.inside import chosen_digit

KERNELS = {
    "Vertical edges": [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]],
    "Horizontal edges": [[-1, -2, -1], [0, 0, 0], [1, 2, 1]],
    "Outline": [[-1, -1, -1], [-1, 8, -1], [-1, -1, -1]],
    "Blur": [[1, 2, 1], [2, 4, 2], [1, 2, 1]],
}


def kernel(bench: Bench) -> None:
    padding_rules, key = SETTINGS["padding"], bench.key("kernel-cell")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        image = chosen_digit(bench)
        start = st.selectbox("Start from", KERNELS, help="A well-known kernel.", width=190)
        help = "How many pixels the kernel moves at a time."
        stride = st.segmented_control("Stride", (1, 2, 3), default=1, required=True, help=help)
        padding = st.segmented_control(
            "Padding",
            padding_rules.options,
            default="same",
            required=True,
            format_func=padding_rules.show,
            help=padding_rules.help,
        )
    left, right = st.columns((2, 5))
    values = np.zeros((3, 3, 1, 1), np.float32)
    left.markdown("**Kernel**")
    cells = left.container(key="kernel-cells")
    for row, column in np.ndindex(3, 3):
        values[row, column] = cells.number_input(
            f"Row {row + 1}, column {column + 1}",
            -99.0,
            99.0,
            float(KERNELS[start][row][column]),
            1.0,
            "%g",
            label_visibility="collapsed",
            key=bench.key(f"kernel{start}{row}{column}"),
        )
    layer = Layer("conv", (SIDE, SIDE, 1), 1, size=3, stride=stride, padding=padding)
    layers = [layer, Layer("flatten", layer.outputs)]
    weights, side = [values, np.zeros(1, np.float32)], layer.outputs[0]
    traces = scratch.forward(layers, weights, image[None] / np.float32(255))
    at = digits.Montage(1, side).cell_at(*st.session_state.get(key, (0.66, 0.45)))
    field, outline = cell_figures.boxes(layers, 0, at).values()
    items = [
        digits.digit(image, "Input · 28×28", boxes=[field]),
        digits.signed(traces[0].a[0, ..., 0], f"Output · {side}×{side}", boxes=[outline]),
    ]

    def clicked(event: Json) -> None:
        st.session_state[key] = event["x"], event["y"]

    panels = [
        scene.tiles("Convolution", items, size=140, clicks=True, note="click to move the kernel"),
        *cell_figures.arithmetic(layer, cell(layers, weights, traces, 0, at)),
    ]
    with right:
        grid = scene.Grid(("a a a", "b c d"), "2fr 2fr 3fr", "auto auto", "auto")
        player.show(bench.key("kernel"), panels, grid, clicked)
