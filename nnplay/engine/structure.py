"""What a spec's graph looks like: its layers without their sizes, and how each is best computed."""

from typing import NamedTuple

from nnplay import plan
from nnplay.engine import spectral
from nnplay.layers import Layer
from nnplay.network import dropout_positions, head_of, layers_of
from nnplay.scratch.costs import Head
from nnplay.spec import Spec

TINY_MULTIPLICATIONS = 4000
WIDTH_STEP = 8


class Operation(NamedTuple):
    kind: str
    activation: str
    stride: int
    padding: str
    single_pixel: bool = False  # a 1×1 filter
    window: spectral.Window | None = None  # of a convolution that goes by way of waves
    # In a compiled loop:
    turned: bool = False  # a row for each node and a column for each example, which is faster
    tiny: bool = False  # multiplied out in place, since calling a matmul would take longer


class Structure(NamedTuple):
    operations: tuple[Operation, ...]
    head: Head
    optimiser: str
    batch: int
    masked: tuple[int, ...]  # positions of the layers whose outputs are multiplied by a mask
    padded: bool  # the masks silence filler nodes; otherwise they are dropout's, new in each step
    penalised: bool
    digits: bool  # uint8 images, with running totals for the curves
    stacked: bool = False  # many networks at once, along a first axis of every weight


def _has_filler(spec: Spec) -> bool:
    return spec.kind == "xor" and not spec.dropout and plan.is_compiled(spec)


def with_filler(spec: Spec) -> Spec:
    """XLA compiles anew for each shape. Silent filler nodes let neighbouring widths share one."""
    if not _has_filler(spec):
        return spec
    return spec.changed(hidden=tuple(width + -width % WIDTH_STEP for width in spec.hidden))


def structure_of(spec: Spec) -> Structure:
    batch, compiled = plan.batch_size(spec), plan.is_compiled(spec)

    def operation(layer: Layer) -> Operation:
        return Operation(
            layer.kind,
            layer.activation,
            layer.stride,
            layer.padding,
            single_pixel=layer.size == 1,
            window=spectral.window_if_faster(layer, batch),
            turned=compiled and spec.kind == "mlp",
            tiny=compiled and batch * layer.multiplications <= TINY_MULTIPLICATIONS,
        )

    return Structure(
        tuple(map(operation, layers_of(with_filler(spec)))),
        head_of(spec),
        spec.optimiser,
        batch,
        tuple(range(len(spec.hidden)) if _has_filler(spec) else dropout_positions(spec)),
        padded=_has_filler(spec),
        penalised=bool(spec.l1 or spec.l2),
        digits=spec.kind != "xor",
    )


def stacked_structure_of(spec: Spec) -> Structure:
    """For many networks on the plane, all filled up to this one's widths."""
    single = structure_of(spec)
    operations = tuple(each._replace(tiny=False) for each in single.operations)
    masked = tuple(range(len(spec.hidden)))
    return single._replace(operations=operations, masked=masked, padded=True, stacked=True)
