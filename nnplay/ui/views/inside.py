"""Views of one digit inside a trained network."""

import numpy as np
import streamlit as st

from nnplay.data import examples, mnist
from nnplay.figures import cell as cell_figures
from nnplay.figures import digits, scene
from nnplay.figures.scene import Grid
from nnplay.figures.style import Json
from nnplay.insight import attribution
from nnplay.insight.arithmetic import cell
from nnplay.layers import layer_names
from nnplay.network import Model
from nnplay.scratch.backpropagation import Trace
from nnplay.ui import player
from nnplay.ui.bench import Bench
from nnplay.ui.binding import bound


def chosen_digit(bench: Bench) -> np.ndarray:
    """Controls for a test image or the visitor's drawing. The choice holds across views."""
    state, images, drawn = st.session_state, mnist.test().images, bench.visitor.drawn_digit
    own = drawn is not None and state.get("own_digit", False)
    row = st.number_input(
        "Test image",
        0,
        len(images) - 1,
        help="Which of MNIST's 10,000 test images to use.",
        disabled=own,
        width=150,
        **bound("test-image", state.get("test_image", 0), lambda new: state.update(test_image=new)),
    )
    if drawn is not None:
        tie = bound("own-digit", own, lambda new: state.update(own_digit=new))
        st.toggle("My drawing", help="Uses the digit from the Draw page.", **tie)
    return drawn if own and drawn is not None else images[row]


def _answer(title: str, model: Model, image: np.ndarray) -> Json:
    chances = model.probabilities(image[None])[0]
    return scene.bars(title, chances, f"{chances.argmax()} · {chances.max():.1%}")


def _chosen_cell(bench: Bench, model: Model, traces: list[Trace]) -> tuple[int, tuple[int, ...]]:
    """Controls for a layer and a place in its output, which clicks set too."""
    key, names = bench.key("inspected"), layer_names(model.layers)
    positions = [*digits.shown_layers(model.layers), len(model.layers) - 1]
    position, at = st.session_state.get(key, (0, ()))
    position = position if position in positions else 0
    shape = model.layers[position].outputs
    if len(at) != len(shape) or any(index >= size for index, size in zip(at, shape, strict=True)):
        at = tuple(map(int, np.unravel_index(traces[position].a.argmax(), shape)))

    def choose(position: int, at: tuple[int, ...]) -> None:
        st.session_state[key] = position, at

    tie = bound(bench.key("inspected-layer"), position, lambda new: choose(new, ()))
    help = "The layer to look into. Clicking a picture chooses too."
    st.selectbox("Layer", positions, format_func=names.__getitem__, help=help, width=170, **tie)
    for axis, label in enumerate(("Row", "Column", "Map") if len(shape) > 1 else ("Node",)):
        tie = bound(
            bench.key(f"inspected-{label}{position}"),
            at[axis],
            lambda new, axis=axis: choose(position, (*at[:axis], new, *at[axis + 1 :])),  # type: ignore[misc]
        )
        st.number_input(label, 0, shape[axis] - 1, help="Counted from 0.", width=130, **tie)
    return position, at


def follow(bench: Bench) -> None:
    model = bench.recording.model
    with st.container(horizontal=True, vertical_alignment="bottom"):
        image = chosen_digit(bench)
        traces = model.trace(image[None])
        position, at = _chosen_cell(bench, model, traces)
    shown = digits.shown_layers(model.layers)
    seen = examples.shuffled(model.spec, image[None])[0]
    including = at[-1] if len(at) > 1 else 0
    items = [
        digits.digit(seen, "Input\n28×28"),
        *digits.layer_tiles(model.layers, traces, including),
    ]
    for index, box in cell_figures.boxes(model.layers, position, at).items():
        items[index]["boxes"] = [box]

    def clicked(event: Json) -> None:
        if event["panel"] == 0 and event["item"] > 0:
            layer = model.layers[shown[event["item"] - 1]]
            row, column, index = digits.layer_montage(layer).cell_at(event["x"], event["y"])
            index += digits.first_map(layer, including)
            place = (index,) if layer.kind == "dense" else (row, column, index)
            st.session_state[bench.key("inspected")] = shown[event["item"] - 1], place

    sums = cell(model.layers, model.weights, traces, position, at)
    panels = [
        scene.tiles("Through the layers", items, size=140, clicks=True, note="click any cell"),
        *cell_figures.arithmetic(model.layers[position], sums),
        _answer("Answer", model, image),
    ]
    grid = Grid(("a a a a", "b c d e"), "3fr 3fr 4fr 3fr", "auto minmax(220px, auto)", "auto")
    player.show(bench.key("follow"), panels, grid, clicked)


def fool(bench: Bench) -> None:
    model = bench.recording.model
    with st.container(horizontal=True, vertical_alignment="bottom"):
        image = chosen_digit(bench)
        help = "The most that a pixel may change, as a share of full ink."
        strength = st.slider("Nudge strength", 0.0, 0.4, 0.2, 0.01, help=help, width=320)
    digit = int(model.probabilities(image[None]).argmax())
    covered = bench.visitor.remember(
        "occlusion",
        (bench.run, image.tobytes()),
        lambda: attribution.occlusion(model, image, digit, bench.scores),
    )
    nudged = attribution.nudged(model, image, digit, strength)
    mattered = [
        digits.digit(image, "The digit"),
        digits.signed(attribution.saliency(model, image, digit), "Saliency: slope of its lead"),
        digits.signed(covered, f"Occlusion: up to {np.abs(covered).max():.1%}"),
    ]
    fooled = [
        digits.digit(image, "The digit"),
        digits.signed(nudged - image, "+ the nudge, magnified"),
        digits.digit(nudged, "= what it is shown"),
    ]
    panels = [
        scene.tiles(
            "Which pixels mattered", mattered, size=100, note=f"blue: ink there speaks for {digit}"
        ),
        _answer("As it is", model, image),
        scene.tiles("An adversarial nudge", fooled, size=100),
        _answer("Nudged", model, nudged),
    ]
    player.show(bench.key("fool"), panels, Grid(("a b", "c d"), "3fr 2fr", height="auto"))
