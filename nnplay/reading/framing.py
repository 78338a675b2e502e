"""From one digit's ink to MNIST's format. Ink is an array from 0 (paper) to 1."""

from math import ceil

import numpy as np
from PIL import Image
from scipy import ndimage

from nnplay.data.mnist import SIDE

FIT = 20  # MNIST fits each digit in a box of this side
ZOOM = 4  # strokes are evened on a grid this much finer than the final one
THINNEST, THICKEST = 2.0, 3.6  # the usual stroke widths in MNIST, in its pixels


def resize(ink: np.ndarray, height: int, width: int) -> np.ndarray:
    """Averaging over areas keeps the amount of ink, and adds no blur."""
    picture = Image.fromarray(ink.astype(np.float32))
    return np.asarray(picture.resize((width, height), Image.Resampling.BOX))


def fit(ink: np.ndarray, side: int) -> np.ndarray:
    """Scaled, in proportion, so that the longer side has the given length."""
    height, width = (max(1, round(length * side / max(ink.shape))) for length in ink.shape)
    return resize(ink, height, width)


def bounds(ink: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns that hold ink."""
    return ndimage.find_objects((ink > 0).view(np.uint8))[0]


def crop(ink: np.ndarray) -> np.ndarray:
    return ink[bounds(ink)]


def stroke_width(ink: np.ndarray) -> float:
    """A long stroke's area is its width times half its outline."""
    down, across = np.gradient(np.pad(ink.astype(np.float32), 2))
    return float(2 * ink.sum() / max(np.hypot(down, across).sum(), 1e-9))


def even_width(ink: np.ndarray) -> np.ndarray:
    """Thicken or thin the strokes, if their width is unusual for a digit of this size."""
    width, side = stroke_width(ink), max(ink.shape)
    wanted = np.clip(width, THINNEST * side / FIT, THICKEST * side / FIT)
    change = (wanted - width) * FIT / (FIT - THINNEST)  # thickening enlarges the digit too
    if abs(change) < side / (FIT * ZOOM):
        return ink
    if width < side / 30:  # a hairline would fade on the coarser grid
        boost = int(side / 30 - width) + 1
        ink = crop(ndimage.maximum_filter(np.pad(ink, boost), boost + 1))
        change -= boost
    scale = FIT * ZOOM / side
    ink = fit(ink, ceil(max(ink.shape) * scale))
    radius = max(1, round(abs(change) * scale / 2))
    disc = np.hypot(*np.ogrid[-radius : radius + 1, -radius : radius + 1]) <= radius + 0.3
    padded = np.pad(ink, radius)
    if wanted > width:
        return ndimage.grey_dilation(padded, footprint=disc)
    thinned = ndimage.grey_erosion(padded, footprint=disc)
    # A blot has no strokes to thin.
    return crop(thinned) if thinned.sum() > 0.3 * ink.sum() else ink


def place(ink: np.ndarray, by_mass: bool = True) -> np.ndarray:
    """On MNIST's square: with the centre of mass in the middle, or else in the top left corner."""
    corner = np.zeros(2, int)
    if by_mass:
        corner = np.rint(SIDE / 2 - np.array(ndimage.center_of_mass(ink))).astype(int)
    top, left = np.clip(corner, 0, SIDE - np.array(ink.shape))
    square = np.zeros((SIDE, SIDE), np.float32)
    square[top : top + ink.shape[0], left : left + ink.shape[1]] = ink
    return square


def to_bytes(ink: np.ndarray) -> np.ndarray:
    return np.rint(np.clip(ink, 0, 1) * 255).astype(np.uint8)
