"""A decision surface, under the points that it was learned from."""

from functools import lru_cache

import numpy as np
from PIL import Image

from nnplay.data import examples
from nnplay.data.examples import Plane
from nnplay.data.planar import GATES
from nnplay.data.points import Points
from nnplay.figures import style
from nnplay.figures.style import CLASS_COLOURS, CLASS_SYMBOLS, SHADES, Json, axis, figure
from nnplay.scratch.costs import Head
from nnplay.spec import Spec

SHOWN_POINTS = 600  # of each of the training and held-out sets
NUMBER_PALETTE = style.signed_palette(0.7)


def grid_inputs(spec: Spec, side: int) -> np.ndarray:
    return _grid_inputs(examples.plane(spec), spec.features, side)


@lru_cache(maxsize=16)
def _grid_inputs(plane: Plane, features: tuple[str, ...], side: int) -> np.ndarray:
    return plane.inputs(plane.grid(side), features)


def target_reach(plane: Plane) -> float:
    """The size of a predicted number, in the network's units, that gets the deepest colour."""
    sample = plane.training.targets[:SHOWN_POINTS]
    return float(np.abs(sample - plane.centre[2]).max() / plane.spread[2]) or 1


def picture(head: Head, scores: np.ndarray, pixels: int, reach: float = 1, fade: float = 1) -> str:
    """From (side, side, outputs) scores, bottom row first.

    Scores change gently where outputs change sharply, so enlarging them first keeps borders crisp.
    """
    side = len(scores)
    centres = (0.5, 0.5, side - 0.5, side - 0.5)
    enlarged = np.array(
        [
            Image.fromarray(each).resize((pixels, pixels), Image.Resampling.BILINEAR, centres)
            for each in np.nan_to_num(scores[::-1].astype(np.float32)).transpose(2, 0, 1)
        ]
    ).transpose(1, 2, 0)
    if head.output == "linear":
        return style.png(style.signed_levels(enlarged[..., 0] / reach), NUMBER_PALETTE)
    if head.units == 1:
        lead = np.abs(np.tanh(enlarged[..., 0] * (1 if head.output == "tanh" else 0.5)))
    else:  # of the likeliest class over the next
        second, best = np.moveaxis(np.sort(enlarged, axis=-1)[..., -2:], -1, 0)
        lead = np.tanh((best - second) / 2)
    levels = head.classes(enlarged) * SHADES + (fade * lead * (SHADES - 0.01)).astype(int)
    return style.png(levels.astype(np.uint8), style.CLASS_PALETTE)


def backdrop(low: np.ndarray, high: np.ndarray) -> list[Json]:
    """The layout image that a frame's "image" fills."""
    (left, bottom), (right, top) = low.tolist(), high.tolist()
    place = {"x": left, "y": top, "sizex": right - left, "sizey": top - bottom}
    return [{"xref": "x", "yref": "y", "sizing": "stretch", "layer": "below", **place}]


def class_marker(label: int, size: float, held_out: bool = False) -> Json:
    return {
        "color": CLASS_COLOURS[label],
        "symbol": CLASS_SYMBOLS[label] + "-open" * held_out,
        "size": size,
        "line": {"width": 1.4} if held_out else {"width": size / 10, "color": "white"},
    }


def _dots(xy: np.ndarray, name: str, marker: Json, **options: object) -> Json:
    x, y = xy.T.tolist()  # not packed: float32 would smear dates and other large numbers
    trace = {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker}
    return {**trace, "name": style.text(name), **options}


def point_traces(plane: Plane, points: Points, size: float, held_out: bool = False) -> list[Json]:
    xy, targets = points.xy[:SHOWN_POINTS], points.targets[:SHOWN_POINTS]
    if points.classes:
        return [
            _dots(
                xy[targets.round() == label],
                name,
                class_marker(label, size, held_out),
                showlegend=not held_out,
                legendgroup=str(label),
            )
            for label, name in enumerate(points.classes)
        ]
    middle, reach = float(plane.centre[2]), target_reach(plane) * float(plane.spread[2])
    marker = {
        "color": targets.tolist(),
        "colorscale": style.SIGNED_SCALE,
        "cmin": middle - reach,
        "cmax": middle + reach,
        "symbol": "diamond" if held_out else "circle",
        "size": size,
        "line": {"width": 0.7, "color": "#555"},
    }
    hover = "%{x:.4g}, %{y:.4g}: %{marker.color:.4g}<extra></extra>"
    return [_dots(xy, "Held out" if held_out else "Training", marker, hovertemplate=hover)]


def plane_figure(spec: Spec) -> Json:
    plane = examples.plane(spec)
    count, gate = len(plane.training), spec.dataset in GATES
    size = 22 if count <= 4 else 12 if count <= 50 else 7
    traces = point_traces(plane, plane.training, size)
    if not gate and len(plane.held_out):
        traces += point_traces(plane, plane.held_out, size, held_out=True)
    ticks = {"tickvals": [0, 1]} if gate else {}
    x_axis, y_axis = (
        axis(name, range=[float(low), float(high)], showgrid=False, **ticks)
        for name, low, high in zip(plane.training.names, plane.low, plane.high, strict=False)
    )
    return figure(
        traces,
        xaxis=x_axis,
        yaxis=y_axis,
        images=backdrop(plane.low, plane.high),
        showlegend=True,
        legend={"x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom", "orientation": "h"},
        margin={"l": 58 if spec.table else 44, "r": 6, "t": 24, "b": 40},
        uirevision=spec.table.digest if spec.table else str(gate),
    )
