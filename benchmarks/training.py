"""How fast and how well the engine trains, beside Keras, PyTorch and JAX in the same run.

python -m benchmarks.training [PART ...]

throughput  examples a second on five networks, against every peer
mlp-fast    against two epochs of Keras `fit`
cnn-fast    against the speed-run recipe in tuned PyTorch
convnet     cnn-fast against the time that keras.io's convnet needs to reach 99%
classics    the classic presets' accuracies, against independent runs of the same recipes

PyTorch and JAX are optional: pip install ".[peers]". Each library runs in a process of its own,
one after another. Each of our whole runs has a new process, so it pays for its tracing.
"""

import argparse
from functools import cache
from importlib.util import find_spec
from statistics import median
from typing import Any

from loky import ProcessPoolExecutor, cpu_count

from benchmarks import rows
from benchmarks.peers import call_each
from benchmarks.rows import row
from nnplay import plan
from nnplay.network import layers_of
from nnplay.presets import preset
from nnplay.spec import Spec

_DENSE = Spec("mlp", output="softmax", init="glorot", rate=0.1)
_PLANE = Spec(dataset="circle", hidden=(8, 8), activation="tanh", init="glorot", rate=0.03)
NETWORKS = {  # each with its least speed-up over default Keras `fit`
    "2-8-8-1": (_PLANE.changed(points=500, train_share=0.5, batch=10, epochs=3000), 50),
    "784-100-10": (_DENSE.changed(hidden=(100,), activation="tanh", batch=64, epochs=20), 5),
    "784-16-16-10": (_DENSE.changed(hidden=(16, 16), batch=10, epochs=5), 5),
    "cnn-small": (preset("cnn-small"), 2),
    "cnn-deep": (preset("cnn-deep"), 1.5),
}
# Our engine turns oneDNN on. TensorFlow does so by itself only on CPUs with AVX-512.
ONEDNN = {"TF_ENABLE_ONEDNN_OPTS": "1"}
QUIET = {"TF_CPP_MIN_LOG_LEVEL": "3", "CUDA_VISIBLE_DEVICES": "-1"}
# For the tuned peers: glibc keeps freed memory, so that a step does not fault its pages in anew.
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**30)}
# JAX shares our compiler, so it gets our way to make a tiny loop one piece of machine code too.
FUSED_LOOP = {
    "XLA_FLAGS": "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=100000 "
    "--xla_cpu_experimental_ynn_fusion_type="
}
FIT, FIT_WITH_ONEDNN, FUSED_JAX = "Keras fit", "Keras fit with oneDNN", "JAX with a fused loop"
ONLY_FOR = {FIT_WITH_ONEDNN: "cnn", FUSED_JAX: "xor"}
PEERS = {  # the library, the function, and its environment
    FIT: ("keras", "keras_fit:throughput", {}),
    FIT_WITH_ONEDNN: ("keras", "keras_fit:throughput", ONEDNN),
    "Keras at its best": ("keras", "keras_fit:best_throughput", ONEDNN | KEEP_MEMORY),
    "PyTorch tuned": ("torch", "torch_tuned:throughput", KEEP_MEMORY),
    "JAX": ("jax", "jax_scan:throughput", KEEP_MEMORY),
    FUSED_JAX: ("jax", "jax_scan:throughput", KEEP_MEMORY | FUSED_LOOP),
}
CHECKS = {  # test accuracy in percent in PyTorch or NumPy, and the points that we may be off
    "mlp-tanh": (91.6, 91.6, 1),
    "mlp-scratch": (71, 74, 5),
    "cnn-small": (92.8, 93.0, 1),
    "cnn-deep": (96.9, 97.0, 1),
}


def apart(function: str, *calls: tuple, environment: dict[str, str] | None = None) -> list[Any]:
    """Call "module:function" of benchmarks/peers with each of these arguments, in a new process."""
    every_core = {} if function.startswith("ours") else {"OPENBLAS_NUM_THREADS": str(cpu_count())}
    with ProcessPoolExecutor(1, env=QUIET | every_core | (environment or {})) as process:
        return process.submit(call_each, function, calls).result()


@cache
def whole_run(spec: Spec) -> tuple[float, float]:
    return apart("ours:whole_run", (spec,))[0]


def over_seeds(name: str, seeds: int) -> list[tuple[float, float]]:
    return [whole_run(preset(name).changed(seed=seed)) for seed in range(seeds)]


def medians(results: list[tuple[float, float]]) -> tuple[float, float, str]:
    """Of accuracy and of seconds, and the two in words."""
    accuracies, times = zip(*results, strict=True)
    accuracy, seconds = median(accuracies), median(times)
    spread = f"{min(accuracies):.2%} to {max(accuracies):.2%}, {len(results)} seeds"
    return accuracy, seconds, f"{accuracy:.2%} ({spread}) in {seconds:.2f} s"


def operations(spec: Spec) -> int:
    """For one example: three passes, less the slopes of the inputs, which nobody needs."""
    counts = [layer.multiplications for layer in layers_of(spec)]
    return 2 * (3 * sum(counts) - counts[0])


