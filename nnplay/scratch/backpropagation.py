"""The forward pass and backpropagation.

A layer takes x, forms the weighted sums z = xW + b and puts out a = f(z). Going backwards,
`blame` is the slope of the cost with respect to a, and `delta` its slope with respect to z.
The last layer is linear: its squashing belongs to the cost (costs.py), where it is stable.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nnplay.layers import Layer, Weights, with_weights
from nnplay.scratch import convolution
from nnplay.scratch.activations import ACTIVATIONS

# Dropout: for a layer's position, what to multiply its outputs by.
Masks = Mapping[int, np.ndarray]


class Trace(NamedTuple):
    """What one layer did."""

    x: np.ndarray
    z: np.ndarray
    a: np.ndarray


class Gradients(NamedTuple):
    weights: Weights
    deltas: list[np.ndarray]  # one a layer
    inputs: np.ndarray | None


def forward(
    layers: Sequence[Layer], weights: Weights, x: np.ndarray, masks: Masks | None = None
) -> list[Trace]:
    """Every layer's work on a batch. The network's raw scores are `forward(...)[-1].a`."""
    traces = []
    x = x.reshape(len(x), *layers[0].inputs)
    for position, (layer, own) in enumerate(with_weights(layers, weights)):
        if layer.kind == "dense":
            z = x @ own[0] + own[1]
        elif layer.kind == "conv":
            z = convolution.convolve(layer, x, own[0]) + own[1]
        elif layer.kind == "flatten":
            z = x.reshape(len(x), *layer.outputs)
        else:
            z = convolution.pool(layer, x)
        a = ACTIVATIONS[layer.activation].apply(z)
        traces.append(Trace(x, z, a))
        x = a * masks[position] if masks and position in masks else a
    return traces


def backward(
    layers: Sequence[Layer],
    weights: Weights,
    traces: list[Trace],
    blame: np.ndarray,
    masks: Masks | None = None,
    to_inputs: bool = False,
) -> Gradients:
    """The chain rule, from the blame on the raw scores back to every weight."""
    gradients: Weights = []
    deltas = []
    for position, (layer, own) in reversed(list(enumerate(with_weights(layers, weights)))):
        x, z, a = traces[position]
        if masks and position in masks:
            blame = blame * masks[position]
        delta = blame * ACTIVATIONS[layer.activation].slope(z, a)
        deltas.append(delta)

        if layer.learns:
            # A weight's slope is its input times its node's delta, summed over all its uses.
            uses = convolution.patches(layer, x) if layer.kind == "conv" else x
            rows = delta.reshape(-1, layer.units)
            gradients[:0] = [(uses.T @ rows).reshape(layer.kernel_shape), rows.sum(axis=0)]

        if position == 0 and not to_inputs:
            break
        if layer.kind == "dense":
            blame = delta @ own[0].T
        elif layer.kind == "conv":
            blame = convolution.convolve_backward(layer, delta, own[0])
        elif layer.kind == "flatten":
            blame = delta.reshape(x.shape)
        else:
            blame = convolution.pool_backward(layer, delta, x, z)
    return Gradients(gradients, deltas[::-1], blame if to_inputs else None)
