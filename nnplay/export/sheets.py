"""Curves and comparisons as CSV, for a spreadsheet."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nnplay import plan
from nnplay.recording import CURVES, Frame, Recording
from nnplay.spec import Spec

_FORMULA_START = re.compile(r"[\t\r\n]|\s*[-+=@－＋＝＠]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9][0-9,]*(\.[0-9]+)?([eE][-+]?[0-9]+)?%?")
# Where Excel splits lines at semicolons, it takes no notice of quotation marks in mid-line.
_FORMULA_AFTER_SEPARATOR = re.compile(r"(?<=[;\t\r\n])(?=[ \"]*[-+=@])")


def curves_csv(recordings: Mapping[str, Recording]) -> str:
    """A row for each frame of each named run."""
    rows: list[Sequence[Any]] = [("run", "step", "epoch", "seconds", "rate", *CURVES)]
    for name, recording in recordings.items():
        spec = recording.spec
        for frame in recording.frames:
            epoch = frame.step / plan.steps_per_epoch(spec)
            curves = (getattr(frame, curve) for curve in CURVES)
            rows.append((name, frame.step, epoch, frame.seconds, _rate(spec, frame), *curves))
    return _csv(rows)


def rows_csv(rows: list[dict[str, Any]]) -> str:
    """A column for every key, in order of first appearance."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    return _csv([columns, *([row.get(key) for key in columns] for row in rows)]) if rows else ""


def _rate(spec: Spec, frame: Frame) -> float:
    """Of the step that led to the frame; at the start of a segment, of the step to come."""
    segment = plan.segments(spec)[frame.segment]
    if not segment.steps:  # an edit with no training after it has no schedule to run
        return segment.rate
    return float(plan.rates(spec, segment, np.array([max(frame.step - 1, segment.start)]))[0])


def _csv(rows: Sequence[Sequence[Any]]) -> str:
    file = io.StringIO()
    csv.writer(file).writerows(map(_cell, row) for row in rows)
    return file.getvalue()


def _cell(value: Any) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    text = "" if value is None else str(value)
    if _FORMULA_START.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        text = "'" + text
    return _FORMULA_AFTER_SEPARATOR.sub("'", text)
