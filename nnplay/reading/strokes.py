"""Generated pen strokes: digits in many styles, and scribbles that are no digit."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from PIL import Image, ImageDraw

from nnplay.reading.styles import SIGNS, STYLES

Strokes = list[np.ndarray]  # each an (n, 2) polyline of x and y, with y pointing down
Option = TypeVar("Option")

# A Catmull-Rom spline: how much four neighbouring points pull on the curve between the middle two.
_SPLINE = np.vander(np.linspace(0, 1, 6, endpoint=False), 4) @ np.array(
    [[-0.5, 1.5, -1.5, 0.5], [1, -2.5, 2, -0.5], [-0.5, 0, 0.5, 0], [0, 1, 0, 0]]
)


def curve_through(points: np.ndarray) -> np.ndarray:
    """A smooth line through the points. A point given twice becomes a corner."""
    neighbours = (np.arange(len(points) - 1)[:, None] + np.arange(-1, 3)).clip(0, len(points) - 1)
    return np.vstack([(_SPLINE @ points[neighbours]).reshape(-1, 2), points[-1:]])


def in_unit_square(strokes: Strokes) -> Strokes:
    """Scaled so that the longer side is 1, and centred."""
    points = np.vstack(strokes)
    low, high = points.min(axis=0), points.max(axis=0)
    side = max((high - low).max(), 1e-9)
    return [np.clip((stroke - (low + high) / 2) / side + 0.5, 0, 1) for stroke in strokes]


def draw(strokes: Strokes, size: tuple[int, int], width: int) -> Image.Image:
    """Light ink on black from a round pen. The strokes are in pixels."""
    picture = Image.new("L", size)
    pen = ImageDraw.Draw(picture)
    radius = (width - 1) / 2
    for stroke in strokes:
        pen.line(stroke.ravel().tolist(), 255, width)
        for x, y in stroke.astype(int).tolist():
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), 255)
    return picture


def _one_of(options: Sequence[Option], random: np.random.Generator) -> Option:
    return options[int(random.integers(len(options)))]


def _coordinate(text: str, random: np.random.Generator) -> float:
    low, _, high = text.partition("~")
    return float(low) + random.random() * (float(high or low) - float(low))


def _follow(stroke: str, tremor: float, random: np.random.Generator) -> np.ndarray:
    points = []
    for word in stroke.split():
        point = [_coordinate(text, random) for text in word.rstrip("!").split(",")]
        is_sharp = word.endswith("!") and random.random() < 0.8
        points += [point + random.normal(0, tremor, 2)] * (2 if is_sharp else 1)
    # A pen that lands or lifts while it moves leaves a tick.
    if random.random() < 0.1:
        points[:0] = [points[0] + random.normal(0, 7, 2), points[0]]
    if random.random() < 0.1:
        points += [points[-1], points[-1] + random.normal(0, 7, 2)]
    return curve_through(np.array(points)) / 100


def _in_one_hand(strokes: Strokes, mess: float, random: np.random.Generator) -> Strokes:
    """Bend, narrow, slant and tilt all the strokes alike."""
    waves, phases = random.normal(0, 2.5, (2, 3)), random.uniform(0, 2 * np.pi, 3)
    bends = random.normal(0, 0.035 * mess, (3, 2))
    width = 0.66 * np.exp(random.normal(0, 0.25 * mess))
    slant, tilt = random.normal(-0.1, 0.16 * mess), random.normal(-0.03, 0.07 * mess)
    hand = np.array([[width, width * tilt], [slant, 1]])
    waist = np.array([0, random.normal(0, 0.05 * mess)])  # gives the top or the bottom more room
    strokes = [stroke + np.sin(np.pi * stroke) * waist for stroke in strokes]
    return [(stroke + np.sin(stroke @ waves + phases) @ bends) @ hand for stroke in strokes]


def _with_a_mouse(stroke: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Fewer points, joined by straight lines, and shaky."""
    kept = np.vstack([stroke[: -1 : random.integers(1, 4)], stroke[-1:]])
    return kept + random.normal(0, random.uniform(0.003, 0.018), kept.shape)


def digit_strokes(digit: int, random: np.random.Generator, mess: float = 1.0) -> Strokes:
    """One digit in a random style and hand, in the unit square."""
    text = " ".join(_one_of(part.split("|"), random) for part in _one_of(STYLES[digit], random))
    tremor = random.uniform(1, 4.5) * mess
    strokes = [_follow(stroke, tremor, random) for stroke in text.split("/")]
    strokes = _in_one_hand(strokes, mess, random)
    if random.random() < 0.2 * mess:
        strokes = [_with_a_mouse(stroke, random) for stroke in strokes]
    return in_unit_square(strokes)


def sample_strokes(digit: int, seed: int) -> Strokes:
    """A fairly tidy digit in the unit square, for those who cannot draw."""
    return digit_strokes(digit, np.random.default_rng([digit, seed]), mess=0.5)


def scribble_strokes(random: np.random.Generator) -> Strokes:
    """A tangle, a zigzag, a coil, a wandering line or crossing sticks, in the unit square."""
    kind = random.integers(6)
    if kind == 0:
        spots = random.random((random.integers(6, 18), 2))
        strokes = [curve_through(spots) if random.random() < 0.6 else spots]
    elif kind == 1:
        turns = np.arange(random.integers(6, 16))
        zigzag = np.c_[turns / len(turns), turns % 2 * random.uniform(0.3, 1.2)]
        zigzag += random.normal(0, 0.06, zigzag.shape)
        strokes = [curve_through(zigzag) if random.random() < 0.5 else zigzag]
    elif kind == 2:
        time = np.linspace(0, 1, 90)[:, None]
        angle = 2 * np.pi * random.uniform(2.5, 6) * time
        radius = 1 - time * random.uniform(0.5, 1)
        strokes = [radius * np.c_[np.cos(angle), np.sin(angle)] + time * random.normal(0, 1.5, 2)]
    elif kind == 3:
        heading = np.cumsum(random.normal(0, random.uniform(0.7, 1.8), random.integers(14, 50)))
        strokes = [curve_through(np.cumsum(np.c_[np.cos(heading), np.sin(heading)], axis=0))]
    elif kind == 4:
        strokes = [
            curve_through(random.random((random.integers(2, 5), 2)))
            for _ in range(random.integers(3, 7))
        ]
    else:
        return _sign(random)
    tilt = random.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]])
    return in_unit_square([stroke @ turn for stroke in strokes])


def _sign(random: np.random.Generator) -> Strokes:
    strokes = [_follow(stroke, 4, random) for stroke in _one_of(SIGNS, random).split("/")]
    return in_unit_square(_in_one_hand([stroke * [1.4, 1] for stroke in strokes], 0.7, random))