def throughput(options: argparse.Namespace) -> None:
    (matmul,) = apart("matmul:rate", ())
    row("A large float32 matmul in NumPy", f"{matmul / 1e9:.0f} GFLOP/s")
    specs = {name: NETWORKS[name][0] for name in options.networks}

    def in_words(name: str, rate: float) -> str:
        return f"{rate:,.0f}/s, {rate * operations(specs[name]) / matmul:.2%} of matmul"

    def measure(who: str, function: str, environment: dict[str, str]) -> dict[str, float]:
        names = [name for name in specs if ONLY_FOR.get(who) in (None, specs[name].kind)]
        found = apart(function, *((specs[name],) for name in names), environment=environment)
        for name, rate in zip(names, found, strict=True):
            row(f"{name}, batch {specs[name].batch}: {who}", in_words(name, rate))
        return dict(zip(names, found, strict=True))

    ours, peers = measure("nnplay", "ours:throughput", {}), {}
    for who, (library, function, environment) in PEERS.items():
        if find_spec(library):
            peers[who] = measure(who, function, environment)
        else:
            row(who, f"skipped: {library} is not installed")
    for name, spec in specs.items():
        rates = {who: each[name] for who, each in peers.items() if name in each}
        fit, least = rates[FIT], NETWORKS[name][1]
        ratio = ours[name] / fit
        row(f"{name}: against default fit", f"{ratio:.2f}×", f"≥ {least}×", ratio >= least)
        fastest = max(rates, key=rates.__getitem__)
        ratio = ours[name] / rates[fastest]
        row(f"{name}: against {fastest}, the fastest", f"{ratio:.2f}×", "≥ 1×, then 2×", ratio >= 1)
        if name not in options.whole:
            continue
        seconds, steps = whole_run(spec)[1], plan.total_steps(spec)
        rate = steps * spec.batch / seconds
        measured = f"{in_words(name, rate)}, {rate / fit:.2f}× warm fit"
        what = f"{name}: whole run with tracing and curves, {steps:,} steps in {seconds:.1f} s"
        row(what, measured, f"≥ {least}×", rate / fit >= least)


def our_fast_preset(name: str, least: float, seeds: int) -> float:
    accuracy, seconds, said = medians(over_seeds(name, seeds))
    row(name, said, f"≥ {least:.1%}", accuracy >= least)
    return seconds


def mlp_fast(options: argparse.Namespace) -> None:
    ours = our_fast_preset("mlp-fast", 0.978, options.seeds)
    (times,) = apart("keras_fit:fit_seconds", (NETWORKS["784-100-10"][0], 2, min(3, options.seeds)))
    theirs = median(times)
    measured = f"{theirs:.2f} s; mlp-fast takes {ours / theirs:.2f} of that"
    row("Two Keras fit epochs of 784-100-10, batch 64", measured, "< 1", ours < theirs)


def cnn_fast(options: argparse.Namespace) -> None:
    ours = our_fast_preset("cnn-fast", 0.99, options.seeds)
    if not find_spec("torch"):
        return row("The speed-run recipe", "skipped: torch is not installed")
    ((results, precision),) = apart(
        "torch_tuned:speed_runs", (options.seeds,), environment=KEEP_MEMORY
    )
    _, theirs, said = medians(results)
    row(f"The speed-run recipe in tuned PyTorch ({precision})", said)
    row("cnn-fast's share of that time", f"{ours / theirs:.2f}", "≤ 0.5", ours <= theirs / 2)


def convnet(options: argparse.Namespace) -> None:
    _, ours, said = medians(over_seeds("cnn-fast", options.seeds))
    goal = (0.99, options.convnet_epochs)
    ((accuracy, epochs),) = apart("keras_fit:convnet_to", goal, environment=ONEDNN)
    measured = f"{accuracy:.2%} after {len(epochs)} epochs, {sum(epochs):.1f} s"
    row("keras.io convnet with oneDNN, one seed, tested after each epoch", measured)
    ratio = sum(epochs) / ours
    measured = f"{'under ' * (accuracy < 0.99)}1/{ratio:.1f}"
    row(f"cnn-fast's share of its time to 99%: {said}", measured, "≤ 1/25", ratio >= 25)


def classics(options: argparse.Namespace) -> None:
    gates = [(preset("xor").changed(seed=seed),) for seed in range(4 * options.seeds)]
    solved = apart("ours:solves_gate", *gates)
    row("xor: seeds that solve it", f"{sum(solved)} of {len(solved)}", "all", all(solved))
    for name in options.classics:
        low, high, points = CHECKS[name]
        accuracy, _, said = medians(over_seeds(name, min(3, options.seeds)))
        target = f"{low - points:.1f}% to {high + points:.1f}%"
        row(name, said, target, low - points <= 100 * accuracy <= high + points)


PARTS = {
    "throughput": throughput,
    "mlp-fast": mlp_fast,
    "cnn-fast": cnn_fast,
    "convnet": convnet,
    "classics": classics,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whole", nargs="*", default=NETWORKS, help="networks to time whole too")
    parser.add_argument("--seeds", type=int, default=5, help="the classics take 3 at most")
    parser.add_argument("--networks", nargs="+", choices=NETWORKS, default=list(NETWORKS))
    parser.add_argument("--classics", nargs="+", choices=CHECKS, default=list(CHECKS))
    parser.add_argument("--convnet-epochs", type=int, default=15, help="at most")
    options = rows.parse(parser, PARTS)
    rows.header()
    for part in options.parts:
        PARTS[part](options)


if __name__ == "__main__":
    main()
