"""Wide convolutions by way of waves, with a fraction of the multiplications.

Sliding a filter over a picture is the same as multiplying their Fourier transforms, wave by wave.
The transforms are small fixed matrices here, so all the work is in matmuls, and TensorFlow can
differentiate it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from nnplay.engine.library import tf
from nnplay.layers import Layer

LEAST_SAVING = 2.3  # in multiplications; moving the larger arrays about eats up any less
MOST_VALUES = 12_000_000  # in one layer's transformed pictures and filters


class Window(NamedTuple):
    """A convolution along one axis."""

    side: int
    size: int
    margin: int  # zeros before the picture
    positions: int


@cache
def transforms(window: Window) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """With these, sliding `k` along `x` is `back @ ((of_picture @ x) * (of_filter @ k))`."""
    side, size, margin, positions = window
    # Waves repeat, so the zeros after the picture also serve as those before it.
    period = max(side + margin, positions + size - 1 - margin)
    rows = []
    for wave in range(period // 2 + 1):
        turn = 2 * np.pi * wave / period
        (a, b), (c, d), (p, q) = (
            (np.cos(turn * places), np.sin(turn * places))
            for places in (np.arange(side), np.arange(size) - margin, np.arange(positions))
        )
        if 2 * wave % period == 0:  # these have no sine part
            rows.append((a, c, p))
        else:  # Gauss's trick: a complex product from three real ones
            rows += [(a + b, c, 2 * (p + q)), (b, d - c, 2 * p), (a, c + d, -2 * q)]
    of_picture, of_filter, back = (np.array(each, np.float32) for each in zip(*rows, strict=True))
    return of_picture, of_filter, back.T / period


def window_of(layer: Layer) -> Window:
    return Window(layer.inputs[0], layer.size, layer.margins[0], layer.outputs[0])


def window_if_faster(layer: Layer, batch: int) -> Window | None:
    if layer.kind != "conv" or layer.stride > 1:
        return None
    window = window_of(layer)
    waves, side = transforms(window)[0].shape
    channels, pairs = layer.inputs[-1] + layer.units, layer.inputs[-1] * layer.units
    multiplications = channels * waves * side * (side + waves)
    multiplications += waves**2 * pairs * (1 + layer.size**2 / batch)
    fits = waves**2 * (batch * channels + pairs) <= MOST_VALUES
    return window if fits and LEAST_SAVING * multiplications <= layer.multiplications else None


def _along_both_axes(matrix: np.ndarray, x: tf.Tensor) -> tf.Tensor:
    """Transform the first two of four axes."""
    new, old = matrix.shape
    rows = tf.matmul(matrix, tf.reshape(x, [old, -1]))
    both = tf.matmul(matrix, tf.reshape(rows, [new, old, -1]))
    return tf.reshape(both, [new, new, tf.shape(x)[2], -1])


def convolve(x: tf.Tensor, kernel: tf.Tensor, window: Window) -> tf.Tensor:
    of_picture, of_filter, back = transforms(window)
    pictures = _along_both_axes(of_picture, tf.transpose(x, [1, 2, 0, 3]))
    products = tf.matmul(pictures, _along_both_axes(of_filter, kernel))  # sums over the channels
    return tf.transpose(_along_both_axes(back, products), [2, 0, 1, 3])
