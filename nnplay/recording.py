"""What is kept of a run."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from nnplay import plan
from nnplay.layers import Weights
from nnplay.network import Model
from nnplay.spec import Spec

SAMPLE_DIGITS = 16  # the first validation images, whose predictions every frame keeps
WATCHED_UNITS = 36  # of the first layer
WATCHED_DIGITS = 300  # the first validation images, followed through the last hidden layer
WATCHED_VALUES = 120_000  # of that layer: a wide one follows fewer images
CURVES = ("cost", "accuracy", "held_cost", "held_accuracy")


@dataclass
class Frame:
    """One moment of a run. "Held" is the held-out points, or MNIST's validation images.

    Where a number is predicted, accuracy is R², the share of its variance that is explained.

    `arrays` holds a 2-D network's weights, as "0", "1" and so on. Of a digit network it holds
    "first" (the first layer's kernel, up to WATCHED_UNITS), "hidden" (the last layer's inputs for
    WATCHED_DIGITS), "kernel" and "bias" (the last layer's), "guesses" (for SAMPLE_DIGITS), and
    "weight_sizes" and "gradient_sizes" (root mean squares, one for each layer that learns).
    """

    segment: int
    step: int
    seconds: float
    cost: float
    accuracy: float
    held_cost: float | None
    held_accuracy: float | None
    arrays: dict[str, np.ndarray]
    # What figures have made of this frame, shared by everyone who watches the run.
    drawn: dict[Any, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def mark(self) -> plan.Mark:
        return plan.Mark(self.segment, self.step)

    def curves_only(self) -> "Frame":
        return replace(self, arrays={}, drawn={})

    @property
    def weights(self) -> Weights:
        """Of a 2-D network."""
        return [self.arrays[str(index)] for index in range(len(self.arrays))]


@dataclass
class Result:
    """A finished run. On the plane, the test is all the held-out points."""

    weights: Weights
    test_accuracy: float | None
    validation_accuracy: float | None
    test_scores: np.ndarray  # raw, one row for each of MNIST's test images; empty on the plane
    train_seconds: float


class Progress(NamedTuple):
    """What a worker reports after a slice."""

    frames: list[Frame]  # the new ones
    step: int
    seconds: float
    result: Result | None
    failure: str | None


@dataclass
class Recording:
    spec: Spec
    frames: list[Frame] = field(default_factory=list)
    result: Result | None = None
    failure: str | None = None  # why it stopped early

    @property
    def ended(self) -> bool:
        return self.result is not None or self.failure is not None

    @property
    def model(self) -> Model:
        assert self.result is not None
        return Model(self.spec, self.result.weights)

    @property
    def size(self) -> int:
        """In bytes."""
        arrays = [array for frame in self.frames for array in frame.arrays.values()]
        if self.spec.table:
            arrays += [self.spec.table.xy, self.spec.table.targets]
        if self.result:
            arrays += [*self.result.weights, self.result.test_scores]
        return sum(array.nbytes for array in arrays)

    def curves_only(self) -> "Recording":
        """A light copy, to keep for comparing."""
        frames = [frame.curves_only() for frame in self.frames]
        result = self.result and replace(self.result, weights=[], test_scores=np.zeros((0, 10)))
        return Recording(self.spec, frames, result, self.failure)
