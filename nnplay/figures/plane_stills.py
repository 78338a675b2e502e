"""Pictures that explain a 2-D run: its loss landscape, its luck, and the perceptron rule."""

import numpy as np

from nnplay.data import examples
from nnplay.data.planar import CORNERS, GATES
from nnplay.figures import scene, style, surface
from nnplay.figures.scene import Grid, Scene
from nnplay.figures.style import BLUE, ORANGE, TRAINING, Json, axis, figure, line, packed
from nnplay.insight.landscape import Landscape
from nnplay.insight.perceptron import ROWS, Perceptron, fires
from nnplay.scratch.costs import Head
from nnplay.spec import Spec


def landscape(land: Landscape) -> Json:
    # Costs span many powers of ten, and the valley's shape only shows in their logarithm.
    levels = np.log10(np.nan_to_num(land.costs, nan=1e30).clip(1e-6, 1e30))
    powers = np.arange(np.floor(levels.min()), levels.max() + 1)
    ticks = (powers[:, None] + np.log10([1, 3] if len(powers) < 6 else [1])).ravel()
    contours = {
        "type": "contour",
        "x": packed(land.across),
        "y": packed(land.up),
        "z": packed(levels),
        "colorscale": [[0, "#0a1c3d"], [0.6, BLUE], [1, "#c9def4"]],
        "ncontours": 24,
        "line": {"width": 0.4, "color": "rgba(255,255,255,0.35)"},
        "hoverinfo": "skip",
        "colorbar": {
            "title": {"text": "Cost"},
            "thickness": 12,
            "outlinewidth": 0,
            "tickvals": ticks.tolist(),
            "ticktext": [f"{10**tick:.1g}" for tick in ticks],
        },
    }
    x, y = land.path.T.tolist()
    path = line(x, y, "Path", ORANGE, mode="lines+markers", marker={"size": 6})
    notes = [
        {"x": x[at], "y": y[at], "text": word, "bgcolor": "white", "arrowcolor": ORANGE}
        | {"font": {"color": "black"}, "ax": 0, "ay": -28}
        for at, word in ((0, "start"), (-1, "end"))
    ]
    return figure(
        [contours, path],
        xaxis=axis("Main direction of travel", range=land.across[[0, -1]].tolist()),
        yaxis=axis("Second direction", range=land.up[[0, -1]].tolist()),
        annotations=notes,
    )


def luck_shares(widths: tuple[int, ...], solved: np.ndarray) -> Json:
    shares = solved.mean(axis=1).tolist()
    columns = {
        "type": "bar",
        "x": list(map(str, widths)),
        "y": shares,
        "text": [f"{share:.0%}" for share in shares],
        "textposition": "outside",
        "marker": {"color": BLUE},
        "hoverinfo": "skip",
    }
    y_axis = axis(range=[0, 1.1], tickformat=".0%", fixedrange=True)
    return figure([columns], xaxis=axis("Hidden nodes", type="category"), yaxis=y_axis)


LUCK_COLUMNS, LUCK_GAP = 25, 1


def luck_places(solved: np.ndarray) -> np.ndarray:
    """(width, seed, 2): where each run is drawn."""
    width, seed = np.indices(solved.shape)
    rows = -(-solved.shape[1] // LUCK_COLUMNS) + LUCK_GAP
    return np.stack([seed % LUCK_COLUMNS, -(width * rows + seed // LUCK_COLUMNS)], axis=-1)


def luck_seeds(widths: tuple[int, ...], solved: np.ndarray) -> Json:
    places, seeds = luck_places(solved), np.indices(solved.shape)[1]
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            **dict(zip("xy", places[chosen].T.tolist(), strict=True)),
            "customdata": seeds[chosen].tolist(),
            "marker": {"color": colour, "symbol": symbol, "size": 10, "opacity": opacity},
            "hovertemplate": f"Seed %{{customdata}} {word}<extra></extra>",
        }
        for chosen, word, colour, symbol, opacity in (
            (solved, "solves it", BLUE, "circle", 0.45),
            (~solved, "fails", ORANGE, "x", 1),
        )
    ]
    labels = {
        "tickvals": places[..., 1].mean(axis=1).tolist(),
        "ticktext": [f"{width} nodes" for width in widths],
    }
    return figure(
        traces,
        xaxis={"visible": False, "fixedrange": True},
        yaxis=axis(showgrid=False, fixedrange=True, **labels),
        margin={"l": 64, "r": 0, "t": 0, "b": 0},
    )


def perceptron(gate: str, run: Perceptron, count: int) -> Scene:
    """`count` frames; a cycle goes round as often as they allow."""
    spec = Spec(dataset=gate)
    grid = np.pad(examples.plane(spec).grid(24), ((0, 0), (0, 1)), constant_values=1)

    def state(index: int) -> int:
        last = len(run.corrected)
        return index if index <= last else last - (last - index) % (run.cycle or 1)

    def panels() -> list[Json]:
        x_axis = axis("Corrections", range=[0, max(1, count - 1)], showgrid=False)
        wrong = figure(
            [line([], [], "Wrong", TRAINING)], xaxis=x_axis, yaxis=axis(range=[-0.2, 4.2])
        )
        return [
            scene.plot("The perceptron's line", surface.plane_figure(spec), square=True),
            scene.plot("Rows answered wrongly", wrong, cursor=True),
            scene.table("Truth table", ("x", "y", "target", "answer")),
        ]

    def frame(index: int) -> Json:
        weights = run.weights[state(index)]
        # Whole-number weights fire above 0, which is the same as above a half.
        scores = 60 * (grid @ weights - 0.5).reshape(24, 24, 1)
        rows = [
            [f"{x:g}", f"{y:g}", str(target), f"{answer} {'✓' if answer == target else '✗'}"]
            for (x, y), target, answer in zip(CORNERS, GATES[gate], fires(weights), strict=True)
        ]
        picture = surface.picture(Head(1, "sigmoid", "mse"), scores, 240)
        wrong = int(np.count_nonzero(fires(weights, ROWS) != GATES[gate]))
        names = ("Weight of x", "Weight of y", "Bias")
        return {
            "label": f"Correction {index}",
            "x": index,
            "stats": [(name, f"{value:g}") for name, value in zip(names, weights, strict=True)],
            "panels": [{"image": picture}, {"append": [wrong]}, {"rows": rows}],
        }

    return Scene(panels, frame, Grid(("a b", "a c"), height="calc(var(--np-stage) - 70px)"))


def parabola(start: float, paths: dict[str, np.ndarray]) -> list[Json]:
    """One panel for each way of descending the cost w²."""
    w = np.linspace(-2.2 * start, 2.2 * start, 61)
    bowl = line(packed(w), packed(w**2), "Cost", style.GREY, hoverinfo="skip")
    axes = {"xaxis": axis("weight", range=[w[0], w[-1]]), "yaxis": axis(range=[-0.2, w[0] ** 2])}
    return [
        scene.plot(
            title,
            figure(
                [
                    bowl,
                    line(packed(path), packed(path**2), "Steps", TRAINING, mode="lines+markers"),
                ],
                **axes,
            ),
            note=f"ends at cost {path[-1] ** 2:.2g}",
        )
        for title, path in paths.items()
    ]
