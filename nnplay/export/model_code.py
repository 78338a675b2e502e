"""The part of an exported script that builds the network."""

from nnplay.data import distort, mnist
from nnplay.data.mnist import SIDE
from nnplay.export.data_code import wrapped
from nnplay.layers import Layer
from nnplay.network import dropout_positions, head_of, initial_weights, layers_of
from nnplay.spec import Spec

POOLS = {"max": "MaxPooling2D", "average": "AveragePooling2D"}


def model_code(spec: Spec) -> str:
    options = _layer_options(spec)
    lines = []
    if options:
        lines += [
            "def options():",
            '    """Made anew for each layer: a shared initialiser would repeat its numbers."""',
            "    return {",
            *(f'        "{name}": {value},' for name, value in options.items()),
            "    }\n\n",
        ]
    if spec.shuffle_pixels:
        lines.append(f"order = np.random.default_rng(0).permutation({SIDE**2})  # of the pixels")
    stack = [*_input_layers(spec), *_network_layers(spec, ["**options()"] if options else [])]
    lines += [
        "model = keras.Sequential(",
        "    [",
        *(f"        {line}" if line.startswith("#") else f"        {line}," for line in stack),
        "    ]",
        ")",
    ]
    if _is_edited(spec):
        lines += _starting_weights(spec)
    return "\n".join([*lines, "model.summary()"])


def _is_edited(spec: Spec) -> bool:
    return any(segment.edit for segment in spec.then)


def _layer_options(spec: Spec) -> dict[str, str]:
    """Only what differs from Keras's defaults."""
    scale = spec.init_scale
    kernel = {
        "uniform": f"keras.initializers.RandomUniform({-scale}, {scale})",
        "normal": f"keras.initializers.RandomNormal(stddev={scale})",
        "truncated": f"keras.initializers.TruncatedNormal(stddev={scale})",
        "glorot": None,
        "he": '"he_uniform"',
        "zeros": '"zeros"',
    }[spec.init]
    options = {}
    if kernel and not _is_edited(spec):
        options["kernel_initializer"] = kernel
    if spec.init_bias and not _is_edited(spec):
        options["bias_initializer"] = f"keras.initializers.Constant({spec.init_bias})"
    if spec.l1 or spec.l2:
        options["kernel_regularizer"] = f"keras.regularizers.L1L2(l1={spec.l1}, l2={spec.l2})"
    return options


def _input_layers(spec: Spec) -> list[str]:
    if spec.kind == "xor":
        return [f"keras.Input(shape=({len(spec.features)},))"]
    picture = f"layers.Reshape(({SIDE}, {SIDE}, 1))"
    stack = [f"keras.Input(shape=({SIDE}, {SIDE}))"]
    if spec.augment:
        shift, black = f"{distort.MAX_SHIFT} / {SIDE}", 'fill_mode="constant"'
        stack += [
            picture,
            f"layers.RandomRotation({distort.MAX_DEGREES} / 360, {black})",
            f"layers.RandomZoom({distort.MAX_ZOOM}, {black})",
            f"layers.RandomTranslation({shift}, {shift}, {black})",
        ]
    if spec.standardise:
        mean, deviation = mnist.PIXEL_MEAN, mnist.PIXEL_DEVIATION
        stack.append(f"layers.Rescaling(1 / (255 * {deviation}), offset=-{mean} / {deviation})")
    else:
        stack.append("layers.Rescaling(1 / 255)")
    if spec.kind == "mlp" or spec.shuffle_pixels:
        stack.append("layers.Flatten()")
    if spec.shuffle_pixels:
        stack.append("layers.Lambda(lambda pixels: keras.ops.take(pixels, order, axis=1))")
    if spec.kind == "cnn" and (spec.shuffle_pixels or not spec.augment):
        stack.append(picture)
    return stack


def _network_layers(spec: Spec, options: list[str]) -> list[str]:
    *hidden, last = layers_of(spec)
    stack = []
    for position, layer in enumerate(hidden):
        stack.append(_layer(layer, layer.activation, options))
        if position in dropout_positions(spec):
            stack.append(f"layers.Dropout({spec.dropout})")
    head = head_of(spec)
    if head.loss != "cross_entropy":
        return [*stack, _layer(last, head.output, options)]
    stack += [f"# Raw scores: the loss applies the {head.output}.", _layer(last, "linear", options)]
    if head.output == "tanh":
        stack += ["# As a probability, tanh(z) is sigmoid(2z).", "layers.Rescaling(2.0)"]
    return stack


def _layer(layer: Layer, activation: str, options: list[str]) -> str:
    if layer.kind == "flatten":
        return "layers.Flatten()"
    if layer.kind in POOLS:
        return f"layers.{POOLS[layer.kind]}({layer.size})"
    arguments = [str(layer.units)]
    if layer.kind == "conv":
        arguments.append(str(layer.size))
    if layer.stride > 1:
        arguments.append(f"strides={layer.stride}")
    if layer.padding == "same":
        arguments.append('padding="same"')
    if activation != "linear":
        function = "keras.ops.sin" if activation == "sine" else f'"{activation}"'
        arguments.append(f"activation={function}")
    name = "Conv2D" if layer.kind == "conv" else "Dense"
    return f"layers.{name}({', '.join(arguments + options)})"


def _starting_weights(spec: Spec) -> list[str]:
    words = (f"{weight!s}," for array in initial_weights(spec) for weight in array.flat)
    return [
        "# A weight edited by hand means the same only if training starts where the app's did.",
        f"start = iter([\n{wrapped(words, indent='    ')}\n])",
        "for weight in model.weights:",
        '    weight.assign(np.fromiter(start, "float32", np.prod(weight.shape))'
        ".reshape(weight.shape))",
    ]
