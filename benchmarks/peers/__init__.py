"""The same training in each library. Every module here runs in a process of its own.

Each library has `throughput(spec)`, in examples a second once it is warm. The peers get their data
ready in memory, and compute no curves and no accuracy while they train.
"""

import time
from collections.abc import Callable
from pkgutil import resolve_name
from statistics import median
from typing import Any

import numpy as np

from nnplay import limits
from nnplay.data import examples, mnist
from nnplay.network import layers_of
from nnplay.spec import Spec

MEASURED_SECONDS = 1.5
LEAST_ROUNDS = 2


def call_each(function: str, calls: tuple[tuple, ...]) -> list[Any]:
    return [resolve_name(f"{__name__}.{function}")(*arguments) for arguments in calls]


def inputs(spec: Spec, x: np.ndarray) -> np.ndarray:
    scale, shift = examples.pixel_scale(spec)
    return (x * scale + shift).astype(np.float32).reshape(-1, *layers_of(spec)[0].inputs)


def one_round(spec: Spec) -> tuple[np.ndarray, np.ndarray]:
    """Examples for enough steps that starting a round costs next to nothing."""
    steps = int(np.clip(8e9 // limits.step_multiplications(spec), 8, 1000))
    x, labels = examples.training(spec)
    rows = np.arange(steps * spec.batch) % len(x)
    return inputs(spec, x[rows]), labels[rows].astype(np.int32)


def all_of_mnist(spec: Spec) -> tuple[np.ndarray, np.ndarray]:
    """The 60,000 images that other people's recipes start from."""
    images, labels = map(np.concatenate, zip(mnist.training(), mnist.validation(), strict=True))
    return inputs(spec, images), labels.astype(np.int32)


def enough(rounds: list[float]) -> bool:
    """The first round, which traces and compiles, does not count."""
    return len(rounds) > LEAST_ROUNDS and sum(rounds[1:]) >= MEASURED_SECONDS


def steady_rate(work: Callable[[], int]) -> float:
    """The median rate of `work`, which returns how much it has done."""
    rounds: list[float] = []
    rates = []
    while not enough(rounds):
        started = time.perf_counter()
        done = work()
        rounds.append(time.perf_counter() - started)
        rates.append(done / rounds[-1])
    return median(rates[1:])
