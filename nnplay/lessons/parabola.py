"""Gradient descent on the simplest cost there is: w², with one weight."""

import numpy as np

START, STEPS = 1.0, 12
SMALL_RATE, LARGE_RATE, DECAY = 0.02, 1.03, 0.9
OWN_RATES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.05)
FIRST_OWN_RATE = 0.2


def descend(rate: float, decay: float = 1.0) -> np.ndarray:
    """The weight at the start and after each step."""
    path = [START]
    for step in range(STEPS):
        slope = 2 * path[-1]
        path.append(path[-1] - rate * decay**step * slope)
    return np.array(path)


def final_cost(rate: float, decay: float = 1.0) -> float:
    return float(descend(rate, decay)[-1] ** 2)


def paths(own_rate: float) -> dict[str, np.ndarray]:
    return {
        f"Too small: {SMALL_RATE:g}": descend(SMALL_RATE),
        f"Too large: {LARGE_RATE:g}": descend(LARGE_RATE),
        f"Decaying from {LARGE_RATE:g}": descend(LARGE_RATE, DECAY),
        f"Yours: {own_rate:g}": descend(own_rate),
    }
