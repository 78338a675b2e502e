"""Keras's `fit`, as it comes and at its best."""

import time
from collections.abc import Callable
from statistics import median
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from benchmarks.peers import all_of_mnist, enough, inputs, one_round
from nnplay.data import examples, mnist
from nnplay.network import dropout_positions, layers_of
from nnplay.spec import Spec


class Epochs(keras.callbacks.Callback):
    """Times each epoch, and stops once `done`, which is not timed, says so."""

    def __init__(self, done: Callable[[list[float]], bool]) -> None:
        super().__init__()
        self.done = done
        self.seconds: list[float] = []

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.started = time.perf_counter()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.seconds.append(time.perf_counter() - self.started)
        self.model.stop_training = self.done(self.seconds)


def compiled(spec: Spec, **options: Any) -> keras.Model:
    model = keras.Sequential([keras.Input(layers_of(spec)[0].inputs)])
    for index, layer in enumerate(layers_of(spec)):
        if layer.kind == "conv":
            shape = {"kernel_size": layer.size, "padding": layer.padding}
            model.add(layers.Conv2D(layer.units, activation=layer.activation, **shape))
        elif layer.kind == "dense":
            model.add(layers.Dense(layer.units, layer.activation))
        else:
            model.add(layers.MaxPooling2D() if layer.kind == "max" else layers.Flatten())
        if index in dropout_positions(spec):
            model.add(layers.Dropout(spec.dropout))
    binary = layers_of(spec)[-1].units == 1
    loss = keras.losses.BinaryCrossentropy if binary else keras.losses.SparseCategoricalCrossentropy
    optimiser = keras.optimizers.Adam if spec.optimiser == "adam" else keras.optimizers.SGD
    model.compile(optimiser(spec.rate), loss(from_logits=True), **options)
    return model


def throughput(spec: Spec) -> float:
    """With no option but silence. On the plane an epoch is the points; on MNIST, one round."""
    x, y = examples.training(spec) if spec.kind == "xor" else one_round(spec)
    epochs = Epochs(enough)
    compiled(spec).fit(x, y, spec.batch, epochs=10_000, verbose=0, callbacks=[epochs])
    return len(x) / median(epochs.seconds[1:])


def best_throughput(spec: Spec) -> float:
    """Cached batches, and a whole round in one call. XLA helps dense layers, not convolutions."""
    x, y = one_round(spec)
    steps, epochs = len(x) // spec.batch, Epochs(enough)
    batches = tf.data.Dataset.from_tensor_slices((x, y)).batch(spec.batch, drop_remainder=True)
    model = compiled(spec, steps_per_execution=steps, jit_compile=spec.kind != "cnn")
    options = {"epochs": 10_000, "steps_per_epoch": steps, "shuffle": False, "verbose": 0}
    model.fit(batches.cache().repeat(), callbacks=[epochs], **options)
    return len(x) / median(epochs.seconds[1:])


def fit_seconds(spec: Spec, epochs: int, repeats: int) -> list[float]:
    """From building the model to the end of `fit`, on the 55,000 training images."""
    images, labels = mnist.training()
    x, times = inputs(spec, images), []
    for _ in range(repeats):
        started = time.perf_counter()
        compiled(spec).fit(x, labels, spec.batch, epochs=epochs, verbose=0)
        times.append(time.perf_counter() - started)
    return times


def convnet_to(accuracy: float, most_epochs: int) -> tuple[float, list[float]]:
    """keras.io's "Simple MNIST convnet", until an epoch ends at this test accuracy.

    Returns the accuracy and each epoch's seconds. It trains on nine tenths of the images, as the
    recipe does, but is spared validating on the rest.
    """
    spec = Spec("cnn")
    (x, y), (images, labels) = all_of_mnist(spec), mnist.test()
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input(x.shape[1:])])
    for filters in (32, 64):
        model.add(layers.Conv2D(filters, 3, activation="relu"))
        model.add(layers.MaxPooling2D())
    for layer in (layers.Flatten(), layers.Dropout(0.5), layers.Dense(10, "softmax")):
        model.add(layer)
    model.compile("adam", "sparse_categorical_crossentropy")
    reached = [0.0]

    def done(_: list[float]) -> bool:
        guesses = model.predict(inputs(spec, images), 250, verbose=0).argmax(axis=1)
        reached.append(float(np.mean(guesses == labels)))
        return reached[-1] >= accuracy

    epochs = Epochs(done)
    model.fit(x[:54_000], y[:54_000], 128, most_epochs, verbose=0, callbacks=[epochs])
    return reached[-1], epochs.seconds
