"""The network that a spec describes, and the weights it starts from."""

from dataclasses import dataclass
from math import prod, sqrt

import numpy as np

from nnplay import scratch
from nnplay.data import examples
from nnplay.data.mnist import SIDE
from nnplay.errors import InputError
from nnplay.layers import Layer, Weights
from nnplay.scratch.backpropagation import Trace
from nnplay.scratch.costs import Head
from nnplay.spec import Edit, Spec, once_per_spec


@once_per_spec
def head_of(spec: Spec) -> Head:
    if spec.kind != "xor":
        return Head(10, spec.output, spec.loss)
    classes = len(examples.plane(spec).training.classes)
    if classes == 0:
        return Head(1, "linear", "mse")
    return Head(1, spec.output, spec.loss) if classes == 2 else Head(classes, "softmax", spec.loss)


@once_per_spec
def layers_of(spec: Spec) -> tuple[Layer, ...]:
    layers = _convolution_blocks(spec) if spec.kind == "cnn" else []
    if layers:
        shape = layers[-1].outputs
    else:
        shape = (len(spec.features) if spec.kind == "xor" else SIDE * SIDE,)
    for width in spec.hidden:
        layers.append(Layer("dense", shape, width, spec.activation))
        shape = (width,)
    return (*layers, Layer("dense", shape, head_of(spec).units))


def _convolution_blocks(spec: Spec) -> list[Layer]:
    layers: list[Layer] = []
    shape: tuple[int, ...] = (SIDE, SIDE, 1)
    stride = 2 if spec.pooling == "stride" else 1
    for number, (filters, size) in enumerate(zip(spec.filters, spec.kernels, strict=True), 1):
        layers.append(Layer("conv", shape, filters, spec.activation, size, stride, spec.padding))
        if spec.pooling in ("max", "average"):
            layers.append(Layer(spec.pooling, layers[-1].outputs))
        if layers[-1].outputs[0] < 1:
            raise InputError(
                f"Block {number} gets a {shape[0]}×{shape[0]} picture, and its {size}×{size} "
                "filters and pooling leave nothing of it. Use fewer blocks, smaller filters or "
                "same padding."
            )
        shape = layers[-1].outputs
    return [*layers, Layer("flatten", shape)]


def parameter_count(spec: Spec) -> int:
    return sum(layer.parameters for layer in layers_of(spec))


def weight_shapes(spec: Spec) -> list[tuple[int, ...]]:
    learning = (layer for layer in layers_of(spec) if layer.learns)
    return [shape for layer in learning for shape in (layer.kernel_shape, (layer.units,))]


def dropout_positions(spec: Spec) -> list[int]:
    """Dropout follows each hidden dense layer."""
    hidden = enumerate(layers_of(spec)[:-1])
    return [position for position, layer in hidden if layer.kind == "dense" and spec.dropout]


def initial_weights(spec: Spec) -> Weights:
    random = np.random.default_rng(spec.seed)
    weights = []
    for layer in layers_of(spec):
        if layer.learns:
            kernel = _kernel(spec, layer.kernel_shape, random)
            weights += [kernel.astype(np.float32), np.full(layer.units, spec.init_bias, np.float32)]
    return weights


def _kernel(spec: Spec, shape: tuple[int, ...], random: np.random.Generator) -> np.ndarray:
    fan_in, fan_out = prod(shape[:-1]), prod(shape[:-2]) * shape[-1]
    if spec.init in ("normal", "truncated"):
        drawn = random.standard_normal(prod(shape), np.float32)
        while spec.init == "truncated" and len(far := np.flatnonzero(np.abs(drawn) > 2)):
            drawn[far] = random.standard_normal(len(far), np.float32)
        return spec.init_scale * drawn.reshape(shape)
    limit = {
        "uniform": spec.init_scale,
        "glorot": sqrt(6 / (fan_in + fan_out)),
        "he": sqrt(6 / fan_in),
        "zeros": 0,
    }[spec.init]
    return random.uniform(-limit, limit, shape)


def edit_place(edit: Edit) -> tuple[int, tuple[int, ...]]:
    """Which array of the weights an edit changes, and where."""
    if edit.source < 0:
        return 2 * edit.layer + 1, (edit.node,)
    return 2 * edit.layer, (edit.source, edit.node)


@dataclass(frozen=True)
class Model:
    """A network with weights, run in NumPy: enough to look inside it without a worker."""

    spec: Spec
    weights: Weights

    @property
    def layers(self) -> tuple[Layer, ...]:
        return layers_of(self.spec)

    @property
    def head(self) -> Head:
        return head_of(self.spec)

    def trace(self, x: np.ndarray) -> list[Trace]:
        """`x` is uint8 images, or features of points."""
        return scratch.forward(self.layers, self.weights, examples.network_inputs(self.spec, x))

    def scores(self, x: np.ndarray) -> np.ndarray:
        return self.trace(x)[-1].a

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        return self.head.probabilities(self.scores(x))
