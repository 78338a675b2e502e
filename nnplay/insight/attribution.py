"""Which pixels mattered to a prediction, and how little it takes to change it."""

from collections.abc import Callable

import numpy as np

from nnplay import scratch
from nnplay.data.examples import pixel_order, pixel_scale
from nnplay.data.mnist import SIDE
from nnplay.network import Model

PATCH, PATCH_STRIDE = 6, 2
NUDGE_STEPS = 4

# Raw scores for many images; a worker computes those faster than NumPy.
Scorer = Callable[[np.ndarray], np.ndarray]


def saliency(model: Model, image: np.ndarray, digit: int) -> np.ndarray:
    """The slope, for each pixel from 0 to 1, of the digit's lead over its nearest rival."""
    traces = model.trace(image[None])
    rival = np.where(np.arange(10) == digit, -np.inf, traces[-1].a[0]).argmax()
    lead = np.eye(10, dtype=np.float32)[[digit]] - np.eye(10, dtype=np.float32)[[rival]]
    slopes = scratch.backward(model.layers, model.weights, traces, lead, to_inputs=True).inputs
    assert slopes is not None
    slopes = slopes.ravel() * 255 * pixel_scale(model.spec)[0]
    if model.spec.shuffle_pixels:
        slopes = slopes[np.argsort(pixel_order())]
    return slopes.reshape(SIDE, SIDE)


def occlusion(model: Model, image: np.ndarray, digit: int, scores: Scorer) -> np.ndarray:
    """How far the digit's probability falls, on average, when a patch over a pixel is blanked."""
    corners = range(0, SIDE - PATCH + 1, PATCH_STRIDE)
    covers = np.zeros((len(corners) ** 2, SIDE, SIDE), bool)
    for cover, (top, left) in zip(covers, np.ndindex(len(corners), len(corners)), strict=True):
        cover[corners[top] : corners[top] + PATCH, corners[left] : corners[left] + PATCH] = True
    images = np.concatenate([image[None], image * ~covers])
    chances = model.head.probabilities(scores(images))[:, digit]
    return np.tensordot(chances[0] - chances[1:], covers, 1) / covers.sum(axis=0)


def nudged(model: Model, image: np.ndarray, digit: int, strength: float) -> np.ndarray:
    """The image with each pixel moved against the digit by at most `strength` of full ink."""
    pixels = image.astype(np.float32)
    for _ in range(NUDGE_STEPS):
        step = 255 * strength / NUDGE_STEPS * np.sign(saliency(model, pixels, digit))
        pixels = (pixels - step).clip(0, 255)
    return pixels
