"""What a spec's graph looks like: its layers without their sizes, and how each is best computed."""

from typing import NamedTuple

from nnplay import plan
from nnplay.engine import spectral
from nnplay.layers import Layer
from nnplay.limits import step_multiplications
from nnplay.network import dropout_positions, head_of, layers_of
from nnplay.scratch.costs import Head
from nnplay.spec import Spec

# XLA turns a loop of tiny sums into one piece of machine code, unless it calls a matmul library.
TINY_STEP_MULTIPLICATIONS = 8000
WIDTH_STEP = 8


class Operation(NamedTuple):
    kind: str
    activation: str
    stride: int
    padding: str
    single_pixel: bool = False  # a 1×1 filter
    window: spectral.Window | None = None  # of a convolution that goes by way of waves
    product: str = "matmul"  # of a dense layer; or "tiny", or "turned": a row for each node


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


def _dense_product(spec: Spec) -> str:
    if not plan.is_compiled(spec):
        return "matmul"
    if spec.kind == "mlp":
        return "turned"  # the long rows of 784 suit the processor's vectors
    tiny = step_multiplications(with_filler(spec)) <= TINY_STEP_MULTIPLICATIONS
    return "tiny" if tiny else "matmul"


def structure_of(spec: Spec) -> Structure:
    batch, product = plan.batch_size(spec), _dense_product(spec)

    def operation(layer: Layer) -> Operation:
        window = spectral.window_if_faster(layer, batch)
        sizeless = layer.kind, layer.activation, layer.stride, layer.padding
        return Operation(*sizeless, layer.size == 1, window, product)

    return Structure(
        tuple(map(operation, layers_of(spec))),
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
    operations = tuple(each._replace(product="matmul") for each in single.operations)
    masked = tuple(range(len(spec.hidden)))
    return single._replace(operations=operations, masked=masked, padded=True, stacked=True)
