"""Which marks make up which digit."""

from collections.abc import Callable

import numpy as np

from nnplay.errors import InputError
from nnplay.reading.framing import bounds
from nnplay.reading.marks import Box, Mark, distance, gaps, joined

MAX_DIGITS = 20

Confidence = Callable[[Mark], float]  # the probability of the reader's best guess


def split_into_digits(marks: list[Mark], confidence: Confidence) -> list[Mark]:
    """Left to right. Where sizes and gaps leave a doubt, the more legible grouping wins."""
    tallest = max(mark.box.height for mark in marks)
    groups = [[mark] for mark in marks if mark.box.height >= 0.45 * tallest]
    if len(groups) > 2 * MAX_DIGITS:
        raise _too_many()
    # Bars, feet and crumbs go to the nearest tall mark.
    for mark in marks:
        if mark.box.height < 0.45 * tallest:
            nearby = sorted(groups, key=lambda group: max(gaps(mark.box, group[0].box)))[:2]
            min(nearby, key=lambda group: distance(mark, group[0])).append(mark)
    digits: list[Mark] = []
    for mark in sorted(map(joined, groups), key=lambda mark: mark.box.left + mark.box.right):
        while digits and _are_one_digit(digits[-1], mark, confidence):
            mark = joined([digits.pop(), mark])
        digits.append(mark)
    digits = [part for mark in digits for part in _cut_if_touching(mark, confidence)]
    if len(digits) > MAX_DIGITS:
        raise _too_many()
    return digits


def _are_one_digit(one: Mark, other: Mark, confidence: Confidence) -> bool:
    across, _ = gaps(one.box, other.box)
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
    is_close = distance(one, other) < 0.15 * height
    if shorter < 0.75 or (is_close and overlap > 0.5):
        return together > 0.8 * apart
    return is_close and together > apart + 0.1


def _cut_if_touching(mark: Mark, confidence: Confidence) -> list[Mark]:
    """A wide, illegible mark is two digits if a cut at a thin place leaves two clear ones."""
    width, height = mark.box.width, mark.box.height
    if not height < width < 2.4 * height or height < 15 or confidence(mark) > 0.5:
        return [mark]
    crossed = mark.ink.sum(axis=0)
    best, best_confidence = [mark], 0.93
    for stretch in np.array_split(np.arange(width // 4, width - width // 4), 4):
        cut = int(stretch[crossed[stretch].argmin()])
        parts = [_columns(mark, 0, cut), _columns(mark, cut, width)]
        if crossed[cut] < 0.3 * height and min(part.box.height for part in parts) > 0.7 * height:
            lowest = min(map(confidence, parts))
            if lowest > best_confidence:
                best, best_confidence = parts, lowest
    return best


def _columns(mark: Mark, start: int, stop: int) -> Mark:
    rows, columns = bounds(mark.ink[:, start:stop])
    left, top = mark.box.left + start, mark.box.top
    box = Box(left + columns.start, top + rows.start, left + columns.stop, top + rows.stop)
    return Mark(box, mark.ink[:, start:stop][rows, columns])


def _too_many() -> InputError:
    return InputError(
        f"The picture seems to hold more than {MAX_DIGITS} digits. Crop it to one number."
    )
