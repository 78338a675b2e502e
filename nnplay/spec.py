"""A spec holds every setting of a run, and so decides every number in it.

The defaults here are what a version-1 link means by a setting that it leaves out, so they never
change. What a page opens with is a preset (presets.py).
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, wraps
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from nnplay.data.mnist import TRAINING_IMAGES
from nnplay.data.planar import FEATURES, GATES, REACH, SHAPES
from nnplay.data.points import MAX_CLASSES, Points
from nnplay.errors import InputError
from nnplay.scratch.activations import ACTIVATIONS
from nnplay.setting import KINDS, Setting

MAX_STEPS = 300_000
MAX_SEGMENTS = 40
MAX_PAINTED = 300
MAX_WEIGHT = 1000
PLANE, DIGITS, CNN = ("xor",), ("mlp", "cnn"), ("cnn",)
Value = TypeVar("Value")

# fmt: off
RATES = (
    0.00001, 0.00003, 0.0001, 0.0003, 0.001, 0.002, 0.004, 0.006, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2,
    0.3, 0.5, 1, 2, 3, 5, 10, 30, 100,
)
PENALTIES = (0, 0.00001, 0.00003, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1)
SHARES = tuple(percent / 100 for percent in range(0, 95, 5))
DATASETS = {
    **{gate: f"{gate.upper()} gate" for gate in GATES},
    **{name: shape.label for name, shape in SHAPES.items()},
    "painted": "Paint your own", "table": "Your own table",
}
# fmt: on


class Edit(NamedTuple):
    """One weight set by hand. `source` -1 is the node's bias."""

    layer: int
    source: int
    node: int
    value: float


class Segment(NamedTuple):
    """Something done mid-run: at step `start`, make the edit, then train `steps` more."""

    start: int
    steps: int
    rate: float
    edit: Edit | None = None


def setting(default: Any, label: str, help: str, **rules: Any) -> Any:
    one = default[0] if isinstance(default, tuple) else default
    return field(default=default, metadata={"setting": Setting(label, help, type(one), **rules)})


