"""The views' numbers, each against a calculation of its own."""

import base64
import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, signal

from nnplay import comparisons, limits, links
from nnplay.data import examples, mnist
from nnplay.data.planar import GATES, SHAPES
from nnplay.engine.trainer import train
from nnplay.figures import cell as cell_figures
from nnplay.figures import digits, plane_scenes, style
from nnplay.figures.diagram import Diagram
from nnplay.insight import attribution, robustness
from nnplay.insight.arithmetic import cell, receptive_field
from nnplay.insight.diagnosis import diagnose
from nnplay.insight.landscape import landscape
from nnplay.insight.one_step import one_step
from nnplay.insight.perceptron import fires, perceptron
from nnplay.insight.projection import project
from nnplay.network import Model, initial_weights
from nnplay.presets import preset, with_dataset
from nnplay.recording import Frame
from nnplay.spec import Spec

IMAGE = mnist.test().images[0]


@pytest.fixture(scope="module")
def cnn():
    return train(preset("cnn-fast").changed(steps=60, batch=32, filters=(6, 8), hidden=(24,)))


@pytest.fixture(scope="module")
def xor():
    return train(Spec())


@pytest.mark.parametrize(
    ("sick", "words", "cure"),
    [
        ("hidden=1", "stuck", "hidden=4"),
        ("init=zeros", "start at zero", "init=glorot"),
        ("activation=linear", "linear in its inputs", "activation=linear&features=x-y-xy"),
        ("activation=relu&init_bias=-1&init_scale=0.1", "Dead units", "activation=relu&hidden=16"),
        ("dataset=circle&steps=200&init_scale=10&init=normal&activation=tanh&rate=0.0001&seed=2",
         "Saturated units", "dataset=circle&steps=900&activation=tanh&rate=0.1"),
        ("dataset=blobs&points=60&target_noise=0.5&hidden=32-32&activation=relu&optimiser=adam"
         "&rate=0.01&steps=2000", "overfits", "dataset=blobs&points=60&steps=300"),
        ("dataset=slope&activation=linear&steps=200", "diverged",
         "dataset=slope&activation=linear&steps=200&rate=0.01"),
    ],
)  # fmt: skip
def test_each_fault_is_named_and_a_healthy_run_is_not(sick, words, cure):
    assert words in diagnose(train(links.from_text(f"xor?v=1&by_hand=1&{sick}")))
    assert diagnose(train(links.from_text(f"xor?v=1&by_hand=1&{cure}"))) is None


@pytest.mark.parametrize("gate", GATES)
def test_the_perceptron_settles_only_on_separable_gates(gate):
    run = perceptron(gate)
    right = [tuple(fires(weights)) == GATES[gate] for weights in run.weights]
    if gate in ("xor", "xnor"):
        assert not any(right)
        np.testing.assert_array_equal(run.weights[-1], run.weights[-1 - run.cycle])
    else:
        assert right[-1] and run.cycle is None


def xor_outputs(weights, xy):
    hidden = 1 / (1 + np.exp(-(xy @ weights[0] + weights[1])))
    return 1 / (1 + np.exp(-(hidden @ weights[2] + weights[3])))[:, 0]


def xor_cost(flat):
    weights = [flat[:10].reshape(2, 5), flat[10:15], flat[15:20, None], flat[20:]]
    outputs = xor_outputs(weights, np.array([[0, 0], [0, 1], [1, 0], [1, 1]]))
    return -np.log([1 - outputs[0], outputs[1], outputs[2], 1 - outputs[3]]).mean()


def test_the_landscape_is_the_cost_on_the_plane_of_most_movement(xor):
    land = landscape(xor)
    path = np.array([np.concatenate(frame.weights, axis=None) for frame in xor.frames], float)
    _, sizes, axes = np.linalg.svd(path - path[-1])
    np.testing.assert_allclose(np.abs(land.directions @ axes[:2].T), np.eye(2), atol=1e-5)
    assert land.explained == pytest.approx((sizes[:2] ** 2).sum() / (sizes**2).sum())
    place = path[-1] + np.array([land.across[3], land.up[17]]) @ land.directions
    assert land.costs[17, 3] == pytest.approx(xor_cost(place), rel=1e-3)


