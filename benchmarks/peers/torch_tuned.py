"""PyTorch, tuned: channels last, fused optimisers, pooling before ReLU, bfloat16 if the CPU can."""

import time
from collections.abc import Iterable

import torch
from torch import nn

from benchmarks.peers import all_of_mnist, inputs, one_round, steady_rate
from nnplay.data import mnist
from nnplay.network import dropout_positions, layers_of
from nnplay.spec import Spec

ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid, "linear": nn.Identity}
BFLOAT16 = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
# The network of the one-epoch recipe in tuomaso/train_mnist_fast.
SPEED_RUN = Spec(
    "cnn", filters=(24, 32), kernels=(5, 3), padding="valid", hidden=(256,), activation="relu"
).changed(output="softmax", standardise=True, batch=256)

torch.set_flush_denormal(True)  # as TensorFlow does


class FlattenInPlace(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """In the order of memory, which saves a copy."""
        return x.permute(0, 2, 3, 1).flatten(1)


def network(spec: Spec) -> nn.Module:
    parts: list[nn.Module] = []
    for index, layer in enumerate(layers_of(spec)):
        if layer.kind == "conv":
            parts.append(nn.Conv2d(layer.inputs[-1], layer.units, layer.size, 1, layer.margins[0]))
        elif layer.kind == "dense":
            parts.append(nn.Linear(layer.inputs[0], layer.units))
        elif layer.kind == "max":
            parts.insert(-1, nn.MaxPool2d(2))
        else:
            parts.append(FlattenInPlace())
        if layer.activation != "linear":
            parts.append(ACTIVATIONS[layer.activation]())
        if index in dropout_positions(spec):
            parts.append(nn.Dropout(spec.dropout))
    return nn.Sequential(*parts).to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def tensor(x: object) -> torch.Tensor:
    made = torch.as_tensor(x)
    return made.permute(0, 3, 1, 2) if made.ndim == 4 else made


def step(model: nn.Module, optimiser: torch.optim.Optimizer, batch: Iterable) -> None:
    x, y = batch
    with torch.autocast("cpu", torch.bfloat16, enabled=BFLOAT16 and x.ndim == 4):
        scores = model(x)
        if scores.shape[1] == 1:
            cost = nn.functional.binary_cross_entropy_with_logits(scores[:, 0], y.float())
        else:
            cost = nn.functional.cross_entropy(scores, y)
    optimiser.zero_grad()
    cost.backward()
    optimiser.step()


def batches_of(x: object, y: object, size: int) -> list[tuple[torch.Tensor, torch.Tensor]]:
    return list(zip(tensor(x).split(size), tensor(y).long().split(size), strict=True))


def throughput(spec: Spec) -> float:
    """Small dense layers can be faster on one thread, so they try both."""
    model, batches = network(spec), batches_of(*one_round(spec), spec.batch)
    kind = torch.optim.Adam if spec.optimiser == "adam" else torch.optim.SGD
    optimiser = kind(model.parameters(), spec.rate, fused=True)

    def work() -> int:
        for batch in batches:
            step(model, optimiser, batch)
        return len(batches) * spec.batch

    rates, threads = [], torch.get_num_threads()
    for count in (threads,) if spec.kind == "cnn" else (1, threads):
        torch.set_num_threads(count)
        rates.append(steady_rate(work))
    return max(rates)


def speed_runs(seeds: int) -> tuple[list[tuple[float, float]], str]:
    """Each seed's test accuracy and training seconds, and the precision used."""
    batches = batches_of(*all_of_mnist(SPEED_RUN), SPEED_RUN.batch)
    images, labels = mnist.test()
    tests = batches_of(inputs(SPEED_RUN, images), labels, 500)

    def trained(part: list) -> nn.Module:
        model = network(SPEED_RUN)
        optimiser = torch.optim.Adam(model.parameters(), betas=(0.7, 0.9), fused=True)
        cycle = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, 0.01, total_steps=len(batches), cycle_momentum=False
        )
        for batch in part:
            step(model, optimiser, batch)
            cycle.step()
        return model

    trained(batches[:3])  # its first steps load code, which counts as importing
    results = []
    for seed in range(seeds):
        torch.manual_seed(seed)
        started = time.perf_counter()
        model = trained(batches)
        seconds = time.perf_counter() - started
        with torch.inference_mode():
            right = sum(int((model(x).argmax(1) == y).sum()) for x, y in tests)
        results.append((right / len(labels), seconds))
    return results, "bfloat16" if BFLOAT16 else "float32; this CPU has no bfloat16"
