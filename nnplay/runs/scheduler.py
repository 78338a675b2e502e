"""Shares the workers between visitors, a short slice at a time.

The next turn goes to the smallest product of what a visitor has had lately and what their job still
needs. Short jobs and light visitors so pass the others, and since usage fades while one waits,
nobody starves. Equal specs are one run, however many visitors ask for it.
"""

import logging
import threading
import time
from collections import OrderedDict
from concurrent.futures import BrokenExecutor, Future
from functools import cache
from typing import Any

from nnplay import limits, plan
from nnplay.errors import InputError
from nnplay.presets import OPENS_WITH, preset
from nnplay.recording import Progress, Recording
from nnplay.runs.process import WORKER_BYTES, WorkerProcess, most_workers
from nnplay.runs.run import Call, Customer, Run
from nnplay.scratch.activations import ACTIVATIONS
from nnplay.spec import Spec

SLICE_SECONDS = 0.06
FIRST_PICTURE_FRAMES = 2  # the untrained network, and one after real updates
SHORTEST, LONGEST = 0.02, 30  # seconds; how far a job's length counts in its turn
CACHE_BYTES = 160_000_000
PICTURE_BYTES = 1_500_000  # what figures add to a cached run
CROWDED_SECONDS = 2  # of visitors waiting for each other, before another worker starts
QUIET_SECONDS = 0.3  # before an idle worker traces a graph that is likely to be wanted
LULL_SECONDS, OVERDRAFT = 20, 1.12
MAX_CRASHES = 3
CRASHED = "The worker kept failing on this, perhaps for lack of memory. Try a smaller network."
WARM_UPS = (
    *(preset("xor").changed(activation=name) for name in ACTIVATIONS),
    *(preset(name) for name in OPENS_WITH.values()),
)

log = logging.getLogger(__name__)


def _seconds_to_go(job: Run | Call) -> float:
    """Until the visitor gets what they wait for: a first picture, an answer, or the end."""
    if isinstance(job, Call):
        return SLICE_SECONDS
    if len(job.recording.frames) < FIRST_PICTURE_FRAMES:
        return SHORTEST
    return min(max(job.seconds_left, SLICE_SECONDS), LONGEST)


