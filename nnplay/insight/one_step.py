"""One step of backpropagation on one example, with every number kept."""

from typing import NamedTuple

import numpy as np

from nnplay import plan, scratch
from nnplay.data import examples
from nnplay.network import Model
from nnplay.recording import Frame
from nnplay.scratch.backpropagation import Gradients, Trace
from nnplay.spec import Spec


class Step(NamedTuple):
    model: Model
    rate: float
    traces: list[Trace]
    outputs: np.ndarray
    targets: np.ndarray
    cost: float
    gradients: Gradients
    updated: list[np.ndarray]  # the weights after a plain gradient step
    cost_after: float


def opening_row(spec: Spec) -> int:
    """Not the first: a gate's is (0, 0), which makes the first layer's slopes all zero."""
    return min(1, examples.training_count(spec) - 1)


def one_step(spec: Spec, frame: Frame, row: int) -> Step:
    """On this training example, from the weights and at the rate of this frame."""
    model, rate = Model(spec, frame.weights), plan.segments(spec)[frame.segment].rate
    x, label = (array[row : row + 1] for array in examples.training(spec))
    head, y, traces = model.head, model.head.targets(label), model.trace(x)
    z = traces[-1].a
    gradients = scratch.backward(model.layers, model.weights, traces, head.blame(z, y))
    pairs = zip(model.weights, gradients.weights, strict=True)
    updated = [weight - rate * gradient for weight, gradient in pairs]
    cost_after = float(head.cost(Model(spec, updated).scores(x), y))
    cost = float(head.cost(z, y))
    return Step(model, rate, traces, head.outputs(z), y, cost, gradients, updated, cost_after)
