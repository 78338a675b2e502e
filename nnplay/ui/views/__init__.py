"""Ways to look at a run. Pages show them as tabs, and lessons one at a time."""

from collections.abc import Callable
from typing import NamedTuple

import streamlit as st

from nnplay.errors import InputError
from nnplay.ui import player, words
from nnplay.ui.bench import Bench
from nnplay.ui.views import backpropagation, digits, inside, kernel, plane, steer, take_home


class View(NamedTuple):
    label: str
    draw: Callable[[Bench], None]
    # What it needs of the run: "nothing", its "frames" as they come, its "end" or its "result".
    needs: str


_TAKE_HOME = View("Take home", take_home.take_home, "nothing")
_DIGIT_VIEWS = {
    "training": View("Training", digits.training, "frames"),
    "layers": View("Layers", digits.layer_table, "nothing"),
    "browse": View("Browse", digits.browse, "result"),
    "mistakes": View("Mistakes", digits.mistakes, "result"),
    "weights": View("Weights", digits.weights, "end"),
    "follow": View("Follow a digit", inside.follow, "result"),
    "kernel": View("Kernel", kernel.kernel, "nothing"),
    "fool": View("Fool it", inside.fool, "result"),
    "map": View("Map", digits.digit_map, "frames"),
    "robustness": View("Robustness", digits.robustness, "result"),
    "home": _TAKE_HOME,
}
VIEWS = {
    "xor": {
        "training": View("Training", plane.training, "frames"),
        "steer": View("Steer", steer.steer, "frames"),
        "3d": View("3-D", plane.relief, "frames"),
        "hidden": View("Hidden space", plane.hidden_space, "frames"),
        "backprop": View("Backpropagation", backpropagation.formulas, "end"),
        "landscape": View("Landscape", plane.loss_landscape, "end"),
        "perceptron": View("Perceptron", plane.perceptron_rule, "nothing"),
        "luck": View("Is it luck?", plane.luck, "nothing"),
        "home": _TAKE_HOME,
    },
    "mlp": {name: view for name, view in _DIGIT_VIEWS.items() if name != "kernel"},
    "cnn": _DIGIT_VIEWS,
}


def show(bench: Bench, name: str) -> None:
    """Draw a view of the bench's run, or say what it is waiting for."""
    view, run = VIEWS[bench.spec.kind][name], bench.run
    if bench.problem:
        words.error(bench.problem)
        if name == "home":
            take_home.open_saved(bench)
    elif run is None and view.needs != "nothing":
        bench.ask_to_train()
    elif view.needs == "frames":
        view.draw(bench)
    elif view.needs == "nothing":
        _draw_alone(view, bench)
        player.follow(bench)
    elif not bench.settled:
        st.caption("This view opens when the training ends.")
        player.follow(bench)
    elif bench.recording.failure and (view.needs == "result" or not bench.recording.frames):
        words.error(bench.recording.failure)
    else:
        _draw_alone(view, bench)


@st.fragment
def _draw_alone(view: View, bench: Bench) -> None:
    """A click inside a view redraws that view and nothing else."""
    try:
        view.draw(bench)
    except InputError as error:
        words.error(error)
