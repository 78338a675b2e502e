"""The one way from a canvas, an upload or a camera to digits in MNIST's format."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from nnplay.data.mnist import SIDE
from nnplay.reading import framing
from nnplay.reading.ink import find_ink, flatten
from nnplay.reading.marks import Box, Mark, find_marks, joined, without_specks
from nnplay.reading.network import read
from nnplay.reading.splitting import split_into_digits

PREVIEW_SIDE = 112


class Stage(NamedTuple):
    label: str
    help: str


STAGES = {
    "ink": Stage("Find the ink", "Turns any ink on any paper into white on black, as in MNIST."),
    "specks": Stage("Remove specks", "Drops small marks that lie away from the writing."),
    "split": Stage("Split into digits", "Reads marks that stand side by side as separate digits."),
    "fit": Stage("Crop and fit", "Cuts the digit out and scales it to 20 pixels, as in MNIST."),
    "width": Stage("Even the stroke width", "Thickens thin lines and thins very thick ones."),
    "centre": Stage("Centre by mass", "Moves the ink's centre of mass to the middle."),
}


class Digit(NamedTuple):
    box: Box  # in the pixels of the picture that was given
    image: np.ndarray  # (28, 28) uint8, light ink on black
    stages: dict[str, np.ndarray]  # a small uint8 picture after each stage, skipped or not


def prepare(picture: Image.Image, skip: frozenset[str] = frozenset()) -> list[Digit]:
    """The digits in the picture, left to right, leaving out the stages named in `skip`."""
    flat, factor = flatten(picture)
    ink = np.asarray(flat.convert("L"), np.float32) / 255 if "ink" in skip else find_ink(flat)
    marks = find_marks(ink)
    if "specks" not in skip:
        marks = without_specks(marks)
    if not marks or ink.min() == ink.max():
        return []
    writing = joined(marks)
    shared = {"ink": _preview(ink), "specks": _preview(_on_page(writing, ink.shape))}
    digits = []
    for mark in [writing] if "split" in skip else split_into_digits(marks, _confidence):
        steps = _frame(mark, ink.shape, skip)
        own = {"split": _on_page(mark, ink.shape), **steps}
        stages = shared | {key: _preview(step) for key, step in own.items()}
        edges = np.minimum(np.multiply(mark.box, factor), picture.size * 2)
        digits.append(Digit(Box(*edges.tolist()), framing.to_bytes(steps["centre"]), stages))
    return digits


def _frame(mark: Mark, page: tuple[int, ...], skip: frozenset[str]) -> dict[str, np.ndarray]:
    """One digit after each of the last three stages."""
    # Each digit's own ink sets its brightness, since pens fade and colours differ.
    cut_out = np.minimum(mark.ink / np.quantile(mark.ink[mark.ink > 0], 0.85), 1)
    fitted = _on_page(Mark(mark.box, cut_out), page) if "fit" in skip else cut_out
    evened = fitted if "width" in skip else framing.even_width(fitted)
    small = framing.fit(evened, SIDE if "fit" in skip else framing.FIT)
    if "centre" not in skip and small.any():
        square = framing.place(framing.crop(small))
    else:
        square = framing.place(small, by_mass=False)
    return {"fit": fitted, "width": evened, "centre": square}


def _confidence(mark: Mark) -> float:
    square = _frame(mark, (), frozenset())["centre"]
    return read(framing.to_bytes(square)[None])[0].probability


def _on_page(mark: Mark, page: tuple[int, ...]) -> np.ndarray:
    ink = np.zeros(page, np.float32)
    ink[mark.box.slices] = mark.ink
    return ink


def _preview(ink: np.ndarray) -> np.ndarray:
    """Square, and brightened so that thin lines still show."""
    small = framing.fit(ink, PREVIEW_SIDE)
    spare = PREVIEW_SIDE - np.array(small.shape)
    square = np.pad(small, np.c_[spare // 2, spare - spare // 2])
    return framing.to_bytes(square / max(square.max(), 1e-6))
