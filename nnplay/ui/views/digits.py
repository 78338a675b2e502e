"""Views of a whole run on MNIST."""

import numpy as np
import streamlit as st

from nnplay.data import mnist
from nnplay.figures import digit_scenes, digits, scene
from nnplay.figures.scene import Grid
from nnplay.figures.style import Json
from nnplay.insight import robustness as distortions
from nnplay.layers import layer_names
from nnplay.network import layers_of, parameter_count
from nnplay.ui import player
from nnplay.ui.bench import Bench

PAGE_DIGITS, WORST_MISTAKES = 48, 18


def training(bench: Bench) -> None:
    picture = digit_scenes.training(bench.recording, bench.slot.previous)
    player.play(bench, "player", picture, speed=12)


def weights(bench: Bench) -> None:
    player.play(bench, "weights", digit_scenes.weights(bench.recording), speed=8)


def digit_map(bench: Bench) -> None:
    player.play(bench, "map", digit_scenes.digit_map(bench.recording), speed=6)
    st.caption("Each figure is a validation image. The shading is the output layer's answer there.")


def layer_table(bench: Bench) -> None:
    layers = layers_of(bench.spec)
    rows = [["Input", "", "×".join(map(str, layers[0].inputs)), "0", "0"]]
    for name, layer in zip(layer_names(layers), layers, strict=True):
        window = f"{layer.size}×{layer.size}"
        does = {
            "conv": f"{layer.units} filters of {window}, stride {layer.stride}, {layer.padding}",
            "dense": f"{layer.inputs[0]:,} inputs to each of {layer.units:,} nodes",
            "flatten": "",
        }.get(layer.kind, f"{window} window")
        shape = "×".join(map(str, layer.outputs))
        rows.append([name, does, shape, f"{layer.parameters:,}", f"{layer.multiplications:,}"])
    work = sum(layer.multiplications for layer in layers)
    rows.append(["Total", "", "", f"{parameter_count(bench.spec):,}", f"{work:,}"])
    heads = ("Layer", "What it does", "Shape", "Parameters", "Multiplications")
    st.table(dict(zip(heads, zip(*rows, strict=True), strict=True)), border="horizontal")


def _test_answers(bench: Bench) -> tuple[np.ndarray, np.ndarray]:
    """The guess for each test image, and its probability."""
    result = bench.recording.result
    assert result is not None
    chances = bench.recording.model.head.probabilities(result.test_scores)
    return chances.argmax(axis=1), chances.max(axis=1)


def _gallery(title: str, rows: np.ndarray, guesses: np.ndarray, **options: object) -> Json:
    images, labels = mnist.test()
    items = [digits.digit(images[row]) | digits.verdict(labels[row], guesses[row]) for row in rows]
    return scene.tiles(title, items, size=68, clicks=True, **options)


def _follow(bench: Bench, row: np.ndarray) -> None:
    st.session_state.test_image, st.session_state.own_digit = int(row), False
    bench.slot.view = "follow"
    st.rerun()


def browse(bench: Bench) -> None:
    guesses, _ = _test_answers(bench)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = st.pills("Digit", range(10), default=0, required=True, help="The class to browse.")
        rows = np.flatnonzero(mnist.test().labels == label)
        page = st.pagination(-(-len(rows) // PAGE_DIGITS), key=bench.key(f"page{label}"))
    title = f"{len(rows):,} test images of {label}"
    rows = rows[(page - 1) * PAGE_DIGITS :][:PAGE_DIGITS]
    panel = _gallery(title, rows, guesses, note="true → predicted · click one to follow it")
    grid = Grid(height="auto")
    player.show(
        bench.key("browse"), [panel], grid, lambda event: _follow(bench, rows[event["item"]])
    )


def mistakes(bench: Bench) -> None:
    (guesses, confidence), labels = _test_answers(bench), mnist.test().labels
    counts = np.bincount(10 * labels + guesses, minlength=100).reshape(10, 10)
    key = bench.key("cell")
    cell = st.session_state.get(key)
    wanted = (labels == cell[0]) & (guesses == cell[1]) if cell else labels != guesses
    rows = np.flatnonzero(wanted)
    rows = rows[np.argsort(-confidence[rows], kind="stable")][:WORST_MISTAKES]

    def clicked(event: Json) -> None:
        if "item" in event:
            _follow(bench, rows[event["item"]])
        st.session_state[key] = tuple(int(np.clip(round(event[axis]), 0, 9)) for axis in "yx")

    title = f"{cell[0]} read as {cell[1]}" if cell else "Most confident mistakes"
    panels = [
        scene.plot(
            "Confusion",
            digits.confusion(counts, cell),
            clicks=True,
            note="click a cell",
            square=True,
        ),
        _gallery(title, rows, guesses, note=f"{len(rows)} of {np.count_nonzero(wanted):,}"),
        digits.class_accuracy(counts),
    ]
    grid = Grid(("a b", "a c"), rows="auto 1fr", height="calc(var(--np-stage) + 40px)")
    player.show(bench.key("mistakes"), panels, grid, clicked)
    st.selectbox(
        "Show",
        [None, *np.ndindex(10, 10)],
        format_func=lambda at: f"{at[0]} read as {at[1]}" if at else "Most confident mistakes",
        label_visibility="collapsed",
        placeholder="Most confident mistakes",
        width=260,
        key=key,
    )


def robustness(bench: Bench) -> None:
    def measure() -> dict[str, np.ndarray]:
        return distortions.robustness(bench.scores)

    shares = bench.visitor.remember("robustness", bench.run, measure)
    panels = [
        scene.plot(
            f"Accuracy against {kind.split()[0].lower()}",
            digits.robustness(levels, shares[kind], kind),
        )
        for kind, levels in distortions.LEVELS.items()
    ]
    panels += [
        scene.tiles("", [digits.digit(level[0]) for level in levels], size=30)
        for levels in distortions.distorted()
    ]
    player.show(bench.key("robustness"), panels, Grid(("a b c", "d e f"), rows="1fr auto"))
    st.caption(
        f"Measured on {distortions.IMAGES} test images. Augment, under Data, trains for this."
    )
