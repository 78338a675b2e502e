"""What the networks make of a visitor's handwriting."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from nnplay import scratch
from nnplay.figures import digits, scene, style
from nnplay.figures.style import Json
from nnplay.network import Model
from nnplay.reading.answer import Reading
from nnplay.reading.ink import flatten
from nnplay.reading.network import reader
from nnplay.reading.preparation import STAGES

PREVIEW_SIDE = 200


def _verdict(chances: np.ndarray, sure: bool = True) -> str:
    """`chances` has a row for each digit."""
    number = "".join(map(str, chances.argmax(axis=1)))
    return f"{number} · {chances.max(axis=1).prod():.0%}" if sure else f"Not sure · {number}?"


def answers(reading: Reading | None, models: dict[str, Model], index: int) -> list[Json]:
    """The reader's answer, then each model's. The bars are for the digit at `index`."""
    titles = ["The reader", *(f"Your {kind.upper()}" for kind in models)]
    if reading is None or not reading.digits:
        return [scene.bars(title, np.zeros(10), "–") for title in titles]
    images = np.array([digit.image for digit in reading.digits])
    chances = [np.array([guess.probabilities for guess in reading.guesses])]
    chances += [model.probabilities(images) for model in models.values()]
    return [
        scene.bars(title, each[index], _verdict(each, reading.sure or title != titles[0]))
        for title, each in zip(titles, chances, strict=True)
    ]


def stages(picture: Image.Image, reading: Reading, index: int, skip: frozenset[str]) -> Json:
    """The picture with a box round each digit, then that digit after each stage."""
    preview = flatten(picture)[0].copy()
    preview.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    side = max(preview.size)
    square = Image.new(preview.mode, (side, side), "gray")
    corner = (side - np.array(preview.size)) // 2
    square.paste(preview, (int(corner[0]), int(corner[1])))
    scale = side / max(picture.size)
    boxes = [
        (
            np.array([*(corner + scale * np.array(box[:2])), scale * box.width, scale * box.height])
            / side
        ).tolist()
        for box in (digit.box for digit in reading.digits)
    ]
    items = [{"src": style.png(np.asarray(square)), "caption": "Your picture", "boxes": boxes}]
    *earlier, last = STAGES
    digit = reading.digits[index]
    for key in earlier:
        items.append(digits.digit(digit.stages[key], STAGES[key].label + " (off)" * (key in skip)))
    items.append(
        digits.digit(digit.image, "28×28" + (", off centre" if last in skip else ", centred"))
    )
    return scene.tiles("From your picture to what the network sees", items, size=88)


def layers(image: np.ndarray, model: Model | None, title: str) -> Json:
    """Of the visitor's model, or of the reader."""
    own: Sequence = model.layers if model else reader().layers
    traces = (
        model.trace(image[None])
        if model
        else scratch.forward(*reader(), image[None] / np.float32(255))
    )
    return scene.tiles(title, digits.layer_tiles(own, traces), size=88)
