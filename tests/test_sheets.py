import csv
import io

import numpy as np
import pytest

from nnplay.export.sheets import curves_csv, rows_csv
from nnplay.recording import Frame, Recording
from nnplay.spec import Edit, Segment, Spec


def read(text, separator=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def recording(spec, *marks):
    return Recording(spec, [Frame(*mark, 0.5, 0.25, -1.5, None, None, {}) for mark in marks])


def test_curves_have_a_row_for_each_frame_of_each_run():
    digits = Spec("mlp", images=100, batch=10, rate=0.1, schedule="exponential", decay=0.5)
    changed = Spec(then=(Segment(10, 5, 0.3),))
    runs = {"=a": recording(digits, (0, 0), (0, 1001)), "b": recording(changed, (0, 10), (1, 15))}
    header, *rows = map(",".join, read(curves_csv(runs)))
    assert header == "run,step,epoch,seconds,rate,cost,accuracy,held_cost,held_accuracy"
    assert rows == [
        "'=a,0,0.0,0.5,0.1,0.25,-1.5,,",
        "'=a,1001,100.1,0.5,0.05,0.25,-1.5,,",
        "b,10,10.0,0.5,1.0,0.25,-1.5,,",
        "b,15,15.0,0.5,0.3,0.25,-1.5,,",
    ]


def test_one_cycle_rates_stay_positive_at_the_ends_and_at_an_edit():
    spec = Spec(schedule="one_cycle", steps=8, then=(Segment(8, 0, 2, Edit(0, 0, 0, 1)),))
    rows = read(curves_csv({"a": recording(spec, (0, 0), (0, 8), (1, 8))}))[1:]
    assert [float(row[4]) for row in rows] == pytest.approx([1 / 2, 1 / 6, 2])


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "-1+2", "@SUM(A1)", " =1", "＝1", "\tx"])
def test_formulas_stay_text_in_cells_and_column_names(text):
    assert read(rows_csv([{text: text}])) == [["'" + text], ["'" + text]]


@pytest.mark.parametrize("text", ["a;=1+1;b", 'a;"=1', "a\t@x", "a\n=1"])
def test_no_formula_appears_where_a_spreadsheet_splits_at_another_separator(text):
    for separator in ",;\t":
        cells = [cell for row in read(rows_csv([{"n": 1, "t": text}]), separator) for cell in row]
        assert not any(cell.startswith(("=", "@")) for cell in cells)


@pytest.mark.parametrize("value", [-3, -0.5, -1e-7, np.float32(-0.25), "-0.5", 'a, "b"\n猫'])
def test_numbers_and_ordinary_text_are_unchanged(value):
    assert read(rows_csv([{"a": value}]))[1] == [str(value)]


def test_rows_may_have_different_keys():
    assert rows_csv([{"a": 1, "b": None}, {"c": 3, "a": 0}]) == "a,b,c\r\n1,,\r\n0,,3\r\n"
    assert rows_csv([]) == ""
