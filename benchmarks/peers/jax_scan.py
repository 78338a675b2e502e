"""JAX, with a whole round of steps compiled into one `scan`."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from benchmarks.peers import one_round, steady_rate
from nnplay.layers import with_weights
from nnplay.network import dropout_positions, initial_weights, layers_of
from nnplay.spec import Spec

ACTIVATIONS = {"relu": jax.nn.relu, "tanh": jnp.tanh, "sigmoid": jax.nn.sigmoid}


def cost(weights: list, spec: Spec, x: Any, y: Any, step: Any) -> Any:
    for index, (layer, own) in enumerate(with_weights(layers_of(spec), weights)):
        if layer.kind == "conv":
            axes, padding = ("NHWC", "HWIO", "NHWC"), layer.padding.upper()
            x = jax.lax.conv_general_dilated(x, own[0], (1, 1), padding, dimension_numbers=axes)
            # Pooled here, before the bias and ReLU: the same result on a quarter of the values.
            side = x.shape[1] // 2
            x = x.reshape(len(x), side, 2, side, 2, -1).max(axis=(2, 4)) + own[1]
        elif layer.kind == "dense":
            x = x.reshape(len(x), -1) @ own[0] + own[1]
        if layer.activation != "linear":
            x = ACTIVATIONS[layer.activation](x)
        if index in dropout_positions(spec):
            kept = jax.random.bernoulli(jax.random.key(step), 1 - spec.dropout, x.shape)
            x = x * kept / (1 - spec.dropout)
    if x.shape[1] == 1:
        return jnp.mean(jax.nn.softplus(x[:, 0]) - y * x[:, 0])
    return -jnp.mean(jnp.sum(jax.nn.log_softmax(x) * jax.nn.one_hot(y, x.shape[1]), axis=1))


def update(spec: Spec, state: tuple, batch: tuple) -> tuple[tuple, None]:
    weights, means, squares, step = state
    slopes, step = jax.grad(cost)(weights, spec, *batch, step), step + 1
    if spec.optimiser == "adam":
        first, second = spec.beta1, spec.beta2
        means = jax.tree.map(lambda old, new: first * old + (1 - first) * new, means, slopes)
        squares = jax.tree.map(
            lambda old, new: second * old + (1 - second) * new**2, squares, slopes
        )
        unbias = jnp.sqrt(1 - second**step) / (1 - first**step)
        slopes = jax.tree.map(lambda m, v: unbias * m / (jnp.sqrt(v) + 1e-7), means, squares)
    weights = jax.tree.map(lambda weight, slope: weight - spec.rate * slope, weights, slopes)
    return (weights, means, squares, step), None


def throughput(spec: Spec) -> float:
    """XLA runs convolutions slowly inside a loop on a CPU, so a CNN takes one call a step."""
    x, y = (jnp.asarray(each).reshape(-1, spec.batch, *each.shape[1:]) for each in one_round(spec))
    weights = [jnp.asarray(each) for each in initial_weights(spec)]
    means, squares = (jax.tree.map(jnp.zeros_like, weights) for _ in range(2))
    state = weights, means, squares, jnp.int32(0)
    if spec.kind == "cnn":
        call, pieces = partial(update, spec), list(zip(x, y, strict=True))
    else:
        call, pieces = partial(jax.lax.scan, partial(update, spec)), [(x, y)]
    compiled = jax.jit(call, donate_argnums=0)

    def work() -> int:
        nonlocal state
        for piece in pieces:
            state, _ = compiled(state, piece)
        jax.block_until_ready(state)
        return y.size

    return steady_rate(work)
