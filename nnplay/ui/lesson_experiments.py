"""Each kind of experiment that a step can hold.

Each draws its controls and its stage, and returns what its measures take, or None while there is
nothing to measure yet.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from nnplay.figures import curves, digits, plane_stills, scene, style
from nnplay.figures.scene import Grid
from nnplay.insight import robustness
from nnplay.lessons import measures, parabola
from nnplay.lessons.lesson import Step
from nnplay.lessons.measures import Named, Outcome
from nnplay.reading.answer import read_picture
from nnplay.reading.pictures import open_picture
from nnplay.recording import Recording
from nnplay.ui import comparison, controls, drawing, player, reading, views, words
from nnplay.ui.bench import Bench
from nnplay.ui.binding import bound
from nnplay.ui.lesson_place import SLOTS, Place
from nnplay.ui.views.plane import survey

COLUMNS = {
    "accuracy": "Training",
    "validation_accuracy": "Validation",
    "test_accuracy": "Test",
    "parameters": "Parameters",
}


class Room(NamedTuple):
    place: Place
    controls: DeltaGenerator
    stage: DeltaGenerator


def _outcome(bench: Bench) -> Outcome:
    """Kept while the run stays, since some measures take a moment."""
    recording = bench.recording if bench.run else Recording(bench.spec)
    fresh = Outcome(recording, bench.scores, partial(survey, bench))
    return bench.visitor.remember(bench.name, (bench.spec, bench.run), lambda: fresh)


def _one_run(step: Step, room: Room) -> Sequence[Any] | None:
    bench = Bench(SLOTS[0], step.specs[0])
    trains = step.needs_training or views.VIEWS[bench.spec.kind][bench.slot.view].needs != "nothing"
    if trains:
        bench.start()
    with room.controls:
        controls.several(bench, step.controls)
    with room.stage:
        with st.container(key="complaint"):
            if bench.slot.complaint:
                words.error(bench.slot.complaint)
        with st.container(key=f"view-{bench.slot.view}", gap="xsmall"):
            views.show(bench, bench.slot.view)
        if bench.settled and bench.recording.failure:
            st.warning(bench.recording.failure, icon=":material/stethoscope:")
    return None if trains and not bench.settled else [_outcome(bench)]


def _several_runs(step: Step, room: Room) -> Sequence[Any] | None:
    benches = [Bench(name, spec) for name, spec in zip(SLOTS, step.specs, strict=False)]
    for bench in reversed(benches):  # the latest to ask trains first
        bench.start()
    going = [bench.run for bench in benches if bench.run and not bench.settled]
    outcomes = [_outcome(bench) for bench in benches]
    with room.stage:
        if step.experiment == "shift" and all(each.recording.result for each in outcomes):
            _shifted_digits(step.labels, outcomes)
        else:
            comparison.charts([each.recording for each in outcomes], going, names=step.labels)
        _scores(step.labels, outcomes)
    return None if going else outcomes


def _scores(labels: Sequence[str], outcomes: Sequence[Outcome]) -> None:
    columns = [Named(measures.OF_A_RUN[name]) for name in COLUMNS]
    rows = [
        [label, *(column.shown(column.value([outcome])) for column in columns)]
        for label, outcome in zip(labels, outcomes, strict=True)
    ]
    table = scene.table("", ["Accuracy", *COLUMNS.values()], rows)
    player.show("lesson-scores", [table], Grid(height="auto"))
    for label, outcome in zip(labels, outcomes, strict=True):
        if outcome.recording.failure:
            st.caption(words.plain(f"{label}: {outcome.recording.failure}"))


def _shifted_digits(labels: Sequence[str], outcomes: Sequence[Outcome]) -> None:
    lines = [
        curves.series(index, measures.SHIFTS, each.shifted.tolist(), label, mode="lines+markers")
        for index, (label, each) in enumerate(zip(labels, outcomes, strict=True))
    ]
    chart = style.figure(
        lines,
        xaxis=style.axis("Shift (pixels)", showgrid=False),
        yaxis=style.axis(range=[0, 1.03], tickformat=".0%"),
        showlegend=True,
    )
    samples = [
        digits.digit(images[0], f"{shift} px")
        for shift, images in zip(measures.SHIFTS, robustness.distorted()[0], strict=True)
    ]
    panels = [
        scene.plot("Accuracy on shifted digits", chart, note=f"{robustness.IMAGES} test images"),
        scene.tiles("One of them", samples, columns=2),
    ]
    player.show("lesson-shift", panels, Grid(columns="3fr 1fr"))


def _parabola(step: Step, room: Room) -> Sequence[Any] | None:
    place = room.place
    room.controls.select_slider(
        "Your learning rate",
        parabola.OWN_RATES,
        format_func="{:g}".format,
        help="Each step moves the weight by this times the slope.",
        **bound("lesson-rate", place.rate, place.set_rate),
    )
    panels = plane_stills.parabola(parabola.START, parabola.paths(place.rate))
    with room.stage:
        grid = Grid(("a b", "c d"), height="calc(var(--np-stage) + 90px)")
        player.show("lesson-parabola", panels, grid)
    return [place.rate]


def _drawing(step: Step, room: Room) -> Sequence[Any] | None:
    with room.stage, st.container(key="lesson-drawing"):
        with st.container(gap="xsmall"):
            picture = drawing.canvas()
            drawing.tools()
        with st.container(gap="xsmall"):
            reading.show(picture)
    found = picture and read_picture(open_picture(picture), reading.skipped_stages())
    return [found] if found and found.digits else None


EXPERIMENTS: dict[str, Callable[[Step, Room], Sequence[Any] | None]] = {
    "run": _one_run,
    "compare": _several_runs,
    "shift": _several_runs,
    "parabola": _parabola,
    "draw": _drawing,
}
