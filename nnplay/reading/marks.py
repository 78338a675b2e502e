"""Connected marks of ink, and which of them are only specks."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from nnplay.reading.framing import stroke_width

MAX_MARKS = 200  # the smallest beyond these are dropped
SMALLEST = 7  # pixels: nothing shorter is legible
BLOT = 32  # pixels: a filled patch this long is a scribble, not a speck
SOLID, FRINGE = 0.2, 0.03  # ink this strong makes a mark; fainter ink counts only at its edge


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


@dataclass(frozen=True, eq=False)
class Mark:
    box: Box
    ink: np.ndarray  # fills the box

    @cached_property
    def points(self) -> np.ndarray:
        """Some of the inked pixels, as x + yj."""
        rows, columns = np.nonzero(self.ink)
        return (columns + self.box.left + 1j * (rows + self.box.top))[:: len(rows) // 200 + 1]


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
    room = 6 * ink.size  # bounds the work on a pattern, whose marks' boxes all overlap
    for index in np.argsort(-amounts[1:], kind="stable")[:MAX_MARKS]:
        rows, columns = place = places[index]
        box = Box(columns.start, rows.start, columns.stop, rows.stop)
        room -= box.width * box.height
        if room < 0:
            break
        marks.append(Mark(box, ink[place] * (labels[place] == index + 1)))
    return marks


def gaps(one: Box, other: Box) -> tuple[int, int]:
    """Across and down; negative where the boxes overlap."""
    return (
        max(one.left, other.left) - min(one.right, other.right),
        max(one.top, other.top) - min(one.bottom, other.bottom),
    )


def distance(one: Mark, other: Mark) -> float:
    return float(np.abs(one.points[:, None] - other.points).min())


def without_specks(marks: list[Mark]) -> list[Mark]:
    """Keep the long marks, and the short ones that continue them, as in a broken pencil line."""
    writing = [mark for mark in marks if _is_a_stroke(mark)]
    writing = writing or [mark for mark in marks if mark.box.length >= BLOT]
    if not writing:
        return []
    size = max(mark.box.length for mark in writing)
    kept = [mark for mark in writing if mark.box.length >= 0.4 * size]
    waiting = [mark for mark in marks if mark not in kept]
    for anchor in kept:  # grows as it goes
        far: list[Mark] = []
        for mark in waiting:
            reach = 2 + min(0.04 * size + mark.box.length * _is_a_stroke(mark), 0.35 * size)
            is_near = max(gaps(mark.box, anchor.box)) < reach and distance(mark, anchor) <= reach
            (kept if is_near else far).append(mark)
        waiting = far
    return kept


def _is_a_stroke(mark: Mark) -> bool:
    """As opposed to a dot, which is tiny, or round and filled."""
    length = mark.box.length
    if length < SMALLEST:
        return False
    return stroke_width(mark.ink > mark.ink.max() / 2) < length * min(0.39, length / 45)
