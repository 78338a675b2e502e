"""Everything that is one visitor's own. It lives in their session, and nowhere else."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import streamlit as st

from nnplay.network import Model
from nnplay.recording import Recording
from nnplay.runs.run import Customer, Run
from nnplay.spec import Spec


@dataclass
class Slot:
    """One place that shows a run: a training page, or a lesson."""

    spec: Spec
    run: Run | None = None
    previous: Recording | None = None  # the curves that stay as a faint line
    first_frame: int = 1  # where playing starts
    model: Model | None = None  # of the latest run that finished
    approved: Spec | None = None  # a long run that the visitor has agreed to wait for
    opened: Run | None = None  # from a file; never shared, since nothing vouches for it
    complaint: str | None = None  # about the last change, which was not made
    view: str = "training"

    def trained_model(self) -> Model | None:
        if self.run and self.run.recording.result:
            self.model = self.run.recording.model
        return self.model


@dataclass
class Visitor:
    customer: Customer = field(default_factory=Customer)
    slots: dict[str, Slot] = field(default_factory=dict)
    hidden_controls: tuple[str, ...] = ()
    pins: list[Spec] = field(default_factory=list)
    compared: list[Spec] | None = None  # None: the pins
    curves: dict[Spec, Recording] = field(default_factory=dict)  # of finished compared runs
    drawn_digit: np.ndarray | None = None
    memos: dict[str, tuple[Any, Any]] = field(default_factory=dict)

    def remember(self, name: str, subject: Any, compute: Any) -> Any:
        """The result of `compute()`, kept for as long as `subject` stays the same."""
        if name not in self.memos or self.memos[name][0] != subject:
            self.memos[name] = subject, compute()
        return self.memos[name][1]


def visitor() -> Visitor:
    if "visitor" not in st.session_state:
        st.session_state.visitor = Visitor()
    return st.session_state.visitor
