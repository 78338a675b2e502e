"""Training the shipped handwriting reader. docs/reading.md explains the recipe."""

from pathlib import Path

import numpy as np

from nnplay.data import mnist
from nnplay.engine.library import tf
from nnplay.errors import InputError
from nnplay.layers import Layer, Weights
from nnplay.reading.examples import batches
from nnplay.reading.network import LAYERS, Reader, read

STEPS = 9_000
PEAK_RATE, WEIGHT_DECAY, DROPOUT = 0.003, 0.05, 0.2
EPSILON = 1e-3  # keeps batch normalisation from dividing by zero
MEMORY = 0.98  # of the running means and variances


class Normalised:
    """A learning layer followed by batch normalisation, which stands in for its bias."""

    def __init__(self, layer: Layer, random: np.random.Generator) -> None:
        self.layer = layer
        spread = np.prod(layer.kernel_shape[:-1]) ** -0.5
        self.kernel = tf.Variable(random.normal(0, spread, layer.kernel_shape), dtype=tf.float32)
        self.scale = tf.Variable(tf.ones(layer.units))
        self.shift = tf.Variable(tf.zeros(layer.units))
        self.mean = tf.Variable(tf.zeros(layer.units))
        self.variance = tf.Variable(tf.ones(layer.units))

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        if self.layer.kind == "conv":
            z = tf.nn.conv2d(x, self.kernel, self.layer.stride, self.layer.padding.upper())
        else:
            z = (x @ self.kernel)[:, None, None]
        # Keras's own layer is not fused into one operation, and is far slower on a CPU.
        z, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            z, self.scale, self.shift, epsilon=EPSILON
        )
        self.mean.assign(MEMORY * self.mean + (1 - MEMORY) * mean)
        self.variance.assign(MEMORY * self.variance + (1 - MEMORY) * variance)
        return z if self.layer.kind == "conv" else z[:, 0, 0]

    def folded(self) -> Weights:
        """The plain kernel and bias that do the same once training is over."""
        gain = self.scale / tf.sqrt(self.variance + EPSILON)
        return [(self.kernel * gain).numpy(), (self.shift - self.mean * gain).numpy()]


def _features(learners: list[Normalised], x: tf.Tensor, kept: tf.Tensor) -> tf.Tensor:
    remaining = iter(learners)
    for layer in LAYERS[:-1]:
        if layer.learns:
            x = tf.nn.relu(next(remaining)(x))
        elif layer.kind == "max":
            x = tf.nn.max_pool2d(x, layer.size, layer.size, "VALID")
        else:
            x = tf.reshape(x, (-1, *layer.outputs))
    return x * kept


def train_reader(path: Path, seed: int, steps: int = STEPS) -> None:
    """Train from scratch, printing progress, and save the weights at `path`."""
    import keras  # only after engine.library has set TensorFlow up

    random = np.random.default_rng([seed, 1])
    hidden = [Normalised(layer, random) for layer in LAYERS[:-1] if layer.learns]
    kernel = tf.Variable(random.normal(0, 0.05, LAYERS[-1].kernel_shape), dtype=tf.float32)
    bias = tf.Variable(tf.zeros(10))
    variables = [kernel, bias, *(v for own in hidden for v in (own.kernel, own.scale, own.shift))]
    warm_up = steps // 20
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, steps - warm_up, warmup_target=PEAK_RATE, warmup_steps=warm_up
    )
    optimiser = keras.optimizers.AdamW(rate, weight_decay=WEIGHT_DECAY, beta_2=0.99)
    optimiser.build(variables)

    @tf.function
    def learn(images: tf.Tensor, targets: tf.Tensor, kept: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            scores = _features(hidden, images, kept) @ kernel + bias
            cost = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(targets, scores))
        optimiser.apply(tape.gradient(cost, variables), variables)

    def weights() -> Weights:
        return [*(array for own in hidden for array in own.folded()), kernel.numpy(), bias.numpy()]

    try:  # before the long work, not after it
        path.open("ab").close()
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error
    for step, (images, targets) in enumerate(batches(steps, seed), 1):
        kept = (random.random((len(images), *LAYERS[-1].inputs)) > DROPOUT) / (1 - DROPOUT)
        learn(images, targets, kept.astype(np.float32))
        if step % 1500 == 0 or step == steps:
            digits = mnist.validation()
            guesses = [guess.digit for guess in read(digits.images, Reader(LAYERS, weights()))]
            accuracy = np.mean(guesses == digits.labels)
            print(f"step {step} of {steps}: {accuracy:.2%} on MNIST validation", flush=True)
    with path.open("wb") as file:
        np.savez(file, *(array.astype(np.float16) for array in weights()))
