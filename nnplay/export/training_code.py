"""The part of an exported script that trains the network."""

from itertools import pairwise

from nnplay import plan
from nnplay.network import edit_place, head_of
from nnplay.spec import Segment, Spec

STEPS_PER_EXECUTION = 100  # a small network's step takes less time than a call from Python
MAX_KERAS_EPOCHS = 30  # each costs Keras a restart and prints a line, so more are run as one

ONE_CYCLE = f'''\
def schedule(peak, steps):
    """One cycle: the rate climbs to its peak, then falls to nothing."""
    step, rising = np.arange(steps), max(1, int({plan.WARM_UP_SHARE} * steps))
    return peak * np.minimum((step + 1) / rising, (steps - step) / max(1, steps - rising))
'''
EXPONENTIAL = """\
def schedule(rate, steps):
    return rate * {decay} ** (np.arange(steps) / 1000)
"""
RATE_BY_STEP = """\
class RateByStep(keras.optimizers.schedules.LearningRateSchedule):
    def __init__(self, rates):
        self.rates = np.array(rates, "float32")

    def __call__(self, step):
        return keras.ops.take(self.rates, keras.ops.minimum(step, len(self.rates) - 1))

    def get_config(self):
        return {"rates": self.rates.tolist()}
"""
SET_WEIGHT = """\
def set_weight(array, place, value):
    weights = model.get_weights()
    weights[array][place] = value
    model.set_weights(weights)
"""


def training_code(spec: Spec) -> str:
    if not plan.total_steps(spec):
        return "\n".join([*_definitions(spec), *_fit(spec), "# Stopped before its first step."])
    epochs = [f"epochs = {spec.epochs}"] if _fits_by_epochs(spec) else []
    return "\n".join([*_definitions(spec), *epochs, *_compile(spec), *_fit(spec)])


def _definitions(spec: Spec) -> list[str]:
    needed = []
    if spec.schedule == "one_cycle":
        needed = [ONE_CYCLE, RATE_BY_STEP]
    elif spec.schedule == "exponential" and len(_stretches(spec)) > 1:
        needed = [EXPONENTIAL.format(decay=spec.decay), RATE_BY_STEP]
    if any(segment.edit for segment in spec.then):
        needed.append(SET_WEIGHT)
    return [definition + "\n" for definition in needed]


def _compile(spec: Spec) -> list[str]:
    schedule, rate = _learning_rate(spec)
    optimiser = {
        "sgd": f"SGD({rate})",
        "momentum": f"SGD({rate}, momentum={spec.beta1})",
        "adam": f"Adam({rate}, beta_1={spec.beta1}, beta_2={spec.beta2})",
    }[spec.optimiser]
    arguments = [f"optimizer=keras.optimizers.{optimiser},", *_loss(spec)]
    if spec.kind != "xor":
        arguments.append('metrics=["categorical_accuracy"],')
    arguments.append(f"steps_per_execution={STEPS_PER_EXECUTION},")
    return [*schedule, "model.compile(", *(f"    {line}" for line in arguments), ")"]


def _loss(spec: Spec) -> list[str]:
    head = head_of(spec)
    if head.loss != "cross_entropy":
        loss = '"mean_squared_error"'
    elif head.output == "softmax":
        return ["loss=keras.losses.CategoricalCrossentropy(from_logits=True),"]
    else:
        loss = "keras.losses.BinaryCrossentropy(from_logits=True)"
    if head.loss == "mse" or head.units == 1:
        return [f"loss={loss},"]
    return [f"loss={loss},", f"loss_weights={head.units}.0,  # the sum over outputs, not the mean"]


def _stretches(spec: Spec) -> list[tuple[Segment, int]]:
    """Each segment that trains, with the steps that it takes before the next one cuts in."""
    return [(each, end - each.start) for each, end in plan.stretches(spec) if end > each.start]


def _learning_rate(spec: Spec) -> tuple[list[str], str]:
    """The lines that define the rate, and the optimiser's argument."""
    stretches = _stretches(spec)
    first, stock = stretches[0][0], "keras.optimizers.schedules"
    if spec.schedule == "constant":
        changes = [new for (old, _), (new, _) in pairwise(stretches) if new.rate != old.rate]
        if not changes:
            return [], str(first.rate)
        return [
            f"rate = {stock}.PiecewiseConstantDecay(",
            f"    boundaries={[segment.start - 1 for segment in changes]},",
            f"    values={[segment.rate for segment in (first, *changes)]},",
            ")",
        ], "rate"
    if spec.schedule == "exponential" and len(stretches) == 1:
        arguments = f"{first.rate}, decay_steps=1000, decay_rate={spec.decay}"
        return [f"rate = {stock}.ExponentialDecay({arguments})"], "rate"

    parts = [
        f"schedule({segment.rate}, {segment.steps})" + f"[:{taken}]" * (taken < segment.steps)
        for segment, taken in stretches
    ]
    rates = parts[0]
    if _fits_by_epochs(spec):
        rates = f"schedule({spec.rate}, epochs * len(batches))"
    elif len(parts) > 1:
        rates = "\n".join(["np.concatenate([", *(f"    {part}," for part in parts), "])"])
    return [f"rate = RateByStep({rates})"], "rate"


def _fits_by_epochs(spec: Spec) -> bool:
    return not (spec.steps or spec.then) and spec.epochs <= MAX_KERAS_EPOCHS


def _fit(spec: Spec) -> list[str]:
    if _fits_by_epochs(spec):
        return ["model.fit(batches, epochs=epochs, shuffle=False, verbose=2)"]
    edits = [(segment.start, segment.edit) for segment in spec.then if segment.edit]
    lines, done = [], 0
    for step, edit in [*edits, (plan.total_steps(spec), None)]:
        if step > done:
            # Unlike `steps_per_epoch`, `take` is not rounded up to `steps_per_execution`.
            steps = f"batches.repeat().take({step - done})"
            lines.append(f"model.fit({steps}, shuffle=False, verbose=2)")
        if edit:
            array, place = edit_place(edit)
            lines.append(f"set_weight({array}, {place}, {edit.value})")
        done = step
    return lines
