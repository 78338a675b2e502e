"""A run's course through time: its segments, its learning rates, and where it is recorded."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nnplay.data.examples import training_count
from nnplay.spec import Edit, Segment, Spec, once_per_spec

WARM_UP_SHARE = 0.25
# XLA makes dense steps several times faster, but compiling costs as much as thousands of steps.
# On the plane, networks of about the same width share one compilation.
COMPILE_FROM_STEPS = {"xor": 2500, "mlp": 5000, "cnn": math.inf}
FIRST_MARK = 3  # steps until the first picture of real updates, at the most


class Mark(NamedTuple):
    """A moment that gets recorded. An edit makes two marks at one step, in two segments."""

    segment: int
    step: int


def batch_size(spec: Spec) -> int:
    return min(spec.batch, training_count(spec))


def steps_per_epoch(spec: Spec) -> int:
    """A last, short batch is left out; the next shuffle gives its examples their turn."""
    return training_count(spec) // batch_size(spec)


def segments(spec: Spec) -> tuple[Segment, ...]:
    return (Segment(0, spec.steps or spec.epochs * steps_per_epoch(spec), spec.rate), *spec.then)


def stretches(spec: Spec) -> list[tuple[Segment, int]]:
    """Each segment, with the step at which it ends or the next one cuts in."""
    course = segments(spec)
    ends = [*(segment.start for segment in course[1:]), total_steps(spec)]
    return list(zip(course, ends, strict=True))


def total_steps(spec: Spec) -> int:
    last = segments(spec)[-1]
    return last.start + last.steps


def is_compiled(spec: Spec) -> bool:
    return segments(spec)[0].steps >= COMPILE_FROM_STEPS[spec.kind] and not spec.by_hand


def rates(spec: Spec, segment: Segment, steps: np.ndarray) -> np.ndarray:
    """The learning rate at these steps. Each segment runs the schedule from its beginning."""
    done = steps - segment.start
    if spec.schedule == "exponential":
        return segment.rate * spec.decay ** (done / 1000)
    if spec.schedule == "one_cycle":
        rising = max(1, int(WARM_UP_SHARE * segment.steps))
        falling = max(1, segment.steps - rising)
        return segment.rate * np.minimum((done + 1) / rising, (segment.steps - done) / falling)
    return np.full(len(steps), segment.rate)


@once_per_spec
def marks(spec: Spec) -> tuple[Mark, ...]:
    """A bounded number of moments, closer together early, when most changes."""
    found = [Mark(0, 0)]
    for index, ((start, steps, _, edit), end) in enumerate(stretches(spec)):
        if spec.kind == "xor":
            count = 24 if index else 80
        else:
            count = 10 if index else int(np.clip(steps // 150, 18, 48))
        along = np.ceil(steps * np.linspace(0, 1, count + 1) ** 1.8).astype(int)
        wanted = {start + offset for offset in (FIRST_MARK, *along.tolist())} | {end}
        found += [Mark(index, start)] if edit else []
        found += [Mark(index, step) for step in sorted(wanted) if start < step <= end]
    return tuple(found)


def shared_marks(first: Spec, second: Spec) -> int:
    """For how many marks two runs are one and the same."""
    if first.changed() != second.changed():
        return 0
    ours, theirs = segments(first), segments(second)
    count = 0
    for mark, other in zip(marks(first), marks(second), strict=False):
        if mark != other or ours[: mark.segment + 1] != theirs[: mark.segment + 1]:
            break
        count += 1
    return count


def branch(
    spec: Spec, at: Mark, steps: int, rate: float | None = None, edit: Edit | None = None
) -> Spec:
    """The run that follows this one up to `at`, and goes its own way from there."""
    kept = list(spec.then[: at.segment])
    new = Segment(at.step, steps, rate or segments(spec)[at.segment].rate, edit)
    if kept and _extends(spec, kept[-1], new):
        old = kept.pop()
        new = old._replace(steps=at.step - old.start + steps, edit=edit or old.edit)
    return replace(spec, then=(*kept, new))


def _extends(spec: Spec, old: Segment, new: Segment) -> bool:
    """Whether one segment can say both, so that stepping and dragging keep the link short."""
    if new.edit:
        return old.edit is not None and old.start == new.start and old.edit[:3] == new.edit[:3]
    return new.steps == 1 and old.rate == new.rate and spec.schedule == "constant"


def longer(spec: Spec) -> Spec:
    return branch(spec, marks(spec)[-1], segments(spec)[0].steps)


def stopped(spec: Spec, step: int) -> Spec:
    segment = sum(each.start < step for each in spec.then)
    return branch(spec, Mark(segment, step), 0)


def is_stopped(spec: Spec) -> bool:
    return bool(spec.then) and spec.then[-1].steps == 0 and spec.then[-1].edit is None
