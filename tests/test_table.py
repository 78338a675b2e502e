import csv
import datetime
import io
import random
import zipfile

import numpy as np
import openpyxl
import pytest

from nnplay.data import examples, table_cells, table_files, table_layout
from nnplay.data.planar import FEATURES
from nnplay.data.table import read_table
from nnplay.data.table_files import MAX_TABLE_BYTES
from nnplay.errors import InputError
from nnplay.spec import Spec

NAMES = ["length", "mass", "kind"]
ROWS = [[1.5, 3750, "pear"], [-2.25, 12, "apple"], [0.5, 4100, "pear"], [30, 7, "Äpfel"]]
XY = [row[:2] for row in ROWS]
CLEAN = "length,mass,kind\n1.5,3750,pear\n-2.25,12,apple\n0.5,4100,pear\n30,7,Äpfel\n"
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def table(content):
    return read_table(content.encode() if isinstance(content, str) else content, "fruit.csv")


def chosen(content, *how):
    read = table(content)
    return read.points(*read.columns[:3], *how)


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def workbook_of_xml(rows, shared=""):
    parts = {
        "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
        "xl/sharedStrings.xml": f"<sst>{shared}</sst>",
    }
    with (
        zipfile.ZipFile(io.BytesIO(workbook([NAMES]))) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name, content in ({name: old.read(name) for name in old.namelist()} | parts).items():
            new.writestr(name, content)
    return file.getvalue()


SAME_TABLE = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("3750", "3.750").replace("4100", "4.100"),
    "thousands spaces": EUROPEAN.replace("3750", "3\u202f750"),
    "thousands commas": CLEAN.replace("3750", '"3,750"'),
    "exponents and signs": CLEAN.replace("3750", "+3.75E3").replace("-", "−"),
    "full-width digits": CLEAN.replace("1.5", "１．５"),
    "units in cells": CLEAN.replace(",p", " g,p").replace(",a", "g,a").replace(",Ä", " g,Ä"),
    "spaces": CLEAN.replace(",", " , "),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "separate accents": CLEAN.replace("Ä", "A\u0308"),
    "title": "Fruit, weighed in 2024\n,,\n" + CLEAN,
    "comments": "# Source: a, b, c, d\n# 4, 3\n# " + CLEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "group names": "Size,Size,Other\n" + CLEAN,
    "units row": f"{HEADER}\ncm,g,\n{BODY}",
    "empty rows": CLEAN.replace("\n", "\n,,\n \n"),
    "empty column": CLEAN.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("0.5,", f"{HEADER}\n0.5,"),
    "totals and a note": CLEAN + "Total,7869,\n\nSource: the market\n",
    "xlsx": workbook([NAMES, *ROWS]),
    "xlsx of text": workbook([line.split(";") for line in EUROPEAN.splitlines()]),
    "xlsx with notes first": workbook([["Read me"]], [], [NAMES, *ROWS]),
    "xlsx off the corner": workbook([["Fruit"], [], *([None, *row] for row in [NAMES, *ROWS])]),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(form):
    assert table(SAME_TABLE[form]).columns == NAMES
    points, left_out, _ = chosen(SAME_TABLE[form])
    assert points.xy.tolist() == XY
    assert points.classes == ("apple", "pear", "Äpfel")
    assert points.targets.tolist() == [1, 0, 1, 2]
    assert (points.names, left_out) == (tuple(NAMES), 0)


@pytest.mark.parametrize("seed", range(40))
def test_what_the_csv_module_writes_is_read_back(seed):
    pick = random.Random(seed)
    labels = pick.sample(["a,b,c", 'say "hi"', "x;y;z", "猫", "👩‍💻 ✅", "Vöë Légü", "=1+1"], 3)
    rows = [
        [pick.gauss(0, 10 ** pick.randint(-2, 3)), pick.randint(-9999, 9999), labels[at % 3]]
        for at in range(pick.randint(3, 60))
    ]
    mark = pick.choice(".,")
    writer = csv.writer(
        file := io.StringIO(),
        delimiter=pick.choice(",;\t|"),
        quoting=pick.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    )
    writer.writerows([NAMES, *([repr(x).replace(".", mark), y, label] for x, y, label in rows)])
    points = chosen(file.getvalue().encode(pick.choice(["utf-8", "utf-8-sig", "utf-16"]))).points
    assert points.xy.tolist() == [row[:2] for row in rows]
    assert [points.classes[at] for at in points.targets] == [row[2] for row in rows]


def test_the_quick_reading_of_a_number_agrees_with_the_full_one():
    pick, compared = random.Random(0), 0
    for _ in range(10_000):
        cell = "".join(pick.choices("0011223399.,-e", k=pick.randint(1, 8)))
        if (value := table_cells.plain_number(cell)) is not None:
            assert set(table_cells.number(cell).by_mark.values()) == {value}, cell
            compared += 1
    assert compared > 1000


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "NaN", "?", "-", "#DIV/0!", "inf", "-Infinity"])
def test_rows_with_a_gap_in_a_chosen_column_are_counted(gap):
    points, left_out, report = chosen(f"{HEADER},note\n{gap},{gap},pear,x\n{BODY}1,2,NA\n")
    assert (points.xy.tolist(), left_out) == (XY, 2)
    assert report == "Using 4 rows in 3 classes; left out 2 rows with missing values."


