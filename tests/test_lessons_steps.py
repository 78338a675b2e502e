"""Every step of the built-in lessons is run for real, and its claims are checked."""

from functools import cache, partial

import numpy as np
import pytest

from nnplay import plan
from nnplay.engine import luck, measure
from nnplay.engine.trainer import train
from nnplay.insight import robustness
from nnplay.lessons import library, measures, parabola
from nnplay.lessons.lesson import to_html
from nnplay.presets import preset
from nnplay.reading.answer import read_picture
from nnplay.reading.strokes import draw, sample_strokes
from nnplay.recording import Recording
from nnplay.ui.lesson_place import VIEWS

LESSONS = {path.stem: library.read(path, VIEWS) for path in library.BUILT_IN}
STEPS = {
    f"{name}-{number}": step
    for name, lesson in LESSONS.items()
    for number, step in enumerate(lesson.steps, 1)
}


def survey(runs):
    state, step = None, 0
    while step < plan.total_steps(runs.base):
        state, step = luck.advance(runs, state, step)
    return runs.successes([own[0] for own in state])


@cache
def outcome(spec):
    recording = train(spec)
    weights = recording.result and recording.result.weights
    return measures.Outcome(recording, partial(measure.scores, spec, weights), survey)


def subjects(step):
    if step.experiment == "parabola":
        return [parabola.FIRST_OWN_RATE]
    if step.experiment == "draw":
        strokes = [70 * stroke + 15 for stroke in sample_strokes(3, 0)]  # small, in a corner
        return [read_picture(draw(strokes, (340, 280), 7))]
    if step.needs_training:
        return [outcome(spec) for spec in step.specs]
    return [measures.Outcome(Recording(spec), None, survey) for spec in step.specs]


@pytest.mark.parametrize("name", STEPS)
def test_a_step_shows_what_it_claims(name):
    step = STEPS[name]
    holds, shown = step.find(subjects(step))
    assert step.claims and step.answer
    assert holds, ([claim.text for claim in step.claims], shown)
    said = to_html(step.explanation, shown)
    assert "{" not in said and any(f"<b>{value}</b>" in said for value in shown.values())


@pytest.mark.parametrize(
    ("name", "change", "fact"),
    [
        ("xor-3", {"activation": "tanh"}, lambda last: last.accuracy == 1),
        ("xor-4", {"features": ("x", "y", "xx", "yy")}, lambda last: last.cost > 0.69),
        ("xor-5", {"hidden": (1,)}, lambda last: last.accuracy <= 0.75),
        ("xor-9", {"l2": 0.003}, lambda last: last.held_accuracy > 0.7),
    ],
)
def test_a_suggested_change_does_as_told_and_withdraws_the_explanation(name, change, fact):
    step = STEPS[name]
    changed = outcome(step.specs[0].changed(**change))
    assert fact(changed.recording.frames[-1])
    assert step.covers(changed.spec) and not step.find([changed]).holds


def test_a_change_that_no_control_makes_withdraws_the_explanation():
    step = STEPS["xor-5"]
    other = outcome(step.specs[0].changed(dataset="and"))
    assert other.recording.frames[-1].cost < 0.05 and not step.find([other]).holds
    assert step.find([outcome(step.specs[0].changed(hidden=(2,)))]).holds


def test_a_diverged_run_has_no_numbers_to_quote():
    step = STEPS["xor-3"]
    diverged = outcome(step.specs[0].changed(rate=100))
    holds, shown = step.find([diverged])
    assert diverged.recording.failure and not holds and shown["cost"] == "–"


@pytest.mark.parametrize("kind", ["xor", "mlp-fast", "cnn-fast"])
def test_every_measure_can_be_shown(kind):
    run = outcome(STEPS["xor-8"].specs[0] if kind == "xor" else preset(kind))
    for name, named in measures.of_runs([run.spec]).items():
        if not name.startswith("solved_with"):  # slow, and its step has checked it
            assert named.shown(named.value([run])) not in ("", "–"), name


def test_shifted_accuracy_is_what_the_robustness_view_plots():
    run = outcome(preset("mlp-fast"))
    assert run.shifted.tolist() == robustness.robustness(run.scores)["Shift (pixels)"].tolist()


def test_the_drawing_is_read():
    assert subjects(STEPS["convolution-9"])[0].text == "3"


@pytest.mark.parametrize("rate", parabola.OWN_RATES)
def test_descent_on_the_parabola_follows_its_closed_form(rate):
    expected = parabola.START * (1 - 2 * rate) ** np.arange(parabola.STEPS + 1)
    np.testing.assert_allclose(parabola.descend(rate), expected, atol=1e-12)
