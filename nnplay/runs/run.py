"""A run, and the visitors who wait for it."""

import secrets
import threading
import time
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from nnplay import limits, plan
from nnplay.recording import Progress, Recording
from nnplay.spec import Spec

LEASE_SECONDS = 10  # a visitor who has not asked for this long has left, and their runs pause
USAGE_HALF_LIFE = 4.0
SLICE_SECONDS = 0.06
FIRST_PICTURE_FRAMES = 2  # the untrained network, and one after real updates


@dataclass(eq=False)
class Run:
    recording: Recording
    step: int = 0
    seconds: float = 0
    station: object = None  # the one whose worker holds its weights, unless it has left since
    busy: bool = False
    crashes: int = 0
    name: str = field(default_factory=lambda: secrets.token_hex(6))
    size: int = 0  # in bytes
    changed: threading.Condition = field(default_factory=threading.Condition)

    @property
    def spec(self) -> Spec:
        return self.recording.spec

    @property
    def ended(self) -> bool:
        return self.recording.ended

    @cached_property
    def total_steps(self) -> int:
        return plan.total_steps(self.spec)

    @cached_property
    def footprint(self) -> int:
        return limits.footprint(self.spec)

    @property
    def progress(self) -> float:
        return 1 if self.ended else min(1, self.step / max(1, self.total_steps))

    @property
    def seconds_left(self) -> float:
        """With a worker to itself."""
        left = max(0, self.total_steps - self.step)
        if self.seconds > 1 and self.progress > 0.05:
            return left * self.seconds / max(1, self.step)
        return left * self._estimated_pace

    @cached_property
    def _estimated_pace(self) -> float:
        return limits.estimated_seconds(self.spec) / max(1, plan.segments(self.spec)[-1].steps)

    def add(self, progress: Progress) -> None:
        with self.changed:
            self.step, self.seconds = progress.step, progress.seconds
            self.recording.frames.extend(progress.frames)
            self.recording.result, self.recording.failure = progress.result, progress.failure
            self.size = self.recording.size
            self.changed.notify_all()

    def wait(self, frames: float, seconds: float) -> None:
        """Until there are that many frames or the run has ended, but no longer than `seconds`."""
        with self.changed:
            self.changed.wait_for(
                lambda: self.ended or len(self.recording.frames) >= frames, seconds
            )


class Call(NamedTuple):
    function: str
    arguments: tuple
    future: Future


@dataclass(eq=False)
class Customer:
    """What one visitor wants of the workers, and how much they have had lately."""

    # Runs by the place that shows them, the latest place last.
    slots: dict[str, list[Run]] = field(default_factory=dict)
    calls: deque[Call] = field(default_factory=deque)
    busy: bool = False
    seen: float = field(default_factory=time.monotonic)
    _usage: float = 0
    _charged: float = 0

    @property
    def present(self) -> bool:
        return bool(self.calls) or time.monotonic() - self.seen < LEASE_SECONDS

    @property
    def unfinished(self) -> list[Run]:
        return [run for runs in reversed(self.slots.values()) for run in runs if not run.ended]

    @property
    def turn(self) -> "Turn | None":
        """What they would have done next, unless it is under way."""
        if self.busy:
            return None
        if self.calls:
            return Turn(self, self.calls[0])
        return next((Turn(self, run) for run in self.unfinished[:1] if not run.busy), None)

    @property
    def seconds_unserved(self) -> float:
        return time.monotonic() - self._charged

    @property
    def usage(self) -> float:
        return self._usage * 0.5 ** (self.seconds_unserved / USAGE_HALF_LIFE)

    def charge(self, seconds: float) -> None:
        self._usage, self._charged = self.usage + seconds, time.monotonic()


class Turn(NamedTuple):
    customer: Customer
    job: Run | Call
    seconds: float = SLICE_SECONDS
