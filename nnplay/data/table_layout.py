"""Finding the table in a sheet, among titles, units, totals and notes."""

import re
from itertools import zip_longest
from typing import NamedTuple

from nnplay.data import table_cells as cells
from nnplay.data.points import MAX_ROWS
from nnplay.data.table_cells import Cell
from nnplay.data.table_files import MAX_CELLS, Row, refuse_past
from nnplay.errors import InputError

OPENING_ROWS = 200  # the numbers must have begun by then
CLOSING_ROWS = 10
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|totale?|sum|summe|gesamt|mean|average|median|итого|合计|合計)\b", re.I
)


class NoTable(InputError):
    """This sheet holds something else, so the next one is worth a look."""


class Layout(NamedTuple):
    columns: dict[str, tuple[Cell, ...]]
    lines: list[int]  # where each row is in the file


def find_table(rows: list[Row]) -> Layout:
    header, body = _header_and_body(rows)
    names = list(header.cells) if header else []
    body = [row for row in body if row.cells != names and not _is_comment(row)]
    body = _without_footer(body)
    refuse_past(len(body), MAX_ROWS, "rows")
    refuse_past(len(body) * max((len(row.cells) for row in body), default=0), MAX_CELLS, "cells")
    if header:
        _check_widths(header, body)
    titles, columns = [], []
    for at, column in enumerate(zip_longest(*(row.cells for row in body), fillvalue="")):
        if any(map(cells.text, column)):
            title = cells.text(names[at]).removeprefix("# ") if at < len(names) else ""
            titles.append(title or f"Column {at + 1}")
            columns.append(column)
    named = dict(zip(cells.unique_names(titles), columns, strict=True))
    return Layout(named, [row.line for row in body])


def _filled(row: Row) -> list[Cell]:
    return [cell for cell in row.cells if cells.text(cell)]


def _numbers(row: Row) -> list[Cell]:
    return [cell for cell in row.cells if cells.number(cell)]


def _words(row: Row) -> list[Cell]:
    return [cell for cell in row.cells if cells.is_word(cell)]


def _is_comment(row: Row) -> bool:
    return isinstance(row.cells[0], str) and row.cells[0].startswith("# ")


def _header_and_body(rows: list[Row]) -> tuple[Row | None, list[Row]]:
    numeric = [
        (index, len(_filled(row)))
        for index, row in enumerate(rows[:OPENING_ROWS])
        if len(_numbers(row)) >= 2 and not _is_comment(row)
    ]
    if not numeric:
        raise NoTable("No row with two numbers was found.")
    width = sorted(filled for _, filled in numeric)[len(numeric) // 2]
    start = next(index for index, filled in numeric if 2 * filled > width)

    # Titles, group names and units all have fewer different words than the row of names.
    candidates = [index for index in range(start) if 2 * len(_words(rows[index])) > width]
    if _has_numbers_as_names(rows[start : start + 2]):
        return rows[start], rows[start + 1 :]
    if not candidates:
        while start and _numbers(rows[start - 1]) and len(rows[start - 1].cells) >= width:
            start -= 1
        return None, rows[start:]
    # NumPy writes the names as the last comment.
    candidates = [at for at in candidates if not _is_comment(rows[at])] or candidates[-1:]
    at = max(candidates, key=lambda at: len(set(_words(rows[at]))))
    return rows[at], rows[at + 1 + _is_units(rows[at + 1], rows[start]) :]


def _has_numbers_as_names(rows: list[Row]) -> bool:
    """Years above other numbers, or the 0, 1, 2 that pandas writes for unnamed columns."""
    first, second = ([cells.text(cell) for cell in _numbers(row)] for row in (rows[0], rows[-1]))
    years = [
        [each for each in row if re.fullmatch(r"(19|20)\d\d", each)] for row in (first, second)
    ]
    counts_up = len(first) >= 3 and first == [str(number) for number in range(len(first))]
    has_fractions = any("." in each for each in second)
    return (first == sorted(set(years[0])) and not years[1]) or (counts_up and has_fractions)


def _is_units(row: Row, data: Row) -> bool:
    """As opposed to a first row of data whose numbers are all missing."""
    above_numbers = (
        cell for cell, below in zip(row.cells, data.cells, strict=False) if cells.number(below)
    )
    only_dashes = all(cells.text(cell) == "-" for cell in _filled(row))
    return not _numbers(row) and (only_dashes or any(map(cells.is_word, above_numbers)))


def _without_footer(rows: list[Row]) -> list[Row]:
    """A closing note or total starts with a word that no other row has there, unlike a class."""
    for _ in range(min(CLOSING_ROWS, len(rows))):
        filled = _filled(rows[-1])
        if not filled or not cells.is_word(filled[0]):
            break
        at = rows[-1].cells.index(filled[0])
        is_note = len(rows[-1].cells) < 3 or len(filled) == 1
        if not (is_note or _SUMMARY.match(cells.text(filled[0]))):
            break
        if any(filled[0] in row.cells[at : at + 1] for row in rows[:-1]):
            break
        rows = rows[:-1]
    return rows


def _check_widths(header: Row, body: list[Row]) -> None:
    width = len(header.cells)
    for row in body:
        if len(row.cells) > width and any(map(cells.text, row.cells[width:])):
            raise InputError(
                f"Line {row.line:,} has {len(row.cells)} cells, ending in "
                f"{cells.quoted(_filled(row)[-1])}, but line {header.line:,} names {width} "
                "columns. Put quotation marks around cells that hold the separator, or name "
                "every column."
            )
