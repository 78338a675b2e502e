"""How well the shipped reader reads real handwriting.

python -m benchmarks.handwriting FOLDER [--half develop|report]

FOLDER holds pen_strokes.jsonl and paper_scans.zip (see docs/reading.md). The develop half comes
with MNIST's validation images, the report half with its test images.
"""

import argparse
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.handwriting_data import (
    HALVES,
    PenDigit,
    load_pen_digits,
    load_scans,
    on_canvas,
    place_strokes,
)
from benchmarks.handwriting_pictures import KINDS, photo, saved, side_by_side, unseen_scribble
from nnplay.data import mnist
from nnplay.reading.answer import read_picture
from nnplay.reading.network import read
from nnplay.reading.pictures import open_picture
from nnplay.reading.strokes import scribble_strokes

SEED = 1  # not the seed that the reader was trained with
SLOW_KINDS = ("HEIC", "12-megapixel photo")  # made from a third as many digits


def score(name: str, target: str, cases: Iterable[tuple[int, Image.Image]]) -> None:
    """A digit is right only if the whole picture reads as that one digit."""
    rows = []
    for label, picture in cases:
        reading = read_picture(picture)
        rows.append((label, reading.text == str(label), reading.sure))
    labels, right, sure = np.array(rows).T
    print(f"{name}: {right.mean():.2%} of {len(rows)} (target {target})")
    print("  by digit:", *(f"{digit}: {right[labels == digit].mean():.1%}" for digit in range(10)))
    print(f"  not sure: {1 - sure.mean():.1%} (target at most 3%)")


def accuracy(folder: Path, half: str, pen: list[PenDigit]) -> None:
    random = np.random.default_rng(SEED)
    drawn = ((digit.label, on_canvas(*place_strokes(digit.strokes, random))) for digit in pen)
    score("Pen strokes", "98.5%, no digit under 96%", drawn)
    scans = ((scan.label, scan.picture) for scan in load_scans(folder, half))
    score("Paper scans", "98%, no digit under 95%", scans)
    images, labels = mnist.test() if half == "report" else mnist.validation()
    score("MNIST as pictures", "99.5%", zip(labels, map(Image.fromarray, images), strict=True))
    print(f"MNIST, unprepared: {np.mean([guess.digit for guess in read(images)] == labels):.2%}")


def kinds(pen: list[PenDigit], count: int) -> None:
    random = np.random.default_rng(SEED)
    digits = [pen[index] for index in random.permutation(len(pen))[:count]]
    print("Kinds of picture (target: within 1 point of the same digits clean)")
    results = {}
    for kind, make in KINDS.items():
        right = results[kind] = [
            read_picture(open_picture(make(digit.strokes, random))).text == str(digit.label)
            for digit in digits[: count // 3 if kind in SLOW_KINDS else count]
        ]
        change = 100 * (np.mean(right) - np.mean(results["clean"][: len(right)]))
        print(f"  {kind}: {np.mean(right):.1%} of {len(right)}, {change:+.1f} points")


def numbers(pen: list[PenDigit], count: int) -> None:
    random = np.random.default_rng(SEED)
    counted = right = 0
    for _ in range(count):
        digits = [pen[index] for index in random.integers(len(pen), size=random.integers(2, 6))]
        text = read_picture(side_by_side([digit.strokes for digit in digits], random)).text
        counted += len(text) == len(digits)
        right += text == "".join(str(digit.label) for digit in digits)
    print(f"Numbers of 2 to 5 digits: {right / count:.1%} right, {counted / count:.1%} split right")


def scribbles(count: int) -> None:
    random = np.random.default_rng(SEED)
    for name, make in (("as in training", scribble_strokes), ("unseen kind", unseen_scribble)):
        pictures = (on_canvas(*place_strokes(make(random), random)) for _ in range(count))
        unsure = np.mean([not read_picture(picture).sure for picture in pictures])
        print(f"Not sure of scribbles, {name}: {unsure:.1%} of {count} (target at least 80%)")


def _median_milliseconds(files: list[bytes]) -> float:
    times = []
    for data in files:
        start = time.perf_counter()
        read_picture(open_picture(data))
        times.append(time.perf_counter() - start)
    return 1000 * float(np.median(times))


def speed(pen: list[PenDigit]) -> None:
    random = np.random.default_rng(SEED)
    drawn = [on_canvas(*place_strokes(digit.strokes, random)) for digit in pen[:50]]
    canvases = [saved(picture.convert("RGBA")) for picture in drawn]
    print(f"A canvas: {_median_milliseconds(canvases):.0f} ms")
    jpeg = photo(pen[0].strokes, random)
    heic = saved(open_picture(jpeg), "HEIF", tile_size=512, enc_params={"preset": "ultrafast"})
    for name, data in (("JPEG", jpeg), ("HEIC", heic)):
        print(f"12 megapixels, {name}: {_median_milliseconds([data] * 5):.0f} ms (target 1000)")


def main() -> None:
    parts: dict[str, Callable[[], None]] = {
        "accuracy": lambda: accuracy(arguments.folder, arguments.half, pen),
        "kinds": lambda: kinds(pen, arguments.count),
        "numbers": lambda: numbers(pen, arguments.count),
        "scribbles": lambda: scribbles(arguments.count),
        "speed": lambda: speed(pen),
    }
    parser = argparse.ArgumentParser(description="Measure the handwriting reader.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=HALVES, default="report")
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    parser.add_argument("--count", type=int, default=300, help="pictures of each generated kind")
    arguments = parser.parse_args()
    pen = load_pen_digits(arguments.folder, arguments.half)
    for name in arguments.only:
        parts[name]()


if __name__ == "__main__":
    main()
