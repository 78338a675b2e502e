"""One place to train: a worker process, and the thread that feeds it, warms it and replaces it."""

import logging
import threading
import time
from concurrent.futures import BrokenExecutor
from typing import Protocol

from loky.process_executor import ShutdownExecutorError

from nnplay.presets import OPENS_WITH, preset
from nnplay.runs.process import WORKER_BYTES, WorkerProcess
from nnplay.runs.run import FIRST_PICTURE_FRAMES, Call, Run, Turn
from nnplay.scratch.activations import ACTIVATIONS

QUIET_SECONDS = 0.3  # before an idle worker traces a graph that is likely to be wanted
LULL_SECONDS, OVERDRAFT = 20, 1.12
WARM_UPS = (
    *(preset("xor").changed(activation=name) for name in ACTIVATIONS),
    *(preset(name) for name in OPENS_WITH.values()),
)

log = logging.getLogger(__name__)


class Queue(Protocol):
    """What a station needs of the scheduler."""

    closed: bool

    def take_turn(self, station: "Station", patience: float | None) -> Turn | None: ...

    def end_turn(self, turn: Turn, seconds: float, error: Exception | None) -> None: ...

    def may_retire(self, station: "Station") -> bool: ...

    def still_needs(self, station: "Station") -> bool: ...


class Station:
    def __init__(self, queue: Queue) -> None:
        self.queue, self.process = queue, WorkerProcess()
        self.ready = False
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        """A worker that dies is replaced, and its runs are replayed."""
        while not self.queue.closed:
            try:
                self.process.start()
                self.ready = True
                self._serve_until_bloated()
            except Exception as error:
                exiting = not threading.main_thread().is_alive()
                if self.queue.closed or exiting or isinstance(error, ShutdownExecutorError):
                    return
                log.warning("Replacing a worker: %r", error)
                time.sleep(0.2)
            self.ready = False
            self.process.end()
            if not self.queue.still_needs(self):
                return
            self.process = WorkerProcess()

    def _serve_until_bloated(self) -> None:
        """Compiled kernels are never freed, so only a new process gives their memory back."""
        warm_ups = list(reversed(WARM_UPS))
        while not self.queue.closed:
            bloated = self.process.memory > WORKER_BYTES
            patience = LULL_SECONDS if bloated else QUIET_SECONDS if warm_ups else None
            if turn := self.queue.take_turn(self, patience):
                self._work(turn)
                if self.process.memory > OVERDRAFT * WORKER_BYTES and self.queue.may_retire(self):
                    return
            elif bloated:  # and nobody waits for it
                return
            elif warm_ups and not self.queue.closed:
                self.process.call("nnplay.engine.worker:warm_up", warm_ups.pop())

    def _work(self, turn: Turn) -> None:
        started, failure = time.monotonic(), None
        try:
            self._do(turn.job, turn.seconds)
        except Exception as error:
            failure = error
        self.queue.end_turn(turn, time.monotonic() - started, failure)
        if isinstance(failure, BrokenExecutor):
            raise failure

    def _do(self, job: Run | Call, seconds: float) -> None:
        if isinstance(job, Call):
            job.future.set_result(self.process.call(job.function, *job.arguments))
            return
        have = len(job.recording.frames)
        until = FIRST_PICTURE_FRAMES if have < FIRST_PICTURE_FRAMES else None
        advance = "nnplay.engine.worker:advance"
        job.add(self.process.call(advance, job.spec, have, seconds, until))
