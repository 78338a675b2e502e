"""A run as a Keras script or notebook that needs no nnplay. docs/export.md describes them."""

import json
from typing import NamedTuple

from nnplay.data import examples
from nnplay.export.data_code import data_code, evaluation_code
from nnplay.export.model_code import model_code
from nnplay.export.training_code import training_code
from nnplay.network import head_of
from nnplay.spec import Spec

SUBJECTS = {
    "xor": "A small network that learns from points on a plane",
    "mlp": "A multilayer perceptron that reads MNIST digits",
    "cnn": "A convolutional network that reads MNIST digits",
}


class Section(NamedTuple):
    title: str
    code: str


def script(spec: Spec) -> str:
    setup, *rest = _sections(spec)
    parts = [f"# {title}\n\n{code}" for title, code in rest]
    return "\n\n\n".join([f'"""{_introduction(spec)}\n"""\n\n{setup.code}', *parts]) + "\n"


def notebook(spec: Spec) -> str:
    cells = [{"cell_type": "markdown", "source": f"# {_introduction(spec)}"}]
    unrun: dict = {"cell_type": "code", "execution_count": None, "outputs": []}
    for title, code in _sections(spec):
        cells += [{"cell_type": "markdown", "source": f"## {title}"}, {**unrun, "source": code}]
    document = {
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}
        },
        "cells": [{"id": f"cell-{at}", "metadata": {}, **cell} for at, cell in enumerate(cells)],
    }
    return json.dumps(document, indent=1) + "\n"


def _introduction(spec: Spec) -> str:
    score = "R²" if head_of(spec).output == "linear" else "accuracy"
    judged = "training" if spec.kind == "xor" and not examples.plane(spec).held_out else "test"
    return (
        f"{SUBJECTS[spec.kind]}, exported from nnplay.\n\n"
        f"Needs `pip install tensorflow`. The last line of output is the {judged} {score}.\n"
        "Keras draws its own random numbers, so the result can differ a little from the app's."
    )


def _sections(spec: Spec) -> list[Section]:
    sections = [
        Section("Prepare the data", data_code(spec)),
        Section("Build the model", model_code(spec)),
        Section("Train the model", training_code(spec)),
        Section("Evaluate the model", evaluation_code(spec)),
    ]
    numpy = "import numpy as np\n" if any("np." in code for _, code in sections) else ""
    setup = (
        f"import keras\n{numpy}import tensorflow as tf\nfrom keras import layers\n\n"
        f"keras.utils.set_random_seed({spec.seed})"
    )
    return [Section("Set up", setup), *sections]
