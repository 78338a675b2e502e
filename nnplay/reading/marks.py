"""From ink to digits: connected marks, which of them are specks, and which belong together."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from nnplay.errors import InputError

MAX_DIGITS = 20
MAX_MARKS = 200  # the smallest beyond these are dropped
SMALLEST = 7  # pixels: nothing shorter is legible
SOLID, FRINGE = 0.25, 0.03  # ink this strong makes a mark; fainter ink counts only at its edge


class Box(NamedTuple):
    """In pixels, as Pillow has it: right and bottom lie just outside."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def length(self) -> int:
        return max(self.width, self.height)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)


class Mark(NamedTuple):
    box: Box
    ink: np.ndarray  # fills the box


def joined(marks: list[Mark]) -> Mark:
    lefts, tops, rights, bottoms = zip(*(mark.box for mark in marks), strict=True)
    box = Box(min(lefts), min(tops), max(rights), max(bottoms))
    ink = np.zeros((box.height, box.width), np.float32)
    for mark in marks:
        top, left = mark.box.top - box.top, mark.box.left - box.left
        ink[top : top + mark.box.height, left : left + mark.box.width] += mark.ink
    return Mark(box, ink)


def find_marks(ink: np.ndarray) -> list[Mark]:
    """Each connected patch of ink, the heaviest first."""
    solid = ink > SOLID
    labels, _ = ndimage.label(solid, np.ones((3, 3)))
    amounts = np.bincount(labels[solid], ink[solid])
    labels = np.where(solid, labels, ndimage.maximum_filter(labels, 3) * (ink > FRINGE))
    places = ndimage.find_objects(labels)
    marks = []
    for index in np.argsort(-amounts[1:], kind="stable")[:MAX_MARKS]:
        rows, columns = place = places[index]
        box = Box(columns.start, rows.start, columns.stop, rows.stop)
        marks.append(Mark(box, ink[place] * (labels[place] == index + 1)))
    return marks


def _gaps(one: Box, other: Box) -> tuple[int, int]:
    """Across and down; negative where the boxes overlap."""
    return (
        max(one.left, other.left) - min(one.right, other.right),
        max(one.top, other.top) - min(one.bottom, other.bottom),
    )


def _distance(one: Mark, other: Mark) -> float:
    """Between the nearest ink of two marks, judged from a sample of each."""
    samples = []
    for box, ink in (one, other):
        points = np.argwhere(ink > 0) @ [1j, 1] + complex(box.left, box.top)
        samples.append(points[:: len(points) // 200 + 1])
    return float(np.abs(samples[0][:, None] - samples[1]).min())


def without_specks(marks: list[Mark]) -> list[Mark]:
    """Keep the long marks, and the short ones that continue them, as in a broken pencil line."""
    writing = [mark for mark in marks if _is_a_stroke(mark)]
    if not writing:
        return []
    size = max(mark.box.length for mark in writing)
    kept = [mark for mark in writing if mark.box.length >= 0.4 * size]
    waiting = [mark for mark in marks if not any(mark is other for other in kept)]
    for anchor in kept:  # grows as it goes
        far = []
        for mark in waiting:
            reach = 2 + min(0.04 * size + mark.box.length * _is_a_stroke(mark), 0.35 * size)
            is_near = max(_gaps(mark.box, anchor.box)) < reach and _distance(mark, anchor) <= reach
            (kept if is_near else far).append(mark)
        waiting = far
    return kept


def _is_a_stroke(mark: Mark) -> bool:
    """As opposed to a dot, which is tiny, or round and filled."""
    length = mark.box.length
    return length >= SMALLEST and (mark.ink > mark.ink.max() / 2).sum() < 0.6 * length**2


def split_into_digits(marks: list[Mark], confidence: Callable[[Mark], float]) -> list[Mark]:
    """Left to right. Where sizes and gaps leave a doubt, the more legible grouping wins."""
    tallest = max(mark.box.height for mark in marks)
    groups = [[mark] for mark in marks if mark.box.height >= 0.45 * tallest]
    if len(groups) > 2 * MAX_DIGITS:
        raise _too_many()
    # Bars, feet and crumbs go to the nearest tall mark.
    for mark in marks:
        if mark.box.height < 0.45 * tallest:
            nearby = sorted(groups, key=lambda group: max(_gaps(mark.box, group[0].box)))[:2]
            min(nearby, key=lambda group: _distance(mark, group[0])).append(mark)
    digits: list[Mark] = []
    for mark in sorted(map(joined, groups), key=lambda mark: mark.box.left + mark.box.right):
        while digits and _are_one_digit(digits[-1], mark, confidence):
            mark = joined([digits.pop(), mark])
        digits.append(mark)
    if len(digits) > MAX_DIGITS:
        raise _too_many()
    return digits


def _are_one_digit(one: Mark, other: Mark, confidence: Callable[[Mark], float]) -> bool:
    across, _ = _gaps(one.box, other.box)
    both = joined([one, other])
    height = both.box.height
    if across > 0.25 * height:
        return False
    overlap = -across / min(one.box.width, other.box.width)
    shorter = min(one.box.height, other.box.height) / height
    if overlap > 0.5 and shorter < 0.7:
        return True
    if both.box.width > 1.4 * height and shorter > 0.7:
        return False
    together, apart = confidence(both), min(confidence(one), confidence(other))
    is_close = _distance(one, other) < 0.15 * height
    if shorter < 0.75 or (is_close and overlap > 0.5):
        return together > 0.8 * apart
    return is_close and together > apart + 0.1


def _too_many() -> InputError:
    return InputError(
        f"The picture seems to hold more than {MAX_DIGITS} digits. Crop it to one number."
    )
