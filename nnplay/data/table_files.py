"""A CSV, TSV or xlsx file as rows of cells, if it is within the limits."""

import csv
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import islice
from typing import NamedTuple
from xml.parsers import expat

import chardet
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from nnplay.data.points import MAX_ROWS
from nnplay.data.table_cells import Cell
from nnplay.errors import InputError

MAX_TABLE_BYTES = 30_000_000
MAX_UNPACKED_BYTES = 150_000_000
MAX_COLUMNS = 1000
MAX_CELLS = 3_000_000
MAX_SHEETS = 100
MAX_LINES = 2 * MAX_ROWS + 1000  # some programs leave an empty line after every row

SEPARATORS = "\t;|,"  # the comma last: in a tie, it is a decimal comma
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "cp932", "gb18030", "cp949"]
# What a damaged zip archive can raise.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


class Row(NamedTuple):
    line: int
    cells: Sequence[Cell]


class Sheet(NamedTuple):
    rows: list[Row]  # none of them empty
    name: str = ""  # if the workbook has several
    separator: str = ""  # of a text file


def refuse_past(amount: int, most: int, what: str) -> None:
    if amount > most:
        raise InputError(
            f"The table has more than {most:,} {what}. Save just the rows and columns you need."
        )


def sheets_in(data: bytes) -> Iterator[Sheet]:
    """The content decides the format, since a file's name is often wrong."""
    refuse_past(len(data), MAX_TABLE_BYTES, "bytes")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("This is an old or password-protected workbook. Save it as xlsx or CSV.")
    if data.startswith(b"PK\x03\x04"):
        yield from _workbook_sheets(data)
    else:
        yield _text_sheet(data)


def _filled(rows: Iterable[Row]) -> list[Row]:
    kept = []
    for row in rows:
        refuse_past(len(row.cells), MAX_COLUMNS, "columns")
        if any(isinstance(cell, float) or cell.strip() for cell in row.cells):
            kept.append(row)
    return kept


def _text_sheet(data: bytes) -> Sheet:
    encoding = chardet.detect(data, max_bytes=MAX_TABLE_BYTES, include_encodings=ENCODINGS)[
        "encoding"
    ]
    if encoding is None:
        raise InputError("This is not a CSV, TSV or xlsx file. Save the table as one of those.")
    text = data.decode(encoding, "replace").lstrip("\ufeff").rstrip(SEPARATORS + " \r\n")
    refuse_past(max(text.count("\n"), text.count("\r")), MAX_LINES, "lines")
    separator = max(SEPARATORS, key=lambda each: _even_rows(text[:100_000], each))
    refuse_past(text.count(separator), MAX_CELLS, "cells")
    return Sheet(_filled(_split(text, separator)), separator=separator)


def _even_rows(opening: str, separator: str) -> tuple[bool, int]:
    """Whether this separator makes a table, and how many of its rows are equally wide."""
    rows = csv.reader(io.StringIO(opening, newline=""), delimiter=separator, skipinitialspace=True)
    widths = Counter(len(row) for row in islice(rows, 200) if len(row) > 2)
    return bool(widths), max(widths.values(), default=opening.count(separator))


def _split(text: str, separator: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"Line {line:,} has a quotation mark that does not close at the end of its cell, or "
            "a very long cell. Correct it, or save the table again as CSV."
        ) from None


def _workbook_sheets(data: bytes) -> Iterator[Sheet]:
    try:
        _check_workbook(data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        refuse_past(len(workbook.sheet_names), MAX_SHEETS, "sheets")
        names = [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
        for name in names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            rows = (
                Row(line, [cell if isinstance(cell, float) else str(cell) for cell in cells])
                for line, cells in enumerate(sheet.to_python(skip_empty_area=False), 1)
            )
            yield Sheet(_filled(rows), name if len(names) > 1 else "")
    except InputError:
        raise
    except (CalamineError, expat.ExpatError, LookupError, *ZIP_ERRORS):
        raise InputError(
            "This file is damaged, or is not an xlsx workbook. Save it again as xlsx or CSV."
        ) from None


def _check_workbook(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        archive.getinfo("xl/workbook.xml")
        parts = archive.infolist()
        refuse_past(sum(part.file_size for part in parts), MAX_UNPACKED_BYTES, "bytes unpacked")
        survey = _Survey()
        for part in parts:
            with archive.open(part) as stream:
                content = stream.read(part.file_size)
            if b"sheetData" in content or part.filename.lower().endswith("sharedstrings.xml"):
                survey.add(content)
    refuse_past(survey.shared_characters, MAX_UNPACKED_BYTES, "bytes unpacked")


class _Survey:
    """Measures a workbook before calamine opens it.

    Calamine lays out each sheet as a full rectangle and copies a shared text into every cell that
    uses it, so a tiny file with one far-away cell could take gigabytes.
    """

    def __init__(self) -> None:
        self.cells = 0  # in the sheets already measured
        self.row = self.column = self.height = self.width = 0
        self.shared_lengths: list[int] = []
        self.shared_uses: Counter[int] = Counter()

    @property
    def shared_characters(self) -> int:
        return sum(self.shared_lengths[index] * uses for index, uses in self.shared_uses.items())

    def add(self, xml: bytes) -> None:
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._element
        self.parser.Parse(xml, True)
        self.cells += self.height * self.width
        self.row = self.column = self.height = self.width = 0

    def _element(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(":")[2]
        if tag == "c":
            place = attributes.get("r")
            if place:
                letters = place.rstrip("0123456789")
                self.row, self.column = int(place[len(letters) :]), _column_number(letters)
            else:
                self.column += 1
            shared = attributes.get("t") == "s"
            self.parser.CharacterDataHandler = self._shared_use if shared else None
        elif tag in ("v", "is"):  # cells that are only formatted have neither
            if self.row > self.height or self.column > self.width:
                self._grow()
        elif tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        elif tag == "si":
            self.shared_lengths.append(0)
            self.parser.CharacterDataHandler = self._shared_text
        elif tag == "sst":
            refuse_past(int(attributes.get("uniqueCount", 0)), MAX_CELLS, "cells")

    def _grow(self) -> None:
        self.height, self.width = max(self.height, self.row), max(self.width, self.column)
        refuse_past(self.height, MAX_LINES, "lines")
        refuse_past(self.width, MAX_COLUMNS, "columns")
        refuse_past(self.cells + self.height * self.width, MAX_CELLS, "cells")

    def _shared_use(self, index: str) -> None:
        if index.strip().isdecimal():
            self.shared_uses[int(index)] += 1

    def _shared_text(self, text: str) -> None:
        self.shared_lengths[-1] += len(text)


@lru_cache(maxsize=MAX_COLUMNS)
def _column_number(letters: str) -> int:
    """A is 1, Z is 26, AA is 27."""
    if not re.fullmatch("[A-Za-z]{1,3}", letters):
        raise ValueError(letters)
    return reduce(lambda number, letter: 26 * number + int(letter, 36) - 9, letters, 0)
