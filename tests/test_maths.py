"""The arithmetic, against finite differences, Keras and SciPy."""

import nnplay.engine.library  # noqa: F401

# isort: split
from itertools import product

import keras
import numpy as np
import pytest
from scipy import ndimage

from nnplay import plan, scratch
from nnplay.data import distort, examples, mnist
from nnplay.engine import graph, spectral
from nnplay.engine.batches import Batches
from nnplay.engine.library import tf
from nnplay.engine.steppers import ByHand, InTensorFlow, fresh_state
from nnplay.engine.structure import structure_of
from nnplay.engine.trainer import block_rates
from nnplay.layers import Layer
from nnplay.network import dropout_positions, head_of, initial_weights, layers_of
from nnplay.scratch.activations import ACTIVATIONS
from nnplay.scratch.costs import Head
from nnplay.scratch.optimisers import update
from nnplay.spec import SETTINGS, Segment, Spec

SMALL = {"hidden": (4, 3), "init": "glorot", "init_bias": 0.1, "batch": 4, "points": 20}
CNN = {**SMALL, "hidden": (4,), "filters": (2, 3), "kernels": (4, 3)}
# fmt: off
NETWORKS = [
    Spec(**SMALL, target_noise=0.2, l1=0.03),
    Spec(**SMALL, dataset="moons", activation="relu", output="tanh", dropout=0.3, l2=0.03),
    Spec(**SMALL, dataset="circle", activation="sine", output="tanh", loss="mse"),
    Spec(**SMALL, dataset="hills", activation="gelu", features=("x", "xy", "siny")),
    Spec("mlp", **SMALL, activation="tanh", loss="sse", standardise=True),
    Spec("mlp", **SMALL, activation="leaky_relu", smoothing=0.1, dropout=0.5, l1=0.01, l2=0.01),
    Spec("cnn", **CNN, activation="relu", output="softmax", dropout=0.25, l2=0.01),
    Spec("cnn", **CNN, activation="sine", padding="valid", loss="mse"),
    Spec("cnn", **CNN, activation="gelu", output="softmax", loss="mse"),
    Spec("cnn", **CNN, activation="tanh", pooling="average", padding="valid", output="softmax"),
    Spec("cnn", **CNN, activation="leaky_relu", pooling="stride", output="softmax", loss="sse"),
    Spec("cnn", **CNN, activation="linear", pooling="stride", padding="valid"),
    Spec("cnn", **{**CNN, "filters": (3, 16), "kernels": (1, 1)}, activation="tanh",
         pooling="stride"),
    Spec("cnn", **CNN, pooling="none", output="softmax", smoothing=0.2),
]
HEADS = [
    Head(1, "linear", "mse"),
    *(Head(1, *each) for each in product(("sigmoid", "tanh"), ("cross_entropy", "mse"))),
    *(Head(10, *each) for each in product(("sigmoid", "softmax"), SETTINGS["loss"].options)),
]
# fmt: on


def slope_along(function, point, direction, nudge=1e-7):
    change = function(point + nudge * direction) - function(point - nudge * direction)
    return change / (2 * nudge)


