"""Several runs side by side, trained one after another."""

from collections.abc import Sequence

import streamlit as st

from nnplay import comparisons
from nnplay.figures import curves, scene
from nnplay.figures.style import Json
from nnplay.recording import Recording
from nnplay.runs import scheduler
from nnplay.runs.run import Run
from nnplay.spec import Spec
from nnplay.ui import player
from nnplay.ui.bench import Bench
from nnplay.ui.visitor import visitor

KEPT_CURVES = 40


def pin(bench: Bench) -> None:
    pins = bench.visitor.pins
    if len(pins) >= comparisons.MAX_RUNS:
        bench.slot.complaint = (
            f"At most {comparisons.MAX_RUNS} runs can be pinned. Unpin one on the Compare page."
        )
    elif bench.run and bench.run.spec not in pins:
        pins.append(bench.run.spec)
        bench.visitor.compared = None
        _keep(bench.run)


def _keep(run: Run) -> None:
    kept = visitor().curves
    if run.ended:
        kept[run.spec] = run.recording.curves_only()
    for spec in [spec for spec in kept if spec not in visitor().pins][:-KEPT_CURVES]:
        del kept[spec]


def unfinished(specs: Sequence[Spec]) -> list[Spec]:
    return [spec for spec in specs if spec not in visitor().curves]


def start(specs: Sequence[Spec]) -> tuple[list[Recording], list[Run]]:
    """A recording for each spec, and the runs that are still filling theirs."""
    runs = scheduler.shared().want(visitor().customer, "compare", unfinished(specs))
    live = {run.spec: run.recording for run in runs}
    going = [run for run in runs if not run.ended]
    for run in set(runs) - set(going):
        _keep(run)
    return [live.get(spec) or visitor().curves[spec] for spec in specs], going


@st.fragment
def charts(
    recordings: Sequence[Recording],
    going: Sequence[Run],
    by: str = "step",
    names: Sequence[str] = (),
) -> None:
    """While runs are going, the browser keeps asking for this again."""
    if going and "overlay" in st.session_state:
        player.keep_training(going)
    if any(run.ended for run in going):
        st.rerun()
    names = names or comparisons.names([each.spec for each in recordings])
    named = dict(zip(names, recordings, strict=True))
    panels = [
        scene.plot("Training cost", curves.overlay(named, "cost", by)),
        scene.plot("Accuracy on unseen examples", curves.overlay(named, "held_accuracy", by)),
    ]
    status: Json = {}
    if going:
        status = player.status(going)
        status["progress"] = 1 - (1 - status["progress"]) * len(going) / len(recordings)
    player.show("overlay", panels, scene.Grid(height="calc(var(--np-stage) - 90px)"), **status)


def table(recordings: Sequence[Recording]) -> None:
    rows = comparisons.summary(recordings)
    for row in rows:
        accuracy, seconds = row["Accuracy"], row["Seconds"]
        row["Accuracy"] = "–" if accuracy is None else f"{accuracy:.2%}"
        row["Seconds"] = "–" if seconds is None else f"{seconds:.1f}"
        row["Parameters"] = f"{row['Parameters']:,}"
    panel = scene.table("", list(rows[0]), [list(map(str, row.values())) for row in rows])
    player.show("summary", [panel], scene.Grid(height="auto"))
