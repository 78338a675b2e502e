"""A network as a list of layers: shapes and counts, with no arithmetic.

Images are (count, height, width, channels). A network's weights are one flat list, a kernel and
a bias for each convolution or dense layer, laid out as in Keras.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil, prod

import numpy as np

Weights = list[np.ndarray]


@dataclass(frozen=True)
class Layer:
    kind: str  # conv, max, average, flatten or dense
    inputs: tuple[int, ...]  # the shape of one example on its way in
    units: int = 0  # nodes or filters
    activation: str = "linear"
    size: int = 2  # side of the kernel or of the pooling window
    stride: int = 1
    padding: str = "valid"

    @property
    def outputs(self) -> tuple[int, ...]:
        if self.kind == "dense":
            return (self.units,)
        if self.kind == "flatten":
            return (prod(self.inputs),)
        side, _, channels = self.inputs
        if self.kind != "conv":
            return (side // self.size, side // self.size, channels)
        positions = side if self.padding == "same" else side - self.size + 1
        return (ceil(positions / self.stride), ceil(positions / self.stride), self.units)

    @property
    def margins(self) -> tuple[int, int]:
        """Zeros added before and after each image axis; an odd one goes after, as in Keras."""
        if self.padding != "same":
            return (0, 0)
        total = max((self.outputs[0] - 1) * self.stride + self.size - self.inputs[0], 0)
        return (total // 2, total - total // 2)

    @property
    def learns(self) -> bool:
        return self.kind in ("conv", "dense")

    @property
    def kernel_shape(self) -> tuple[int, ...]:
        window = (self.size, self.size) if self.kind == "conv" else ()
        return (*window, self.inputs[-1], self.units)

    @property
    def parameters(self) -> int:
        return prod(self.kernel_shape) + self.units if self.learns else 0

    @property
    def multiplications(self) -> int:
        """For one example's forward pass."""
        return prod(self.kernel_shape) * prod(self.outputs[:-1]) if self.learns else 0


def with_weights(layers: Sequence[Layer], weights: Weights) -> Iterator[tuple[Layer, Weights]]:
    """Each layer with its own [kernel, bias], or [] if it learns nothing."""
    remaining = iter(weights)
    for layer in layers:
        yield layer, [next(remaining), next(remaining)] if layer.learns else []


def layer_names(layers: Sequence[Layer]) -> list[str]:
    titles = {"conv": "Convolution", "max": "Max pool", "average": "Average pool", "dense": "Dense"}
    names = []
    for index, layer in enumerate(layers[:-1]):
        number = sum(earlier.kind == layer.kind for earlier in layers[: index + 1])
        names.append(f"{titles[layer.kind]} {number}" if layer.kind in titles else "Flatten")
    return [*names, "Output"]
