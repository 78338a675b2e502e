"""One step of backpropagation, as formulas with the run's own numbers in them."""

import numpy as np
import streamlit as st

from nnplay.data import examples
from nnplay.insight.one_step import Step, one_step, opening_row
from nnplay.scratch.activations import ACTIVATIONS
from nnplay.scratch.costs import Head
from nnplay.ui.bench import Bench

SHOWN, EXAMPLES = 5, 12


def matrix(values: np.ndarray) -> str:
    values = np.atleast_2d(values)
    more = r" & \cdots" * (values.shape[1] > SHOWN)
    rows = [" & ".join(_number(value) for value in row[:SHOWN]) + more for row in values[:SHOWN]]
    rows += [r"\vdots"] * (len(values) > SHOWN)
    return r"\begin{bmatrix}" + r" \\ ".join(rows) + r"\end{bmatrix}"


def _number(value: float) -> str:
    if value == 0 or 0.001 <= abs(value) < 1000:
        return f"{value + 0.0:.3f}"
    return r"\text{" + f"{value:.1e}" + "}"


def _aligned(*lines: str) -> None:
    st.latex(r"\begin{aligned}" + r" \\[4pt] ".join(lines) + r"\end{aligned}", width="content")


def _cost_formulas(head: Head) -> tuple[str, str]:
    """The cost, and its slope with respect to the last layer's sums."""
    if head.loss == "cross_entropy":
        cost = {
            "softmax": r"-\textstyle\sum y \ln \hat y",
            "sigmoid": r"-y \ln \hat y - (1-y) \ln (1-\hat y)",
            "tanh": r"-\tfrac{1+y}{2} \ln \tfrac{1+\hat y}{2}"
            r" - \tfrac{1-y}{2} \ln \tfrac{1-\hat y}{2}",
        }
        return cost[head.output], r"\hat y - y"
    if head.output == "softmax":
        error = rf"\tfrac{{2}}{{{head.units}}}(\hat y - y)"
        slope = rf"\hat y \odot ({error} - {error} \cdot \hat y)"
        return r"\operatorname{mean} (\hat y - y)^2", slope
    slope = ACTIVATIONS[head.output].formula.replace("a", r"\hat y ")
    return r"(\hat y - y)^2", rf"2(\hat y - y) \cdot ({slope})"


def _forward(step: Step) -> None:
    model = step.model
    last, lines = len(model.layers), [f"a_0 &= {matrix(step.traces[0].x)}"]
    bend = ACTIVATIONS[model.spec.activation].label
    for n, trace in enumerate(step.traces, 1):
        lines.append(f"z_{n} &= a_{n - 1} W_{n} + b_{n} = {matrix(trace.z)}")
        if n < last:
            lines.append(rf"a_{n} &= \text{{{bend}}}(z_{n}) = {matrix(trace.a)}")
    lines.append(rf"\hat y &= \text{{{model.head.output}}}(z_{last}) = {matrix(step.outputs)}")
    lines.append(f"y &= {matrix(step.targets)}")
    _aligned(*lines, f"C &= {_cost_formulas(model.head)[0]} = {step.cost:.4g}")


def _backward(step: Step) -> None:
    model = step.model
    last, deltas = len(model.layers), step.gradients.deltas
    lines = [rf"\delta_{last} &= {_cost_formulas(model.head)[1]} = {matrix(deltas[-1])}"]
    for n in range(last - 1, 0, -1):
        blame = rf"\delta_{n + 1} W_{n + 1}^\top"
        lines.append(rf"\delta_{n} &= {blame} \odot f'(z_{n}) = {matrix(deltas[n - 1])}")
    if last > 1:
        lines.append(f"f'(z) &= {ACTIVATIONS[model.spec.activation].formula}")
    _aligned(*lines)


def _update(step: Step) -> None:
    model, rate, lines = step.model, step.rate, []
    for n in range(1, len(model.layers) + 1):
        kernel, bias = 2 * n - 2, 2 * n - 1
        # A layer with one node is written as a row, to save height.
        turn = np.transpose if model.weights[kernel].shape[1] == 1 else np.asarray
        mark = r"^\top" * (turn is np.transpose)
        old, slope, new = (
            matrix(turn(arrays[kernel])) + mark
            for arrays in (model.weights, step.gradients.weights, step.updated)
        )
        lines += [
            f"W_{n} &= {old}",
            rf"\partial C / \partial W_{n} = a_{n - 1}^\top \delta_{n} &= {slope}",
            rf"W_{n} - {rate:g}\, \partial C / \partial W_{n} &= {new}",
            rf"b_{n} - {rate:g}\, \delta_{n} &= {matrix(step.updated[bias])}",
        ]
    _aligned(*lines)


def formulas(bench: Bench) -> None:
    spec, frames = bench.spec, bench.recording.frames
    points = examples.plane(spec).training
    left, right = st.columns(2)
    row = left.selectbox(
        "Example",
        range(min(EXAMPLES, len(points))),
        index=opening_row(spec),
        format_func=lambda at: "({:.4g}, {:.4g}) → {:.4g}".format(
            *points.xy[at], points.targets[at]
        ),
        help="The one training point that this step learns from.",
    )
    by_step = {frame.step: frame for frame in frames}
    frame = frames[0]
    if len(by_step) > 1:
        help = "The moment of the run whose weights are used."
        frame = by_step[right.select_slider("At step", list(by_step), help=help)]
    with np.errstate(all="ignore"):
        step = one_step(spec, frame, row)

    with st.container(key="formulas", gap="xsmall"):
        st.markdown("**1. Forward.** Each layer sums its inputs, and bends the sum.")
        _forward(step)
        st.markdown("**2. Backward.** δ is how fast the cost C changes with a layer's sums.")
        _backward(step)
        st.markdown(
            "**3. Update.** A plain gradient step on this one example takes its cost from "
            f"**{step.cost:.4g}** to **{step.cost_after:.4g}**."
        )
        _update(step)