def gradients_of(stepper_type, spec, block, dtype):
    """One plain step at rate 1 moves each weight by exactly its gradient."""
    before = initial_weights(spec)
    stepper = stepper_type(spec, fresh_state(spec, [array.astype(dtype) for array in before]))
    totals = np.zeros(2 + len(before) // 2, np.float32)
    totals = stepper.train(block, np.ones(len(block.y), np.float32), range(1), totals, False)
    return [old - new for old, new in zip(before, stepper.weights(), strict=True)], totals


@pytest.mark.parametrize("spec", NETWORKS, ids=lambda spec: f"{spec.kind}-{spec.activation}")
def test_tensorflow_numpy_and_finite_differences_give_one_gradient(spec):
    block, random = Batches(spec).block(0), np.random.default_rng(0)
    by_hand, hand_totals = gradients_of(ByHand, spec, block, np.float64)
    in_graph, graph_totals = gradients_of(InTensorFlow, spec, block, np.float32)
    np.testing.assert_allclose(graph_totals, hand_totals, rtol=1e-3)

    weights = [array.astype(np.float64) for array in initial_weights(spec)]
    x = examples.network_inputs(spec, block.pool[block.rows[0]])
    masks = {at: mask[0] for at, mask in zip(dropout_positions(spec), block.masks, strict=True)}
    for index, (ours, theirs) in enumerate(zip(by_hand, in_graph, strict=True)):

        def cost(array, index=index):
            changed = [*weights[:index], array, *weights[index + 1 :]]
            scores = scratch.forward(layers_of(spec), changed, x, masks)[-1].a
            penalty = sum((spec.l1 * abs(w) + spec.l2 * w**2).sum() for w in changed[::2])
            return head_of(spec).cost(scores, block.y[0]) + penalty

        assert abs(ours).max() > 1e-5
        np.testing.assert_allclose(theirs, ours, atol=2e-7 + 1e-4 * abs(ours).max())
        for direction in random.normal(size=(2, *ours.shape)):
            expected = slope_along(cost, weights[index], direction)
            assert np.vdot(ours, direction) == pytest.approx(expected, rel=1e-4, abs=1e-7)


def test_the_networks_above_leave_no_option_out():
    for name in ("activation", "loss", "padding", "pooling"):
        assert {getattr(spec, name) for spec in NETWORKS} == set(SETTINGS[name].options)


def test_a_wide_convolution_by_way_of_waves_has_the_hand_written_gradient():
    spec = Spec("cnn", filters=(24, 32), hidden=(), activation="tanh", init="glorot", batch=64)
    assert structure_of(spec).operations[2].window
    block = Batches(spec).block(0)
    by_hand, _ = gradients_of(ByHand, spec.changed(pooling="average"), block, np.float64)
    in_graph, _ = gradients_of(InTensorFlow, spec.changed(pooling="average"), block, np.float32)
    for ours, theirs in zip(by_hand, in_graph, strict=True):
        np.testing.assert_allclose(theirs, ours, atol=1e-4 * abs(ours).max())


@pytest.mark.parametrize("padding", ["same", "valid"])
def test_waves_give_the_plain_convolution_at_every_size(padding):
    random = np.random.default_rng(0)
    for side, size in product((1, 2, 3, 7, 12, 14, 28), range(1, 10)):
        layer = Layer("conv", (side, side, 2), 3, "linear", size, 1, padding)
        if layer.outputs[0] > 0:
            x, kernel = (
                random.normal(size=shape).astype("f")
                for shape in ((2, *layer.inputs), layer.kernel_shape)
            )
            ours = spectral.convolve(x, kernel, spectral.window_of(layer))
            np.testing.assert_allclose(ours, tf.nn.conv2d(x, kernel, 1, padding.upper()), atol=1e-4)


def check_layer(layer, weights, oracle):
    """Its outputs against a Keras layer's, and its gradients against that layer's."""
    random = np.random.default_rng(0)
    x = tf.constant(random.normal(size=(2, *layer.inputs)), tf.float32)
    oracle.build(x.shape)
    oracle.set_weights(weights)
    with tf.GradientTape() as tape:
        tape.watch(x)
        expected = oracle(x)
    blame = random.normal(size=expected.shape).astype(np.float32)
    slopes = tape.gradient(expected, [x, *oracle.weights], tf.constant(blame))

    traces = scratch.forward([layer], weights, x.numpy())
    assert layer.outputs == expected.shape[1:]
    np.testing.assert_allclose(traces[0].a, expected, atol=1e-4)
    gradients = scratch.backward([layer], weights, traces, blame, to_inputs=True)
    for ours, theirs in zip([gradients.inputs, *gradients.weights], slopes, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def random_weights(layer):
    random = np.random.default_rng(1)
    return [random.normal(size=shape).astype("f") for shape in (layer.kernel_shape, layer.units)]


@pytest.mark.parametrize("padding", ["same", "valid"])
@pytest.mark.parametrize("stride", [1, 2])
def test_convolution_agrees_with_keras(padding, stride):
    # Keras is no oracle for a strided 1×1 filter (see graph.forward); NETWORKS has one.
    for side, size in product((6, 7), range(stride, 7)):
        layer = Layer("conv", (side, side, 2), 3, "linear", size, stride, padding)
        check_layer(layer, random_weights(layer), keras.layers.Conv2D(3, size, stride, padding))


@pytest.mark.parametrize("side", [2, 6, 7])
def test_pooling_and_flattening_agree_with_keras(side):
    check_layer(Layer("max", (side, side, 3)), [], keras.layers.MaxPooling2D(2))
    check_layer(Layer("average", (side, side, 3)), [], keras.layers.AveragePooling2D(2))
    check_layer(Layer("flatten", (side, side, 3)), [], keras.layers.Flatten())


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_a_dense_layer_agrees_with_keras(activation):
    layer = Layer("dense", (3,), 20, activation)
    oracle = keras.layers.Dense(20, keras.ops.sin if activation == "sine" else activation)
    check_layer(layer, random_weights(layer), oracle)
    # The graph pools before an activation that claims to be increasing.
    outputs = ACTIVATIONS[activation].apply(np.linspace(-5, 5, 101))
    assert ACTIVATIONS[activation].increasing == (np.diff(outputs) >= 0).all()


def graph_cost_and_blame(head, z, y):
    z = tf.constant(z)
    with tf.GradientTape() as tape:
        tape.watch(z)
        cost = tf.reduce_sum(graph.costs(head, z, tf.constant(y, z.dtype))) / len(y)
    return cost.numpy(), tape.gradient(cost, z).numpy()


@pytest.mark.parametrize("head", HEADS, ids=str)
def test_a_heads_cost_agrees_with_keras_and_its_blame_is_the_slope(head):
    random = np.random.default_rng(0)
    z, direction = random.normal(size=(2, 6, head.units))
    y = head.targets(random.integers(max(2, head.units), size=6), smoothing=0.1)
    outputs = np.asarray(keras.activations.get(head.output)(tf.constant(z)))
    if head.loss != "cross_entropy":
        each = keras.losses.mean_squared_error(y, outputs) * (10 if head.loss == "sse" else 1)
    elif head.output == "softmax":
        each = keras.losses.categorical_crossentropy(y, outputs)
    elif head.output == "tanh":
        each = keras.losses.binary_crossentropy((y + 1) / 2, (outputs + 1) / 2)
    else:
        each = keras.losses.binary_crossentropy(y, outputs) * head.units

    cost, blame = graph_cost_and_blame(head, z, y)
    assert [head.cost(z, y), cost] == pytest.approx([np.mean(each)] * 2, rel=1e-5)
    np.testing.assert_allclose(head.blame(z, y), blame, atol=1e-6)
    slope = slope_along(lambda scores: head.cost(scores, y), z, direction)
    assert np.vdot(head.blame(z, y), direction) == pytest.approx(slope, abs=1e-6)


def test_label_smoothing_agrees_with_keras():
    head, labels = Head(10, "softmax", "cross_entropy"), np.arange(5)
    z = np.random.default_rng(0).normal(size=(5, 10))
    loss = keras.losses.CategoricalCrossentropy(from_logits=True, label_smoothing=0.2)
    expected = float(loss(np.eye(10)[labels], z))
    assert head.cost(z, head.targets(labels, 0.2)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("head", [each for each in HEADS if each.loss == "cross_entropy"], ids=str)
def test_saturated_cross_entropy_stays_finite_and_keeps_its_slope(head):
    z = np.full((1, head.units), -1e4, np.float32)
    z[0, 0] = 1e4
    right, wrong = (head.targets(np.array([label])) for label in (0, 1))
    if head.units == 1:
        right, wrong = wrong, right
    for judge in graph_cost_and_blame, lambda head, z, y: (head.cost(z, y), head.blame(z, y)):
        cost, blame = judge(head, z, right)
        assert cost == 0 and not blame.any()
        cost, blame = judge(head, z, wrong)
        assert cost == (1e4 if head == Head(1, "sigmoid", "cross_entropy") else 2e4)
        assert blame[0, 0] == (2 if head.output == "tanh" else 1)
    assert head.probabilities(z).sum() == head.probabilities(z).max() == 1


@pytest.mark.parametrize("optimiser", SETTINGS["optimiser"].options)
def test_optimiser_steps_agree_with_keras(optimiser):
    spec = Spec(
        optimiser=optimiser, beta1=0.8, beta2=0.95, rate=0.1, schedule="exponential", decay=0.01
    )
    rate = keras.optimizers.schedules.ExponentialDecay(0.1, 1000, 0.01)
    oracle = {
        "sgd": keras.optimizers.SGD(rate),
        "momentum": keras.optimizers.SGD(rate, momentum=0.8),
        "adam": keras.optimizers.Adam(rate, beta_1=0.8, beta_2=0.95),
    }[optimiser]
    # Gradients as small as epsilon show where it is added.
    gradients = np.random.default_rng(0).normal(size=(12, 4)) * [1, 1e-3, 1e-7, 0]
    ((weight, *memory),) = fresh_state(spec, [np.zeros(4, np.float32)])
    theirs = keras.Variable(weight.copy())
    rates = np.concatenate([block_rates(spec, 0, block, 6) for block in range(2)])
    for gradient, rate in zip(gradients.astype(np.float32), rates, strict=True):
        update(optimiser, weight, gradient, memory, rate, spec.beta1, spec.beta2)
        oracle.apply([tf.constant(gradient)], [theirs])
        np.testing.assert_allclose(weight, theirs.numpy(), rtol=1e-4)


def test_schedules_agree_with_keras_and_restart_with_each_segment():
    schedules, done = keras.optimizers.schedules, np.arange(2000)
    rising = schedules.PolynomialDecay(0.0, 500, end_learning_rate=0.3)
    falling = schedules.PolynomialDecay(0.3, 1500, end_learning_rate=0.0)
    for schedule, expected in {
        "constant": 0.3,
        "exponential": schedules.ExponentialDecay(0.3, 1000, 0.5)(done),
        "one_cycle": np.concatenate([rising(done[:500] + 1), falling(done[:1500])]),
    }.items():
        rates = plan.rates(Spec(schedule=schedule, decay=0.5), Segment(70, 2000, 0.3), 70 + done)
        np.testing.assert_allclose(rates, expected, atol=1e-6)


@pytest.mark.parametrize("steps", [1, 2, 3, 4, 5])
def test_every_step_of_a_tiny_cycle_learns(steps):
    rates = plan.rates(Spec(schedule="one_cycle"), Segment(0, steps, 0.3), np.arange(steps))
    assert rates.min() > 0 and rates.max() == 0.3


def test_warping_agrees_with_scipy():
    random, images = np.random.default_rng(0), mnist.training().images[:20]
    right, down = random.uniform(-3, 3, (2, 20))
    degrees, zoom = random.uniform(-180, 180, 20), random.uniform(0.7, 1.3, 20)
    warped = distort.warp(images, right, down, degrees, zoom)
    for at, image in enumerate(images.astype(float)):
        cos, sin = np.cos(np.radians(degrees[at])), np.sin(np.radians(degrees[at]))
        back = np.linalg.inv(zoom[at] * np.array([[cos, -sin], [sin, cos]]))  # in (row, column)
        offset = 13.5 - back @ (13.5 + np.array([down[at], right[at]]))
        expected = ndimage.affine_transform(image, back, offset, order=1)
        np.testing.assert_allclose(warped[at], expected, atol=1.01)  # whole grey levels


def test_warping_by_whole_pixels_and_right_angles_is_exact():
    images = mnist.training().images[:5]
    np.testing.assert_array_equal(distort.warp(images), images)
    shifted = ndimage.shift(images, (0, -2, 3), order=0)
    np.testing.assert_array_equal(distort.warp(images, right=3, down=-2), shifted)
    turned = np.rot90(images, axes=(1, 2)).astype(int)
    np.testing.assert_allclose(distort.warp(images, degrees=90), turned, atol=1)
