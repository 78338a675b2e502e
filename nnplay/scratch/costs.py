"""From a network's raw scores z to its outputs, their cost, and the cost's slope."""

from dataclasses import dataclass

import numpy as np

from nnplay.scratch.activations import ACTIVATIONS, sigmoid


def log_softmax(z: np.ndarray) -> np.ndarray:
    shifted = z - z.max(axis=-1, keepdims=True)  # keeps exp from overflowing
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def softmax(z: np.ndarray) -> np.ndarray:
    return np.exp(log_softmax(z))


@dataclass(frozen=True)
class Head:
    """How a network's last layer is read and judged."""

    units: int
    output: str  # softmax, sigmoid, tanh, or linear to predict a number
    loss: str  # cross_entropy, mse (mean over outputs) or sse (sum over outputs)

    def outputs(self, z: np.ndarray) -> np.ndarray:
        return softmax(z) if self.output == "softmax" else ACTIVATIONS[self.output].apply(z)

    def probabilities(self, z: np.ndarray) -> np.ndarray:
        """One a class, adding up to 1."""
        if self.output == "softmax":
            return softmax(z)
        z = 2 * z if self.output == "tanh" else z
        if self.units == 1:
            return np.concatenate([sigmoid(-z), sigmoid(z)], axis=-1)
        return softmax(-np.logaddexp(0, -z))  # each sigmoid's share of their sum

    def classes(self, z: np.ndarray) -> np.ndarray:
        return (z[..., 0] > 0).astype(int) if self.units == 1 else z.argmax(axis=-1)

    def accuracy(self, z: np.ndarray, labels: np.ndarray) -> float:
        """The share of right answers; for a number, R², the share of its variance explained."""
        if self.output == "linear":
            return 1 - float(np.mean((z[:, 0] - labels) ** 2) / (labels.var() or 1))
        return float(np.mean(self.classes(z) == labels.round()))

    def targets(self, labels: np.ndarray, smoothing: float = 0) -> np.ndarray:
        """The outputs that we wish for."""
        wished = labels[:, None] if self.units == 1 else np.eye(self.units)[labels.astype(int)]
        if self.output != "linear":
            wished = wished * (1 - smoothing) + smoothing / max(self.units, 2)
        return (2 * wished - 1 if self.output == "tanh" else wished).astype(np.float32)

    def cost(self, z: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The mean over the batch."""
        if self.loss != "cross_entropy":
            each = (self.outputs(z) - y) ** 2 / (self.units if self.loss == "mse" else 1)
        elif self.output == "softmax":
            each = -y * log_softmax(z)
        else:
            if self.output == "tanh":  # (tanh(z) + 1) / 2 is sigmoid(2z)
                z, y = 2 * z, (y + 1) / 2
            # -y log(p) - (1 - y) log(1 - p), with no logarithm of a p that has rounded to 0.
            each = np.logaddexp(0, z) - y * z
        return each.sum(axis=-1).mean(axis=-1)

    def blame(self, z: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The slope of `cost` with respect to z."""
        a = self.outputs(z)
        error = (a - y) / len(z)
        if self.loss == "cross_entropy":
            return error  # the logarithm cancels the output's own slope
        error *= 2 / (self.units if self.loss == "mse" else 1)
        if self.output == "softmax":  # raising one score lowers every other output
            return a * (error - (error * a).sum(axis=-1, keepdims=True))
        return error * ACTIVATIONS[self.output].slope(z, a)
