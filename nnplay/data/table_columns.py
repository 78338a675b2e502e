"""One column of a visitor's table, read as numbers or as classes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from nnplay.data import table_cells as cells
from nnplay.data.points import MAX_CLASSES
from nnplay.data.table_cells import Cell, Number
from nnplay.errors import InputError

SAMPLE = 100  # different cells, from which a column's kind is judged
LARGEST = 1e100  # squares of numbers from 1 / LARGEST to LARGEST neither overflow nor vanish
FARTHEST = 1e8  # in typical distances from the middle; its fourth power still fits a float32


class Classes(NamedTuple):
    positions: np.ndarray  # in `names`, for each row
    names: tuple[str, ...]
    merged: tuple[str, str] | None  # an example of two spellings taken for one class


def out_of_range(values: np.ndarray) -> np.ndarray:
    """Which values would overflow a network once their column is standardised."""
    too_large = ~(np.abs(values) <= LARGEST)
    if too_large.any():
        return too_large
    distinct = np.unique(values)
    middle = distinct[(len(distinct) - 1) // 2]
    distances = np.sort(np.abs(distinct - middle))
    typical = distances[len(distances) // 2]
    too_small = (values != 0) & (np.abs(values) < 1 / LARGEST) & (distances[-1] < 1 / LARGEST)
    return too_small | (np.abs(values - middle) > FARTHEST * typical)


class Column:
    def __init__(self, name: str, content: Sequence[Cell], lines: Sequence[int]) -> None:
        self.name, self.content, self.lines = name, content, lines
        counts = Counter(content)
        self.variety = len(counts)
        sample = dict(islice(counts.items(), SAMPLE))
        self.sample = [cell for cell in sample if not cells.is_gap(cell)]
        numbers = {cell: number for cell in self.sample if (number := cells.number(cell))}
        units: Counter[str] = Counter()
        for cell, number in numbers.items():
            units[number.unit] += sample[cell]
        self.unit, count = (units.most_common(1) or [("", 0)])[0]
        # Most, not all: one typing error should be pointed out, not hide the column.
        self.is_numeric = 2 * count > sum(sample[cell] for cell in self.sample)
        self.decimal_marks = _decimal_marks(numbers.values()) if self.is_numeric else set()

    @cached_property
    def looks_like_classes(self) -> bool:
        if self.variety > SAMPLE:
            return False
        names = {cells.label_key(self._label(cell)) for cell in self.sample}
        if not self.is_numeric or len(names) <= 2:
            return len(names) <= MAX_CLASSES
        numbers = filter(None, map(cells.number, self.sample))
        whole = all(value.is_integer() for number in numbers for value in number.by_mark.values())
        return whole and len(names) <= MAX_CLASSES

    def complaint(self, cell: Cell, fault: str) -> InputError:
        line = self.lines[self.content.index(cell)]
        return InputError(f"Line {line:,} has {cells.quoted(cell)} under “{self.name}”, {fault}")

    def numbers(self, table_marks: set[str], is_comma_separated: bool) -> np.ndarray:
        """NaN where one is missing."""
        values: dict[Cell, float] = {}
        read: dict[Cell, Number | None] = {}
        for cell in dict.fromkeys(self.content):
            if not self.unit and (value := cells.plain_number(cell)) is not None:
                values[cell] = value
            else:
                read[cell] = cells.number(cell)
        plain = "".join(cell for cell in values if isinstance(cell, str))
        marks = _decimal_marks(filter(None, read.values())) | {m for m in ".," if m in plain}
        marks = marks or table_marks
        for cell, number in read.items():
            if number is None:
                if not cells.is_gap(cell):
                    raise self.complaint(cell, "which is not a number. Correct or empty that cell.")
                values[cell] = np.nan
            elif number.unit != self.unit:
                usual = f"are in “{self.unit}”" if self.unit else "have no unit"
                raise self.complaint(cell, f"but most numbers there {usual}. Write them all alike.")
            elif not number.is_ambiguous:
                values[cell] = next(iter(number.by_mark.values()))
            elif len(marks) == 1:
                values[cell] = number.by_mark[min(marks)]
            elif is_comma_separated and "." in str(cell):
                values[cell] = number.by_mark["."]
            else:
                low, high = sorted(number.by_mark.values(), key=abs)
                raise self.complaint(
                    cell,
                    f"which could mean {low:g} or {high:g}. Save the numbers without thousands "
                    "separators, or with a fourth decimal.",
                )
        return np.array([values[cell] for cell in self.content])

    def _label(self, cell: Cell) -> str:
        """1, 1.0 and 1e0 are one class."""
        number = cells.number(cell) if self.is_numeric else None
        if number and not number.unit and not number.is_ambiguous:
            return cells.text(next(iter(number.by_mark.values())) + 0.0)
        return cells.text(cell)

    def has_class(self) -> np.ndarray:
        distinct = set(self.content)
        # A dash is a gap too, unless the classes are signs.
        gaps = {cell for cell in distinct if cells.is_missing(cell)}
        gaps |= set() if "+" in distinct else {"-", "–", "—"}
        gaps |= set(filter(cells.is_gap, distinct)) - {"-"} if self.is_numeric else set()
        return np.array([cell not in gaps for cell in self.content])

    def classes(self, rows: np.ndarray) -> Classes:
        """In order of their names, so that sorting the file changes no colour."""
        content = [self.content[row] for row in rows]
        keys: dict[Cell, str] = {}
        spellings: dict[str, dict[str, None]] = {}  # the commonest first
        for cell, _ in Counter(content).most_common():
            label = self._label(cell)
            keys[cell] = cells.label_key(label)
            spellings.setdefault(keys[cell], {})[label] = None
            if len(spellings) > MAX_CLASSES:
                fix = "Predict it as a number" if self.is_numeric else "Merge some"
                raise self.complaint(
                    cell, f"which has over {MAX_CLASSES} classes. {fix}, or choose another target."
                )
        order = sorted(spellings, key=_numbers_first)
        positions = {cell: order.index(key) for cell, key in keys.items()}
        found = [list(spellings[key]) for key in order]
        return Classes(
            np.array([positions[cell] for cell in content]),
            tuple(cells.unique_names([labels[0] for labels in found])),
            next(((labels[1], labels[0]) for labels in found if len(labels) > 1), None),
        )


def _decimal_marks(numbers: Iterable[Number]) -> set[str]:
    """Those shown by numbers that can be read only one way, such as 0.5 or 12,25."""
    return {mark for number in numbers if len(number.by_mark) == 1 for mark in number.by_mark}


def _numbers_first(key: str) -> tuple[float, str]:
    number = cells.number(key)
    return (min(number.by_mark.values()) if number else np.inf, key)
