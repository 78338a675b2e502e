"""The animated pictures of a 2-D run."""

from collections.abc import Callable
from functools import wraps

import numpy as np

from nnplay.data import examples
from nnplay.data.planar import CORNERS, GATES
from nnplay.figures import curves, scene, style, surface
from nnplay.figures.diagram import Diagram
from nnplay.figures.scene import Grid, Scene
from nnplay.figures.style import Json, axis, figure, packed
from nnplay.network import Model, head_of
from nnplay.plan import total_steps
from nnplay.recording import Frame, Recording
from nnplay.spec import Spec

SIDE, PIXELS = 48, 120
LAST_SIDE, LAST_PIXELS = 96, 360  # the frame that stays on screen is drawn finer
RELIEF_SIDE = 28
WARP_LINES, WARP_SAMPLES, WARP_POINTS = 9, 25, 240


def _remembered(draw: Callable[..., Json]) -> Callable[..., Json]:
    """Draw a frame once, however many visitors watch it."""

    @wraps(draw)
    def lookup(spec: Spec, frame: Frame, *options: int) -> Json:
        key = (draw.__name__, frame.step == total_steps(spec), *options)
        if key not in frame.drawn:
            with np.errstate(all="ignore"):  # huge weights just before a run diverges
                frame.drawn[key] = draw(spec, frame, *options)
        return frame.drawn[key]

    return lookup


def _is_gate(spec: Spec) -> bool:
    return spec.dataset in GATES


def _shows_held_out(spec: Spec) -> bool:
    """A clean gate is tested on the very rows it learned."""
    plane = examples.plane(spec)
    return len(plane.held_out) > 0 and plane.held_out is not plane.training


@_remembered
def _surface_and_diagram(spec: Spec, frame: Frame, first_node: int) -> Json:
    last = frame.step == total_steps(spec)
    side, pixels = (LAST_SIDE, LAST_PIXELS) if last else (SIDE, PIXELS)
    model = Model(spec, frame.weights)
    traces = model.trace(surface.grid_inputs(spec, side))
    scores, reach = traces[-1].a, surface.target_reach(examples.plane(spec))
    outputs = model.head.outputs(scores)
    if model.head.output in ("sigmoid", "softmax"):
        outputs = 2 * outputs - 1
    return {
        "surface": {
            "image": surface.picture(model.head, scores.reshape(side, side, -1), pixels, reach)
        },
        "diagram": Diagram(spec, first_node).patch(frame.weights, traces, outputs, side),
    }


def _truth_rows(spec: Spec, frame: Frame) -> list[list[str]]:
    model, (x, labels) = Model(spec, frame.weights), examples.validation(spec)
    scores = model.scores(x)
    targets, outputs = model.head.targets(labels)[:, 0], model.head.outputs(scores)[:, 0]
    right = model.head.classes(scores) == labels
    return [
        [f"{a:g}", f"{b:g}", f"{target:g}", f"{output:.3f} {'✓' if ok else '✗'}"]
        for (a, b), target, output, ok in zip(CORNERS, targets, outputs, right, strict=True)
    ]


def _surface_panel(spec: Spec, **options: object) -> Json:
    hollow = _shows_held_out(spec) and not _is_gate(spec) and head_of(spec).output != "linear"
    note = "hollow: held out" if hollow else ""
    return scene.plot("Decision surface", surface.plane_figure(spec), note=note, **options)


def _frame(spec: Spec, frame: Frame, panels: list[Json]) -> Json:
    stats = curves.scores(spec, frame, _shows_held_out(spec))
    return {**curves.moment(spec, frame), "stats": stats, "panels": panels}


def training(recording: Recording, previous: Recording | None) -> Scene:
    spec, held = recording.spec, _shows_held_out(recording.spec)

    def panels() -> list[Json]:
        truth = [scene.table("Truth table", ("x", "y", "target", "output"))] * _is_gate(spec)
        return [
            _surface_panel(spec, clicks=spec.dataset == "painted", square=True),
            curves.live_curve(spec, "cost", previous, held),
            Diagram(spec).panel(),
            *truth,
        ]

    def frame(index: int) -> Json:
        moment = recording.frames[index]
        drawn = _surface_and_diagram(spec, moment, 0)
        truth = [{"rows": _truth_rows(spec, moment)}] if _is_gate(spec) else []
        cost = curves.curve_patch(moment, "cost", held)
        return _frame(spec, moment, [drawn["surface"], cost, drawn["diagram"], *truth])

    areas = ("a b b", "a c d") if _is_gate(spec) else ("a b b", "a c c")
    return Scene(panels, frame, Grid(areas, "47fr 34fr 19fr", "45fr 55fr"))


def showcase(recording: Recording) -> Scene:
    """For the home page: surface, network and cost in one row."""
    full = training(recording, None)

    def panels() -> list[Json]:
        return full.panels()[:3]

    def frame(index: int) -> Json:
        return full.frame(index) | {"stats": []}

    return Scene(
        panels, frame, Grid(("a c b",), "4fr 5fr 4fr", height="calc(var(--np-stage) - 120px)")
    )


def network(recording: Recording, first_node: int = 0, chosen_edge: int | None = None) -> Scene:
    """A large diagram beside the surface."""
    spec = recording.spec

    def panels() -> list[Json]:
        diagram = Diagram(spec, first_node).panel(
            clicks=chosen_edge is not None, chosen=chosen_edge
        )
        return [diagram, _surface_panel(spec, square=True)]

    def frame(index: int) -> Json:
        drawn = _surface_and_diagram(spec, recording.frames[index], first_node)
        return _frame(spec, recording.frames[index], [drawn["diagram"], drawn["surface"]])

    return Scene(panels, frame, Grid(columns="3fr 2fr", height="calc(var(--np-stage) - 90px)"))


