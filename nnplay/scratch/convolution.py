"""Convolution and pooling, forwards and backwards."""

from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnplay.layers import Layer


def pad(layer: Layer, images: np.ndarray) -> np.ndarray:
    if not any(layer.margins):
        return images
    return np.pad(images, ((0, 0), layer.margins, layer.margins, (0, 0)))


def patches(layer: Layer, images: np.ndarray) -> np.ndarray:
    """What the kernel covers, a row for each position. Convolution is then a matrix product."""
    windows = sliding_window_view(pad(layer, images), (layer.size, layer.size), axis=(1, 2))
    visited = windows[:, :: layer.stride, :: layer.stride]
    return visited.transpose(0, 1, 2, 4, 5, 3).reshape(-1, layer.size**2 * layer.inputs[-1])


def convolve(layer: Layer, images: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    sums = patches(layer, images) @ kernel.reshape(-1, layer.units)
    return sums.reshape(len(images), *layer.outputs)


def _cells(layer: Layer, images: np.ndarray) -> list[np.ndarray]:
    """For each cell of the window, a view of the pixels that it visits."""
    stride = layer.stride if layer.kind == "conv" else layer.size
    reach = (layer.outputs[0] - 1) * stride + 1
    return [
        images[:, row : row + reach : stride, column : column + reach : stride]
        for row, column in np.ndindex(layer.size, layer.size)
    ]


def convolve_backward(layer: Layer, delta: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Each pixel is blamed by every position that covered it, through the weight it met."""
    blame = pad(layer, np.zeros((len(delta), *layer.inputs), delta.dtype))
    cell_weights = kernel.reshape(-1, *kernel.shape[2:])
    for pixels, weights in zip(_cells(layer, blame), cell_weights, strict=True):
        pixels += np.tensordot(delta, weights.T, 1)
    inside = slice(layer.margins[0], layer.margins[0] + layer.inputs[0])
    return blame[:, inside, inside]


def pool(layer: Layer, images: np.ndarray) -> np.ndarray:
    if layer.kind == "max":
        return reduce(np.maximum, _cells(layer, images))
    return reduce(np.add, _cells(layer, images)) / layer.size**2


def pool_backward(
    layer: Layer, delta: np.ndarray, images: np.ndarray, pooled: np.ndarray
) -> np.ndarray:
    """An average shares its blame equally. A maximum passes it all to the first winner."""
    blame = np.zeros_like(images)
    unclaimed = np.ones(pooled.shape, bool)
    for cell_blame, cell in zip(_cells(layer, blame), _cells(layer, images), strict=True):
        if layer.kind == "average":
            cell_blame += delta / layer.size**2
        else:
            winner = unclaimed & (cell == pooled)
            cell_blame += delta * winner
            unclaimed &= ~winner
    return blame
