"""The built-in 2-D data sets, and the inputs that a network can be given of a point."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

REACH = 3.0  # the sets lie within ±3, about one period of sin x
CORNERS = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
GATES = {
    "xor": (0, 1, 1, 0),
    "and": (0, 0, 0, 1),
    "or": (0, 1, 1, 1),
    "nand": (1, 1, 1, 0),
    "xnor": (1, 0, 0, 1),
}

Sample = tuple[np.ndarray, np.ndarray]


def _polar(radius: np.ndarray | float, angle: np.ndarray) -> np.ndarray:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _anywhere(count: int, random: Generator) -> np.ndarray:
    return random.uniform(-2.7, 2.7, (count, 2))


def quadrants(count: int, random: Generator) -> Sample:
    xy = random.uniform(0.15, 2.7, (count, 2)) * (2 * CORNERS[np.arange(count) % 4] - 1)
    return xy, (xy.prod(axis=1) < 0).astype(int)


def circle(count: int, random: Generator) -> Sample:
    inside = np.arange(count) % 2
    radius = np.where(inside, 1.3 * random.random(count) ** 0.5, random.uniform(1.9, 2.7, count))
    return _polar(radius, random.uniform(0, 2 * np.pi, count)), inside


def blobs(count: int, random: Generator) -> Sample:
    labels = np.arange(count) % 2
    return random.normal(2.4 * labels[:, None] - 1.2, 0.5, (count, 2)), labels


def moons(count: int, random: Generator) -> Sample:
    labels = np.arange(count) % 2
    upper = _polar(random.normal(1.7, 0.12, count), random.uniform(0, np.pi, count)) - (0.85, 0.4)
    return upper * (1 - 2 * labels[:, None]), labels


def _arms(arms: int, turns: float, count: int, random: Generator) -> Sample:
    labels = np.arange(count) % arms
    along = 0.08 + 0.92 * random.random(count) ** 0.75
    return _polar(2.7 * along, 2 * np.pi * (turns * along + labels / arms)), labels


def spiral(count: int, random: Generator) -> Sample:
    return _arms(2, 1.75, count, random)


def pinwheel(count: int, random: Generator) -> Sample:
    xy, labels = _arms(3, 0.6, count, random)
    return xy + random.normal(0, 0.08, xy.shape), labels


def slope(count: int, random: Generator) -> Sample:
    xy = _anywhere(count, random)
    return xy, xy.sum(axis=1) / (2 * REACH)


def hills(count: int, random: Generator) -> Sample:
    xy = _anywhere(count, random)
    return xy, np.sin(1.2 * xy[:, 0]) * np.cos(1.2 * xy[:, 1])


@dataclass(frozen=True)
class Shape:
    label: str
    sample: Callable[[int, Generator], Sample]
    classes: int  # 0: a number to predict


SHAPES = {
    "quadrants": Shape("XOR quadrants", quadrants, 2),
    "circle": Shape("Circle", circle, 2),
    "blobs": Shape("Blobs", blobs, 2),
    "moons": Shape("Moons", moons, 2),
    "spiral": Shape("Spiral", spiral, 2),
    "pinwheel": Shape("Three classes", pinwheel, 3),
    "slope": Shape("Slope (regression)", slope, 0),
    "hills": Shape("Hills (regression)", hills, 0),
}


@dataclass(frozen=True)
class Feature:
    label: str
    of: Callable[[np.ndarray, np.ndarray], np.ndarray]
    code: str  # the same, for exported scripts


FEATURES = {
    "x": Feature("x", lambda x, y: x, "x"),
    "y": Feature("y", lambda x, y: y, "y"),
    "xx": Feature("x²", lambda x, y: x * x, "x * x"),
    "yy": Feature("y²", lambda x, y: y * y, "y * y"),
    "xy": Feature("xy", lambda x, y: x * y, "x * y"),
    "sinx": Feature("sin x", lambda x, y: np.sin(x), "np.sin(x)"),
    "siny": Feature("sin y", lambda x, y: np.sin(y), "np.sin(y)"),
}
