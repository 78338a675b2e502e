"""Telling ink from paper, whatever their colours and the light."""

from math import ceil, sqrt

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from nnplay.reading.framing import stroke_width
from nnplay.reading.pictures import in_plain_mode

WORKING_PIXELS = 1_000_000  # larger pictures are reduced to this
FAINTEST = 14  # of 255: marks with less contrast than this are not ink
NOISE_MARGIN = 4.5  # ink stands this many standard deviations above the paper's grain


def flatten(picture: Image.Image) -> tuple[Image.Image, int]:
    """An opaque picture of working size, and by what factor it was reduced."""
    picture = in_plain_mode(picture)
    factor = ceil(sqrt(picture.width * picture.height / WORKING_PIXELS))
    if picture.mode == "RGBA" and picture.getchannel("A").getextrema()[1] == 0:
        return Image.new("L", picture.size, 255).reduce(factor), factor
    picture = picture.reduce(factor)
    return (_without_alpha(picture) if picture.mode == "RGBA" else picture), factor


def _without_alpha(picture: Image.Image) -> Image.Image:
    """What is opaque is either the ink itself, of any colour, or a sheet with ink on it."""
    alpha = np.asarray(picture.getchannel("A"))
    colours = picture.convert("RGB")
    if alpha.min() == 255:
        return colours
    solid = Image.fromarray(alpha > alpha.max() * 0.9)
    sheet = np.asarray(colours)[np.asarray(solid)]
    left, top, right, bottom = solid.getbbox() or (0, 0, *picture.size)
    fills_its_box = len(sheet) > 0.7 * (right - left) * (bottom - top)
    if fills_its_box and np.ptp(sheet, axis=0).max() > 2 * FAINTEST:
        paper = Image.new("RGB", picture.size, tuple(np.median(sheet, axis=0).astype(int).tolist()))
        return Image.composite(colours, paper, picture.getchannel("A"))
    return Image.fromarray(255 - alpha)


def _ink_colour(picture: Image.Image) -> np.ndarray:
    """How the ink differs from the paper in each channel: negative where it is darker.

    Ink is rare, so the differences between pixels and their surroundings are skewed its way, while
    those of noise and of a shadow's edge are not. The skew is plainest at the scale of the strokes.
    """
    small = picture.reduce(ceil(sqrt(picture.width * picture.height) / 256))
    pixels = np.asarray(small, np.float32)
    candidates = []
    for share in (1 / 80, 1 / 20, 1 / 4):
        around = small.filter(ImageFilter.BoxBlur(ceil(max(small.size) * share)))
        detail = (pixels - np.asarray(around)).reshape(small.width * small.height, -1).T.copy()
        squares = detail * detail
        lean = (squares * detail).mean(axis=1)
        skew = np.abs(lean).sum() / ((squares.mean(axis=1) + 1) ** 1.5).sum()
        candidates.append((skew, np.cbrt(lean)))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _grain(grey: np.ndarray, apart: int) -> float:
    """The noise's standard deviation. A median overlooks the few differences that ink makes."""
    differences = np.abs(grey[::3, apart:] - grey[::3, :-apart])
    return float(np.median(differences)) if differences.size else 0.0


def _paper(grey: np.ndarray, window: int) -> np.ndarray:
    """The picture with every dark mark narrower than the window filled in. Shadows stay."""
    margin = window // 2
    for axis in (0, 1):
        widths = [(margin, margin) if axis == other else (0, 0) for other in (0, 1)]
        grey = ndimage.maximum_filter1d(np.pad(grey, widths, "edge"), 2 * margin + 1, axis)
    for axis in (1, 0):
        grey = ndimage.minimum_filter1d(grey, 2 * margin + 1, axis)
        grey = grey[:, margin:-margin] if axis else grey[margin:-margin]
    return grey


def _contrast(grey: np.ndarray, window: int) -> tuple[np.ndarray, np.ndarray]:
    """How much darker than the paper each pixel is, and the paper's own brightness."""
    paper = _paper(grey, window)
    darker = paper - grey
    # The filled-in paper follows the brightest grains, which lifts everything a little.
    return darker - np.quantile(darker[::3, ::3], 0.4), paper


def find_ink(picture: Image.Image) -> np.ndarray:
    """From 0 for paper to 1 for the strongest ink."""
    colour = _ink_colour(picture)
    pixels = np.asarray(picture, np.float32).reshape(picture.height, picture.width, -1)
    nothing = np.zeros(pixels.shape[:2], np.float32)
    if not colour.any():
        return nothing
    # One grey picture, in which the ink is dark.
    mix = (-colour / np.abs(colour).sum()).astype(np.float32)
    grey = (
        np.dot(pixels.reshape(-1, len(mix)), mix).reshape(nothing.shape) - 255 * mix[mix < 0].sum()
    )
    grain = _grain(grey, 2)
    if grain > 2 and min(grey.shape) > 40:
        grey = ndimage.gaussian_filter(grey, min(0.4 + grain / 25, 1.2))
        grain = _grain(grey, 4)
    floor = NOISE_MARGIN * grain

    window = max(max(grey.shape) // 3, 12)
    darker, paper = _contrast(grey, window)
    if darker.max() < max(FAINTEST, 1.5 * floor):
        return nothing
    if np.ptp(paper) > FAINTEST:
        # The light is uneven. Follow it as closely as the strokes' width allows.
        width = stroke_width(darker > 0.6 * darker.max())
        darker, paper = _contrast(grey, min(window, int(6 * width) + 12))
    ink = np.where(darker > floor, darker, 0)
    if colour.max() <= 0:  # shade dims dark ink's contrast as much as it dims the paper
        ink = ink / np.maximum(paper, 0.3 * paper.max())
    return ink / ink.max() if ink.any() else nothing
