"""Named recipes: five classic tutorials, and our own."""

from dataclasses import dataclass, replace

from nnplay.data.planar import GATES, SHAPES
from nnplay.data.points import Points
from nnplay.errors import InputError
from nnplay.spec import Spec


@dataclass(frozen=True)
class Preset:
    about: str
    spec: Spec


# fmt: off
_CLASSIC_CNN = Spec(
    "cnn", activation="relu", output="softmax", init="truncated", optimiser="adam", rate=0.0001,
    epochs=1, steps=1000)
_FAST_MLP = Spec(
    "mlp", hidden=(128,), activation="relu", output="softmax", init="glorot", smoothing=0.1,
    optimiser="adam", beta1=0.7, beta2=0.9, rate=0.01, schedule="one_cycle", batch=128, epochs=2)

PRESETS = {
    "xor": Preset("The four rows of XOR, learned by five sigmoid nodes.", Spec()),
    "spiral": Preset("Two tangled arms, pulled apart by two layers and Adam.", Spec(
        dataset="spiral", train_share=0.7, hidden=(24, 24), activation="tanh", init="glorot",
        optimiser="adam", beta2=0.99, rate=0.03, schedule="one_cycle", batch=64, epochs=300)),
    "mlp-fast": Preset("One hidden layer, tuned to learn MNIST quickly.", _FAST_MLP),
    "mlp-tanh": Preset("The classic: tanh, squared error and a decaying rate.", Spec(
        "mlp", hidden=(100,), activation="tanh", output="softmax", loss="mse", init="truncated",
        init_scale=0.02, rate=0.1, schedule="exponential", batch=64, epochs=20)),
    "mlp-scratch": Preset("Backpropagation written by hand, on just 500 images.", Spec(
        "mlp", hidden=(16, 16), loss="sse", init="normal", images=500, epochs=200, by_hand=True)),
    "cnn-fast": Preset("99% in a single pass over MNIST.", replace(
        _FAST_MLP, kind="cnn", filters=(8, 24), kernels=(5, 3), padding="valid", standardise=True,
        epochs=1)),
    "cnn-small": Preset("The classic small convolutional network.", replace(
        _CLASSIC_CNN, filters=(16, 36), hidden=(128,), init_scale=0.05, init_bias=0.05, batch=64)),
    "cnn-deep": Preset("The classic wide one, with dropout: 3.3 million parameters.", replace(
        _CLASSIC_CNN, filters=(32, 64), hidden=(1024,), init_scale=0.1, init_bias=0.1, batch=100,
        dropout=0.5)),
}
# fmt: on

TABLE_STEPS = 3000
FIRST_PAINTED = ((-1.5, -1.0, 0), (1.5, 1.0, 1))
OPENS_WITH = {"xor": "xor", "mlp": "mlp-fast", "cnn": "cnn-fast"}


def preset(name: str) -> Spec:
    if name not in PRESETS:
        raise InputError(f"There is no preset “{name[:40]}”. Try {', '.join(PRESETS)}.")
    return PRESETS[name].spec


def preset_name(spec: Spec) -> str | None:
    """The preset that this is, whatever its seed."""
    unseeded = replace(spec, seed=0)
    return next((name for name, each in PRESETS.items() if each.spec == unseeded), None)


def _for_numbers(spec: Spec) -> Spec:
    """The gate's rate suits cross-entropy. With a number to predict, it diverges."""
    gates_recipe = (spec.optimiser, spec.rate) == (Spec.optimiser, Spec.rate)
    return spec.changed(rate=0.1) if gates_recipe else spec


def with_dataset(spec: Spec, dataset: str) -> Spec:
    """The gates' 3,000 epochs would be far too long for hundreds of points, and the reverse."""
    few_points = (*GATES, "painted")
    if spec.dataset in few_points and dataset not in few_points:
        spec = spec.changed(epochs=min(spec.epochs, 150))
    elif dataset in few_points and spec.dataset not in few_points:
        spec = spec.changed(epochs=Spec.epochs)
    spec = spec.changed(dataset=dataset, painted=spec.painted or FIRST_PAINTED)
    return _for_numbers(spec) if dataset in SHAPES and not SHAPES[dataset].classes else spec


def with_table(spec: Spec, table: Points) -> Spec:
    """By steps rather than epochs, so that a large table is as quick as a small one."""
    spec = spec.changed(dataset="table", table=table, steps=spec.steps or TABLE_STEPS)
    return spec if table.classes else _for_numbers(spec)