@pytest.mark.parametrize(
    ("content", "columns", "count"),
    [
        (BODY, ["Column 1", "Column 2", "Column 3"], 4),
        ("Fruit\n0,1,2\n1,0,2\n1,1,0\n", ["Column 1", "Column 2", "Column 3"], 3),
        ("0,1,2\n" + BODY, ["0", "1", "2"], 4),
        ("2019,2020,kind\n" + BODY, ["2019", "2020", "kind"], 4),
        ("x,x,\n" + BODY, ["x", "x (2)", "Column 3"], 4),
        ("k,x,y\npoor,1,2\naverage,2,3\naverage,3,4\n", ["k", "x", "y"], 3),
    ],
)
def test_names_are_unique_and_no_row_of_data_is_taken_for_anything_else(content, columns, count):
    read = table(content)
    assert read.columns == columns
    assert len(read.points(*read.suggestion()).points) == count


def with_targets(*targets):
    return "x;y;t\n" + "".join(f"{at};{at % 3};{each}\n" for at, each in enumerate(targets))


@pytest.mark.parametrize(
    ("targets", "classes", "values"),
    [
        ((10, 2, "2.0", -1), ("-1", "2", "10"), [2, 1, 1, 0]),
        ((1, 2, 3, "4+"), ("1", "2", "3", "4+"), [0, 1, 2, 3]),
        (("Yes", "yes.", "Yes", "No", "no"), ("No", "Yes"), [1, 1, 1, 0, 0]),
        (("aa", "AA", "Aa"), ("AA", "Aa", "aa"), [2, 0, 1]),
        (("+", "-", "None"), ("+", "-", "None"), [0, 1, 2]),
        ((0.5, 1.5, 2), (), [0.5, 1.5, 2]),
        (range(11), (), list(range(11))),
    ],
)
def test_targets(targets, classes, values):
    points = chosen(with_targets(*targets)).points
    assert (points.classes, points.targets.tolist()) == (classes, values)


def test_the_kind_of_target_can_be_set_and_merged_spellings_are_reported():
    assert chosen(with_targets(5, 7, 9), "number").points.targets.tolist() == [5, 7, 9]
    assert chosen(with_targets(0.5, 1.5, 2), "classes").points.classes == ("0.5", "1.5", "2")
    assert "counting “CAT” as “cat”" in chosen(with_targets("CAT", "cat", "cat", "dog")).report


def test_a_workbooks_own_numbers_are_never_ambiguous_and_its_dates_are_not_numbers():
    day = datetime.date(2024, 1, 2)
    content = workbook([["x", "y", "ok", "day"], [1.234, 5.678, True, day], [2.345, 1, False, day]])
    assert table(content).numeric_columns == ["x", "y"]
    assert chosen(content).points.xy.tolist() == [[1.234, 5.678], [2.345, 1]]
    assert chosen(content).points.classes == ("False", "True")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id,kind,site,a,b,year\n1,p,u,.5,2,2007\n2,q,v,.7,3,2008\n", ("a", "b", "kind")),
        ("label,a,b,c\n0,.1,.2,.3\n1,.4,.5,.6\n1,.7,.8,.9\n", ("a", "b", "label")),
        ("a,same,b,price\n.1,1,.2,.3\n.4,1,.5,.6\n.7,1,.8,.9\n", ("a", "b", "price")),
        ("kind,a,b\np,0,0\nq,1,1\n", ("a", "b", "kind")),
    ],
)
def test_suggestion(content, expected):
    assert table(content).suggestion() == expected


def test_columns_are_found_whatever_their_case_and_punctuation():
    read = table(CLEAN.replace("mass", "Mass (g)"))
    assert read.points("LENGTH", "mass_g", "kind").points.names == ("length", "Mass (g)", "kind")
    with pytest.raises(InputError, match=r"no column “size”. It has: length, Mass \(g\), kind"):
        read.points("size", "mass_g", "kind")
    with pytest.raises(InputError, match="three different"):
        read.points("length", "Length", "kind")


