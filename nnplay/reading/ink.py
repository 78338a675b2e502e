"""Telling ink from paper, whatever their colours and the light."""

from math import ceil, sqrt

import numpy as np
from PIL import Image, ImageFilter, ImageOps
from scipy import ndimage

from nnplay.reading.framing import stroke_width
from nnplay.reading.marks import find_marks, without_specks
from nnplay.reading.pictures import in_plain_mode

WORKING_PIXELS = 1_000_000  # larger pictures are reduced to this
FAINTEST = 14  # of 255: marks with less contrast than this are not ink
NOISE_MARGIN = 4.5  # ink stands this many standard deviations above the paper's grain


def flatten(picture: Image.Image) -> tuple[Image.Image, int]:
    """An opaque picture of working size, and by what factor it was reduced."""
    picture = in_plain_mode(picture)
    factor = ceil(sqrt(picture.width * picture.height / WORKING_PIXELS))
    picture = picture.reduce(factor)
    return (_without_alpha(picture) if picture.mode == "RGBA" else picture), factor


def _without_alpha(picture: Image.Image) -> Image.Image:
    """What is opaque is either the ink itself, of any colour, or a sheet with ink on it."""
    alpha = np.asarray(picture.getchannel("A"))
    colours = picture.convert("RGB")
    if alpha.min() == alpha.max():
        return colours if alpha.any() else Image.new("L", picture.size, 255)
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
    small = ImageOps.crop(small, min(small.size) // 30)  # a frame would count as ink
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
    """The noise's standard deviation. The smaller differences are not made by ink."""
    differences = np.abs(grey[::3, apart:] - grey[::3, :-apart])
    return 1.9 * float(np.quantile(differences, 0.3)) if differences.size else 0.0


def _paper(grey: np.ndarray, window: int) -> np.ndarray:
    """The picture with every dark mark narrower than the window filled in. Shadows stay."""
    down, across = (min(window // 2, length) for length in grey.shape)
    padded = np.pad(grey, ((down, down), (across, across)), "edge")
    filled = ndimage.grey_closing(padded, (2 * down + 1, 2 * across + 1))
    return filled[down:-down, across:-across]


def _contrast(grey: np.ndarray, window: int) -> tuple[np.ndarray, np.ndarray]:
    """How much darker than the paper each pixel is, and the paper's own brightness."""
    paper = _paper(grey, window)
    darker = paper - grey
    # The filled-in paper follows the brightest grains, which lifts everything a little.
    return darker - np.quantile(darker[::3, ::3], 0.4), paper


def _dark_on_light(picture: Image.Image, colour: np.ndarray) -> np.ndarray:
    """The mix of channels that shows ink of this colour best, as dark on light."""
    mix = (-colour / np.abs(colour).sum()).astype(np.float32)
    grey = np.dot(np.asarray(picture, np.float32).reshape(-1, len(mix)), mix)
    return grey.reshape(picture.height, picture.width) - 255 * mix[mix < 0].sum()


def _pen_strength(darker: np.ndarray) -> float:
    """The writing's greatest contrast. A black speck must not outshine a pencil."""
    strong = darker / max(darker.max(), 1e-6) - 0.3
    if without_specks(find_marks(strong)):
        return float(darker.max())
    return float((darker * ~ndimage.maximum_filter(strong > 0, 5)).max())


def _is_cropped_tight(ink: np.ndarray) -> bool:
    edges = (ink[0], ink[-1], ink[:, 0], ink[:, -1])
    return bool(sum(edge.any() for edge in edges) >= 2 and ink.any(axis=1).mean() > 0.7)


def find_ink(picture: Image.Image) -> np.ndarray:
    """From 0 for paper to 1 for the strongest ink."""
    nothing = np.zeros(picture.size[::-1], np.float32)
    colour = _ink_colour(picture)
    if not colour.any():
        return nothing
    grey = _dark_on_light(picture, colour)
    grain = _grain(grey, 2)
    if grain > 2 and min(grey.shape) > 40:
        grey = ndimage.gaussian_filter(grey, min(0.4 + grain / 25, 1.2))
    floor = NOISE_MARGIN * _grain(grey, 4 if min(grey.shape) > 40 else 1)

    side = max(grey.shape)
    window = max(side // 3, 12)
    darker, paper = _contrast(grey, window)
    strength = _pen_strength(darker)
    core = darker > 0.6 * strength
    width = stroke_width(core)
    if strength > 100 and _is_cropped_tight(core):
        # A stroke along the picture's edge looks like a shadow. Here it is not one.
        paper = np.full_like(grey, np.quantile(grey, 0.9))
        darker = paper - grey
    elif np.ptp(paper) > FAINTEST:
        # The light is uneven. Follow it as closely as the strokes' width allows.
        darker, paper = _contrast(grey, min(window, int(4 * width) + 10))
        strength = _pen_strength(darker)
    # What is both faint and broad is shading.
    if strength < max(FAINTEST + 300 * max(width - 3, 0) / side, 1.8 * floor):
        return nothing
    ink = np.where(darker > floor, np.minimum(darker, strength), 0)
    if colour.max() <= 0:  # shade dims dark ink's contrast as much as it dims the paper
        ink = ink / np.maximum(paper, 0.3 * paper.max())
    return _without_ruling(ink / ink.max()) if ink.any() else nothing


def _without_ruling(ink: np.ndarray) -> np.ndarray:
    """Printed lines cross the whole picture, and are fainter than the pen: look above them."""
    level = 0.0
    for view in (ink, ink.T):
        widened = ndimage.maximum_filter1d(
            view[:, ::4], view.shape[1] // 10 + 1, axis=0
        )  # for tilt
        crossing = widened.min(axis=1) > 0.1
        if crossing.any() and min(ink.shape) > 60 and stroke_width(ink > 0.7) < max(ink.shape) / 20:
            level = max(level, float(np.quantile(widened[crossing], 0.3, axis=1).max()))
    return np.maximum(ink - level, 0) / (1 - level) if level < 0.7 else ink
