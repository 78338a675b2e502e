"""The animated pictures of a run on MNIST."""

import numpy as np

from nnplay.data import mnist
from nnplay.figures import curves, digits, scene, style, surface
from nnplay.figures.scene import Grid, Scene
from nnplay.figures.style import Json, figure, packed, percent
from nnplay.insight import projection
from nnplay.network import head_of
from nnplay.recording import Recording

MAP_SIDE = 24


def training(recording: Recording, previous: Recording | None) -> Scene:
    spec, (images, labels) = recording.spec, mnist.validation()

    def panels() -> list[Json]:
        items = [
            digits.digit(image) for image in images[: len(recording.frames[0].arrays["guesses"])]
        ]
        return [
            scene.tiles("Digits it has not seen", items, columns=4, note="true → predicted"),
            curves.live_curve(spec, "cost", previous),
            curves.live_curve(spec, "accuracy", None),
        ]

    def frame(index: int) -> Json:
        moment = recording.frames[index]
        guesses = zip(labels, moment.arrays["guesses"], strict=False)
        return {
            **curves.moment(spec, moment),
            "stats": [
                ("Before training", percent(recording.frames[0].held_accuracy)),
                ("Training cost", f"{moment.cost:.4g}"),
                ("Training accuracy", percent(moment.accuracy)),
                ("Validation accuracy", percent(moment.held_accuracy)),
            ],
            "panels": [
                {"items": [digits.verdict(true, guess) for true, guess in guesses]},
                curves.curve_patch(moment, "cost"),
                curves.curve_patch(moment, "accuracy"),
            ],
        }

    return Scene(panels, frame, Grid(("a b", "a c"), "2fr 3fr"))


def weights(recording: Recording) -> Scene:
    """Of a finished run: the first layer as pictures, and every layer's sizes."""
    spec = recording.spec

    def panels() -> list[Json]:
        title = "First-layer filters" if spec.kind == "cnn" else "First-layer weights"
        return [
            scene.tiles(title, [{}], columns=1, note="blue: positive · orange: negative"),
            scene.plot("Size of the weights", curves.sizes(recording, "weight_sizes"), cursor=True),
            scene.plot(
                "Size of the gradients", curves.sizes(recording, "gradient_sizes"), cursor=True
            ),
        ]

    def frame(index: int) -> Json:
        moment = recording.frames[index]
        kernel = moment.arrays["first"]
        side = len(kernel) if spec.kind == "cnn" else mnist.SIDE
        maps = style.scaled(kernel.reshape(side, side, -1), axis=(0, 1))
        item = {"src": digits.Montage(maps.shape[-1], side).picture(maps)}
        return {**curves.moment(spec, moment), "panels": [{"items": [item]}, {}, {}]}

    return Scene(panels, frame, Grid(("a b", "a c")))


def digit_map(recording: Recording) -> Scene:
    spec, reach = recording.spec, projection.REACH
    line = np.linspace(-reach, reach, MAP_SIDE)
    grid = np.stack(np.meshgrid(line, line), axis=-1)

    def panels() -> list[Json]:
        traces = [
            {"type": "scatter", "mode": "text", "text": str(label), "hoverinfo": "skip"}
            | {"textfont": {"color": colour, "size": 15, "weight": "bold"}}
            for label, colour in enumerate(style.CLASS_COLOURS)
        ]
        hidden_axis = {"visible": False, "range": [-reach, reach]}
        chart = figure(
            traces,
            xaxis=hidden_axis,
            yaxis=hidden_axis,
            images=surface.backdrop(np.full(2, -reach), np.full(2, reach)),
            margin=dict.fromkeys("lrtb", 0),
        )
        return [
            scene.plot("The last hidden layer, seen flat", chart, square=True),
            curves.live_curve(spec, "accuracy", None),
        ]

    def frame(index: int) -> Json:
        moment = recording.frames[index]
        points, labels, origin, slopes = projection.project(moment)
        places = [points[labels == label].T for label in range(10)]
        flat = {  # scores are magnified: this shows which digit leads, not by how much
            "image": surface.picture(head_of(spec), 20 * (origin + grid @ slopes), 120, fade=0.5),
            "traces": [{"x": packed(x), "y": packed(y)} for x, y in places],
        }
        return {
            **curves.moment(spec, moment),
            "panels": [flat, curves.curve_patch(moment, "accuracy")],
        }

    return Scene(panels, frame, Grid(columns="3fr 2fr", height="calc(var(--np-stage) - 30px)"))
