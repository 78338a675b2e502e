"""The shipped reader: its layers, its weights and its answers."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nnplay.layers import Layer, Weights
from nnplay.scratch import forward
from nnplay.scratch.costs import softmax

WEIGHTS_FILE = Path(__file__).with_name("reader.npz")
SURE_FROM = 0.7  # the least probability of an answer that counts as sure
_BATCH = 64  # bounds the memory that convolutions take

LAYERS = (
    Layer("conv", (28, 28, 1), 32, "relu", size=5),
    Layer("max", (24, 24, 32)),
    Layer("conv", (12, 12, 32), 48, "relu", size=3, padding="same"),
    Layer("conv", (12, 12, 48), 64, "relu", size=3),
    Layer("max", (10, 10, 64)),
    Layer("conv", (5, 5, 64), 96, "relu", size=3, padding="same"),
    Layer("conv", (5, 5, 96), 128, "relu", size=3),
    Layer("flatten", (3, 3, 128)),
    Layer("dense", (1152,), 160, "relu"),
    Layer("dense", (160,), 10),
)


class Reader(NamedTuple):
    """Takes pixels from 0 to 1, and gives ten raw scores."""

    layers: tuple[Layer, ...]
    weights: Weights


class Guess(NamedTuple):
    probabilities: np.ndarray  # of 0 to 9
    digit: int
    probability: float
    sure: bool


@cache
def reader(path: Path = WEIGHTS_FILE) -> Reader:
    with np.load(path) as archive:
        return Reader(LAYERS, [archive[name].astype(np.float32) for name in archive.files])


def read(images: np.ndarray, network: Reader | None = None) -> list[Guess]:
    """A guess for each uint8 image in MNIST's format."""
    layers, weights = network or reader()
    guesses = []
    for start in range(0, len(images), _BATCH):
        scores = forward(layers, weights, images[start : start + _BATCH] / np.float32(255))[-1].a
        for row in softmax(scores):
            best = float(row.max())
            guesses.append(Guess(row, int(row.argmax()), best, best >= SURE_FROM))
    return guesses
