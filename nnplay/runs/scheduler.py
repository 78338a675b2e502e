"""Shares the workers between visitors, a short slice at a time.

The next turn goes to the smallest product of what a visitor has had lately and the square of what
their job still needs. Short jobs and light visitors so pass the others, but whoever has waited long
goes first. Equal specs are one run, however many visitors ask for it.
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
from nnplay.recording import Progress, Recording
from nnplay.runs.process import most_workers
from nnplay.runs.run import FIRST_PICTURE_FRAMES, SLICE_SECONDS, Call, Customer, Run, Turn
from nnplay.runs.station import Station
from nnplay.spec import Spec

SHORTEST, LONGEST = 0.02, 30  # seconds; how far a job's length counts in its turn
LONGEST_WAIT = 10  # seconds between two turns, after which one goes first
CROWD, LONGEST_STRETCH = 10, 4
CACHE_BYTES = 120_000_000
PICTURE_BYTES = 1_500_000  # what figures add to a cached run
CROWDED_SECONDS = 2  # of visitors waiting for each other, before another worker starts
REPLAY_SECONDS = 2  # of a run's training, which replacing its worker may throw away
MAX_CRASHES = 3
CRASHED = "The worker kept failing on this, perhaps for lack of memory. Try a smaller network."

log = logging.getLogger(__name__)


def _seconds_to_go(job: Run | Call) -> float:
    """Until the visitor gets what they wait for: a first picture, an answer, or the end."""
    if isinstance(job, Call):
        return SLICE_SECONDS
    if len(job.recording.frames) < FIRST_PICTURE_FRAMES:
        return SHORTEST
    return min(max(job.seconds_left, SLICE_SECONDS), LONGEST)


def _place(turn: Turn) -> float:
    if turn.customer.seconds_unserved > LONGEST_WAIT:
        return 0
    return turn.customer.usage * _seconds_to_go(turn.job) ** 2


class Scheduler:
    def __init__(self, workers: int | None = None) -> None:
        self.most_workers = workers or most_workers()
        self.trainings = 0  # how many runs were not found in the cache
        self._runs: OrderedDict[str, Run] = OrderedDict()
        self._customers: set[Customer] = set()
        self._lock = threading.Condition()
        self._crowded = 0.0
        self.closed = False
        self.stations: list[Station] = []
        with self._lock:
            self.stations.append(Station(self))

    @property
    def ready(self) -> bool:
        return any(station.ready for station in self.stations)

    def want(self, customer: Customer, slot: str, specs: list[Spec]) -> list[Run]:
        """Make these the runs of one of the visitor's slots. What was there pauses."""
        for spec in specs:
            limits.check(spec)
        with self._lock:
            before = customer.slots.pop(slot, [])
            customer.slots[slot] = runs = [self._run_of(spec, before) for spec in specs]
            self.renew(customer)
            self._lock.notify_all()
        return runs

    def renew(self, customer: Customer) -> None:
        with self._lock:
            if customer not in self._customers:
                self._customers.add(customer)
                self._lock.notify_all()
            customer.seen = time.monotonic()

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
                self._lock.notify_all()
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
            self.closed = True
            self._lock.notify_all()
        for station in list(self.stations):
            station.process.end()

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
                    run.recording.frames, run.station = shared, parent.station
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

    def _fronts(self) -> set[Run]:
        return {run for each in self._present() for run in each.unfinished[:1]}

    def _residents(self, station: Station) -> set[Run]:
        """The runs that take turns there. Paused ones may be dropped to make room."""
        return {run for run in self._fronts() if run.station is station}

    def _next_turn(self, station: Station) -> Turn | None:
        taken = sum(run.footprint for run in self._residents(station))

        def is_for_here(job: Run | Call) -> bool:
            if isinstance(job, Call) or job.station is station:
                return True
            fits = taken + job.footprint <= limits.WORKER_STORE_BYTES
            return job.station not in self.stations and fits

        waiting = sorted(filter(None, (each.turn for each in self._customers)), key=_place)
        passed_over = False  # whether a run further up waits at another station
        for turn in waiting:
            if is_for_here(turn.job):
                # A long run must not have a core to itself while short ones queue for the other.
                return None if passed_over and _seconds_to_go(turn.job) == LONGEST else turn
            passed_over |= isinstance(turn.job, Run) and turn.job.station in self.stations
        return None

    def take_turn(self, station: Station, patience: float | None) -> Turn | None:
        """None if there was nothing to do for that long."""
        with self._lock:
            turn = self._lock.wait_for(lambda: self.closed or self._next_turn(station), patience)
            if not isinstance(turn, Turn):
                return None
            turn.customer.busy = True
            if isinstance(turn.job, Run):
                turn.job.busy, turn.job.station = True, station
            else:
                turn.customer.calls.popleft()
            # Handing out a turn takes longer the busier the server is, so a crowd gets longer ones.
            stretch = min(max(1, len(self._fronts()) / CROWD), LONGEST_STRETCH)
            return turn._replace(seconds=stretch * SLICE_SECONDS)

    def end_turn(self, turn: Turn, seconds: float, error: Exception | None) -> None:
        customer, job = turn.customer, turn.job
        with self._lock:
            if error:
                self._report(job, error)
            customer.busy = False
            customer.charge(seconds)
            if isinstance(job, Run):
                job.busy = False
            crowded = self.others_waiting(customer) >= len(self.stations)
            self._crowded = max(0, self._crowded + (seconds if crowded else -seconds / 4))
            if self._crowded > CROWDED_SECONDS:
                self._add_station()
            self._lock.notify_all()

    def _report(self, job: Run | Call, error: Exception) -> None:
        if isinstance(job, Call):
            job.future.set_exception(error)
        elif not self.closed:
            log.warning("A worker failed during a run: %r", error)
            job.crashes += 1
            if job.crashes >= MAX_CRASHES:
                job.add(Progress([], job.step, job.seconds, None, CRASHED))
                self._runs.pop(job.spec.key, None)

    def _add_station(self) -> None:
        self._crowded = 0
        if len(self.stations) < self.most_workers and not self.closed:
            self.stations.append(Station(self))

    def may_retire(self, station: Station) -> bool:
        """While visitors are about: only if little is lost, and another worker can stand in."""
        with self._lock:
            if any(run.seconds > REPLAY_SECONDS for run in self._residents(station)):
                return False
            if self.stations == [station]:
                self._add_station()
            if not all(each.ready for each in self.stations):
                return False
            station.ready = False  # under the lock, so that two never leave together
            return True

    def still_needs(self, station: Station) -> bool:
        """Its worker is gone. Only the last station is kept; the others' runs are anyone's."""
        with self._lock:
            if self.stations != [station]:
                self.stations.remove(station)
                self._lock.notify_all()
            return station in self.stations


_starting = threading.Lock()
_the_scheduler = cache(Scheduler)


def shared() -> Scheduler:
    """The server's one scheduler. The first call starts its first worker."""
    with _starting:
        return _the_scheduler()
