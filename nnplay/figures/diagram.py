"""The network as nodes and edges. Each node is a thumbnail of its own output over the plane."""

from itertools import pairwise, product

import numpy as np

from nnplay.data.planar import FEATURES
from nnplay.figures import style
from nnplay.figures.style import Json
from nnplay.layers import Weights
from nnplay.network import layers_of
from nnplay.scratch.backpropagation import Trace
from nnplay.spec import Spec

SHOWN_NODES = 8  # of each hidden layer; more would be too small to read
HALF_STRENGTH = 2  # the weight that is drawn at half the greatest width


class Diagram:
    def __init__(self, spec: Spec, first_node: int = 0) -> None:
        self.spec = spec
        self.widths = [len(spec.features), *(layer.units for layer in layers_of(spec))]
        self.shown = [range(width) for width in self.widths]
        for column, width in enumerate(spec.hidden, 1):
            first = max(0, min(first_node, width - SHOWN_NODES))
            self.shown[column] = range(first, min(width, first + SHOWN_NODES))

    def edges(self) -> list[tuple[int, int, int]]:
        """(layer, source, node), in the order drawn."""
        return [
            (layer, *ends)
            for layer, columns in enumerate(pairwise(self.shown))
            for ends in product(*columns)
        ]

    def panel(self, **options: object) -> Json:
        notes = [
            f"{len(shown)} of {width}" if len(shown) < width else str(width)
            for shown, width in zip(self.shown, self.widths, strict=True)
        ]
        return {
            "type": "diagram",
            "title": "Network",
            "note": "thick: strong · dashed: negative",
            "columns": [len(shown) for shown in self.shown],
            "notes": ["in", *notes[1:-1], "out"],
            "labels": [FEATURES[name].label for name in self.spec.features],
            "palette": style.encoded(style.SIGNED.tobytes()),
            **options,
        }

    def patch(self, weights: Weights, traces: list[Trace], outputs: np.ndarray, side: int) -> Json:
        """`traces` and `outputs` are over a grid of this side."""
        every = side // (24 if sum(map(len, self.shown)) <= 16 else 12)
        columns = [traces[0].x, *(trace.a for trace in traces[:-1]), outputs]
        thumbnails = np.concatenate(
            [
                values.reshape(side, side, -1)[::-every, ::every, shown.start : shown.stop]
                for values, shown in zip(columns, self.shown, strict=True)
            ],
            axis=-1,
        )
        hidden = slice(len(self.shown[0]), -len(self.shown[-1]))
        if self.spec.activation == "sigmoid":
            thumbnails[..., hidden] = 2 * thumbnails[..., hidden] - 1
        thumbnails /= np.maximum(np.abs(thumbnails).max(axis=(0, 1)), 0.3)
        strengths = np.concatenate(
            [
                kernel[sources.start : sources.stop, nodes.start : nodes.stop]
                for kernel, (sources, nodes) in zip(weights[::2], pairwise(self.shown), strict=True)
            ],
            axis=None,
        )
        strengths = strengths / (np.abs(strengths) + HALF_STRENGTH)
        return {
            "side": len(thumbnails),
            "nodes": style.encoded(style.signed_levels(thumbnails.transpose(2, 0, 1)).tobytes()),
            "edges": style.encoded(style.signed_levels(strengths).tobytes()),
        }