class Scheduler:
    def __init__(self, workers: int | None = None) -> None:
        self.most_workers = workers or most_workers()
        self.processes: list[WorkerProcess] = []
        self.trainings = 0  # how many runs were not found in the cache
        self._runs: OrderedDict[str, Run] = OrderedDict()
        self._customers: set[Customer] = set()
        self._lock = threading.Condition()
        self._crowded = 0.0
        self._closed = False
        self._add_worker()

    @property
    def ready(self) -> bool:
        return any(process.pid for process in self.processes)

    def want(self, customer: Customer, slot: str, specs: list[Spec]) -> list[Run]:
        """Make these the runs of one of the visitor's slots. What was there pauses."""
        for spec in specs:
            limits.check(spec)
        with self._lock:
            before = customer.slots.pop(slot, [])
            customer.slots[slot] = runs = [self._run_of(spec, before) for spec in specs]
            self.renew(customer)
        return runs

    def renew(self, customer: Customer) -> None:
        with self._lock:
            customer.seen = time.monotonic()
            self._customers.add(customer)
            self._lock.notify_all()

    def release(self, customer: Customer, slot: str) -> None:
        """Pause the slot's runs, and wait for a slice that is under way."""
        with self._lock:
            runs = customer.slots.pop(slot, [])
            self._lock.wait_for(lambda: not any(run.busy for run in runs), 2)

    def finished(self, spec: Spec) -> bool:
        run = self._runs.get(spec.key)
        return run is not None and run.ended

    def call(self, customer: Customer, function: str, *arguments: Any) -> Any:
        """Run a short function, "module:name", in a worker when it is this visitor's turn."""
        for _ in range(MAX_CRASHES):
            call = Call(function, arguments, Future())
            with self._lock:
                customer.calls.append(call)
                self.renew(customer)
            try:
                return call.future.result()
            except BrokenExecutor:
                continue
        raise InputError(CRASHED)

    def others_waiting(self, customer: Customer) -> int:
        """How many runs compete with this visitor's."""
        with self._lock:
            return len(self._fronts() - set(customer.unfinished))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._lock.notify_all()
        for process in self.processes:
            process.end()

    def _run_of(self, spec: Spec, before: list[Run]) -> Run:
        for run in before:
            if run.spec.key == spec.key:
                return run
        if spec.key not in self._runs:
            self.trainings += 1
            self._runs[spec.key] = run = Run(Recording(spec))
            # A run that carries on from another starts with the frames they share.
            for parent in before if spec.then else ():
                if shared := parent.recording.frames[: plan.shared_marks(parent.spec, spec)]:
                    run.recording.frames, run.worker = shared, parent.worker
                    run.step = shared[-1].step
            self._trim_cache()
        self._runs.move_to_end(spec.key)
        return self._runs[spec.key]

    def _trim_cache(self) -> None:
        """Forget the oldest. A visitor who still shows such a run keeps it."""
        total = 0
        for key, run in reversed(list(self._runs.items())):
            total += run.size + PICTURE_BYTES
            if total > CACHE_BYTES:
                del self._runs[key]

    def _present(self) -> set[Customer]:
        self._customers = {customer for customer in self._customers if customer.present}
        return self._customers

    def _residents(self, worker: int) -> set[Run]:
        """The runs that take turns on this worker. Paused ones may be dropped to make room."""
        return {run for run in self._fronts() if run.worker == worker}

    def _fronts(self) -> set[Run]:
        return {run for each in self._present() for run in each.unfinished[:1]}

    def _next_job(self, worker: int) -> tuple[Customer, Run | Call] | None:
        residents = self._residents(worker)
        room = limits.WORKER_STORE_BYTES - sum(limits.footprint(run.spec) for run in residents)
        jobs: list[tuple[float, Customer, Run | Call]] = []
        for customer in self._customers:
            job = customer.calls[0] if customer.calls else next(iter(customer.unfinished), None)
            if customer.busy or job is None:
                continue
            if isinstance(job, Run):
                welcome = job.worker is None and limits.footprint(job.spec) <= room
                if job.busy or not (job in residents or welcome):
                    continue
            jobs.append((customer.usage * _seconds_to_go(job), customer, job))
        return min(jobs, key=lambda job: job[0])[1:] if jobs else None

    def _add_worker(self) -> None:
        self.processes.append(WorkerProcess())
        threading.Thread(target=self._serve, args=(len(self.processes) - 1,), daemon=True).start()

    def _serve(self, worker: int) -> None:
        """One thread a worker. A worker that dies is replaced, and its runs are replayed."""
        while not self._closed:
            try:
                self.processes[worker].start()
                self._serve_until_bloated(worker)
            except Exception as error:
                if self._closed or not threading.main_thread().is_alive():
                    return
                log.warning("Replacing a worker: %r", error)
                time.sleep(0.2)
            with self._lock:
                self.processes[worker].end()
                if not self._closed:
                    self.processes[worker] = WorkerProcess()
                held = [run for each in self._customers for run in each.unfinished]
                for run in {*self._runs.values(), *held}:
                    run.worker = None if run.worker == worker else run.worker
                self._lock.notify_all()

    def _serve_until_bloated(self, worker: int) -> None:
        process = self.processes[worker]
        warm_ups = list(reversed(WARM_UPS))
        while not self._closed:
            # A worker that has grown is best replaced while nobody waits for it.
            bloated = process.memory > WORKER_BYTES
            patience = LULL_SECONDS if bloated else QUIET_SECONDS if warm_ups else None
            with self._lock:
                found = self._lock.wait_for(
                    lambda: self._closed or self._next_job(worker),
                    patience,
                )
                if isinstance(found, tuple):
                    customer, job = found
                    customer.busy = True
                    if isinstance(job, Run):
                        job.busy, job.worker = True, worker
                    else:
                        customer.calls.popleft()
            if isinstance(found, tuple):
                self._work(process, customer, job)
                with self._lock:
                    costly = any(run.seconds > 2 for run in self._residents(worker))
                if not costly and process.memory > OVERDRAFT * WORKER_BYTES:
                    return
            elif bloated:
                return
            elif not found:
                process.call("nnplay.engine.worker:warm_up", warm_ups.pop())

    def _work(self, process: WorkerProcess, customer: Customer, job: Run | Call) -> None:
        started = time.monotonic()
        try:
            if isinstance(job, Run):
                have = len(job.recording.frames)
                until = FIRST_PICTURE_FRAMES if have < FIRST_PICTURE_FRAMES else None
                advance = "nnplay.engine.worker:advance"
                job.add(process.call(advance, job.spec, have, SLICE_SECONDS, until))
            else:
                job.future.set_result(process.call(job.function, *job.arguments))
        except Exception as error:
            self._report(job, error)
            if isinstance(error, BrokenExecutor):
                raise
        finally:
            self._settle(customer, job, time.monotonic() - started)

    def _report(self, job: Run | Call, error: Exception) -> None:
        if isinstance(job, Call):
            job.future.set_exception(error)
        elif not self._closed:
            log.warning("A worker failed during a run: %r", error)
            job.crashes += 1
            if job.crashes >= MAX_CRASHES:
                job.add(Progress([], job.step, job.seconds, None, CRASHED))
                with self._lock:
                    self._runs.pop(job.spec.key, None)

    def _settle(self, customer: Customer, job: Run | Call, seconds: float) -> None:
        with self._lock:
            customer.busy = False
            customer.charge(seconds)
            if isinstance(job, Run):
                job.busy = False
            crowded = self.others_waiting(customer) >= len(self.processes)
            self._crowded = max(0, self._crowded + (seconds if crowded else -seconds / 4))
            if self._crowded > CROWDED_SECONDS and len(self.processes) < self.most_workers:
                self._crowded = 0
                self._add_worker()
            self._lock.notify_all()


_starting = threading.Lock()
_the_scheduler = cache(Scheduler)


def shared() -> Scheduler:
    """The server's one scheduler. The first call starts its first worker."""
    with _starting:
        return _the_scheduler()
