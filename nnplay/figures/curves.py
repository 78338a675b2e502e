"""Cost, accuracy and learning rate over a run."""

from collections.abc import Mapping

import numpy as np

from nnplay import plan
from nnplay.figures import scene
from nnplay.figures.style import (
    CLASS_COLOURS,
    DASHES,
    GREY,
    HELD_OUT,
    TRAINING,
    Json,
    axis,
    figure,
    line,
    packed,
    percent,
)
from nnplay.layers import layer_names
from nnplay.network import head_of, layers_of
from nnplay.recording import Frame, Recording
from nnplay.spec import Spec


def epoch(spec: Spec, step: int) -> float:
    return step / plan.steps_per_epoch(spec)


def epoch_axis(spec: Spec) -> Json:
    return axis("Epoch", range=[0, epoch(spec, max(1, plan.total_steps(spec)))], showgrid=False)


def held_name(spec: Spec) -> str:
    return "Held-out" if spec.kind == "xor" else "Validation"


def live_curve(spec: Spec, measure: str, previous: Recording | None, held: bool = True) -> Json:
    """The panel for "cost" or "accuracy", whose curves `curve_patch` then fills."""
    traces = [
        line([], [], "Training", TRAINING),
        line([], [], held_name(spec), HELD_OUT, "dot", showlegend=held),
    ]
    if previous:
        x = [epoch(previous.spec, frame.step) for frame in previous.frames]
        y = [getattr(frame, measure) for frame in previous.frames]
        traces.append(line(x, y, "Previous run", GREY, opacity=0.5))
    legend = {"x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom", "orientation": "h"}
    y_axis = axis(rangemode="tozero", hoverformat=".4g")
    if measure == "accuracy":
        y_axis = axis(range=[0, 1.03], tickformat=".0%", hoverformat=".1%")
    chart = figure(
        traces,
        xaxis=epoch_axis(spec),
        yaxis=y_axis,
        showlegend=True,
        legend=legend,
        margin={"l": 42, "r": 14, "t": 24, "b": 40},
    )
    return scene.plot(measure.capitalize(), chart, cursor=True, lifted=True)


def curve_patch(frame: Frame, measure: str, held: bool = True) -> Json:
    return {
        "append": [getattr(frame, measure), getattr(frame, f"held_{measure}") if held else None]
    }


def moment(spec: Spec, frame: Frame) -> Json:
    """Where in the run a frame is."""
    return {"label": f"Step {frame.step:,}", "x": epoch(spec, frame.step)}


def scores(spec: Spec, frame: Frame, held: bool = True) -> list[tuple[str, str]]:
    regression = head_of(spec).output == "linear"
    name = "R²" if regression else "accuracy"

    def shown(value: float | None) -> str:
        return f"{value:.3f}" if regression and value is not None else percent(value)

    stats = [("Training cost", f"{frame.cost:.4g}"), (f"Training {name}", shown(frame.accuracy))]
    if held and frame.held_cost is not None:
        stats.append((f"{held_name(spec)} cost", f"{frame.held_cost:.4g}"))
        stats.append((f"{held_name(spec)} {name}", shown(frame.held_accuracy)))
    return stats


def schedule(spec: Spec) -> Json:
    steps, rates = [], []
    for segment, end in plan.stretches(spec):
        if end > segment.start:
            steps.append(np.linspace(segment.start, end - 1, 81).round())
            rates.append(plan.rates(spec, segment, steps[-1]))
    x, y = (packed(np.concatenate([[], *parts])) for parts in (steps, rates))
    trace = line(x, y, "Learning rate", TRAINING)
    return figure([trace], xaxis=axis("Step", showgrid=False), yaxis=axis(rangemode="tozero"))


def series(index: int, x: object, y: object, name: str, **options: object) -> Json:
    """One of several lines, told apart by dash as well as by colour."""
    colour, dash = CLASS_COLOURS[(index + 1) % 10], DASHES[index % len(DASHES)]
    return line(x, y, name, colour, dash, **options)


def _with_legend(traces: list[Json], **layout: object) -> Json:
    legend = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"}
    return figure(traces, showlegend=True, legend=legend, **layout)


def _log_axis() -> Json:
    return axis(type="log", tickformat=".1~g", minorloglabels="complete", nticks=4, automargin=True)


def sizes(recording: Recording, what: str) -> Json:
    """Each layer's "weight_sizes" or "gradient_sizes" over time."""
    spec, frames = recording.spec, recording.frames[what == "gradient_sizes" :]
    layers = layers_of(spec)
    names = [name for name, layer in zip(layer_names(layers), layers, strict=True) if layer.learns]
    x = [epoch(spec, frame.step) for frame in frames]
    traces = [
        series(index, x, [float(frame.arrays[what][index]) for frame in frames], name)
        for index, name in enumerate(names)
    ]
    y_axis = _log_axis()
    return _with_legend(traces, xaxis=epoch_axis(spec), yaxis=y_axis)


def overlay(recordings: Mapping[str, Recording], measure: str, by: str) -> Json:
    """Several runs' curves, by "step" or by "seconds"."""
    traces = []
    for index, (name, recording) in enumerate(recordings.items()):
        frames = list(recording.frames)
        x, y = ([getattr(frame, field) for frame in frames] for field in (by, measure))
        traces.append(series(index, x, y, name))
    y_axis = axis(tickformat=".0%", hoverformat=".1%") if "accuracy" in measure else _log_axis()
    return _with_legend(traces, xaxis=axis(by.capitalize(), showgrid=False), yaxis=y_axis)