REFUSED = {
    "Line 2 has “1.234” under “x”, which could mean 1.234 or 1234": "x;y;t\n1.234;1;a\n2;3;b",
    "Line 2 has “1,234” under “x”, which could mean": 'x,y,t\n"1,234",1,a\n2,3,b',
    "Line 4 has “about 12” under “mass”, which is not a number": "\n"
    + CLEAN.replace("12", "about 12"),
    "Line 3 has “12k” under “mass”, but most numbers there have no": CLEAN.replace("12", "12k"),
    "Line 3 has “10²”": CLEAN.replace("12", "10²"),
    "Line 3 has “1e999” under “mass”, which is too extreme": CLEAN.replace("12", "1e999"),
    "Line 3 has “9.9e36” under “mass”, which is too extreme": CLEAN.replace("12", "9.9e36"),
    "Line 2 has “1e-200” under “x”, which is too extreme": "x,y,t\n1e-200,1,a\n2e-200,3,b",
    "Line 2 has 4 cells, ending in “pear”": CLEAN.replace("1.5", "1,5"),
    "Line 3 has a quotation mark": CLEAN.replace("apple", '"apple'),
    "Line 12 has “k” under “t”, which has over 10 classes": with_targets(*"abcdefghijk"),
    "nothing to tell apart": with_targets("a", "a"),
    "Fewer than two rows": with_targets("a", "NA"),
    "2 rows and 2 columns": "x,y\n1,2\n3,4",
    "fruit.csv”. No row with two numbers": HEADER,
    "No row with two numbers was found. A table needs": "",
    "not a CSV, TSV or xlsx": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(200),
    "old or password-protected": b"\xd0\xcf\x11\xe0" + bytes(200),
    "damaged": SAME_TABLE["xlsx"][:-100],
    "more than 1,000 columns": "1," * 1001 + "1",
    "more than 401,000 lines": "\n" * 500_000 + CLEAN,
    "more than 3,000,000 cells": "1," * 3_000_001 + "1",
    "1,000 columns": workbook_of_xml('<row><c r="XFD1"><v>1</v></c></row>'),
    "401,000 lines": workbook_of_xml('<row r="1048576"><c><v>1</v></c></row>'),
    "3,000,000 cells": workbook_of_xml('<row><c r="ZZ100000"><v>1</v></c></row>'),
    "bytes unpacked": workbook_of_xml(
        '<row><c t="s"><v>0</v></c></row>' * 5100, f"<si><t>{'a' * 30_000}</t></si>"
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_names_its_cause(message):
    with pytest.raises(InputError) as refusal:
        chosen(REFUSED[message])
    assert message in str(refusal.value)


def test_limits_on_bytes_and_rows(monkeypatch):
    with pytest.raises(InputError, match="30,000,000 bytes"):
        table(bytes(MAX_TABLE_BYTES + 1))
    monkeypatch.setattr(table_files, "MAX_UNPACKED_BYTES", 100_000)
    with pytest.raises(InputError, match="bytes unpacked"):
        table(workbook_of_xml(" " * 100_000))
    monkeypatch.setattr(table_layout, "MAX_ROWS", 4)
    assert len(chosen(CLEAN).points) == 4
    with pytest.raises(InputError, match="more than 4 rows"):
        table(CLEAN + "1,2,pear")


def test_a_far_cell_that_is_only_formatted_is_no_part_of_the_table():
    rows = "".join(f"<row>{f'<c><v>{value}</v></c>' * 3}</row>" for value in (5, 7))
    content = workbook_of_xml(rows + '<row r="1048576"><c r="XFD1048576" s="0"/></row>')
    assert chosen(content).points.xy.tolist() == [[5, 5], [7, 7]]


@pytest.mark.parametrize("scale", [1e-90, 1, 1e90])
def test_numbers_of_any_size_reach_the_network_finite(scale):
    rows = "".join(f"{at * scale},{-at * scale},{(at + 0.5) * scale}\n" for at in range(20))
    spec = Spec(dataset="table", table=chosen(rows).points, features=tuple(FEATURES))
    for x, labels in (examples.training(spec), examples.validation(spec)):
        assert np.abs(x).max() < 100 and np.abs(labels).max() < 100


@pytest.mark.parametrize("form", ["totals and a note", "units row", "xlsx"])
def test_a_damaged_file_gives_finite_points_or_a_message(form):
    pick, content = random.Random(0), SAME_TABLE[form]
    refused = 0
    for _ in range(200):
        data = bytearray(content.encode() if isinstance(content, str) else content)
        for _ in range(pick.randint(1, 8)):
            data[pick.randrange(len(data))] = pick.choice(b'\0\n\r\t ",;.-#e019\xff')
        try:
            read = table(bytes(data))
            assert np.isfinite(read.points(*read.suggestion()).points.xy).all()
        except InputError:
            refused += 1
    assert refused
