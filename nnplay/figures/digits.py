"""Digits, weights and feature maps as pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np

from nnplay.figures import scene, style
from nnplay.figures.style import BLUE, Json, axis, figure, line
from nnplay.layers import Layer, layer_names
from nnplay.scratch.backpropagation import Trace

SHOWN_MAPS = 16  # of a convolution's, at a time


def digit(image: np.ndarray, caption: str = "", **options: object) -> Json:
    return {"src": style.png(image.round().astype(np.uint8)), "caption": caption, **options}


def signed(values: np.ndarray, caption: str = "", **options: object) -> Json:
    levels = style.signed_levels(style.scaled(values))
    return {"src": style.png(levels, style.SIGNED), "caption": caption, **options}


def verdict(true: int, guess: int) -> Json:
    wrong = bool(true != guess)
    return {"caption": f"{true} → {guess} {'✗' if wrong else '✓'}", "wrong": wrong}


@dataclass(frozen=True)
class Montage:
    """Square maps side by side in one picture, with a line between them."""

    count: int
    side: int

    @property
    def columns(self) -> int:
        return ceil(sqrt(self.count))

    @property
    def zoom(self) -> int:
        """Small maps are enlarged, so that the lines stay thin beside them."""
        return max(1, min(24 // self.side, 120 // (self.columns * self.side)))

    @property
    def pitch(self) -> int:
        return self.side * self.zoom + 1

    @property
    def extent(self) -> int:
        return self.columns * self.pitch - 1

    def corner(self, index: int) -> tuple[int, int]:
        return index // self.columns * self.pitch, index % self.columns * self.pitch

    def picture(self, maps: np.ndarray) -> str:
        """`maps` is (side, side, count), from -1 to 1."""
        lines = 127  # one of the palette's two clear middle colours
        palette = style.SIGNED.copy()
        palette[lines] = (128, 128, 128, 90)
        sheet = np.full((self.extent, self.extent), lines + 1, np.uint8)
        levels = style.signed_levels(maps).repeat(self.zoom, 0).repeat(self.zoom, 1)
        levels[levels == lines] += 1
        for index in range(self.count):
            top, left = self.corner(index)
            sheet[top : top + self.pitch, left : left + self.pitch] = lines
            sheet[top : top + len(levels), left : left + len(levels)] = levels[..., index]
        return style.png(sheet, palette)

    def cell_at(self, x: float, y: float) -> tuple[int, int, int]:
        """(row, column, map) under a point given as shares of the picture."""
        (down, row), (across, column) = (
            divmod(min(int(share * self.extent), self.extent - 1), self.pitch) for share in (y, x)
        )
        row, column = (min(pixel // self.zoom, self.side - 1) for pixel in (row, column))
        return row, column, min(down * self.columns + across, self.count - 1)

    def box(self, index: int, rows: tuple[int, int], columns: tuple[int, int]) -> list[float]:
        """Left, top, width and height, as shares of the picture. The ranges include their ends."""
        first, last = np.array([columns, rows]).T
        start = self.corner(index)[::-1] + first * self.zoom
        return (np.concatenate([start, (last - first + 1) * self.zoom]) / self.extent).tolist()


def layer_montage(layer: Layer) -> Montage:
    if layer.kind == "dense":
        return Montage(layer.units, 1)
    return Montage(min(layer.outputs[-1], SHOWN_MAPS), layer.outputs[0])


def first_map(layer: Layer, wanted: int) -> int:
    """Where the shown maps start, if they are to include this one."""
    count = layer_montage(layer).count
    return 0 if layer.kind == "dense" else min(wanted // count * count, layer.outputs[-1] - count)


def shown_layers(layers: Sequence[Layer]) -> list[int]:
    return [position for position, layer in enumerate(layers[:-1]) if layer.kind != "flatten"]


def layer_tiles(layers: Sequence[Layer], traces: list[Trace], including: int = 0) -> list[Json]:
    """The first example's way through the hidden layers."""
    items, names = [], layer_names(layers)
    for position in shown_layers(layers):
        layer, montage = layers[position], layer_montage(layers[position])
        values = traces[position].a[0].reshape(montage.side, montage.side, -1)
        maps = style.scaled(values)[..., first_map(layer, including) :]
        shape = "×".join(map(str, layer.outputs))
        items.append({"src": montage.picture(maps), "caption": f"{names[position]}\n{shape}"})
    return items


def confusion(counts: np.ndarray, chosen: tuple[int, int] | None) -> Json:
    """Only mistakes are shaded: the diagonal would drown them."""
    mistakes = np.where(np.eye(10, dtype=bool), 0, counts)
    cells = {
        "type": "heatmap",
        "z": np.sqrt(mistakes).tolist(),
        "text": [[str(count or "") for count in row] for row in counts.tolist()],
        "texttemplate": "%{text}",
        "textfont": {"size": 12},
        "colorscale": [[0, "#f4f5f7"], [1, style.ORANGE]],
        "showscale": False,
        "xgap": 1,
        "ygap": 1,
        "hovertemplate": "A %{y} read as %{x}<extra></extra>",
    }
    outlines = [
        {"type": "rect", "x0": guess - 0.5, "x1": guess + 0.5, "y0": true - 0.5, "y1": true + 0.5}
        | {"line": {"color": BLUE, "width": 3}}
        for true, guess in ([chosen] if chosen else [])
    ]
    ticks = {"dtick": 1, "fixedrange": True, "showgrid": False}
    return figure(
        [cells],
        xaxis=axis("Predicted", range=[-0.5, 9.5], **ticks),
        yaxis=axis("True", range=[9.5, -0.5], **ticks),
        shapes=outlines,
        margin={"l": 42, "r": 4, "t": 2, "b": 44},
    )


def class_accuracy(counts: np.ndarray) -> Json:
    shares = counts.diagonal() / counts.sum(axis=1)
    return scene.bars("Accuracy for each digit, in %", shares) | {"decimals": 1}


def robustness(levels: Sequence[float], shares: np.ndarray, kind: str) -> Json:
    trace = line(list(levels), shares.tolist(), "Accuracy", style.HELD_OUT, mode="lines+markers")
    y_axis = axis(range=[0, 1.03], tickformat=".0%")
    return figure([trace], xaxis=axis(kind, showgrid=False), yaxis=y_axis)
