"""Real handwriting for the benchmark: the two collections, split by writer, and their pictures."""

import json
import zipfile
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from PIL import Image, ImageOps

from nnplay.reading.pictures import open_picture
from nnplay.reading.strokes import Strokes, draw, in_unit_square

CANVAS = (340, 280)
HALVES = ("develop", "report")


class PenDigit(NamedTuple):
    label: int
    writer: str
    strokes: Strokes


class Scan(NamedTuple):
    label: int
    writer: str
    picture: Image.Image


Record = TypeVar("Record", PenDigit, Scan)


def _half(records: list[Record], half: str) -> list[Record]:
    writers = sorted({record.writer for record in records})
    first = writers[: len(writers) // 2]
    return [record for record in records if (record.writer in first) == (half == "develop")]


def load_pen_digits(folder: Path, half: str) -> list[PenDigit]:
    rows = map(json.loads, (folder / "pen_strokes.jsonl").read_text().splitlines())
    digits = [
        PenDigit(row["label"], row["writer"], [np.array(s, float) for s in row["strokes"] if s])
        for row in rows
    ]
    return _half(digits, half)


def load_scans(folder: Path, half: str) -> list[Scan]:
    with zipfile.ZipFile(folder / "paper_scans.zip") as archive:
        scans = [
            Scan(int(name[0]), name.split("_")[1], open_picture(archive.read(name)))
            for name in sorted(archive.namelist())
        ]
    return _half(scans, half)


def place_strokes(
    strokes: Strokes, random: np.random.Generator, canvas: tuple[int, int] = CANVAS
) -> tuple[Strokes, int]:
    """The strokes in canvas pixels at a random size and place, and a random pen width.

    The digit takes 25 to 85% of the canvas's height. The pen is 3 to 24 pixels wide, but no more
    than a fifth of the digit.
    """
    side = random.uniform(0.25, 0.85) * min(canvas)
    width = int(random.integers(3, min(24, int(side / 5)) + 1))
    corner = random.uniform(width / 2 + 2, np.array(canvas) - side - width / 2 - 2)
    return [stroke * side + corner for stroke in in_unit_square(strokes)], width


def on_canvas(strokes: Strokes, width: int, canvas: tuple[int, int] = CANVAS) -> Image.Image:
    """Black ink on white, with smooth edges as a browser draws them."""
    doubled = draw([2 * stroke for stroke in strokes], (2 * canvas[0], 2 * canvas[1]), 2 * width)
    return ImageOps.invert(doubled.reduce(2))
