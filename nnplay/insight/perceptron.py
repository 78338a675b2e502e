"""Rosenblatt's rule on a logic gate: after each mistake, add or take away the input."""

from typing import NamedTuple

import numpy as np

from nnplay.data.planar import CORNERS, GATES

ROWS = np.column_stack([CORNERS, np.ones(4)])  # the constant 1 carries the bias


class Perceptron(NamedTuple):
    weights: list[np.ndarray]  # at the start, and after each correction
    corrected: list[int]  # the row that each correction was for
    epochs: int
    cycle: int | None  # the corrections that repeat for ever, or None if it settled


def fires(weights: np.ndarray, rows: np.ndarray = ROWS) -> np.ndarray:
    return (rows @ weights > 0).astype(int)


def perceptron(gate: str) -> Perceptron:
    """Until an epoch makes no mistake, or starts just as an earlier one did."""
    history = [np.zeros(3)]
    corrected: list[int] = []
    epoch_starts: dict[tuple, int] = {}
    while tuple(history[-1]) not in epoch_starts:
        epoch_starts[tuple(history[-1])] = len(corrected)
        for index, (row, target) in enumerate(zip(ROWS, GATES[gate], strict=True)):
            if error := target - fires(history[-1], row):
                history.append(history[-1] + error * row)
                corrected.append(index)
    repeating = len(corrected) - epoch_starts[tuple(history[-1])]
    return Perceptron(history, corrected, len(epoch_starts), repeating or None)
