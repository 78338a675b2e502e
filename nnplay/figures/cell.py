"""One value of a layer: where it lies, what it looked at, and the sum that made it."""

from collections.abc import Sequence

import numpy as np

from nnplay.data.mnist import SIDE
from nnplay.figures import digits, scene, style
from nnplay.figures.style import Json
from nnplay.insight.arithmetic import Cell, receptive_field
from nnplay.layers import Layer
from nnplay.scratch.activations import ACTIVATIONS

LISTED_TERMS = 4


def boxes(layers: Sequence[Layer], position: int, at: tuple[int, ...]) -> dict[int, list[float]]:
    """Outlines of the cell and of its receptive field, by tile; tile 0 is the input."""
    shown, layer = digits.shown_layers(layers), layers[position]
    if position not in shown:
        return {}
    montage, tile = digits.layer_montage(layer), shown.index(position) + 1
    if layer.kind == "dense":
        return {tile: montage.box(at[0], (0, 0), (0, 0))}
    row, column, channel = at
    field = (receptive_field(layers, position, index) for index in (row, column))
    return {
        0: digits.Montage(1, SIDE).box(0, *field),
        tile: montage.box(channel - digits.first_map(layer, channel), (row, row), (column, column)),
    }


def _numbers(title: str, values: np.ndarray, note: str = "") -> Json:
    """A small square as shaded numbers, or anything larger as a picture."""
    if values.ndim == 1:
        side = SIDE if values.size == SIDE * SIDE else 1
        montage = digits.Montage(values.size // side**2, side)
        picture = montage.picture(style.scaled(values).reshape(side, side, -1))
        return scene.tiles(title, [{"src": picture}], size=100, note=note)
    rows = [[f"{value + 0.0:.2f}".replace("-", "−") for value in row] for row in values]
    shades = style.SIGNED[style.signed_levels(0.6 * style.scaled(values))].tolist()
    colours = [[f"rgba({r},{g},{b},{a / 255:.2f})" for r, g, b, a in row] for row in shades]
    return scene.table(title, (), rows) | {"note": note, "shades": colours}


def terms(cell: Cell) -> list[tuple[str, float]]:
    """The largest parts of the sum by name, then all the others, then the bias."""
    assert cell.weights is not None
    products = cell.inputs.astype(np.float64) * cell.weights
    if products.ndim > 1:
        parts, kind = products.sum(axis=(0, 1)), "maps"
        names = [f"input × weight, map {index}" for index in range(len(parts))]
    else:
        parts, kind = products, "inputs"
        names = [f"{x:.3f} × {w:.3f}" for x, w in zip(cell.inputs, cell.weights, strict=True)]
    order = np.argsort(-np.abs(parts))
    listed = [(names[index], float(parts[index])) for index in order[:LISTED_TERMS]]
    if len(rest := order[LISTED_TERMS:]):
        listed.append((f"{len(rest):,} other {kind}", float(parts[rest].sum())))
    return [*listed, ("bias", cell.bias)]


def arithmetic(layer: Layer, cell: Cell) -> list[Json]:
    """Three panels: what came in, the weights, and the sum."""
    if cell.weights is None:
        window = cell.inputs[..., 0]
        result = [["largest" if layer.kind == "max" else "mean", f"{cell.a:.4f}"]]
        return [
            _numbers("Window", window),
            scene.table("Weights", (), [["Pooling has none."]]),
            scene.table("Result", (), result),
        ]
    inputs, weights, note = cell.inputs, cell.weights, ""
    if inputs.ndim > 1:
        strongest = int(np.abs((inputs * weights).sum(axis=(0, 1))).argmax())
        inputs, weights, note = (
            inputs[..., strongest],
            weights[..., strongest],
            f"input map {strongest}",
        )
    rows = [[name, f"{value:+.4f}"] for name, value in terms(cell)] + [["sum", f"= {cell.z:.4f}"]]
    if layer.activation != "linear":
        rows.append([f"{ACTIVATIONS[layer.activation].label} of the sum", f"{cell.a:.4f}"])
    return [
        _numbers("Inputs", inputs, note),
        _numbers("Weights", weights, note),
        scene.table("Multiply and add", (), rows),
    ]
