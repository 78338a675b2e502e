"""Two ways to take the same training steps: by hand in NumPy, and in TensorFlow."""

from functools import cache
from typing import Protocol

import numpy as np

from nnplay import scratch
from nnplay.data import mnist
from nnplay.data.examples import pixel_scale
from nnplay.engine import graph
from nnplay.engine.batches import Block
from nnplay.engine.library import tf
from nnplay.engine.structure import Structure, structure_of, with_filler
from nnplay.layers import Weights
from nnplay.network import dropout_positions, head_of, layers_of, weight_shapes
from nnplay.scratch.optimisers import MEMORIES, update
from nnplay.spec import Spec

# For each array of weights: itself, then the optimiser's memory of it.
State = list[list[np.ndarray]]


def fresh_state(spec: Spec, weights: Weights) -> State:
    return [
        [own, *(np.zeros_like(own) for _ in range(MEMORIES[spec.optimiser]))] for own in weights
    ]


class Stepper(Protocol):
    def train(
        self, block: Block, rates: np.ndarray, span: range, totals: np.ndarray, compiled: bool
    ) -> np.ndarray:
        """Take these steps of the block.

        On digits, each adds its cost, accuracy and kernels' squared gradients to `totals`.
        """

    def weights(self) -> Weights:
        """A copy."""

    def state(self) -> State:
        """A copy."""


class ByHand:
    def __init__(self, spec: Spec, state: State) -> None:
        self.spec, self.slots = spec, state

    def train(
        self, block: Block, rates: np.ndarray, span: range, totals: np.ndarray, compiled: bool
    ) -> np.ndarray:
        spec, weights = self.spec, [own[0] for own in self.slots]
        layers, head, dropped = layers_of(spec), head_of(spec), dropout_positions(spec)
        scale, shift = map(np.float32, pixel_scale(spec))
        for step in span:
            x, y = block.pool[block.rows[step]] * scale + shift, block.y[step]
            masks = {at: mask[step] for at, mask in zip(dropped, block.masks, strict=True)}

            traces = scratch.forward(layers, weights, x, masks)
            z = traces[-1].a
            gradients = scratch.backward(layers, weights, traces, head.blame(z, y), masks).weights

            if spec.kind != "xor":
                right = np.count_nonzero(z.argmax(axis=1) == y.argmax(axis=1)) / len(y)
                squares = [np.vdot(gradient, gradient) for gradient in gradients[::2]]
                totals = totals + np.array([head.cost(z, y), right, *squares], np.float32)
            if spec.l1 or spec.l2:
                for kernel, gradient in zip(weights[::2], gradients[::2], strict=True):
                    gradient += spec.l1 * np.sign(kernel) + 2 * spec.l2 * kernel
            for (weight, *memory), gradient in zip(self.slots, gradients, strict=True):
                update(
                    spec.optimiser, weight, gradient, memory, rates[step], spec.beta1, spec.beta2
                )
        return totals

    def weights(self) -> Weights:
        return [own[0].copy() for own in self.slots]

    def state(self) -> State:
        return [[array.copy() for array in own] for own in self.slots]


def filled(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """With zeros after it along every axis, up to this shape."""
    larger = np.zeros(shape, array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return larger


@cache
def _all_digits() -> tf.Tensor:
    return tf.constant(mnist.flat_training_images())


def _pool(pool: np.ndarray) -> tf.Tensor:
    """All runs on plain MNIST, or on its first images, share one tensor."""
    plain = pool.dtype == np.uint8 and pool is mnist.flat_training_images()
    return _all_digits() if plain else tf.constant(pool)


class Loop:
    """The graph of a structure, with the variables that it trains."""

    def __init__(self, spec: Spec, structure: Structure, state: State, masks: list) -> None:
        self.structure, self.masks = structure, masks
        self.slots = [[graph.variable(array) for array in own] for own in state]
        numbers = graph.Numbers(*pixel_scale(spec), spec.beta1, spec.beta2, spec.l1, spec.l2)
        self.numbers = tf.constant(list(numbers), tf.float32)
        self.block: Block | None = None

    def train(
        self, block: Block, rates: np.ndarray, span: range, totals: np.ndarray, compiled: bool
    ) -> np.ndarray:
        if block is not self.block:
            masks = self.masks if self.structure.padded else block.masks
            self.block = block
            self.tensors = (
                _pool(block.pool),
                tf.constant(block.rows),
                tf.constant(block.y),
                list(map(tf.constant, masks)),
            )
        return graph.training_loop(self.structure, compiled)(
            self.slots,
            self.tensors,
            tf.constant(rates),
            tf.constant([span.start, span.stop]),
            self.numbers,
            tf.constant(totals),
        ).numpy()

    def state(self) -> State:
        return [[variable.numpy() for variable in own] for own in self.slots]


class InTensorFlow(Loop):
    """One network. The graph may hold its kernels turned, or with filler nodes."""

    def __init__(self, spec: Spec, state: State) -> None:
        structure, roomy = structure_of(spec), with_filler(spec)
        self.turned = structure.operations[-1].turned
        self.shapes = weight_shapes(spec)
        inner = [
            [array.T if self.turned else filled(array, shape) for array in own]
            for own, shape in zip(state, weight_shapes(roomy), strict=True)
        ]
        masks = [
            filled(np.ones((1, width), np.float32), (1, room))
            for width, room in zip(spec.hidden, roomy.hidden, strict=True)
        ]
        super().__init__(spec, structure, inner, masks)

    def _plain(self, variable: tf.Variable, shape: tuple[int, ...]) -> np.ndarray:
        array = variable.numpy()
        return np.ascontiguousarray(array.T if self.turned else array[tuple(map(slice, shape))])

    def weights(self) -> Weights:
        return list(map(self._plain, (own[0] for own in self.slots), self.shapes))

    def state(self) -> State:
        return [
            [self._plain(variable, shape) for variable in own]
            for own, shape in zip(self.slots, self.shapes, strict=True)
        ]


def stepper_for(spec: Spec, state: State) -> Stepper:
    return ByHand(spec, state) if spec.by_hand else InTensorFlow(spec, state)
