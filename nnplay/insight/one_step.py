"""One step of backpropagation on one example, with every number kept."""

from typing import NamedTuple

import numpy as np

from nnplay import scratch
from nnplay.network import Model
from nnplay.scratch.backpropagation import Gradients, Trace


class Step(NamedTuple):
    traces: list[Trace]
    outputs: np.ndarray
    targets: np.ndarray
    cost: float
    gradients: Gradients
    updated: list[np.ndarray]  # the weights after a plain gradient step
    cost_after: float


def one_step(model: Model, x: np.ndarray, label: np.ndarray, rate: float) -> Step:
    """`x` and `label` are a batch of one."""
    head, y, traces = model.head, model.head.targets(label), model.trace(x)
    z = traces[-1].a
    gradients = scratch.backward(model.layers, model.weights, traces, head.blame(z, y))
    pairs = zip(model.weights, gradients.weights, strict=True)
    updated = [weight - rate * gradient for weight, gradient in pairs]
    cost_after = float(head.cost(Model(model.spec, updated).scores(x), y))
    return Step(traces, head.outputs(z), y, float(head.cost(z, y)), gradients, updated, cost_after)