@_remembered
def _heights(spec: Spec, frame: Frame) -> Json:
    model, plane = Model(spec, frame.weights), examples.plane(spec)
    outputs = model.head.outputs(model.scores(surface.grid_inputs(spec, RELIEF_SIDE)))
    outputs = outputs * plane.spread[2] + plane.centre[2]
    shape = (RELIEF_SIDE, RELIEF_SIDE)
    if model.head.units == 1:
        return {"z": packed(outputs.reshape(shape))}
    winners = outputs.argmax(axis=1).reshape(shape)
    return {"z": packed(outputs.max(axis=1).reshape(shape)), "surfacecolor": packed(winners)}


def relief(recording: Recording) -> Scene:
    """The network's output as a height."""
    spec, plane, head = recording.spec, examples.plane(recording.spec), head_of(recording.spec)

    def panels() -> list[Json]:
        points = plane.training.take(np.arange(min(len(plane.training), surface.SHOWN_POINTS)))
        x, y = plane.axes(RELIEF_SIDE).tolist()
        heights = head.targets(points.targets)[:, 0] if head.units == 1 else np.ones(len(points))
        low, high = -1.0 if head.output == "tanh" else 0.0, 1.0
        if head.output == "linear":
            low, high = float(heights.min()), float(heights.max())
        colours = {"colorscale": style.SIGNED_SCALE, "cmin": low, "cmax": high}
        if head.units > 1:
            scale = [[k / (head.units - 1), style.CLASS_COLOURS[k]] for k in range(head.units)]
            colours = {"colorscale": scale, "cmin": 0, "cmax": head.units - 1}
        sheet = {"type": "surface", "x": x, "y": y, "showscale": False, **colours}
        shades = (heights if head.units == 1 else points.targets).tolist()
        marker = {"size": 7 if len(points) < 20 else 3, "color": shades, **colours}
        dots = {"type": "scatter3d", "mode": "markers", "z": heights.tolist(), "marker": marker}
        dots |= dict(zip("xy", points.xy.T.tolist(), strict=True))
        margin = 0.05 * (high - low)
        space = space_axes(*points.names[:2], "output", z_range=[low - margin, high + margin])
        title = "Output" if head.units == 1 else "Probability of the likeliest class"
        return [scene.plot(title, figure([sheet, dots], **space), note="drag to turn")]

    def frame(index: int) -> Json:
        moment = recording.frames[index]
        return _frame(spec, moment, [{"traces": [_heights(spec, moment)]}])

    return Scene(panels, frame)


def space_axes(x: str, y: str, z: str, z_range: list[float] | None = None) -> Json:
    axes = {"xaxis": axis(x), "yaxis": axis(y), "zaxis": axis(z, range=z_range)}
    for each in axes.values():
        del each["title"]["standoff"]
    view = {"eye": {"x": 0.55, "y": -1.45, "z": 0.85}, "center": {"z": -0.15}}
    space = {
        **axes,
        "camera": view,
        "aspectmode": "manual",
        "aspectratio": {"x": 1, "y": 1, "z": 0.65},
    }
    return {"scene": space, "margin": dict.fromkeys("lrtb", 0), "uirevision": "camera"}


def hidden_space(recording: Recording, layer: int, nodes: tuple[int, int]) -> Scene:
    """The input grid and points, before and after a hidden layer moves them."""
    spec, plane = recording.spec, examples.plane(recording.spec)
    points = plane.training.take(np.arange(min(len(plane.training), WARP_POINTS)))
    ends = np.meshgrid(np.linspace(0, 1, WARP_SAMPLES), np.linspace(0, 1, WARP_LINES))
    lines = np.concatenate([np.stack(ends, -1), np.stack(ends[::-1], -1)])
    lines = plane.low + lines * (plane.high - plane.low)
    inputs = plane.inputs(np.vstack([lines.reshape(-1, 2), points.xy]), spec.features)
    groups = [points.targets.round() == label for label in range(len(points.classes))] or [...]

    def mesh(places: np.ndarray) -> Json:
        broken = np.pad(places, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)
        return {"x": packed(broken[:, 0]), "y": packed(broken[:, 1])}

    def panels() -> list[Json]:
        net = style.line([], [], "Grid", style.GREY, hoverinfo="skip", showlegend=False)
        net["line"]["width"] = 1
        before = surface.plane_figure(spec)
        before["data"].insert(0, net | mesh(lines))
        dots = surface.point_traces(plane, points, 20 if len(points) <= 4 else 7)
        bounds = {"sigmoid": [-0.06, 1.06], "tanh": [-1.1, 1.1], "sine": [-1.1, 1.1]}
        x_axis, y_axis = (
            axis(f"node {node + 1}", range=bounds.get(spec.activation), showgrid=False)
            for node in nodes
        )
        after = figure([net, *dots], xaxis=x_axis, yaxis=y_axis, margin=before["layout"]["margin"])
        return [
            scene.plot("Input space", before, square=True),
            scene.plot(f"After hidden layer {layer + 1}", after, square=True),
        ]

    def frame(index: int) -> Json:
        moment = recording.frames[index]
        places = Model(spec, moment.weights).trace(inputs)[layer].a[:, nodes]
        net, dots = places[: -len(points)].reshape(lines.shape), places[-len(points) :]
        moved = [
            {"x": packed(dots[group][:, 0]), "y": packed(dots[group][:, 1])} for group in groups
        ]
        behind = _surface_and_diagram(spec, moment, 0)["surface"]
        return _frame(spec, moment, [behind, {"traces": [mesh(net), *moved]}])

    return Scene(panels, frame, Grid(height="calc(var(--np-stage) - 70px)"))
