"""A visitor's own points: painted, or from a table."""

import math
from dataclasses import dataclass
from typing import Any

import streamlit as st

from nnplay.data.planar import REACH
from nnplay.data.points import MAX_CLASSES
from nnplay.data.table import SUFFIXES, Table, read_table
from nnplay.data.table_files import MAX_TABLE_BYTES
from nnplay.errors import InputError
from nnplay.presets import with_dataset, with_table
from nnplay.spec import SETTINGS, Spec
from nnplay.ui import words
from nnplay.ui.bench import Bench
from nnplay.ui.binding import bound
from nnplay.ui.controls import several

ERASER_REACH = 0.15
CLASS_SIGNS = "●■◆▲▼★✚✖⬟⧗"
COLUMN_LABELS = ("Across (x)", "Up (y)", "Target")
TARGET_KINDS = {"auto": "Decide for me", "classes": "Classes", "number": "A number"}


@dataclass
class Upload:
    table: Table
    choice: list[str]  # x, y, target, and the kind of target
    report: str = ""


def dataset(bench: Bench) -> None:
    rules = SETTINGS["dataset"]
    if "dataset" in bench.visitor.hidden_controls:
        return

    def choose(name: str) -> None:
        bench.use(with_dataset(bench.spec, name))
        if name == "table" and "upload" in st.session_state:
            _use_table(bench, st.session_state.upload)

    tie = bound(bench.key("dataset"), bench.spec.dataset, choose)
    st.selectbox(
        rules.label, rules.options, format_func=rules.show, help=rules.help, filter_mode=None, **tie
    )
    if bench.spec.dataset == "table":
        _table_controls(bench)


def brush(bench: Bench) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.pills(
            "Class to paint",
            range(MAX_CLASSES),
            format_func=lambda label: f"{CLASS_SIGNS[label]} {label}",
            default=0,
            required=True,
            label_visibility="collapsed",
            key="brush",
        )
        st.caption("Click the surface to add a point, or a point to remove it.")


def paint(bench: Bench, x: float, y: float) -> None:
    points = list(bench.spec.painted)
    nearest = min(points, key=lambda point: math.dist(point[:2], (x, y)))
    if math.dist(nearest[:2], (x, y)) > ERASER_REACH:
        inside = [min(max(value, -REACH), REACH) for value in (x, y)]
        points.append((inside[0], inside[1], st.session_state.get("brush") or 0))
    elif len(points) > 1:
        points.remove(nearest)
    # Epochs get longer with every point, so a painting goes by steps.
    bench.change(painted=tuple(points), steps=bench.spec.steps or min(bench.spec.epochs, 3000))


def _use_table(bench: Bench, upload: Upload) -> None:
    def make() -> Spec:
        chosen = upload.table.points(*upload.choice)  # type: ignore[arg-type]
        upload.report = chosen.report
        return with_table(bench.spec, chosen.points)

    upload.report = ""
    bench.attempt(make)


def _table_controls(bench: Bench) -> None:
    def read() -> None:
        if file := st.session_state.table_file:
            try:
                table = read_table(file.getvalue(), file.name)
            except InputError as error:
                bench.slot.complaint = str(error)
            else:
                st.session_state.upload = Upload(table, [*table.suggestion(), "auto"])
                _use_table(bench, st.session_state.upload)

    st.file_uploader(
        "Table",
        SUFFIXES,
        help="Two columns of numbers, and a third to predict.",
        max_upload_size=MAX_TABLE_BYTES // 10**6,
        key="table_file",
        on_change=read,
    )
    upload: Upload | None = st.session_state.get("upload")
    if upload is None:
        return

    def tie(index: int) -> dict[str, Any]:
        def choose(value: str) -> None:
            upload.choice[index] = value
            _use_table(bench, upload)

        return bound(f"column{index}", upload.choice[index], choose)

    for index, label in enumerate(COLUMN_LABELS):
        target = label == "Target"
        help = "The column to predict." if target else "A column of numbers to predict from."
        columns = upload.table.columns if target else upload.table.numeric_columns
        st.selectbox(label, columns, help=help, **tie(index))
    help = "Whether to sort the rows into classes or to predict a number."
    st.selectbox(
        "The target is", TARGET_KINDS, format_func=TARGET_KINDS.__getitem__, help=help, **tie(3)
    )
    st.caption(words.plain(upload.report))


def plane_data(bench: Bench) -> None:
    dataset(bench)
    several(bench, ("points", "noise", "target_noise", "train_share", "data_seed"))
