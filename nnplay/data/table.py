"""A visitor's own table, and the points that three of its columns make. See docs/tables.md."""

import re
from typing import Literal, NamedTuple

import numpy as np

from nnplay.data import table_cells as cells
from nnplay.data.points import Points
from nnplay.data.table_columns import Column, out_of_range
from nnplay.data.table_files import Sheet, sheets_in
from nnplay.data.table_layout import NoTable, find_table
from nnplay.errors import InputError

SUFFIXES = ("csv", "tsv", "txt", "xlsx")
_TARGET_NAME = re.compile(r"target|label|class|species|category|outcome")
_COUNTER_NAME = re.compile(r"(^|[\W_])(id|index|number|no|nr|row|year)\W*$|^unnamed", re.I)


class Chosen(NamedTuple):
    points: Points
    left_out: int  # rows with a value missing from one of the three columns
    report: str


class Table:
    def __init__(self, sheet: Sheet) -> None:
        content, lines = find_table(sheet.rows)
        self._columns = {name: Column(name, column, lines) for name, column in content.items()}
        self._sheet_name, self._separator = sheet.name, sheet.separator
        self._numbers_read: dict[str, np.ndarray] = {}
        self.columns = list(content)
        self.numeric_columns = [name for name in content if self._columns[name].is_numeric]
        if len(self.numeric_columns) < 2 or len(content) < 3 or len(lines) < 2:
            raise NoTable(
                f"The table has {_count(len(lines), 'row')} and {_count(len(content), 'column')}, "
                f"{len(self.numeric_columns)} with numbers."
            )

    def suggestion(self) -> tuple[str, str, str]:
        """Two measurements, and the column that looks most like something to predict."""
        columns = list(self._columns.values())
        inputs = sorted((column for column in columns if column.is_numeric), key=_is_dull)

        def promise(column: Column) -> tuple[bool, ...]:
            is_usable = column.looks_like_classes or column.is_numeric
            return (
                len(inputs) > 2 or column not in inputs,
                is_usable and not _is_dull(column),
                bool(_TARGET_NAME.fullmatch(cells.name_key(column.name))),
                column is columns[-1] and column.looks_like_classes,
                not column.is_numeric,
                column is columns[-1],
            )

        target = max(columns, key=promise)
        x, y = [column.name for column in inputs if column is not target][:2]
        return x, y, target.name

    def points(
        self, x: str, y: str, target: str, target_is: Literal["auto", "classes", "number"] = "auto"
    ) -> Chosen:
        across, up, goal = chosen = [self._column(name) for name in (x, y, target)]
        if len(set(chosen)) < 3:
            raise InputError("Choose three different columns: two inputs and a target.")
        if target_is == "auto":
            target_is = "number" if goal.is_numeric and not goal.looks_like_classes else "classes"
        numeric = chosen if target_is == "number" else chosen[:2]
        values = np.column_stack([self._numbers(column) for column in numeric])
        complete = ~np.isnan(values).any(axis=1)
        rows = np.flatnonzero(complete if target_is == "number" else complete & goal.has_class())
        if len(rows) < 2:
            raise InputError(
                f"Fewer than two rows have all of “{across.name}”, “{up.name}” and “{goal.name}”. "
                "Choose other columns."
            )
        for column, numbers in zip(numeric, values[rows].T, strict=True):
            for row in rows[out_of_range(numbers)][:1]:
                raise column.complaint(
                    column.content[row],
                    "which is too extreme to learn from. Empty that cell, or rescale the column.",
                )

        names, merged = (across.name, up.name, goal.name), None
        if target_is == "number":
            points = Points(values[rows, :2], values[rows, 2], (), names)
        else:
            positions, classes, merged = goal.classes(rows)
            if len(classes) < 2:
                raise InputError(
                    f"Every usable row has {cells.quoted(classes[0])} under “{goal.name}”, so "
                    "there is nothing to tell apart. Choose another target."
                )
            points = Points(values[rows], positions, classes, names)
        left_out = len(values) - len(rows)
        return Chosen(points, left_out, self._report(points, left_out, merged))

    def _column(self, name: str) -> Column:
        if name in self._columns:
            return self._columns[name]
        alike = [each for each in self.columns if cells.name_key(each) == cells.name_key(name)]
        if len(alike) == 1:
            return self._columns[alike[0]]
        known = ", ".join(self.columns[:30]) + ", …" * (len(self.columns) > 30)
        raise InputError(f"The table has no column {cells.quoted(name)}. It has: {known}.")

    def _numbers(self, column: Column) -> np.ndarray:
        if column.name not in self._numbers_read:
            marks = {mark for each in self._columns.values() for mark in each.decimal_marks}
            self._numbers_read[column.name] = column.numbers(marks, self._separator == ",")
        return self._numbers_read[column.name]

    def _report(self, points: Points, left_out: int, merged: tuple[str, str] | None) -> str:
        report = f"Using {len(points):,} rows"
        if self._sheet_name:
            report += f" of the sheet {cells.quoted(self._sheet_name)}"
        report += f" in {len(points.classes)} classes" if points.classes else " to predict a number"
        if merged:
            report += f", counting {cells.quoted(merged[0])} as {cells.quoted(merged[1])}"
        if left_out:
            report += f"; left out {_count(left_out, 'row')} with missing values"
        return report + "."


def read_table(data: bytes, name: str) -> Table:
    """Of a workbook, the first visible sheet that holds a table. `name` is for messages."""
    complaints = []
    try:
        for sheet in sheets_in(data):
            try:
                return Table(sheet)
            except NoTable as complaint:
                complaints.append((len(sheet.rows), str(complaint)))
        _, complaint_of_longest = max(complaints, default=(0, "The workbook has no visible sheet."))
        raise InputError(
            f"{complaint_of_longest} A table needs two columns of numbers and a third to predict, "
            "in at least two rows."
        )
    except InputError as error:
        raise InputError(f"Cannot use “{cells.text(name)[-60:]}”. {error}") from None


def _is_dull(column: Column) -> bool:
    """Constant, or a row number."""
    counts_up = [cells.text(cell) for cell in column.sample[1:6]] in (list("12345"), list("23456"))
    is_counter = counts_up and column.variety == len(column.content)
    return len(column.sample) < 2 or is_counter or bool(_COUNTER_NAME.search(column.name))


def _count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'s' * (amount != 1)}"
