"""Every number that a lesson may quote or make a claim about, by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nnplay import plan
from nnplay.data import mnist
from nnplay.insight import attribution, robustness
from nnplay.insight.luck import Survey
from nnplay.insight.one_step import Step, one_step, opening_row
from nnplay.insight.perceptron import perceptron
from nnplay.lessons import parabola
from nnplay.network import layers_of, parameter_count
from nnplay.recording import Recording
from nnplay.setting import KINDS, Setting
from nnplay.spec import CNN, DIGITS, PLANE, Spec, settings_of

SHIFTS = next(iter(robustness.LEVELS.values()))
QUOTED_SHIFT = 3
NUDGES = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4)


@dataclass
class Outcome:
    """A run, and the two kinds of work on it that need the engine."""

    recording: Recording
    scores: attribution.Scorer
    survey: Callable[[Survey], np.ndarray]

    @property
    def spec(self) -> Spec:
        return self.recording.spec

    @cached_property
    def shifted(self) -> np.ndarray:
        """The accuracy at each of SHIFTS."""
        return robustness.accuracies(self.scores, robustness.distorted()[0])

    @cached_property
    def luck(self) -> dict[int, float]:
        """The share of seeds that succeed, by width."""
        survey = Survey(self.spec)
        return dict(zip(survey.widths, self.survey(survey).mean(axis=1), strict=True))

    @cached_property
    def first_step(self) -> Step:
        """The step that the Backpropagation view opens with."""
        return one_step(self.spec, self.recording.frames[0], opening_row(self.spec))

    @cached_property
    def chances(self) -> np.ndarray:
        """For test image 0, which the views of one digit open with."""
        return self.recording.model.probabilities(mnist.test().images[:1])[0]

    @cached_property
    def fooled(self) -> tuple[float | None, int | None]:
        """The weakest of NUDGES that changes the answer for test image 0, and the new answer."""
        model, image, digit = self.recording.model, mnist.test().images[0], self.chances.argmax()
        for strength in NUDGES:
            nudged = attribution.nudged(model, image, int(digit), strength)
            if (guess := model.scores(nudged[None]).argmax()) != digit:
                return strength, int(guess)
        return None, None


class Measure(NamedTuple):
    """`of` takes an Outcome; for the parabola the visitor's rate, and for a drawing its Reading."""

    of: Callable[[Any], Any]
    show: Callable[[Any], str]
    kinds: tuple[str, ...] = KINDS
    trained: bool = True  # whether the run has to finish first
    parse: Callable[[str], Any] | None = None  # for a value that is not a number


PERCENT, FINE_PERCENT, WHOLE_PERCENT = "{:.1%}".format, "{:.2%}".format, "{:.0%}".format
COST, COUNT = "{:.4g}".format, "{:,}".format


def _of_spec(of: Callable[[Spec], Any], kinds: tuple[str, ...] = KINDS) -> Measure:
    return Measure(lambda run: of(run.spec), COUNT, kinds, trained=False)


def _shape(of: Callable[[Spec], tuple[int, ...]]) -> Measure:
    return Measure(lambda run: "×".join(map(str, of(run.spec))), str, CNN, False, str)


def _parameters(kind: str) -> Callable[[Spec], int]:
    return lambda spec: sum(layer.parameters for layer in layers_of(spec) if layer.kind == kind)


def _luck(width: int) -> Measure:
    return Measure(lambda run: run.luck[width], WHOLE_PERCENT, PLANE, trained=False)


def _mistakes(run: Outcome) -> int:
    assert run.recording.result is not None
    guesses = run.recording.result.test_scores.argmax(axis=1)
    return int(np.count_nonzero(guesses != mnist.test().labels))


