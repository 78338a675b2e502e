"""The parts of an exported script that prepare the examples and judge the model on them."""

from collections.abc import Iterable

import numpy as np

from nnplay import plan
from nnplay.data import examples
from nnplay.data.planar import FEATURES
from nnplay.data.points import Points
from nnplay.network import head_of
from nnplay.spec import Spec

WIDTH = 100
DECIMALS = 3  # of generated points; a visitor's own are written exactly


def wrapped(words: Iterable[str], indent: str = "") -> str:
    """Like `textwrap.fill`, which is too slow for a large table."""
    lines, line = [], indent
    for word in words:
        if len(line) + len(word) > WIDTH:
            lines.append(line.rstrip())
            line = indent
        line += word + " "
    return "\n".join([*lines, line.rstrip()])


def data_code(spec: Spec) -> str:
    lines = _points(spec) if spec.kind == "xor" else _digits(spec)
    lines += [
        f"targets = {_targets(spec)}",
        "batches = tf.data.Dataset.from_tensor_slices((x_train, targets)).shuffle(len(x_train))",
        f"batches = batches.batch({plan.batch_size(spec)}, drop_remainder=True)",
    ]
    return "\n".join(lines)


def _digits(spec: Spec) -> list[str]:
    return [
        "(x_train, y_train), (x_test, y_test) = keras.datasets.mnist.load_data()",
        f"x_train, y_train = x_train[:{spec.images}], y_train[:{spec.images}]",
    ]


def _points(spec: Spec) -> list[str]:
    plane, own = examples.plane(spec), spec.dataset == "table"
    lines, scaling = [], []
    if own:
        # A visitor's words appear only here, and `repr` keeps each inside its quotes.
        lines.append(f"columns = {[str(name) for name in plane.training.names]!r}")
        if plane.training.classes:
            lines.append(f"classes = {[str(name) for name in plane.training.classes]!r}")
        scaling = [
            f"    centre = {plane.centre.tolist()}",
            f"    spread = {plane.spread.tolist()}",
            "    rows = (rows - centre) / spread  # standardised by the training points",
        ]
    lines += [
        "# Each point is x,y,target.",
        f"training_points = {_embedded(plane.training, own)}",
    ]
    separate_test = plane.held_out and plane.held_out != plane.training
    if separate_test:
        lines.append(f"test_points = {_embedded(plane.held_out, own)}")
    features = ", ".join(FEATURES[name].code for name in spec.features)
    return [
        *lines,
        "\n\ndef prepare(points):",
        '    rows = np.loadtxt(points.split(), delimiter=",", ndmin=2)',
        *scaling,
        "    x, y, target = rows.T",
        f'    return np.column_stack([{features}]).astype("float32"), target\n\n',
        "x_train, y_train = prepare(training_points)",
        "x_test, y_test = prepare(test_points)"
        if separate_test
        else "x_test, y_test = x_train, y_train  # no point is held out",
    ]


def _embedded(points: Points, exact: bool) -> str:
    rows = np.column_stack([points.xy, points.targets]).astype(float)
    words = (
        ",".join(repr(number).removesuffix(".0") for number in row)
        for row in (rows if exact else rows.round(DECIMALS)).tolist()
    )
    text = wrapped(words)
    return f'"{text}"' if len(text) < 70 else f'"""\n{text}\n"""'


def _targets(spec: Spec) -> str:
    head = head_of(spec)
    if (head.output, head.loss) == ("tanh", "mse"):
        return "2 * y_train[:, None] - 1  # tanh answers from -1 to 1"
    if head.units == 1:
        return "y_train[:, None]"
    one_hot = f"keras.utils.to_categorical(y_train, {head.units})"
    if spec.smoothing:
        kept, spread = 1 - spec.smoothing, spec.smoothing / head.units
        return f"{kept:g} * {one_hot} + {spread:g}  # label smoothing"
    return one_hot


def evaluation_code(spec: Spec) -> str:
    head = head_of(spec)
    if head.output == "linear":
        score = "1 - np.mean((outputs[:, 0] - y_test) ** 2) / (y_test.var() or 1)"
    elif head.units == 1:
        boundary = 0.5 if (head.output, head.loss) == ("sigmoid", "mse") else 0
        score = f"np.mean((outputs[:, 0] > {boundary}) == y_test)"
    else:
        score = "np.mean(outputs.argmax(axis=1) == y_test)"
    name = "r_squared" if head.output == "linear" else "accuracy"
    return (
        "outputs = model.predict(x_test, batch_size=256, verbose=0)\n"
        f"{name} = {score}\n"
        f'print(f"{{{name}:.4f}}")'
    )
