"""What the server asks of a worker process, which keeps its runs' weights between slices."""

import gc
import os
from collections import OrderedDict

from nnplay import limits, plan
from nnplay.engine.trainer import UNCOMPILED_OPENING, Trainer
from nnplay.recording import Progress
from nnplay.spec import Spec

SPARE_BYTES = 40_000_000  # for finished runs, which "train longer" can then carry on from

_trainers: OrderedDict[str, Trainer] = OrderedDict()


def ready() -> int:
    gc.freeze()  # TensorFlow's own objects never die, and collections need not visit them
    return os.getpid()


def warm_up(spec: Spec) -> None:
    """Load the data, and trace and compile the graphs that this spec needs."""
    trainer = Trainer(spec)
    while trainer.step <= (UNCOMPILED_OPENING if plan.is_compiled(spec) else 0):
        trainer.advance(0)


def advance(spec: Spec, have: int, seconds: float, until_frames: int | None) -> Progress:
    """Train for a slice, and return what the server lacks beyond its first `have` frames.

    A run that is not here (it was dropped, or its worker died) is computed again.
    """
    # Taken out while it works, so that an error leaves no half-updated trainer behind.
    trainer = _trainers.pop(spec.key, None)
    if trainer is None or len(trainer.recording.frames) > have:
        trainer = _start(spec, have)
    recording = trainer.recording
    made = len(recording.frames)
    trainer.advance(seconds, until_frames)
    new = recording.frames[have:]
    # The server keeps the frames' arrays, so that many more runs fit in here.
    recording.frames[made:] = [frame.curves_only() for frame in recording.frames[made:]]
    _trainers[spec.key] = trainer
    _make_room()
    return Progress(new, trainer.step, trainer.seconds, recording.result, recording.failure)


def _start(spec: Spec, have: int) -> Trainer:
    """From where a run that the server has seen leaves off, if this one carries it on."""
    parents = [
        each
        for each in _trainers.values()
        if spec.then and len(each.recording.frames) <= have and each.leads_to(spec)
    ]
    return max(parents, key=lambda each: each.step).fork(spec) if parents else Trainer(spec)


def _make_room() -> None:
    """Drop the least recently used, of the finished and of the unfinished apart."""
    room = {True: SPARE_BYTES, False: limits.WORKER_STORE_BYTES}
    for key, trainer in reversed(list(_trainers.items())):
        room[trainer.recording.ended] -= limits.footprint(trainer.spec)
        if room[trainer.recording.ended] < 0:
            del _trainers[key]
