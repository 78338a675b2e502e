"""Pictures as people bring them, each made from a clean digit; and scribbles."""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from benchmarks.handwriting_data import CANVAS, on_canvas
from nnplay.reading.strokes import Strokes, in_unit_square

Random = np.random.Generator
ORIENTATION = 0x0112  # the EXIF tag


def saved(picture: Image.Image, file_format: str = "PNG", **options: object) -> bytes:
    file = io.BytesIO()
    picture.save(file, file_format, **options)
    return file.getvalue()


def _clean(strokes: Strokes, width: int = 10) -> Image.Image:
    return on_canvas([stroke * 180 + [80, 50] for stroke in in_unit_square(strokes)], width)


def _tiny(strokes: Strokes, random: Random) -> bytes:
    corner = 3 + random.integers(2, size=2) * (np.array(CANVAS) - 30)
    return saved(on_canvas([stroke * 24 + corner for stroke in in_unit_square(strokes)], 2))


def _coloured(strokes: Strokes, random: Random) -> bytes:
    inks = [("blue", "ivory"), ("red", "white"), ("gold", "white"), ("white", "darkgreen")]
    ink, paper = inks[random.integers(len(inks))]
    return saved(ImageOps.colorize(_clean(strokes), ink, paper))


def _alpha_only(strokes: Strokes, random: Random) -> bytes:
    picture = Image.new("RGB", CANVAS, str(random.choice(["black", "white"])))
    picture.putalpha(ImageOps.invert(_clean(strokes)))
    return saved(picture)


def _turned(strokes: Strokes, random: Random) -> bytes:
    tag, degrees = [(3, 180), (6, 90), (8, 270)][random.integers(3)]
    exif = Image.Exif()
    exif[ORIENTATION] = tag
    return saved(_clean(strokes).rotate(degrees, expand=True), "JPEG", exif=exif)


def _shade(random: Random) -> np.ndarray:
    """Light that fades across the page, and a shadow with a soft or a hard edge."""
    rows, columns = np.indices(CANVAS[::-1]) / max(CANVAS) - 0.45
    fade, edge = (np.cos(a) * rows + np.sin(a) * columns for a in random.uniform(0, 2 * np.pi, 2))
    shadow = 0.5 + 0.5 * np.tanh((edge - random.uniform(-0.3, 0.3)) / random.uniform(0.01, 0.15))
    return (0.8 + 0.25 * fade) * (1 - random.uniform(0.3, 0.55) * shadow)


def _on_paper(strokes: Strokes, light: np.ndarray | float) -> Image.Image:
    return Image.fromarray(
        np.uint8(np.clip((50 + 0.75 * np.array(_clean(strokes))) * light, 0, 255))
    )


def _with_noise(picture: Image.Image, deviation: float, random: Random) -> Image.Image:
    pixels = np.asarray(picture)
    noise = deviation * random.standard_normal(pixels.shape, np.float32)
    return Image.fromarray(np.clip(pixels + noise, 0, 255).astype(np.uint8))


def _specked(strokes: Strokes, random: Random) -> bytes:
    picture = _clean(strokes)
    for _ in range(random.integers(1, 4)):
        spot = random.uniform(5, 60) + 270 * random.integers(2), random.uniform(5, 275)
        ImageDraw.Draw(picture).circle(spot, random.uniform(1, 6), 0)
    return saved(picture)


def _ruled(strokes: Strokes, random: Random) -> bytes:
    paper = Image.new("RGB", CANVAS, "white")
    tilt, spacing = random.uniform(-12, 12), int(random.integers(50, 110))
    for y in range(int(random.integers(spacing)), CANVAS[1], spacing):
        ImageDraw.Draw(paper).line((0, y, CANVAS[0], y + tilt), (150, 180, 215), 2)
    return saved(Image.composite(paper, Image.new("RGB", CANVAS, (30, 40, 110)), _clean(strokes)))


def photo(strokes: Strokes, random: Random) -> bytes:
    """12 megapixels of shaded, grainy paper, with the digit in ballpoint."""
    side = random.uniform(60, 500)
    corner = random.uniform(10, np.array([1000, 750]) - side - 10)
    digit = on_canvas([s * side + corner for s in in_unit_square(strokes)], 4, (1000, 750))
    page = np.asarray(ImageOps.colorize(digit, (40, 50, 130), (250, 245, 230)))
    light = np.asarray(Image.fromarray(_shade(random).astype(np.float32)).resize(digit.size))
    shaded = Image.fromarray(np.uint8(page * light[..., None])).filter(ImageFilter.BoxBlur(0.5))
    large = _with_noise(shaded, 4, random).resize((4000, 3000), Image.Resampling.BILINEAR)
    return saved(large, "JPEG", quality=90)


KINDS: dict[str, Callable[[Strokes, Random], bytes]] = {
    "clean": lambda strokes, _: saved(_clean(strokes)),
    "light on dark": lambda strokes, _: saved(ImageOps.invert(_clean(strokes))),
    "coloured ink": _coloured,
    "ink only in alpha": _alpha_only,
    "EXIF rotation": _turned,
    "grey paper": lambda strokes, random: saved(_on_paper(strokes, random.uniform(0.35, 0.7))),
    "shadowed paper": lambda strokes, random: saved(_on_paper(strokes, _shade(random))),
    "noisy paper": lambda strokes, random: saved(
        _with_noise(_on_paper(strokes, 0.8), random.uniform(8, 25), random)
    ),
    "ruled paper": _ruled,
    "stray specks": _specked,
    "2 px strokes": lambda strokes, _: saved(_clean(strokes, 2)),
    "tiny, in a corner": _tiny,
    "JPEG": lambda strokes, _: saved(_clean(strokes), "JPEG", quality=40),
    "WebP": lambda strokes, _: saved(_clean(strokes), "WEBP", quality=50),
    "HEIC": lambda strokes, _: saved(_clean(strokes), "HEIF", enc_params={"preset": "ultrafast"}),
    "12-megapixel photo": photo,
}


def side_by_side(digits: list[Strokes], random: Random) -> Image.Image:
    """A number whose digits differ a little in size and height, and do not touch."""
    strokes, left = [], 20.0
    for digit in digits:
        points = np.vstack(digit)
        scale = random.uniform(85, 115) / np.ptp(points[:, 1])
        shift = [left, random.uniform(25, 45)] - points.min(axis=0) * scale
        strokes += [stroke * scale + shift for stroke in digit]
        left += np.ptp(points[:, 0]) * scale + random.uniform(14, 50)
    return on_canvas(strokes, int(random.integers(3, 11)), (int(left) + 20, 190))


def unseen_scribble(random: Random) -> Strokes:
    """Sums of random waves: a kind of scribble that training never shows."""
    time = np.linspace(0, 2 * np.pi, 160)[:, None, None]
    waves = np.sin(time * random.uniform(0.5, 5, (2, 4)) + random.uniform(0, 2 * np.pi, (2, 4)))
    return [(waves * random.uniform(0.3, 1, (2, 4))).sum(axis=2)]
