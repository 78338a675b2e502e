"""What the reader learns from: MNIST, generated digits and scribbles, all freshly distorted."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from nnplay.data import mnist
from nnplay.data.mnist import SIDE
from nnplay.reading import framing
from nnplay.reading.strokes import Strokes, digit_strokes, draw, scribble_strokes

MNIST_SHARE, DIGIT_SHARE, SCRIBBLE_SHARE = 68, 52, 8  # images of each kind in a batch
SMOOTHING = 0.02  # of each label, spread over all ten digits
_DRAWN_SIDE = 60


def _as_mnist(strokes: Strokes, random: np.random.Generator) -> np.ndarray:
    width = int(random.choice([5, 6, 6, 7, 7, 7, 8, 9, 10, 12]))
    side = _DRAWN_SIDE + 2 * width
    picture = draw([stroke * _DRAWN_SIDE + width for stroke in strokes], (side, side), width)
    ink = np.asarray(picture.crop(picture.getbbox())) / 255
    return framing.to_bytes(framing.place(framing.fit(ink, framing.FIT)))


def distort(images: np.ndarray, strength: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each image turned, stretched, shifted, bent and inked anew, from 0 to 1."""
    count = len(images)
    strength = strength.reshape(-1, 1, 1)
    middle = SIDE / 2
    grid = np.indices((SIDE, SIDE)).reshape(2, -1) - middle
    turn = random.normal(0, 0.09, (count, 1, 1)) * [[0, 1], [-1, 0]]
    stretch = random.normal(0, [[0.05, 0.02], [0.1, 0.11]], (count, 2, 2))
    shift = random.normal(0, 0.6, (count, 2, 1))
    # Random pushes at 5 x 5 spots, fading with distance, bend the digit smoothly.
    fade = np.exp(-(((np.arange(SIDE)[:, None] - np.linspace(2, 26, 5)) / 5) ** 2))
    bend = (fade @ random.normal(0, 0.85, (count, 2, 5, 5)) @ fade.T).reshape(count, 2, -1)
    source = middle + grid + strength * ((turn + stretch) @ grid + shift + bend)
    rows, columns = np.clip(source, 0, SIDE - 1).transpose(1, 0, 2)
    rows = rows + SIDE * np.arange(count)[:, None]  # the batch is sampled as one tall image
    ink = ndimage.map_coordinates(images.reshape(-1, SIDE) / 255, [rows, columns], order=1)
    paper, full = random.uniform([0, 0.6], [0.3, 1.1], (count, 2)).T[..., None]
    ink = np.clip((ink - paper * random.random((count, 1))) / (full - paper / 2), 0, 1)
    return ink.reshape(count, SIDE, SIDE, 1).astype(np.float32)


def _shuffled(count: int, share: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from random.permutation(count)[: count - count % share].reshape(-1, share)


def batches(steps: int, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Images and target probabilities. A scribble's target is a tenth for every digit."""
    random = np.random.default_rng(seed)
    real = mnist.training()
    labels = np.arange(max(steps * 10, DIGIT_SHARE)) % 10
    digits = np.array([_as_mnist(digit_strokes(int(label), random), random) for label in labels])
    scribbles = np.array(
        [_as_mnist(scribble_strokes(random), random) for _ in range(len(labels) // 5)]
    )
    targets = (np.eye(10) * (1 - SMOOTHING) + SMOOTHING / 10).astype(np.float32)
    no_digit = np.full((SCRIBBLE_SHARE, 10), 0.1, np.float32)
    # Generated strokes are varied already.
    strength = np.repeat([1.0, 0.6, 1.0], [MNIST_SHARE, DIGIT_SHARE, SCRIBBLE_SHARE])
    for _, some_real, some_digits, some_scribbles in zip(
        range(steps),
        _shuffled(len(real.labels), MNIST_SHARE, random),
        _shuffled(len(digits), DIGIT_SHARE, random),
        _shuffled(len(scribbles), SCRIBBLE_SHARE, random),
        strict=False,
    ):
        images = np.vstack([real.images[some_real], digits[some_digits], scribbles[some_scribbles]])
        yield (
            distort(images, strength * random.uniform(0.3, 1.3, len(images)), random),
            np.vstack([targets[real.labels[some_real]], targets[labels[some_digits]], no_digit]),
        )
