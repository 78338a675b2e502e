"""Exported scripts are run, and .keras files loaded, against the app's own results."""

import nnplay.engine.library  # noqa: F401

# isort: split
import ast
import json
import subprocess
import sys
from dataclasses import replace

import keras
import numpy as np
import pytest

from nnplay import limits, plan
from nnplay.data import examples, mnist
from nnplay.data.planar import FEATURES
from nnplay.data.points import Points
from nnplay.engine.keras_file import keras_file
from nnplay.engine.trainer import train
from nnplay.export.script import notebook, script
from nnplay.network import Model, head_of, initial_weights
from nnplay.presets import PRESETS
from nnplay.spec import SETTINGS, Edit, Segment, Spec

TEST_IMAGES = 200
HOSTILE = ('"""\nraise SystemExit #', "'); import os; ('\\", "{x}\r\x00\u202e\ud800 é")


def table(classes=(), names=("time", "mass", "price"), count=30):
    """Its first column holds large numbers that float32 cannot tell apart."""
    random = np.random.default_rng(1)
    xy = random.normal((1.7e9, 0.004), (20, 0.001), (count, 2))
    targets = np.arange(count) % len(classes) if classes else 3e5 + 1e7 * xy[:, 1]
    return Points(xy, targets, classes, names)


# Every batch holds all the examples, so that their order cannot matter.
ALL = {"batch": 512, "steps": 7, "init": "glorot", "rate": 0.1, "by_hand": True}
DIGITS = {**ALL, "images": 12, "hidden": (6,), "filters": (2, 3), "kernels": (3, 4)}
# fmt: off
RUNS = {
    "edits": Spec(**ALL, output="tanh", activation="tanh", then=(
        Segment(0, 4, 0.1, Edit(1, -1, 0, -0.5)), Segment(3, 150, 0.5, Edit(0, 1, 2, 2.5)),
        Segment(110, 5, 0.2))),
    "painted": Spec(
        **ALL, dataset="painted", painted=((-1, 2, 0), (0.55, 1, 1), (2, -2.25, 1)), hidden=(4, 3),
        features=tuple(FEATURES), activation="sine", output="tanh", loss="mse", l1=0.01,
        optimiser="momentum", beta1=0.6, schedule="exponential", decay=0.01,
        then=(Segment(4, 20, 0.05),)),
    "numbers": Spec(
        **ALL, dataset="table", table=table(), features=("x", "y", "xy"), activation="gelu",
        optimiser="adam", beta1=0.7, beta2=0.9, schedule="one_cycle",
        then=(Segment(5, 12, 0.03), Segment(14, 0, 0.03))),
    "classes": Spec(
        **ALL, dataset="table", table=table(HOSTILE, HOSTILE), loss="mse", l2=0.03,
        activation="leaky_relu", schedule="exponential", decay=0.01),
    "mlp": Spec(
        "mlp", **{**DIGITS, "steps": 0}, epochs=3, loss="sse", smoothing=0.2, standardise=True,
        shuffle_pixels=True),
    "max": Spec(
        "cnn", **DIGITS, activation="relu", output="softmax", smoothing=0.1, padding="valid",
        schedule="one_cycle", shuffle_pixels=True),
    "average": Spec("cnn", **DIGITS, activation="sine", pooling="average"),
    "stride": Spec(
        "cnn", **DIGITS, activation="linear", pooling="stride", output="softmax", loss="mse"),
}
# fmt: on


@pytest.fixture(autouse=True)
def local_mnist(monkeypatch):
    """Keras would download its own copy: ours is packed differently, so its hash differs."""
    test = mnist.Digits(*(array[:TEST_IMAGES] for array in mnist.test()))
    validation = mnist.Digits(*(array[:TEST_IMAGES] for array in mnist.validation()))
    monkeypatch.setattr(mnist, "test", lambda: test)
    monkeypatch.setattr(mnist, "validation", lambda: validation)
    monkeypatch.setattr(keras.datasets.mnist, "load_data", lambda: (mnist.training(), test))


def cells(spec):
    document = json.loads(notebook(spec))
    return [cell["source"] for cell in document["cells"] if cell["cell_type"] == "code"]


def execute(*code, names=None):
    names = {} if names is None else names
    for part in code:
        exec(part, names)
    return names


def last_number(capsys):
    return float(capsys.readouterr().out.splitlines()[-1])


@pytest.mark.parametrize("spec", RUNS.values(), ids=RUNS)
def test_from_the_same_start_exported_code_ends_with_the_apps_weights(spec, capsys):
    *building, training, evaluation = cells(limits.check(spec))
    names = execute(*building)
    if not any(segment.edit for segment in spec.then):  # an edited run brings its own
        names["model"].set_weights(initial_weights(spec))
    execute(training, evaluation, names=names)

    recording = train(spec)
    assert int(names["model"].optimizer.iterations) == plan.total_steps(spec)
    for theirs, ours in zip(names["model"].get_weights(), recording.result.weights, strict=True):
        np.testing.assert_allclose(theirs, ours, atol=2e-5, rtol=1e-4)
    expected = recording.result.test_accuracy
    expected = recording.frames[-1].accuracy if expected is None else expected
    assert last_number(capsys) == pytest.approx(expected, abs=1e-4)


def test_the_runs_above_leave_no_option_out():
    for name in ("activation", "loss", "optimiser", "schedule", "padding"):
        assert {getattr(spec, name) for spec in RUNS.values()} == set(SETTINGS[name].options)


