"""One plain sentence on what went wrong in a run, and what to try."""

import numpy as np

from nnplay import plan
from nnplay.data import examples
from nnplay.data.planar import GATES
from nnplay.network import Model
from nnplay.recording import Recording

SAMPLE = {"xor": 500, "mlp": 200, "cnn": 24}
LEARNED = 0.9  # training accuracy above which nothing is called stuck, dead or saturated
OVERFIT_GAP = 0.1
FLAT = 0.9  # a cost that keeps this share of itself over the last half has stopped falling


def diagnose(recording: Recording) -> str | None:
    """None if the run is well, or too short to tell."""
    if recording.failure:
        return recording.failure
    spec, last = recording.spec, recording.frames[-1]
    if last.step < 50 or (spec.then and spec.then[-1].steps <= 1):
        return None
    if last.accuracy >= LEARNED:
        return _overfitting(recording)
    return _idle_units(recording.model) or _stuck(recording)


def _overfitting(recording: Recording) -> str | None:
    last = recording.frames[-1]
    clean_test = recording.spec.kind == "xor" and recording.spec.dataset in GATES
    if clean_test or last.held_accuracy is None or last.accuracy - last.held_accuracy < OVERFIT_GAP:
        return None
    return (
        f"It overfits: it scores {last.accuracy:.0%} on the examples it learned from but "
        f"{last.held_accuracy:.0%} on others, so try more data, dropout or an L2 penalty."
    )


def _idle_units(model: Model) -> str | None:
    spec = model.spec
    traces = model.trace(examples.training(spec).x[: SAMPLE[spec.kind]])
    hidden = zip(model.layers[:-1], traces, strict=False)
    for number, trace in enumerate((trace for layer, trace in hidden if layer.learns), 1):
        outputs = trace.a.reshape(-1, trace.a.shape[-1])
        units = f"of the {outputs.shape[1]} units in hidden layer {number}"
        if spec.activation == "relu":
            dead = np.count_nonzero(outputs.max(axis=0) <= 0)
            if dead >= outputs.shape[1] / 2:
                return (
                    f"Dead units: {dead} {units} put out 0 for every example and cannot learn, "
                    "so try a lower learning rate, a leaky ReLU or a new seed."
                )
        elif spec.activation in ("sigmoid", "tanh"):
            centred = 2 * outputs - 1 if spec.activation == "sigmoid" else outputs
            saturated = np.count_nonzero((np.abs(centred) > 0.98).mean(axis=0) > 0.8)
            if saturated > outputs.shape[1] / 2:
                return (
                    f"Saturated units: {saturated} {units} sit on the flat ends of their curve, "
                    "so try smaller starting weights or a lower learning rate."
                )
    return None


def _stuck(recording: Recording) -> str | None:
    spec, last = recording.spec, recording.frames[-1]
    halfway = next(frame for frame in recording.frames if frame.step >= last.step / 2)
    noisy = spec.noise or spec.target_noise or spec.dataset in ("table", "painted")
    near_the_best = noisy and last.accuracy > 0.7  # noise leaves errors that no network can mend
    if halfway is last or last.cost < FLAT * halfway.cost or near_the_best:
        return None
    if spec.init == "zeros" and spec.hidden:
        why = "nodes that all start at zero stay identical, so try random starting weights"
    elif spec.kind != "cnn" and (not spec.hidden or spec.activation == "linear"):
        why = "this network is linear in its inputs, so try a hidden layer with a bend"
    else:
        why = "its cost has stopped falling, so try another rate, a new seed or more nodes"
    steps = plan.total_steps(spec)
    return f"It is stuck at {last.accuracy:.0%} after {steps:,} steps: {why}."