@dataclass(frozen=True)
class Spec:
    kind: str = "xor"
    # fmt: off
    dataset: str = setting(
        "xor", "Data set", "The points that the network learns from.",
        options=DATASETS, kinds=PLANE)
    points: int = setting(
        500, "Points", "How many points to generate; a gate without noise has just its four rows.",
        stops=(10, 20, 30, 50, 100, 200, 300, 500, 1000, 2000), kinds=PLANE)
    noise: float = setting(
        0.0, "Input noise", "How far each point is jittered from its true place.",
        stops=SHARES[:11], kinds=PLANE)
    target_noise: float = setting(
        0.0, "Target noise", "Jitters a gate's or a number's target, or gives this share of "
        "points a random class.", stops=SHARES[:11], kinds=PLANE)
    train_share: float = setting(
        0.5, "Train share", "The share of points to learn from; the rest are held out to judge it.",
        stops=SHARES[2:], kinds=PLANE)
    data_seed: int = setting(
        0, "Data seed", "Picks the points, their order and the dropout.",
        stops=(0, 999_999), kinds=PLANE)
    features: tuple[str, ...] = setting(
        ("x", "y"), "Inputs", "What the network is told about each point.",
        options={name: feature.label for name, feature in FEATURES.items()},
        count=(1, len(FEATURES)), kinds=PLANE)
    images: int = setting(
        TRAINING_IMAGES, "Training images", "How many of MNIST's digits it learns from.",
        stops=(10, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, TRAINING_IMAGES),
        kinds=DIGITS)
    standardise: bool = setting(
        False, "Standardise pixels", "Shifts and scales the pixels to mean 0 and deviation 1.",
        kinds=DIGITS)
    augment: bool = setting(
        False, "Augment", "Shifts, turns and scales every training image a little, anew each time.",
        kinds=DIGITS)
    shuffle_pixels: bool = setting(
        False, "Shuffle pixels", "Scrambles every image in the same fixed way.", kinds=DIGITS)

    filters: tuple[int, ...] = setting(
        (16, 32), "Filters", "How many patterns a convolution block looks for.",
        stops=(1, 128), count=(1, 4), kinds=CNN)
    kernels: tuple[int, ...] = setting(
        (5, 5), "Filter size", "The side of the square that each filter looks at.",
        stops=(1, 9), count=(1, 4), kinds=CNN)
    padding: str = setting(
        "same", "Padding", "Same adds a border of zeros to keep the size; valid adds none.",
        options={"same": "Same", "valid": "Valid"}, kinds=CNN)
    pooling: str = setting(
        "max", "Pooling", "How each block halves its picture.",
        options={"max": "Max 2×2", "average": "Average 2×2", "stride": "Stride 2", "none": "None"},
        kinds=CNN)
    hidden: tuple[int, ...] = setting(
        (5,), "Hidden nodes", "The width of the hidden layers: more nodes can learn finer shapes.",
        stops=(1, 2, 4, 8, 16, 32, 64, 100, 128, 192, 256, 384, 512, 768, 1024), count=(0, 6),
        on_plane={"stops": (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 32, 48, 64)})
    activation: str = setting(
        "sigmoid", "Activation", "The bend that each hidden node puts on its weighted sum.",
        options={name: activation.label for name, activation in ACTIVATIONS.items()})
    output: str = setting(
        "sigmoid", "Output activation", "How the last layer's scores become answers.",
        options={"softmax": "Softmax", "sigmoid": "Sigmoid"},
        on_plane={"options": {"sigmoid": "Sigmoid", "tanh": "Tanh"}})
    init: str = setting(
        "uniform", "Initialisation", "How the starting weights are drawn.",
        options={"uniform": "Uniform", "normal": "Normal", "truncated": "Truncated normal",
                 "glorot": "Glorot", "he": "He", "zeros": "All zero"})
    init_scale: float = setting(
        1.0, "Starting spread", "The range of uniform weights, or the deviation of normal ones.",
        stops=(0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10))
    init_bias: float = setting(
        0.0, "Starting bias", "The value that every bias starts from.",
        stops=(-1, -0.5, -0.1, 0, 0.05, 0.1, 0.5, 1))

    loss: str = setting(
        "cross_entropy", "Loss", "How the cost of a wrong answer is measured.",
        options={"cross_entropy": "Cross-entropy", "mse": "MSE", "sse": "Summed squares"},
        on_plane={"options": {"cross_entropy": "Cross-entropy", "mse": "MSE"}})
    smoothing: float = setting(
        0.0, "Label smoothing", "Spreads this share of each target over all ten digits.",
        stops=SHARES[:7], kinds=DIGITS)
    optimiser: str = setting(
        "sgd", "Optimiser", "The rule that turns slopes into changes of the weights.",
        options={"sgd": "SGD", "momentum": "Momentum", "adam": "Adam"})
    beta1: float = setting(
        0.9, "Momentum (β₁)", "How much of its past direction the optimiser keeps.",
        stops=(0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99))
    beta2: float = setting(
        0.999, "Adam's β₂", "How long Adam remembers the size of each slope.",
        stops=(0.5, 0.8, 0.9, 0.95, 0.99, 0.999))
    rate: float = setting(
        1.0, "Learning rate", "The size of each step: too small crawls, too large overshoots.",
        stops=RATES)
    schedule: str = setting(
        "constant", "Rate schedule", "How the learning rate changes during the run.",
        options={"constant": "Constant", "exponential": "Exponential decay",
                 "one_cycle": "One-cycle"})
    decay: float = setting(
        0.96, "Decay", "What the rate is multiplied by over every 1,000 steps.",
        stops=(0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.96, 0.99))
    batch: int = setting(
        10, "Batch size", "How many examples each step averages over.",
        stops=(1, 2, 4, 10, 16, 32, 64, 100, 128, 256, 512))
    epochs: int = setting(
        3000, "Epochs", "How many times it goes through the training data.",
        stops=(1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 300, 500, 1000, 2000, 3000, 5000, 10_000))
    steps: int = setting(
        0, "Steps", "Train for exactly this many batches; 0 goes by epochs instead.",
        stops=(0, 10, 30, 100, 200, 300, 500, 1000, 2000, 3000, 5000, 10_000, 30_000, MAX_STEPS))
    dropout: float = setting(
        0.0, "Dropout", "The share of hidden nodes silenced at random in each step.", stops=SHARES)
    l1: float = setting(
        0.0, "L1 penalty", "A cost on each weight's size, which drives many to zero.",
        stops=PENALTIES)
    l2: float = setting(
        0.0, "L2 penalty", "A cost on each weight's square, which keeps them all small.",
        stops=PENALTIES)
    by_hand: bool = setting(
        False, "Hand-written NumPy", "Trains with the backpropagation in nnplay/scratch instead "
        "of TensorFlow.")
    seed: int = setting(
        0, "Seed", "Picks the starting weights, and on MNIST the order of the images.",
        stops=(0, 999_999))
    # fmt: on

    painted: tuple[tuple[float, float, int], ...] = ()
    table: Points | None = None
    then: tuple[Segment, ...] = ()

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"The kind of network must be one of {', '.join(KINDS)}.")
        for name, rules in SETTINGS.items():
            value = getattr(self, name)
            applies = self.kind in rules.kinds
            self._set(name, rules.on(self.kind).check(value) if applies else getattr(Spec, name))
        if len(self.filters) != len(self.kernels):
            raise InputError("Each convolution block needs one filter count and one filter size.")
        if self.dataset != "table":
            self._set("table", None)
        self._set("painted", _checked_painting(self.painted) if self.dataset == "painted" else ())
        self._set("then", _checked_segments(self.then))

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()[:24]

    def __hash__(self) -> int:
        return hash(self.key)  # specs are looked up in caches all the time

    def changed(self, **changes: Any) -> "Spec":
        """A new run from the start, with these settings."""
        if "epochs" in changes:
            changes.setdefault("steps", 0)
        return replace(self, **{"then": (), **changes})


