"""A bench is one slot's spec and run, and everything that a visitor can do to them."""

from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from nnplay import limits, plan
from nnplay.errors import InputError
from nnplay.presets import preset_name
from nnplay.recording import Recording
from nnplay.runs import scheduler
from nnplay.runs.run import Run
from nnplay.spec import Edit, Spec
from nnplay.ui import words
from nnplay.ui.visitor import Slot, visitor

ASK_FIRST_SECONDS = 15


class Bench:
    def __init__(self, name: str, first_spec: Spec) -> None:
        self.name, self.visitor = name, visitor()
        self.slot = self.visitor.slots.setdefault(name, Slot(first_spec))
        self.run: Run | None = None  # None while it is impossible, or waits for a click
        self.problem: str | None = None
        self.settled = False  # whether the run had ended when the page was drawn

    @property
    def spec(self) -> Spec:
        return self.slot.spec

    @property
    def recording(self) -> Recording:
        assert self.run is not None
        return self.run.recording

    def key(self, widget: str) -> str:
        return f"{self.name}-{widget}"

    def start(self) -> None:
        """Ask for the run. Call this before drawing, so that the two overlap."""
        slot, workers, customer = self.slot, scheduler.shared(), self.visitor.customer
        try:
            limits.check(self.spec)
            if slot.opened and slot.opened.spec == self.spec:
                self.run = slot.opened
            elif self._may_train():
                (self.run,) = workers.want(customer, self.name, [self.spec])
        except InputError as error:
            self.problem = str(error)
        if self.run is None or self.run is slot.opened:
            workers.want(customer, self.name, [])
        if self.run and self.run is not slot.run:
            self._replace_run(self.run)
        self.settled = self.run is not None and self.run.ended

    def _may_train(self) -> bool:
        spec, run = self.spec, self.slot.run
        return (
            spec == self.slot.approved
            or (run is not None and run.spec == spec)
            or preset_name(spec) is not None
            or scheduler.shared().finished(spec)
            or limits.estimated_seconds(spec) <= ASK_FIRST_SECONDS
        )

    def _replace_run(self, run: Run) -> None:
        slot, old = self.slot, self.slot.run
        slot.trained_model()
        shared = plan.shared_marks(old.spec, run.spec) if old else 0
        slot.first_frame = max(1, min(shared, len(old.recording.frames))) if old else 1
        if old and not shared and len(old.recording.frames) > 1:
            slot.previous = old.recording.curves_only() if old.spec.kind == run.spec.kind else None
        slot.run, slot.opened = run, run if run is slot.opened else None

    def ask_to_train(self) -> None:
        estimate = words.duration(limits.estimated_seconds(self.spec))
        st.info(f"This would train for about {estimate}.", icon=":material/schedule:")
        st.button("Train it", type="primary", on_click=self.use, args=(self.spec, True))

    def use(self, spec: Spec, approved: bool = False) -> None:
        self.slot.spec = spec
        self.slot.approved = spec if approved else None
        self.slot.complaint = None
        st.session_state.changed_by_hand = True

    def attempt(self, make: Any, approved: bool = False) -> None:
        """Use the spec that `make()` gives, or keep the present one and say why."""
        try:
            self.use(make(), approved)
        except InputError as error:
            self.slot.complaint = str(error)

    def change(self, **changes: Any) -> None:
        self.attempt(lambda: self.spec.changed(**changes))

    def new_seed(self) -> None:
        self.change(seed=(self.spec.seed + 1) % 1_000_000)

    def stop(self) -> None:
        run = self.run
        if run and not run.ended:
            scheduler.shared().release(self.visitor.customer, self.name)
            step = max([run.step, *(frame.step for frame in run.recording.frames)])
            self.attempt(lambda: plan.stopped(run.spec, step), approved=True)

    def resume(self) -> None:
        self.use(replace(self.spec, then=self.spec.then[:-1]), approved=True)

    def train_longer(self) -> None:
        self.attempt(lambda: limits.check(plan.longer(self.spec)), approved=True)

    def branch(self, frame: int, steps: int, rate: float | None, edit: Edit | None = None) -> None:
        """Go another way from one of the run's frames."""
        frames = self.recording.frames
        at = frames[min(frame, len(frames) - 1)].mark
        self.attempt(
            lambda: limits.check(plan.branch(self.recording.spec, at, steps, rate, edit)), True
        )

    def in_worker(self, function: str, *arguments: Any) -> Any:
        return scheduler.shared().call(self.visitor.customer, function, *arguments)

    def scores(self, images: np.ndarray) -> np.ndarray:
        """The trained network's raw scores for many images."""
        model = self.recording.model
        if self.spec.kind == "mlp":
            return model.scores(images)
        return self.in_worker("nnplay.engine.measure:scores", model.spec, model.weights, images)
