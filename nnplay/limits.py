"""What one run may ask of the server, and how long it is likely to take."""

import time
from functools import cache
from itertools import pairwise
from math import prod

import numpy as np

from nnplay import plan
from nnplay.errors import InputError
from nnplay.network import layers_of, parameter_count
from nnplay.spec import MAX_STEPS, Spec

MAX_PARAMETERS = 5_000_000
MAX_BATCH_ACTIVATIONS = 12_000_000
MAX_IMAGE_MULTIPLICATIONS = 60_000_000
MAX_DIGIT_SEGMENTS = 10
MAX_STEP_MULTIPLICATIONS = 3_000_000_000
MAX_RUN_MULTIPLICATIONS = 20_000_000_000_000
WORKER_STORE_BYTES = 200_000_000  # for unfinished runs; one that does not fit waits


def footprint(spec: Spec) -> int:
    """Roughly the bytes that a worker holds for a run: weights, their memory, and batches."""
    if spec.kind == "xor":
        return 500_000 + 16 * parameter_count(spec) + 60 * len(spec.table or ())
    own_blocks = spec.augment or spec.shuffle_pixels or spec.dropout
    return (7_000_000 if own_blocks else 3_000_000) + 12 * parameter_count(spec)


def step_multiplications(spec: Spec) -> int:
    """In the forward pass of one batch."""
    return plan.batch_size(spec) * sum(layer.multiplications for layer in layers_of(spec))


def _batch_activations(spec: Spec) -> int:
    return plan.batch_size(spec) * sum(prod(layer.outputs) for layer in layers_of(spec))


def check(spec: Spec) -> Spec:
    """Refuse a spec whose settings are each fine, but impossible or too large together."""
    steps, work = plan.total_steps(spec), step_multiplications(spec)
    each = work // plan.batch_size(spec)
    smaller_batch = "a smaller batch or fewer filters"
    for amount, most, what, advice in (
        (parameter_count(spec), MAX_PARAMETERS, "parameters", "fewer nodes, or pooling"),
        (_batch_activations(spec), MAX_BATCH_ACTIVATIONS, "activations a batch", smaller_batch),
        (each, MAX_IMAGE_MULTIPLICATIONS, "multiplications an image", "fewer filters, or pooling"),
        (work, MAX_STEP_MULTIPLICATIONS, "multiplications a batch", smaller_batch),
        (steps, MAX_STEPS, "steps", "fewer epochs or a larger batch"),
        (steps * work, MAX_RUN_MULTIPLICATIONS, "multiplications", "fewer epochs or nodes"),
    ):
        if amount > most:
            raise InputError(
                f"This run needs {amount:,} {what}, and the limit is {most:,}. Try {advice}."
            )
    _check_segments(spec)
    return spec


def _check_segments(spec: Spec) -> None:
    layers = layers_of(spec)
    if spec.kind != "xor" and len(spec.then) > MAX_DIGIT_SEGMENTS:
        raise InputError(f"A run on MNIST can be extended at most {MAX_DIGIT_SEGMENTS} times.")
    for before, after in pairwise(plan.segments(spec)):
        if not before.start <= after.start <= before.start + before.steps:
            raise InputError(f"The change at step {after.start:,} lies outside the run.")
        edit = after.edit
        if edit and not (
            spec.kind == "xor"
            and 0 <= edit.layer < len(layers)
            and -1 <= edit.source < layers[edit.layer].inputs[0]
            and 0 <= edit.node < layers[edit.layer].units
        ):
            raise InputError("An edited weight is not one of this network's.")


@cache
def _seconds_per_multiplication() -> float:
    """This machine's pace on one core."""
    square = np.ones((512, 512), np.float32)
    timings = []
    for _ in range(3):
        started = time.thread_time()
        square @ square
        timings.append(time.thread_time() - started)
    return max(min(timings), 1e-4) / 512**3


def estimated_seconds(spec: Spec) -> float:
    """A rough figure for the last segment, which is all that is left to train after a change."""
    # Fitted to the presets: besides its three passes, a step pays for every value that it
    # stores or updates, and for each layer's bookkeeping.
    work = 2.4 * step_multiplications(spec) + 75 * _batch_activations(spec)
    work += 45 * parameter_count(spec) + 1_500_000 * plan.batch_size(spec) * spec.augment
    work += len(layers_of(spec)) * (250_000 if plan.is_compiled(spec) else 2_000_000)
    slowdown = 5 if spec.by_hand and spec.kind == "cnn" else 1
    return plan.segments(spec)[-1].steps * work * slowdown * _seconds_per_multiplication()