SETTINGS: dict[str, Setting] = {
    each.name: each.metadata["setting"] for each in fields(Spec) if each.metadata
}


def once_per_spec(compute: Callable[[Spec], Value]) -> Callable[[Spec], Value]:
    """A cache that lets go when the spec is gone. A spec may hold a visitor's large table."""
    known: WeakKeyDictionary[Spec, Value] = WeakKeyDictionary()

    @wraps(compute)
    def lookup(spec: Spec) -> Value:
        if (value := known.get(spec)) is None:
            value = known[spec] = compute(spec)
        return value

    return lookup


def settings_of(kind: str) -> dict[str, Setting]:
    return {name: rules.on(kind) for name, rules in SETTINGS.items() if kind in rules.kinds}


def _checked_painting(painted: Any) -> tuple[tuple[float, float, int], ...]:
    if len(painted) > MAX_PAINTED:
        raise InputError(f"A painting holds at most {MAX_PAINTED} points.")
    for x, y, label in painted:
        if not (abs(x) <= REACH and abs(y) <= REACH and label in range(MAX_CLASSES)):
            raise InputError(
                f"Painted points lie within ±{REACH:g} and have a class below {MAX_CLASSES}."
            )
    return tuple(
        (round(100 * x) / 100, round(100 * y) / 100, int(label)) for x, y, label in painted
    )


def _checked_segments(segments: Any) -> tuple[Segment, ...]:
    if len(segments) > MAX_SEGMENTS:
        raise InputError(f"A run can be changed along the way at most {MAX_SEGMENTS} times.")
    step_count = SETTINGS["steps"].check
    checked = []
    for start, steps, rate, edit in segments:
        if edit is not None:
            layer, source, node, value = edit
            if not abs(value) <= MAX_WEIGHT:
                raise InputError(f"An edited weight must lie within ±{MAX_WEIGHT}.")
            edit = Edit(int(layer), int(source), int(node), float(value))
        checked.append(
            Segment(step_count(start), step_count(steps), SETTINGS["rate"].check(rate), edit)
        )
    return tuple(checked)
