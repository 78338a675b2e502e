"""Does an exported script land where the app does?

python -m benchmarks.exports [PRESET ...]
"""

import argparse
import subprocess
import sys
from importlib.resources import files

from nnplay.engine.trainer import train
from nnplay.export.script import script
from nnplay.presets import PRESETS, preset
from nnplay.spec import Spec

MNIST_PRESETS = [name for name, each in PRESETS.items() if each.spec.kind != "xor"]
ALLOWED_POINTS = {"mlp-scratch": 5}  # its 500 images leave much to luck; the others are allowed 1

# Keras checks its cached MNIST against the hash of its own download, so ours replaces the loader.
RUNNER = """
import sys, keras, numpy
data = numpy.load(sys.argv[1])
parts = [(data[f"x_{part}"], data[f"y_{part}"]) for part in ("train", "test")]
keras.datasets.mnist.load_data = lambda: parts
exec(sys.stdin.buffer.read(), {})
"""


def script_accuracy(spec: Spec) -> float:
    command = [sys.executable, "-c", RUNNER, str(files("nnplay.data") / "mnist.npz")]
    run = subprocess.run(command, input=script(spec).encode(), capture_output=True)
    if run.returncode:
        sys.exit(run.stderr.decode())
    return float(run.stdout.splitlines()[-1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", metavar="PRESET", help=", ".join(MNIST_PRESETS))
    names = parser.parse_args().presets or MNIST_PRESETS
    if not set(names) <= set(MNIST_PRESETS):
        parser.error(f"choose from {', '.join(MNIST_PRESETS)}")

    print("| Preset | App | Script | Points apart | Allowed |\n|---|---|---|---|---|")
    missed = False
    for name in names:
        result = train(preset(name)).result
        assert result and result.test_accuracy
        ours, theirs = result.test_accuracy, script_accuracy(preset(name))
        apart, allowed = round(100 * abs(ours - theirs), 2), ALLOWED_POINTS.get(name, 1)
        missed |= apart > allowed
        print(f"| `{name}` | {ours:.2%} | {theirs:.2%} | {apart:.2f} | {allowed} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
