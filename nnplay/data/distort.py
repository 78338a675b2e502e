"""Moving, turning and scaling digits."""

import numpy as np
from PIL import Image

from nnplay.data.mnist import SIDE

MAX_SHIFT, MAX_DEGREES, MAX_ZOOM = 3, 15, 0.1  # of augmentation

Amount = np.ndarray | float


def warp(
    images: np.ndarray, right: Amount = 0, down: Amount = 0, degrees: Amount = 0, zoom: Amount = 1
) -> np.ndarray:
    """Each uint8 image turned anticlockwise and scaled about its centre, then moved."""
    angle = np.broadcast_to(np.radians(degrees), len(images))
    cos, sin = np.cos(angle) / zoom, np.sin(angle) / zoom
    middle = SIDE / 2
    x, y = middle + right, middle + down
    # Pillow asks where each pixel of the result comes from.
    sources = np.column_stack(
        [cos, -sin, middle - cos * x + sin * y, sin, cos, middle - sin * x - cos * y]
    )
    warped = [
        Image.fromarray(image)
        .transform((SIDE, SIDE), Image.Transform.AFFINE, source, Image.Resampling.BILINEAR)
        .tobytes()
        for image, source in zip(images, sources.tolist(), strict=True)
    ]
    return np.frombuffer(b"".join(warped), np.uint8).reshape(images.shape)


def augment(images: np.ndarray, random: np.random.Generator) -> np.ndarray:
    right, down, turn, zoom = random.uniform(-1, 1, (4, len(images)))
    return warp(
        images, MAX_SHIFT * right, MAX_SHIFT * down, MAX_DEGREES * turn, 1 + MAX_ZOOM * zoom
    )
