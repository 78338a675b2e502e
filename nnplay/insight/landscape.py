"""The cost around a 2-D run, on the plane in weight space where the run moved most."""

from typing import NamedTuple

import numpy as np

from nnplay.data import examples
from nnplay.layers import Weights
from nnplay.network import Model
from nnplay.recording import Recording

SIDE = 25
SAMPLE = 200
MARGIN = 0.35


class Landscape(NamedTuple):
    across: np.ndarray
    up: np.ndarray
    costs: np.ndarray  # (up, across)
    path: np.ndarray  # (frames, 2), ending at the origin
    directions: np.ndarray  # (2, parameters)
    explained: float  # the share of the path's movement that lies in the plane


def _flat(weights: Weights) -> np.ndarray:
    return np.concatenate(weights, axis=None).astype(np.float64)


def landscape(recording: Recording) -> Landscape:
    spec, final = recording.spec, recording.frames[-1].weights
    centre = _flat(final)
    offsets = np.array([_flat(frame.weights) for frame in recording.frames]) - centre
    # The frames are few, so the small square problem is quicker than decomposing `offsets`.
    energies, mixes = np.linalg.eigh(offsets @ offsets.T)
    leading = np.pad(mixes, ((0, 0), (1, 0)))[:, :-3:-1]
    directions = np.linalg.qr(offsets.T @ leading)[0].T
    path = offsets @ directions.T
    reach = MARGIN * np.maximum(np.ptp(path, axis=0), max(0.5 * np.ptp(path), 1))
    across, up = np.linspace(path.min(axis=0) - reach, path.max(axis=0) + reach, SIDE).T

    x, labels = (array[:SAMPLE] for array in examples.training(spec))
    ends = np.cumsum([array.size for array in final])[:-1]
    head = Model(spec, final).head
    y = head.targets(labels)

    def cost_at(right: float, above: float) -> float:
        parts = np.split((centre + np.array([right, above]) @ directions).astype(np.float32), ends)
        weights = [part.reshape(like.shape) for part, like in zip(parts, final, strict=True)]
        return float(head.cost(Model(spec, weights).scores(x), y))

    costs = np.array([[cost_at(right, above) for right in across] for above in up])
    explained = energies[-2:].sum() / energies.sum() if energies.sum() > 0 else 1
    return Landscape(across, up, costs, path, directions, float(explained))
