"""A trained network as a .keras file, made of stock layers only. docs/export.md describes it."""

import nnplay.engine.library  # noqa: F401 (sets TensorFlow up before Keras imports it)

# isort: split
from pathlib import Path
from tempfile import TemporaryDirectory

import keras
from keras import KerasTensor, layers, ops

from nnplay.data import examples
from nnplay.data.mnist import SIDE
from nnplay.layers import Layer, Weights
from nnplay.network import head_of, layers_of
from nnplay.spec import Spec

FEATURES = {
    "x": lambda x, y: x,
    "y": lambda x, y: y,
    "xx": lambda x, y: x * x,
    "yy": lambda x, y: y * y,
    "xy": lambda x, y: x * y,
    "sinx": lambda x, y: ops.sin(x),
    "siny": lambda x, y: ops.sin(y),
}


def keras_file(spec: Spec, weights: Weights) -> bytes:
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.keras")
        keras_model(spec, weights).save(path)
        return path.read_bytes()


def keras_model(spec: Spec, weights: Weights) -> keras.Model:
    """From raw images or points to one probability a class, or to a number in its own units."""
    inputs, x = _points(spec) if spec.kind == "xor" else _images(spec)
    *hidden, last = layers_of(spec)
    for layer in hidden:
        x = _layer(layer)(x)
    scores = layers.Dense(last.units, name="scores")(x)
    model = keras.Model(inputs, _answers(spec, scores), name=f"nnplay_{spec.kind}")
    model.set_weights(weights)
    return model


def _points(spec: Spec) -> tuple[KerasTensor, KerasTensor]:
    # A table's columns can be large numbers that differ little, such as times. They become
    # float32 only once they are standardised.
    inputs = points = keras.Input((2,), dtype="float64", name="points")
    if spec.dataset == "table":
        plane = examples.plane(spec)
        points = ops.cast((points - plane.centre[:2]) / plane.spread[:2], "float32")
    x, y = ops.split(points, 2, axis=1)
    return inputs, ops.concatenate([FEATURES[name](x, y) for name in spec.features], axis=1)


def _images(spec: Spec) -> tuple[KerasTensor, KerasTensor]:
    inputs = keras.Input((SIDE, SIDE), name="images")
    pixels = layers.Flatten()(layers.Rescaling(*examples.pixel_scale(spec))(inputs))
    if spec.shuffle_pixels:
        pixels = ops.take(pixels, examples.pixel_order(), axis=1)
    return inputs, layers.Reshape((SIDE, SIDE, 1))(pixels) if spec.kind == "cnn" else pixels


def _layer(layer: Layer) -> keras.Layer:
    activation = ops.sin if layer.activation == "sine" else layer.activation
    if layer.kind == "dense":
        return layers.Dense(layer.units, activation)
    if layer.kind == "conv":
        return layers.Conv2D(
            layer.units, layer.size, layer.stride, layer.padding, activation=activation
        )
    if layer.kind == "flatten":
        return layers.Flatten()
    return (layers.MaxPooling2D if layer.kind == "max" else layers.AveragePooling2D)(layer.size)


def _answers(spec: Spec, z: KerasTensor) -> KerasTensor:
    """What `Head.probabilities` makes of the raw scores."""
    head = head_of(spec)
    if head.output == "linear":
        plane = examples.plane(spec)
        return ops.cast(z, "float64") * plane.spread[2:] + plane.centre[2:]
    if head.output == "tanh":
        z = layers.Rescaling(2.0)(z)
    if head.units == 1:
        return ops.sigmoid(ops.concatenate([-z, z], axis=1))
    return layers.Softmax()(z if head.output == "softmax" else ops.log_sigmoid(z))
