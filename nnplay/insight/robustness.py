"""Accuracy on test digits that are shifted, turned or noisy."""

from functools import lru_cache

import numpy as np

from nnplay.data import mnist
from nnplay.data.distort import warp
from nnplay.insight.attribution import Scorer

IMAGES = 150
LEVELS = {
    "Shift (pixels)": (0, 1, 2, 3, 4, 6),
    "Rotation (degrees)": (0, 10, 20, 30, 45, 60),
    "Noise (share of full ink)": (0, 0.1, 0.2, 0.3, 0.4, 0.6),
}


@lru_cache(maxsize=1)
def distorted() -> np.ndarray:
    """(kind, level, image, 28, 28), the same for every network."""
    images, random = mnist.test().images[:IMAGES], np.random.default_rng(0)
    right, down = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])[np.arange(IMAGES) % 4].T
    shifts, turns, noises = LEVELS.values()
    noise = 255 * random.standard_normal(images.shape)
    return np.array(
        [
            [warp(images, level * right, level * down) for level in shifts],
            [warp(images, degrees=level * (right + down)) for level in turns],
            [(images + level * noise).clip(0, 255).round().astype(np.uint8) for level in noises],
        ]
    )


def accuracies(scores: Scorer, levels: np.ndarray) -> np.ndarray:
    """One for each level of one kind of `distorted()`."""
    guesses = scores(np.concatenate(levels)).argmax(axis=1)
    return (guesses.reshape(len(levels), IMAGES) == mnist.test().labels[:IMAGES]).mean(axis=1)


def robustness(scores: Scorer) -> dict[str, np.ndarray]:
    """For each kind of distortion, the accuracy at each of its LEVELS."""
    clean = accuracies(scores, distorted()[0, :1])
    return {
        kind: np.concatenate([clean, accuracies(scores, levels[1:])])
        for kind, levels in zip(LEVELS, distorted(), strict=True)
    }