def test_a_script_learns_generated_points(capsys):
    spec = Spec(dataset="circle", noise=0.05, points=100, features=("xx", "yy"), loss="mse")
    execute(script(spec.changed(steps=300)))
    assert 0.9 <= last_number(capsys) <= 1


def test_augmentation_and_dropout_act_in_training_only(capsys):
    spec = Spec("cnn", **DIGITS, pooling="none", augment=True, dropout=0.25, standardise=True)
    model = execute(script(spec))["model"]
    images, labels = mnist.test()
    ours = Model(spec, model.get_weights()).scores(images)
    assert last_number(capsys) == pytest.approx(np.mean(ours.argmax(axis=1) == labels))
    np.testing.assert_allclose(model(images, training=False), ours, atol=1e-4)

    assert [layer.rate for layer in model.layers if hasattr(layer, "rate")] == [0.25]
    dot = np.zeros((300, 28, 28, 1), np.float32)
    dot[:, 13:15, 13:15] = 255
    for layer in model.layers[1:4]:
        dot = np.asarray(layer(dot, training=True))
    shifts = dot.sum(axis=(1, 3)) @ np.arange(28) / dot.sum(axis=(1, 2, 3)) - 13.5
    assert 2.7 < np.abs(shifts).max() < 3.1


@pytest.mark.parametrize("init", SETTINGS["init"].options)
def test_starting_weights_are_drawn_as_in_the_app(init):
    spec = Spec(hidden=(64, 64, 64), init=init, init_scale=0.5, init_bias=0.1)
    theirs, ours = execute(*cells(spec)[:3])["model"].get_weights(), initial_weights(spec)
    shares = [0.01, 0.25, 0.5, 0.75, 0.99]
    for index in (2, 3):
        expected = np.quantile(ours[index], shares)
        np.testing.assert_allclose(
            np.quantile(theirs[index], shares), expected, atol=0.08 * expected[-1]
        )
    assert init == "zeros" or not np.array_equal(theirs[2], theirs[4])


@pytest.mark.parametrize("dataset", sorted(set(SETTINGS["dataset"].options) - {"painted", "table"}))
def test_embedded_points_are_the_apps(dataset):
    spec = Spec(dataset=dataset, noise=0.1, target_noise=0.1, features=tuple(FEATURES))
    names = execute(*cells(spec)[:2])
    for part, (x, labels) in (
        ("train", examples.training(spec)),
        ("test", examples.validation(spec)),
    ):
        np.testing.assert_allclose(names[f"x_{part}"], x, atol=0.004)
        np.testing.assert_allclose(names[f"y_{part}"], labels, atol=0.001)


def test_a_run_stopped_at_once_and_a_table_of_one_row_still_export(capsys):
    spec = plan.stopped(Spec(dataset="table", table=table(("a", "b"), count=1), init="zeros"), 0)
    execute(script(spec))
    assert last_number(capsys) == 1


def test_a_visitors_words_stay_text():
    def without_strings(spec):
        tree = ast.parse(script(spec).encode())
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                node.value = ""
        return ast.dump(tree)

    spec = RUNS["classes"]
    assert without_strings(spec) == without_strings(replace(spec, table=table(("a", "b", "c"))))
    names = execute(*cells(spec)[:2])
    assert names["columns"] == names["classes"] == list(HOSTILE)


@pytest.mark.parametrize("name", PRESETS)
def test_script_and_notebook_hold_the_same_short_code(name):
    spec = PRESETS[name].spec
    _, *statements = ast.parse(script(spec)).body
    in_cells = ast.parse("\n".join(cells(spec))).body
    assert list(map(ast.dump, statements)) == list(map(ast.dump, in_cells))
    imports = [node for node in statements if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = {getattr(node, "module", node.names[0].name) for node in imports}
    assert modules == {"keras", "numpy", "tensorflow"}
    lines = script(spec).splitlines()
    assert max(map(len, lines)) <= 100
    assert len(lines) <= (170 if name == "spiral" else 85)


def test_writing_a_script_imports_no_tensorflow():
    code = (
        "import sys, nnplay.export.script; sys.exit(len({'tensorflow', 'keras'} & {*sys.modules}))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("spec", [*RUNS.values(), Spec(hidden=(), features=("siny",))])
def test_a_keras_file_loads_in_safe_mode_and_predicts_the_same(spec, tmp_path):
    random = np.random.default_rng(0)
    weights = [random.normal(array, 0.1).astype(np.float32) for array in initial_weights(spec)]
    path = tmp_path / "model.keras"
    path.write_bytes(keras_file(spec, weights))
    assert not keras.saving.get_custom_objects()
    loaded, model = keras.saving.load_model(path, safe_mode=True), Model(spec, weights)

    if spec.kind == "xor":
        plane = examples.plane(spec)
        raw = plane.grid(4)
        x = plane.inputs(raw, spec.features)
    else:
        raw = x = mnist.test().images[:8]
    # `predict` would round the table's large numbers to float32 on their way in.
    answers = loaded(raw) if spec.table else loaded.predict(raw, verbose=0)
    if head_of(spec).output == "linear":
        in_own_units = model.scores(x) * plane.spread[2] + plane.centre[2]
        np.testing.assert_allclose(answers, in_own_units, atol=1e-5 * plane.spread[2])
    else:
        np.testing.assert_allclose(answers, model.probabilities(x), atol=1e-5)
