"""Many training steps as one TensorFlow graph.

Weights and settings are arguments, and widths are left open. A new width, rate or seed therefore
reuses the graph, and only a new `Structure` is traced.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from nnplay.engine import spectral
from nnplay.engine.library import tf
from nnplay.engine.structure import Operation, Structure
from nnplay.scratch.activations import ACTIVATIONS
from nnplay.scratch.costs import Head
from nnplay.scratch.optimisers import EPSILON, MEMORIES

CACHED_GRAPHS = 32  # each holds a few megabytes


class Numbers(NamedTuple):
    scale: Any
    shift: Any
    beta1: Any
    beta2: Any
    l1: Any
    l2: Any


def _activate(name: str, z: tf.Tensor) -> tf.Tensor:
    return z if name == "linear" else attrgetter(ACTIVATIONS[name].in_tensorflow)(tf)(z)


def _weighted_sums(how: Operation, x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    left, right, bias = (kernel, x, tf.expand_dims(bias, -1)) if how.turned else (x, kernel, bias)
    if how.tiny:
        return tf.reduce_sum(tf.expand_dims(left, -1) * right, axis=-2) + bias
    return tf.matmul(left, right) + bias


def _convolve(operation: Operation, x: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    if operation.window:
        return spectral.convolve(x, kernel, operation.window)
    stride = operation.stride
    if operation.single_pixel and stride > 1:  # oneDNN gets such a filter's gradient wrong
        x, stride = x[:, ::stride, ::stride], 1
    return tf.nn.conv2d(x, kernel, stride, operation.padding.upper())


def forward(
    operations: Sequence[Operation], weights: Sequence[tf.Tensor], x: tf.Tensor, masks: dict
) -> tuple[tf.Tensor, tf.Tensor]:
    """The last layer's inputs, and the raw scores."""
    remaining = iter(weights)
    turn = tf.transpose if operations[0].turned else lambda array: array
    x = turn(x)
    if operations[0].kind == "conv":
        x = tf.reshape(x, [-1, 28, 28, 1])
    for position, operation in enumerate(operations):
        last_inputs, activation = x, operation.activation
        if operation.kind == "dense":
            sums = _weighted_sums(operation, x, next(remaining), next(remaining))
            x = _activate(activation, sums)
        elif operation.kind == "conv":
            x = _convolve(operation, x, next(remaining))
            pooling = operations[position + 1].kind
            # The largest sum gives the largest output, so pooling first saves three quarters.
            pool_first = pooling == "max" and ACTIVATIONS[activation].increasing
            x = tf.nn.max_pool2d(x, 2, 2, "VALID") if pool_first else x
            x = _activate(activation, tf.nn.bias_add(x, next(remaining)))
            if pooling in ("max", "average") and not pool_first:
                x = (tf.nn.max_pool2d if pooling == "max" else tf.nn.avg_pool2d)(x, 2, 2, "VALID")
        elif operation.kind == "flatten":
            x = tf.reshape(x, [tf.shape(x)[0], -1])
        if position in masks:
            x *= turn(masks[position])
    return last_inputs, turn(x)


