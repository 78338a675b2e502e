"""The MNIST digits that ship with the package (credit: MNIST-LICENSE.txt)."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

SIDE = 28
TRAINING_IMAGES = 55_000
PIXEL_MEAN, PIXEL_DEVIATION = 0.1307, 0.3081


class Digits(NamedTuple):
    images: np.ndarray  # (count, 28, 28) uint8, light ink on black
    labels: np.ndarray


@cache
def _read(part: str) -> Digits:
    with np.load(Path(__file__).with_name("mnist.npz")) as archive:
        return Digits(archive[f"x_{part}"], archive[f"y_{part}"])


def training() -> Digits:
    return Digits(*(array[:TRAINING_IMAGES] for array in _read("train")))


@cache
def flat_training_images() -> np.ndarray:
    return training().images.reshape(TRAINING_IMAGES, -1)


@cache
def validation() -> Digits:
    """In a fixed mixed order: the file groups them by writer, and a sample must not."""
    images, labels = (array[TRAINING_IMAGES:] for array in _read("train"))
    order = np.arange(len(labels)) * 1237 % len(labels)
    return Digits(images[order], labels[order])


def test() -> Digits:
    return _read("test")
