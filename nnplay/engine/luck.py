"""Many seeds of a small network, trained at once as one stack of weights."""

import time
from functools import lru_cache

import numpy as np

from nnplay import plan
from nnplay.engine.batches import Batches
from nnplay.engine.steppers import Loop, State, filled, fresh_state
from nnplay.engine.structure import stacked_structure_of
from nnplay.engine.trainer import block_rates
from nnplay.insight.luck import Survey
from nnplay.network import initial_weights

SLICE_SECONDS = 0.15


def _stacked_state(survey: Survey) -> State:
    """Narrow networks are padded with zeros to the widest, so that one program trains all."""
    networks = [initial_weights(spec) for spec in survey.specs()]
    stacks = []
    for arrays in zip(*networks, strict=True):
        shape = np.atleast_2d(arrays[-1]).shape
        stacks.append(np.stack([filled(np.atleast_2d(array), shape) for array in arrays]))
    return fresh_state(survey.widest, stacks)


def advance(survey: Survey, state: State | None, step: int) -> tuple[State, int]:
    """Train for a slice. The caller keeps the state, so any worker can take the next."""
    spec, batches = survey.widest, Batches(survey.widest)
    # The padding is silenced as dropout would silence it, and so never learns.
    widths = np.repeat(survey.widths, survey.seeds)[:, None, None]
    masks = [(np.arange(max(survey.widths)) < widths).astype(np.float32)] * len(spec.hidden)
    stepper = Loop(spec, stacked_structure_of(spec), state or _stacked_state(survey), masks)
    totals = np.zeros(3 + len(masks), np.float32)
    deadline, length = time.perf_counter() + SLICE_SECONDS, batches.block_steps
    at_once = max(1, 2000 // (batches.size * len(masks)))
    block_of = lru_cache(maxsize=1)(batches.block)  # a block lasts for several spans
    while step < plan.total_steps(spec):
        number, first = divmod(step, length)
        span = range(first, min(length, first + at_once, first + plan.total_steps(spec) - step))
        rates = block_rates(spec, 0, number, length)
        stepper.train(block_of(number), rates, span, totals, compiled=True)
        step += len(span)
        if time.perf_counter() > deadline:
            break
    return stepper.state(), step
