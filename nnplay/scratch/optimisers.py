"""The update rules, in the same form as Keras's."""

import numpy as np

EPSILON = 1e-7
MEMORIES = {"sgd": 0, "momentum": 1, "adam": 2}  # arrays that each keeps beside a weight's


def adam_rates(rates: np.ndarray, steps: np.ndarray, beta1: float, beta2: float) -> np.ndarray:
    """Adam's averages start at zero. Scaling the early rates makes up for that."""
    return rates * np.sqrt(1 - beta2 ** (steps + 1.0)) / (1 - beta1 ** (steps + 1.0))


def update(
    optimiser: str,
    weight: np.ndarray,
    gradient: np.ndarray,
    memory: list[np.ndarray],
    rate: float,
    beta1: float,
    beta2: float,
) -> None:
    """Move `weight` downhill, in place."""
    if optimiser == "sgd":
        weight -= rate * gradient
    elif optimiser == "momentum":
        (velocity,) = memory
        velocity[:] = beta1 * velocity - rate * gradient
        weight += velocity
    else:
        mean, square = memory
        mean += (1 - beta1) * (gradient - mean)
        square += (1 - beta2) * (gradient * gradient - square)
        weight -= rate * mean / (np.sqrt(square) + EPSILON)
