"""Judging a network during and after training."""

from math import prod

import numpy as np

from nnplay import plan
from nnplay.data import examples
from nnplay.data.examples import Examples
from nnplay.engine import graph
from nnplay.engine.library import tf
from nnplay.engine.structure import structure_of
from nnplay.layers import Weights
from nnplay.limits import step_multiplications
from nnplay.network import Model, head_of, layers_of
from nnplay.recording import SAMPLE_DIGITS, WATCHED_DIGITS, WATCHED_UNITS, WATCHED_VALUES, Frame
from nnplay.spec import Spec

MIN_PROBE, MAX_PROBE = 400, 2000
PROBE_MULTIPLICATIONS = 6_000_000_000  # other runs wait while a frame is made
CHUNK_ACTIVATIONS = 2_000_000  # small enough to stay in the processor's cache


def predict(spec: Spec, weights: Weights, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The last layer's inputs and the raw scores."""
    if spec.kind != "cnn":  # one call to TensorFlow costs more than these few products
        last = Model(spec, weights).trace(x)[-1]
        return last.x, last.a
    run = graph.prediction(structure_of(spec).operations)
    tensors = [tf.constant(array) for array in weights]
    size = max(32, CHUNK_ACTIVATIONS // sum(prod(layer.outputs) for layer in layers_of(spec)))
    inputs = examples.network_inputs(spec, x).reshape(len(x), -1)
    chunks = [run(tensors, tf.constant(inputs[at : at + size])) for at in range(0, len(x), size)]
    hidden, scores = zip(*chunks, strict=True)
    return np.concatenate(hidden), np.concatenate(scores)


def scores(spec: Spec, weights: Weights, x: np.ndarray) -> np.ndarray:
    return predict(spec, weights, x)[1]


def judge(spec: Spec, scores: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """Cost, without any penalty on the weights, and accuracy."""
    head = head_of(spec)
    cost = float(head.cost(scores, head.targets(labels, spec.smoothing)))
    return cost, head.accuracy(scores, labels)


def _root_mean_square(array: np.ndarray) -> float:
    return float(np.sqrt(np.vdot(array, array) / array.size))


class Recorder:
    """Makes a run's frames, from a fixed sample of the examples."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        count = MAX_PROBE
        if spec.kind != "xor":  # a short run looks at fewer, to spend its time on learning
            seen = plan.segments(spec)[0].steps * plan.batch_size(spec)
            count = int(np.clip(seen // 400, MIN_PROBE, MAX_PROBE))
            most = PROBE_MULTIPLICATIONS * plan.batch_size(spec) // step_multiplications(spec)
            count = min(count, most)
        self.training = Examples(*(array[:count] for array in examples.training(spec)))
        self.held = Examples(*(array[:count] for array in examples.validation(spec)))

    def _judge(self, weights: Weights, sample: Examples) -> tuple[float, float]:
        return judge(self.spec, predict(self.spec, weights, sample.x)[1], sample.labels)

    def frame(self, mark: plan.Mark, weights: Weights, means: np.ndarray | None) -> Frame:
        """`means` are the training steps' own figures since the last frame, if there were any."""
        if self.spec.kind == "xor":
            held = self._judge(weights, self.held) if len(self.held.x) else (None, None)
            arrays = {str(index): array for index, array in enumerate(weights)}
            cost, accuracy = self._judge(weights, self.training)
            return Frame(*mark, 0, cost, accuracy, held[0], held[1], arrays)

        kernels = weights[::2]
        if means is None:
            means = np.array([*self._judge(weights, self.training), *np.zeros(len(kernels))])
        hidden, scores = predict(self.spec, weights, self.held.x)
        # With no dense layer to narrow it, a CNN's last layer can be very wide.
        step = -(-hidden.shape[1] // 1024)
        followed = min(WATCHED_DIGITS, WATCHED_VALUES * step // hidden.shape[1])
        arrays = {
            "first": kernels[0][..., :WATCHED_UNITS].copy(),
            "hidden": hidden[:followed, ::step].copy(),
            "kernel": kernels[-1][::step].copy(),
            "bias": weights[-1],
            "guesses": scores[:SAMPLE_DIGITS].argmax(axis=1),
            "weight_sizes": np.array([_root_mean_square(kernel) for kernel in kernels]),
            "gradient_sizes": np.sqrt(means[2:] / [kernel.size for kernel in kernels]),
        }
        cost, accuracy = map(float, means[:2])
        return Frame(*mark, 0, cost, accuracy, *judge(self.spec, scores, self.held.labels), arrays)
