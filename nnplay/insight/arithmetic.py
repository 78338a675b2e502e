"""The numbers behind one value inside a network."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnplay.layers import Layer, Weights, with_weights
from nnplay.scratch.backpropagation import Trace
from nnplay.scratch.convolution import pad


class Cell(NamedTuple):
    """`inputs * weights`, summed, plus `bias`, is z. A pooling window has no weights."""

    inputs: np.ndarray  # (size, size, channels), or (nodes,)
    weights: np.ndarray | None
    bias: float
    z: float
    a: float


def cell(
    layers: Sequence[Layer], weights: Weights, traces: list[Trace], position: int, at: tuple
) -> Cell:
    """`at` is (row, column, channel), or (node,), in the layer's output for the first example."""
    layer, own = list(with_weights(layers, weights))[position]
    x, z, a = traces[position]
    values = float(z[0][at]), float(a[0][at])
    if layer.kind == "dense":
        return Cell(x[0], own[0][:, at[0]], float(own[1][at[0]]), *values)
    row, column, channel = at
    top, left = row * _stride(layer), column * _stride(layer)
    window = pad(layer, x)[0, top : top + layer.size, left : left + layer.size]
    if layer.kind == "conv":
        return Cell(window, own[0][..., channel], float(own[1][channel]), *values)
    return Cell(window[..., [channel]], None, 0, *values)


def _stride(layer: Layer) -> int:
    return layer.stride if layer.kind == "conv" else layer.size


def receptive_field(layers: Sequence[Layer], position: int, index: int) -> tuple[int, int]:
    """The first and last row of the image that a row of a layer's output depends on."""
    first = last = index
    for layer in reversed(layers[: position + 1]):
        first = max(0, first * _stride(layer) - layer.margins[0])
        last = min(layer.inputs[0] - 1, last * _stride(layer) - layer.margins[0] + layer.size - 1)
    return first, last
