"""One palette and one look. Colours are see-through, so they suit light and dark pages alike."""

import base64
import html
import io
from typing import Any

import numpy as np
from PIL import Image, ImageColor

Json = dict[str, Any]

# After Okabe and Ito, and Tol. Orange is negative and class 0; blue is positive and class 1.
ORANGE, BLUE, GREEN, PINK, GREY = "#e68a00", "#2b83d6", "#00a07a", "#cc5fa0", "#8a8f98"
CLASS_COLOURS = (
    *(ORANGE, BLUE, GREEN, PINK, "#7b61d9"),
    *("#b5a800", "#d5462f", "#3fbcd0", "#96653c", GREY),
)
CLASS_SYMBOLS = (
    *("circle", "square", "diamond", "triangle-up", "triangle-down"),
    *("star", "cross", "x", "pentagon", "hourglass"),
)
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
TRAINING, HELD_OUT = "#7b61d9", GREEN
SIGNED_SCALE = [[0, ORANGE], [0.5, "#e9e9ec"], [1, BLUE]]
SHADES = 25  # of confidence in each class


def _fading(colour: str, opacities: np.ndarray) -> np.ndarray:
    return np.column_stack([np.tile(ImageColor.getrgb(colour), (len(opacities), 1)), opacities])


def signed_palette(opacity: float = 1) -> np.ndarray:
    """256 RGBA colours from -1 to 1, clear in the middle."""
    rising = np.linspace(0, 255 * opacity, 128)
    return np.vstack([_fading(ORANGE, rising[::-1]), _fading(BLUE, rising)]).astype(np.uint8)


SIGNED = signed_palette()
CLASS_PALETTE = np.vstack(
    [_fading(colour, np.linspace(0, 135, SHADES)) for colour in CLASS_COLOURS]
).astype(np.uint8)


def signed_levels(values: np.ndarray) -> np.ndarray:
    """From -1..1 to places in a signed palette."""
    return (np.nan_to_num(values).clip(-1, 1) * 127.5 + 128).clip(0, 255).astype(np.uint8)


def scaled(values: np.ndarray, axis: Any = None) -> np.ndarray:
    """So that the largest in size is ±1."""
    return values / np.maximum(np.abs(values).max(axis=axis, keepdims=True), 1e-12)


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def png(pixels: np.ndarray, palette: np.ndarray | None = None) -> str:
    image = Image.fromarray(pixels)
    if palette is not None:
        image.putpalette(palette.tobytes(), "RGBA")
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=1)
    return "data:image/png;base64," + encoded(buffer.getvalue())


def packed(values: np.ndarray) -> Json:
    """An array in Plotly's binary form. NaN breaks a line."""
    shape = {"shape": ",".join(map(str, values.shape))} if values.ndim > 1 else {}
    return {"dtype": "f4", "bdata": encoded(values.astype("<f4").tobytes()), **shape}


def text(words: str) -> str:
    """Plotly reads markup in labels, and a visitor's words must stay words."""
    return html.escape(words if len(words) <= 40 else words[:39] + "…", quote=False)


def axis(title: str = "", **options: Any) -> Json:
    return {
        "title": {"text": text(title), "standoff": 4, "font": {"size": 13}},
        "zeroline": False,
        **options,
    }


def figure(traces: list[Json], **layout: Any) -> Json:
    """Margins are fixed, so that nothing jumps as the numbers change."""
    defaults = {
        "margin": {"l": 50, "r": 12, "t": 6, "b": 44},
        "showlegend": False,
        "legend": {"x": 1, "xanchor": "right", "y": 1, "orientation": "h"},
    }
    return {"data": traces, "layout": defaults | layout}


def line(x: Any, y: Any, name: str, colour: str, dash: str = "solid", **options: Any) -> Json:
    look = {"color": colour, "dash": dash, "width": 2.5}
    trace = {"type": "scatter", "mode": "lines", "x": x, "y": y, "name": text(name), "line": look}
    return trace | options


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"