def costs(head: Head, z: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
    """Terms whose sum is the total cost of the batch."""
    if head.loss != "cross_entropy":
        outputs = tf.nn.softmax(z) if head.output == "softmax" else _activate(head.output, z)
        return tf.square(outputs - y) / (head.units if head.loss == "mse" else 1)
    if head.output == "softmax":
        return -y * tf.nn.log_softmax(z)
    if head.output == "tanh":
        z, y = 2 * z, (y + 1) / 2
    return tf.nn.softplus(z) - y * z


def _update(optimiser: str, slots: list, gradient: tf.Tensor, rate: tf.Tensor, n: Numbers) -> None:
    handles = [variable.handle for variable in slots]
    if optimiser == "sgd":
        tf.raw_ops.ResourceApplyGradientDescent(var=handles[0], alpha=rate, delta=gradient)
    elif optimiser == "momentum":
        tf.raw_ops.ResourceApplyKerasMomentum(
            var=handles[0], accum=handles[1], lr=rate, grad=gradient, momentum=n.beta1
        )
    else:
        # fmt: off
        tf.raw_ops.ResourceApplyAdam(  # the powers are 0 because `rate` is corrected already
            var=handles[0], m=handles[1], v=handles[2], beta1_power=0.0, beta2_power=0.0,
            lr=rate, beta1=n.beta1, beta2=n.beta2, epsilon=EPSILON, grad=gradient)
        # fmt: on


def _step(
    shape: Structure, slots: list, x: Any, y: Any, masks: list, rate: Any, n: Numbers
) -> tf.Tensor:
    """One update. Returns its cost, accuracy and each kernel's sum of squared gradients."""
    weights = [own[0].value() for own in slots]
    if shape.digits:
        x = tf.cast(x, tf.float32) * n.scale + n.shift
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(weights)
        _, z = forward(shape.operations, weights, x, dict(zip(shape.masked, masks, strict=True)))
        if not shape.stacked:
            z.set_shape(y.shape)
        terms = costs(shape.head, z, y)
    gradients = tape.gradient(terms, weights, tf.fill(tf.shape(terms), 1 / shape.batch))

    totals = tf.zeros([])
    if shape.digits:
        right = tf.cast(tf.argmax(z, 1) == tf.argmax(y, 1), tf.float32)
        squares = [2 * tf.nn.l2_loss(gradient) for gradient in gradients[::2]]
        totals = tf.stack([tf.reduce_sum(terms) / shape.batch, tf.reduce_mean(right), *squares])
    if shape.penalised:
        for index in range(0, len(weights), 2):
            gradients[index] += n.l1 * tf.sign(weights[index]) + 2 * n.l2 * weights[index]
    # Updates work in place only once nothing else reads the old weights; otherwise they copy.
    with tf.control_dependencies(gradients):
        for own, gradient in zip(slots, gradients, strict=True):
            _update(shape.optimiser, own, gradient, rate, n)
    return totals


def _open(rank: int, dtype: tf.DType = tf.float32) -> tf.TensorSpec:
    return tf.TensorSpec([None] * rank, dtype)


def variable(value: Any) -> tf.Variable:
    return tf.Variable(value, shape=[None] * value.ndim, trainable=False)


def _ranks(operations: Sequence[Operation], stacked: bool = False) -> list[int]:
    ranks = {"conv": (4, 1), "dense": (3, 3) if stacked else (2, 1)}
    return [rank for operation in operations for rank in ranks.get(operation.kind, ())]


@lru_cache(maxsize=CACHED_GRAPHS)
def training_loop(shape: Structure, compiled: bool) -> Callable[..., tf.Tensor]:
    """Runs steps `first` to `last` of a block, and adds to `totals`."""

    def loop(slots: list, block: tuple, rates: Any, span: Any, numbers: Any, totals: Any) -> Any:
        pool, rows, y, masks = block
        n, (first, last) = Numbers(*tf.unstack(numbers)), tf.unstack(span)

        def body(step: tf.Tensor, totals: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            own_masks = masks if shape.padded else [tf.gather(mask, step) for mask in masks]
            batch = tf.gather(pool, tf.gather(rows, step)), tf.gather(y, step)
            added = _step(shape, slots, *batch, own_masks, tf.gather(rates, step), n)
            return step + 1, totals + added if shape.digits else totals

        return tf.while_loop(
            lambda step, _: step < last, body, (first, totals), parallel_iterations=1
        )[1]

    ranks = _ranks(shape.operations, shape.stacked)
    copies = 1 + MEMORIES[shape.optimiser]
    return tf.function(loop, autograph=False, jit_compile=compiled).get_concrete_function(
        [[variable(tf.zeros([1] * rank)) for _ in range(copies)] for rank in ranks],
        (
            _open(2, tf.uint8 if shape.digits else tf.float32),
            tf.TensorSpec([None, shape.batch], tf.int32),
            tf.TensorSpec([None, shape.batch, shape.head.units]),
            [_open(2 if shape.padded and not shape.stacked else 3) for _ in shape.masked],
        ),
        _open(1),
        tf.TensorSpec([2], tf.int32),
        tf.TensorSpec([len(Numbers._fields)]),
        tf.TensorSpec([2 + len(ranks) // 2]),
    )


@lru_cache(maxsize=CACHED_GRAPHS // 2)
def prediction(operations: tuple[Operation, ...]) -> Callable[..., tuple[tf.Tensor, tf.Tensor]]:
    def predict(weights: list, x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return forward(operations, weights, x, {})

    weights = [_open(rank) for rank in _ranks(operations)]
    return tf.function(predict, autograph=False).get_concrete_function(weights, _open(2))