def test_the_surface_and_the_diagram_show_the_network(xor):
    spec = Spec(
        dataset="painted", painted=((-2, 2, 1), (2, 2, 0), (-2, -2, 0), (2, -2, 0)), steps=300
    )
    run = train(spec)
    surface, _, diagram = plane_scenes.training(run, None).frame(len(run.frames) - 1)["panels"]
    picture = Image.open(io.BytesIO(base64.b64decode(surface["image"].partition(",")[2])))
    side = picture.width
    xy = examples.plane(spec).grid(side).reshape(side, side, 2)[::-1].reshape(-1, 2)
    expected = (xor_outputs(run.result.weights, xy) > 0.5).reshape(side, side)
    assert np.mean(np.asarray(picture) // style.SHADES == expected) > 0.995
    assert expected[0, 0] and not expected[-1, 0]

    levels = np.frombuffer(base64.b64decode(diagram["edges"]), np.uint8)
    drawn = [run.result.weights[2 * layer][i, j] for layer, i, j in Diagram(spec).edges()]
    np.testing.assert_array_equal(levels > 127, np.array(drawn) > 0)
    thumbnails = np.frombuffer(base64.b64decode(diagram["nodes"]), np.uint8).reshape(8, 24, 24)
    assert thumbnails[-1, 0, 0] > 200 and thumbnails[-1, -1, 0] < 55


def test_one_step_shows_the_true_slope():
    spec = Spec()
    weights = [array.astype(float) for array in initial_weights(spec)]
    frame = Frame(0, 0, 0, 0, 0, None, None, {str(at): array for at, array in enumerate(weights)})
    step = one_step(spec.changed(rate=0.5), frame, 1)
    nudged = [array.copy() for array in weights]
    nudged[0][1, 3] += 1e-6
    costs = [-np.log(xor_outputs(each, np.array([[0, 1]]))[0]) for each in (weights, nudged)]
    slope = (costs[1] - costs[0]) / 1e-6
    assert step.cost == pytest.approx(costs[0])
    assert step.updated[0][1, 3] == pytest.approx(weights[0][1, 3] - 0.5 * slope, abs=1e-5)


@pytest.mark.parametrize("dataset", SHAPES)
def test_generated_sets_split_as_asked_and_fit_the_picture(dataset):
    plane = examples.plane(Spec(dataset=dataset, points=300, train_share=0.7, noise=0.3))
    assert (len(plane.training), len(plane.held_out)) == (210, 90)
    assert (plane.training.xy > plane.low).all() and (plane.training.xy < plane.high).all()
    assert len(set(plane.training.targets)) == (SHAPES[dataset].classes or 210)


def test_a_noisy_gate_stays_within_the_unit_range():
    points = examples.plane(Spec(noise=0.4, target_noise=0.4)).training
    values = np.column_stack([points.xy, points.targets])
    assert (values.min(), values.max()) == (0, 1) and len(np.unique(values)) > 500


@pytest.mark.parametrize(
    ("padding", "pooling"), [("same", "stride"), ("valid", "max"), ("same", "average")]
)
def test_a_cells_numbers_add_up_and_its_field_is_what_moves_it(padding, pooling):
    spec = Spec(
        "cnn",
        filters=(6, 7),
        kernels=(4, 3),
        padding=padding,
        pooling=pooling,
        init="glorot",
        init_bias=0.1,
    )
    model = Model(spec, initial_weights(spec))
    traces = model.trace(IMAGE[None])
    for position, layer in enumerate(model.layers):
        if layer.kind == "flatten":
            continue
        at = tuple(size - 2 for size in layer.outputs)
        sums = cell(model.layers, model.weights, traces, position, at)
        if layer.learns:
            assert sum(value for _, value in cell_figures.terms(sums)) == pytest.approx(
                sums.z, abs=1e-5
            )
        else:
            assert {"max": np.max, "average": np.mean}[layer.kind](sums.inputs) == pytest.approx(
                sums.a
            )
        if layer.kind != "dense":  # a row of NaN spreads to exactly the cells that depend on it
            poisoned = np.where(np.eye(28, dtype=bool)[:, :, None], np.nan, IMAGE)
            reached = np.flatnonzero(np.isnan(model.trace(poisoned)[position].a[:, *at]))
            assert receptive_field(model.layers, position, at[0]) == (reached[0], reached[-1])


def test_a_feature_map_is_the_correlation_with_its_filter(cnn):
    kernel, bias = cnn.result.weights[:2]
    pixels = (IMAGE / 255 - 0.1307) / 0.3081
    expected = signal.correlate2d(pixels, kernel[..., 0, 4], "valid") + bias[4]
    np.testing.assert_allclose(cnn.model.trace(IMAGE[None])[0].z[0, ..., 4], expected, atol=1e-4)


@pytest.mark.parametrize(("count", "side"), [(16, 24), (7, 5), (100, 1), (1, 28)])
def test_a_click_on_a_montage_finds_the_cell_drawn_there(count, side):
    montage, at = digits.Montage(count, side), (side // 2, side - 1, count - 1)
    maps = np.zeros((side, side, count))
    maps[at] = 1
    picture = np.asarray(
        Image.open(io.BytesIO(base64.b64decode(montage.picture(maps).partition(",")[2])))
    )
    y, x = (np.argwhere(picture == 255).mean(axis=0) + 0.5) / len(picture)
    assert montage.cell_at(x, y) == at
    left, top, width, height = montage.box(at[2], (at[0],) * 2, (at[1],) * 2)
    assert (left + width / 2, top + height / 2) == pytest.approx((x, y))


@pytest.mark.parametrize("kind", ["mlp", "cnn"])
def test_saliency_is_the_slope_of_the_lead(kind):
    spec = Spec(
        kind,
        activation="tanh",
        pooling="average",
        init="glorot",
        standardise=True,
        shuffle_pixels=True,
    )
    model = Model(spec, [array.astype(float) for array in initial_weights(spec)])
    scores = model.scores(IMAGE[None])[0]
    rival = max(set(range(10)) - {7}, key=lambda digit: scores[digit])
    bump = np.zeros((28, 28))
    bump[9, 14] = 2.55
    above, below = model.scores(np.array([IMAGE + bump, IMAGE - bump]))
    slope = ((above - below)[7] - (above - below)[rival]) / 0.02
    assert attribution.saliency(model, IMAGE, 7)[9, 14] == pytest.approx(slope, rel=0.01)


def test_occlusion_is_the_mean_fall_under_the_patches_over_a_pixel(cnn):
    falls = []
    for top, left in np.ndindex(3, 3):
        covered = IMAGE.copy()
        covered[4 + 2 * top :][:6, 12 + 2 * left :][:, :6] = 0
        falls.append(-np.diff(cnn.model.probabilities(np.array([IMAGE, covered]))[:, 7])[0])
    found = attribution.occlusion(cnn.model, IMAGE, 7, cnn.model.scores)
    assert found[9, 17] == pytest.approx(np.mean(falls), abs=1e-5)


def test_a_nudge_stays_within_its_strength_and_fools_the_network(cnn):
    nudged = attribution.nudged(cnn.model, IMAGE, 7, 0.3)
    assert np.abs(nudged - IMAGE).max() == pytest.approx(0.3 * 255)
    before, after = cnn.model.scores(np.array([IMAGE, nudged])).argmax(axis=1)
    assert before == 7 != after


def test_robustness_matches_shifting_with_scipy(cnn):
    images, labels = (array[: robustness.IMAGES] for array in mnist.test())
    ways = [(0, 3), (3, 0), (0, -3), (-3, 0)]
    moved = np.array(
        [ndimage.shift(image, ways[at % 4], order=0) for at, image in enumerate(images)]
    )
    shifts = robustness.robustness(cnn.model.scores)["Shift (pixels)"]
    assert shifts[3] == np.mean(cnn.model.scores(moved).argmax(axis=1) == labels) < shifts[0]


def test_the_map_separates_digits_as_they_are_learned(cnn):
    def separation(frame):
        points, labels = project(frame)[:2]
        within = sum(points[labels == digit].var(axis=0).sum() for digit in range(10)) / 10
        return points.var(axis=0).sum() / within

    assert separation(cnn.frames[-1]) > 1.5 * separation(cnn.frames[0])
    flat = project(cnn.frames[-1])
    true_scores = cnn.model.scores(mnist.validation().images[: len(flat.points)])
    fitted = np.linalg.lstsq(
        np.column_stack([flat.points, np.ones(len(flat.points))]), true_scores
    )[0]
    np.testing.assert_allclose(np.vstack([flat.slopes, flat.origin]), fitted, atol=1e-3)


def test_gradients_vanish_through_deep_sigmoids():
    spec = Spec("mlp", hidden=(16,) * 6, init="glorot", steps=5, images=100, rate=0.01)
    frame = train(spec).frames[-1]
    assert frame.arrays["gradient_sizes"][0] < frame.arrays["gradient_sizes"][-1] / 1000
    assert frame.arrays["weight_sizes"][1] == pytest.approx(np.sqrt(2 / 32), rel=0.15)


@pytest.mark.parametrize("name", comparisons.READY_MADE)
def test_ready_made_comparisons_fit_in_a_link(name):
    specs = [limits.check(spec) for spec in comparisons.READY_MADE[name]]
    assert comparisons.from_query(comparisons.to_query(specs)) == specs
    assert len(comparisons.differences(specs)[0]) == 1 or name == "MLP or CNN"


@pytest.mark.parametrize("dataset", [*SHAPES, "painted"])
def test_choosing_a_data_set_from_the_opening_screen_learns_something(dataset):
    run = train(limits.check(with_dataset(Spec(), dataset)))
    assert run.result and run.frames[-1].cost < run.frames[0].cost * 1.05
