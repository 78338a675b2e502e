"""One run, advanced a slice of time at once. Where the slices fall changes no number."""

import copy
import time
from collections.abc import Iterator

import numpy as np

from nnplay import plan
from nnplay.data import examples, mnist
from nnplay.engine.batches import Batches, Block
from nnplay.engine.measure import Recorder, judge, predict
from nnplay.engine.steppers import fresh_state, stepper_for
from nnplay.limits import step_multiplications
from nnplay.network import edit_place, initial_weights
from nnplay.recording import Frame, Recording, Result
from nnplay.scratch.optimisers import adam_rates
from nnplay.spec import Spec

UNCOMPILED_OPENING = 8  # steps, so that the first picture does not wait for the compiler
DIVERGED_FACTOR = 10_000
TEST_CHUNK_MULTIPLICATIONS = 1_000_000_000


class Trainer:
    def __init__(self, spec: Spec) -> None:
        examples.training(spec)  # loading the data is not training time
        started = time.perf_counter()
        self.recording = Recording(spec)
        self.step = self.segment = 0
        self.batches, self.recorder = Batches(spec), Recorder(spec)
        weights = initial_weights(spec)
        self.stepper = stepper_for(spec, fresh_state(spec, weights))
        self.totals, self.totalled_steps = np.zeros(2 + len(weights) // 2, np.float32), 0
        self.block: tuple[int, Block] | None = None
        self.seconds_per_step = 1.0
        self.testing: Iterator[None] | None = None
        self.seconds = time.perf_counter() - started

    @property
    def spec(self) -> Spec:
        return self.recording.spec

    def leads_to(self, spec: Spec) -> bool:
        """Whether all that has happened so far also happens in the run of `spec`."""
        made = len(self.recording.frames)
        if not made or plan.shared_marks(self.spec, spec) < made or self.recording.failure:
            return False
        ours, theirs = plan.segments(self.spec), plan.segments(spec)
        entered = self.segment + 1
        leaves_at = theirs[entered].start if len(theirs) > entered else plan.total_steps(spec)
        return ours[:entered] == theirs[:entered] and self.step <= leaves_at

    def fork(self, spec: Spec) -> "Trainer":
        child = copy.copy(self)
        child.recording = Recording(spec, list(self.recording.frames))
        child.stepper = stepper_for(spec, self.stepper.state())
        child.testing = None
        return child

    def advance(self, seconds: float, until_frames: int | None = None) -> None:
        """Work for about this long, or until there are that many frames."""
        deadline = time.perf_counter() + seconds
        frames, marks = self.recording.frames, plan.marks(self.spec)
        with np.errstate(all="ignore"):  # a diverging run overflows, and `_record` says so
            while not self.recording.ended and len(frames) != until_frames:
                started = time.perf_counter()
                if len(frames) == len(marks):
                    self.testing = self.testing or self._test()
                    next(self.testing, None)
                else:
                    self._approach(marks[len(frames)], deadline - started)
                    self.seconds += time.perf_counter() - started
                if time.perf_counter() >= deadline:
                    return

    def _approach(self, mark: plan.Mark, seconds: float) -> None:
        if self.segment < mark.segment:
            self.segment += 1
            edit = plan.segments(self.spec)[self.segment].edit
            if edit:
                state, (index, place) = self.stepper.state(), edit_place(edit)
                state[index][0][place] = edit.value
                self.stepper = stepper_for(self.spec, state)
        elif self.step < mark.step:
            self._train(min(mark.step - self.step, max(4, int(seconds / self.seconds_per_step))))
        else:
            self._record(mark)

    def _train(self, most: int) -> None:
        spec, length = self.spec, self.batches.block_steps
        number, first = divmod(self.step, length)
        if self.block is None or self.block[0] != number:
            self.block = number, self.batches.block(number)
        if step_multiplications(spec) > 200_000_000:  # one such step fills a slice
            most = 1
        compiled = plan.is_compiled(spec)
        if compiled and self.step < UNCOMPILED_OPENING:
            compiled, most = False, min(most, UNCOMPILED_OPENING - self.step)
        span = range(first, min(first + most, length))
        rates = block_rates(spec, self.segment, number, length)

        started = time.perf_counter()
        self.totals = self.stepper.train(self.block[1], rates, span, self.totals, compiled)
        self.seconds_per_step = (time.perf_counter() - started) / len(span)
        self.step += len(span)
        self.totalled_steps += len(span)

    def _record(self, mark: plan.Mark) -> None:
        means = self.totals / self.totalled_steps if self.totalled_steps else None
        frame = self.recorder.frame(mark, self.stepper.weights(), means)
        frame.seconds = self.seconds
        self.totals, self.totalled_steps = np.zeros_like(self.totals), 0
        self.recording.failure = self._divergence(frame)
        if not self.recording.failure:
            self.recording.frames.append(frame)

    def _divergence(self, frame: Frame) -> str | None:
        numbers = [frame.cost, frame.held_cost or 0, *frame.arrays.values()]
        first = (self.recording.frames or [frame])[0]
        edited = any(segment.edit for segment in self.spec.then[: frame.segment])
        if not all(np.isfinite(number).all() for number in numbers):
            what = "the weights grew past what a number can hold"
        elif not edited and frame.cost > DIVERGED_FACTOR * max(first.cost, 1):
            what = f"the cost shot up to {frame.cost:.3g}"
        else:
            return None
        return (
            f"Training diverged by step {frame.step:,}: each step overshot further until {what}. "
            "Try a lower learning rate."
        )

    def _test(self) -> Iterator[None]:
        """The final, full test, a chunk at a time so that other runs get their turns."""
        spec, weights = self.spec, self.stepper.weights()
        sets = [examples.validation(spec)]
        if spec.kind != "xor":
            sets.append(examples.Examples(*mnist.test()))
        size = min(
            2500, TEST_CHUNK_MULTIPLICATIONS * self.batches.size // step_multiplications(spec)
        )
        accuracies: list[float | None] = []
        scores = np.zeros((0, 10), np.float32)
        for x, labels in sets:
            chunks = []
            for start in range(0, len(x), size):
                chunks.append(predict(spec, weights, x[start : start + size])[1])
                yield
            accuracies.append(judge(spec, np.concatenate(chunks), labels)[1] if chunks else None)
        if spec.kind != "xor":
            scores = np.concatenate(chunks)
        self.recording.result = Result(weights, accuracies[-1], accuracies[0], scores, self.seconds)


def block_rates(spec: Spec, segment: int, number: int, length: int) -> np.ndarray:
    steps = np.arange(number * length, (number + 1) * length)
    rates = plan.rates(spec, plan.segments(spec)[segment], steps)
    if spec.optimiser == "adam":
        rates = adam_rates(rates, steps, spec.beta1, spec.beta2)
    return rates.astype(np.float32)


def train(spec: Spec) -> Recording:
    """The whole run at once."""
    trainer = Trainer(spec)
    while not trainer.recording.ended:
        trainer.advance(60)
    return trainer.recording
