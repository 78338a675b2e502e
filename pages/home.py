"""What nnplay is, shown by a network that learns while the visitor reads."""

import streamlit as st

from nnplay.figures import plane_scenes
from nnplay.presets import preset
from nnplay.ui import player, shell
from nnplay.ui.bench import Bench
from nnplay.ui.share import share

DOORS = {
    "xor": ("scatter_plot", "Start with XOR", "Four points that no straight line can split."),
    "mlp": ("hub", "Teach it digits", "An MLP learns 55,000 handwritten digits."),
    "cnn": ("grid_on", "Look inside a CNN", "Train one to 99%, then follow a digit through."),
    "draw": ("draw", "Draw your own", "Write a number and have it read."),
    "lessons": ("school", "Take a lesson", "Three guided tours of 15 minutes each."),
}

bench = Bench("home", preset("spiral").changed(hidden=(8, 8, 8), epochs=400))
bench.start()

with st.container(key="hero"):
    st.title("Watch a neural network learn", anchor=False)
    st.markdown("This one untangles two spirals. Open a page and move a slider to train your own.")
    player.play(bench, "player", plane_scenes.showcase(bench.recording), speed=18)

with st.container(horizontal=True, key="doors"):
    for name, (icon, label, about) in DOORS.items():
        with st.container(border=True, gap=None, height="stretch"):
            st.page_link(shell.page(name), label=f"**{label}**", icon=f":material/{icon}:")
            st.caption(about)

with st.container(horizontal=True, vertical_alignment="center"):
    st.caption("MNIST is by Y. LeCun, C. Cortes and C. Burges, under CC BY-SA 3.0.")
    share({})
