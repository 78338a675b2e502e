"""Each activation function beside its derivative."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

LEAK = 0.2  # the slope that Keras and TensorFlow give a leaky ReLU


@dataclass(frozen=True)
class Activation:
    label: str
    apply: Callable[[np.ndarray], np.ndarray]
    slope: Callable[[np.ndarray, np.ndarray], np.ndarray]  # from z and a = apply(z)
    formula: str  # of the slope, in LaTeX
    in_tensorflow: str  # its name below `tf`
    increasing: bool = True


def sigmoid(z: np.ndarray) -> np.ndarray:
    # Equal to 1 / (1 + exp(-z)), but it cannot overflow.
    return 0.5 + 0.5 * np.tanh(0.5 * z)


def normal_share_below(z: np.ndarray) -> np.ndarray:
    from scipy.special import ndtr  # slow to import, and only GELU needs it

    return ndtr(z)


ACTIVATIONS = {
    "sigmoid": Activation("Sigmoid", sigmoid, lambda z, a: a * (1 - a), "a(1-a)", "sigmoid"),
    "tanh": Activation("Tanh", np.tanh, lambda z, a: 1 - a * a, "1-a^2", "tanh"),
    "relu": Activation(
        "ReLU",
        lambda z: np.maximum(z, 0),
        lambda z, a: (z > 0).astype(z.dtype),
        "[z>0]",
        "nn.relu",
    ),
    "leaky_relu": Activation(
        "Leaky ReLU",
        lambda z: np.maximum(z, LEAK * z),
        lambda z, a: np.where(z > 0, 1, LEAK).astype(z.dtype),
        rf"[z>0]+{LEAK}\,[z\le 0]",
        "nn.leaky_relu",
    ),
    "gelu": Activation(
        "GELU",
        lambda z: z * normal_share_below(z),
        lambda z, a: normal_share_below(z) + z * np.exp(-z * z / 2) / (2 * np.pi) ** 0.5,
        r"\Phi(z)+z\,\varphi(z)",
        "nn.gelu",
        increasing=False,
    ),
    "sine": Activation("Sine", np.sin, lambda z, a: np.cos(z), r"\cos z", "sin", increasing=False),
    "linear": Activation("Linear", lambda z: z, lambda z, a: np.ones_like(z), "1", "identity"),
}
