"""The examples that a spec asks for, as arrays ready for a network."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from nnplay.data import mnist
from nnplay.data.planar import CORNERS, FEATURES, GATES, REACH, SHAPES
from nnplay.data.points import Points
from nnplay.errors import InputError
from nnplay.spec import Spec

FARTHEST = 10_000  # deviations from the mean; a wilder held-out row would overflow float32
BINARY = ("0", "1")
PLANE_SETTINGS = (
    *("dataset", "points", "noise", "target_noise", "train_share", "data_seed"),
    *("painted", "table"),
)


class Examples(NamedTuple):
    x: np.ndarray  # features of points, or uint8 images that `pixel_scale` still applies to
    labels: np.ndarray


@dataclass(frozen=True, eq=False)
class Plane:
    """A 2-D problem, in its own units, and the way from those to the network's."""

    training: Points
    held_out: Points  # a gate's four clean rows; empty for a painting
    low: np.ndarray  # corners of the picture
    high: np.ndarray
    centre: np.ndarray  # of x, y and the target
    spread: np.ndarray

    def inputs(self, xy: np.ndarray, features: tuple[str, ...]) -> np.ndarray:
        x, y = ((xy - self.centre[:2]) / self.spread[:2]).clip(-FARTHEST, FARTHEST).T
        return np.column_stack([FEATURES[name].of(x, y) for name in features]).astype(np.float32)

    def examples(self, points: Points, features: tuple[str, ...]) -> Examples:
        labels = ((points.targets - self.centre[2]) / self.spread[2]).clip(-FARTHEST, FARTHEST)
        return Examples(self.inputs(points.xy, features), labels)

    def axes(self, side: int) -> np.ndarray:
        """(2, side): the x and y of a grid over the picture."""
        return np.linspace(self.low, self.high, side).T

    def grid(self, side: int) -> np.ndarray:
        return np.stack(np.meshgrid(*self.axes(side)), axis=-1).reshape(-1, 2)


def _fixed_plane(training: Points, held_out: Points, low: float, high: float) -> Plane:
    return Plane(training, held_out, np.full(2, low), np.full(2, high), np.zeros(3), np.ones(3))


def _gate(spec: Spec, random: np.random.Generator) -> Plane:
    clean = training = Points(CORNERS, np.array(GATES[spec.dataset]), BINARY)
    if spec.noise or spec.target_noise:
        rows = clean.take(np.arange(spec.points) % 4)
        xy = random.normal(rows.xy, spec.noise).clip(0, 1)
        training = Points(xy, random.normal(rows.targets, spec.target_noise).clip(0, 1), BINARY)
    return _fixed_plane(training, clean, -0.25, 1.25)


def _generated(spec: Spec, random: np.random.Generator) -> Plane:
    shape = SHAPES[spec.dataset]
    xy, targets = shape.sample(spec.points, random)
    xy = random.normal(xy, 2 * spec.noise).clip(-REACH, REACH)
    if shape.classes:
        redrawn = random.random(spec.points) < spec.target_noise
        targets = np.where(redrawn, random.integers(shape.classes, size=spec.points), targets)
    else:
        targets = random.normal(targets, spec.target_noise)
    points = Points(xy, targets, tuple(map(str, range(shape.classes))))
    return _fixed_plane(*_split(points, spec.train_share, random), -REACH - 0.1, REACH + 0.1)


def _painted(spec: Spec) -> Plane:
    if not spec.painted:
        raise InputError("A painting needs at least one point.")
    rows = np.array(spec.painted)
    labels = rows[:, 2].astype(int)
    points = Points(rows[:, :2], labels, tuple(map(str, range(max(2, labels.max() + 1)))))
    return _fixed_plane(points, points.take(labels[:0]), -REACH - 0.1, REACH + 0.1)


def _table(spec: Spec, random: np.random.Generator) -> Plane:
    if spec.table is None:
        raise InputError("This run learns from a table. Upload one, or choose another data set.")
    training, held_out = _split(spec.table, spec.train_share, random)
    columns = np.column_stack([training.xy, training.targets])
    centre, spread = columns.mean(axis=0), columns.std(axis=0)
    spread[np.ptp(columns, axis=0) == 0] = 1
    if training.classes:
        centre[2], spread[2] = 0, 1
    low, high = spec.table.xy.min(axis=0), spec.table.xy.max(axis=0)
    margin = np.where(high > low, 0.06 * (high - low), 1)
    return Plane(training, held_out, low - margin, high + margin, centre, spread)


def _split(points: Points, share: float, random: np.random.Generator) -> tuple[Points, Points]:
    order = random.permutation(len(points))
    cut = max(1, round(share * len(points)))
    return points.take(order[:cut]), points.take(order[cut:])


def plane(spec: Spec) -> Plane:
    """Shared by all runs on the same data."""
    return _plane(*(getattr(spec, name) for name in PLANE_SETTINGS))


@lru_cache(maxsize=16)
def _plane(*settings: Any) -> Plane:
    spec = Spec(**dict(zip(PLANE_SETTINGS, settings, strict=True)))
    random = np.random.default_rng(spec.data_seed)
    if spec.dataset == "painted":
        return _painted(spec)
    if spec.dataset == "table":
        return _table(spec, random)
    return _gate(spec, random) if spec.dataset in GATES else _generated(spec, random)


def training_count(spec: Spec) -> int:
    return len(plane(spec).training) if spec.kind == "xor" else spec.images


def training(spec: Spec) -> Examples:
    if spec.kind == "xor":
        return plane(spec).examples(plane(spec).training, spec.features)
    return Examples(*(array[: spec.images] for array in mnist.training()))


def validation(spec: Spec) -> Examples:
    if spec.kind == "xor":
        return plane(spec).examples(plane(spec).held_out, spec.features)
    return Examples(*mnist.validation())


def pixel_scale(spec: Spec) -> tuple[float, float]:
    """A network is given `x * scale + shift`."""
    if spec.standardise:
        return 1 / (255 * mnist.PIXEL_DEVIATION), -mnist.PIXEL_MEAN / mnist.PIXEL_DEVIATION
    return (1, 0) if spec.kind == "xor" else (1 / 255, 0)


@cache
def pixel_order() -> np.ndarray:
    """The one fixed shuffle."""
    return np.random.default_rng(0).permutation(mnist.SIDE**2)


def shuffled(spec: Spec, images: np.ndarray) -> np.ndarray:
    if not spec.shuffle_pixels:
        return images
    return images.reshape(len(images), -1)[:, pixel_order()].reshape(images.shape)


def network_inputs(spec: Spec, x: np.ndarray) -> np.ndarray:
    scale, shift = pixel_scale(spec)
    return shuffled(spec, x).astype(np.float32) * np.float32(scale) + np.float32(shift)