OF_A_RUN = {
    "cost": Measure(lambda run: run.recording.frames[-1].cost, COST),
    "accuracy": Measure(lambda run: run.recording.frames[-1].accuracy, PERCENT),
    "held_cost": Measure(lambda run: run.recording.frames[-1].held_cost, COST),
    "held_accuracy": Measure(lambda run: run.recording.frames[-1].held_accuracy, PERCENT),
    "untrained_accuracy": Measure(lambda run: run.recording.frames[0].held_accuracy, PERCENT),
    "validation_accuracy": Measure(lambda run: run.recording.result.validation_accuracy, PERCENT),
    "test_accuracy": Measure(lambda run: run.recording.result.test_accuracy, FINE_PERCENT),
    "seconds": Measure(lambda run: run.recording.result.train_seconds, "{:.1f}".format),
    "total_steps": _of_spec(plan.total_steps),
    "parameters": _of_spec(parameter_count),
    "dense_parameters": _of_spec(_parameters("dense")),
    "convolution_parameters": _of_spec(_parameters("conv"), CNN),
    "first_shape": _shape(lambda spec: layers_of(spec)[0].outputs),
    "last_shape": _shape(lambda spec: layers_of(spec)[-len(spec.hidden) - 2].inputs),
    "and_corrections": _of_spec(lambda _: len(perceptron("and").corrected), PLANE),
    "xor_cycle": _of_spec(lambda _: perceptron("xor").cycle, PLANE),
    "cost_before_step": Measure(lambda run: run.first_step.cost, COST, PLANE),
    "cost_after_step": Measure(lambda run: run.first_step.cost_after, COST, PLANE),
    **{f"solved_with_{width}": _luck(width) for width in Survey.widths},
    "mistakes": Measure(_mistakes, COUNT, DIGITS),
    "guess": Measure(lambda run: int(run.chances.argmax()), str, DIGITS),
    "confidence": Measure(lambda run: run.chances.max(), PERCENT, DIGITS),
    "fooling_nudge": Measure(lambda run: run.fooled[0], "{:.2f}".format, DIGITS),
    "fooled_guess": Measure(lambda run: run.fooled[1], str, DIGITS),
    "unshifted_accuracy": Measure(lambda run: run.shifted[0], WHOLE_PERCENT, DIGITS),
    "shifted_accuracy": Measure(
        lambda run: run.shifted[SHIFTS.index(QUOTED_SHIFT)], WHOLE_PERCENT, DIGITS
    ),
}


def _roughly(cost: float) -> str:
    return "almost 0" if 0 < cost < 0.001 else f"{cost:.2g}"


def _plain(of: Callable[[Any], Any], show: Callable[[Any], str] = _roughly) -> Measure:
    return Measure(of, show, trained=False)


OF_THE_PARABOLA = {
    "start_cost": _plain(lambda _: parabola.START**2),
    "small_cost": _plain(lambda _: parabola.final_cost(parabola.SMALL_RATE)),
    "large_cost": _plain(lambda _: parabola.final_cost(parabola.LARGE_RATE)),
    "decaying_cost": _plain(lambda _: parabola.final_cost(parabola.LARGE_RATE, parabola.DECAY)),
    "cost": _plain(parabola.final_cost),
    "rate": _plain(lambda rate: rate, "{:g}".format),
}
OF_A_DRAWING = {
    "reading": Measure(lambda reading: reading.text, str, trained=False, parse=str),
    "confidence": _plain(lambda reading: reading.probability, PERCENT),
}


def _setting(name: str, rules: Setting) -> Measure:
    is_number = rules.type in (int, float) and not rules.count
    parse = None if is_number else rules.parse
    return Measure(lambda run: getattr(run.spec, name), rules.show, trained=False, parse=parse)


class Named(NamedTuple):
    """A measure, and which of a step's runs it is taken from."""

    measure: Measure
    subject: int = 0

    def value(self, subjects: Sequence[Any]) -> Any:
        """None if there is no such number, as after a run that diverged."""
        subject = subjects[self.subject]
        if self.measure.trained and subject.recording.result is None:
            return None
        return self.measure.of(subject)

    def shown(self, value: Any) -> str:
        return "–" if value is None else self.measure.show(value)


def of_runs(specs: Sequence[Spec]) -> dict[str, Named]:
    """Of several runs, each name ends in its run's number: `cost_2`."""
    found: dict[str, Named] = {}
    for index, spec in enumerate(specs):
        measures = {name: _setting(name, rules) for name, rules in settings_of(spec.kind).items()}
        measures |= {name: each for name, each in OF_A_RUN.items() if spec.kind in each.kinds}
        ending = f"_{index + 1}" if len(specs) > 1 else ""
        found |= {name + ending: Named(each, index) for name, each in measures.items()}
    return found
