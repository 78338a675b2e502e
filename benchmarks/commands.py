"""Commands and exports, small and large, and what recording costs: python -m benchmarks.commands"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks import rows
from benchmarks.handwriting_pictures import KINDS, photo
from nnplay.engine.trainer import Trainer, train
from nnplay.export import saved
from nnplay.presets import preset
from nnplay.reading.strokes import sample_strokes


def seconds(action, *arguments, **options):
    started = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - started


def commands(folder):
    random = np.random.default_rng(0)
    for count in (200, 100_000):
        xy = random.normal(size=(count, 2))
        table = np.column_stack([xy, xy.prod(axis=1) > 0])
        np.savetxt(folder / f"{count}.csv", table, "%.4g", ",", header="a,b,class", comments="")
    (folder / "small.png").write_bytes(KINDS["clean"](sample_strokes(5, 0), random))
    (folder / "12mp.jpg").write_bytes(photo(sample_strokes(5, 0), random))
    for words in (
        "train xor",
        "train xor --data 200.csv",
        "train xor --data 100000.csv",
        "export cnn-deep",
        "export xor --data 100000.csv",
        "predict small.png",
        "predict 12mp.jpg",
    ):
        paths = [folder / word if "." in word else word for word in words.split()]
        command = [sys.executable, "-m", "nnplay", *paths]
        taken = seconds(subprocess.run, command, check=True, capture_output=True)
        rows.row(f"`nnplay {words}`", f"{taken:.1f} s")


def recording():
    """The time in making frames, which serve the live curves as well as the views."""
    for name in ("mlp-fast", "cnn-fast"):
        spent, record = [], Trainer._record

        def timed(*arguments, spent=spent, record=record):
            spent.append(seconds(record, *arguments))

        with mock.patch.object(Trainer, "_record", timed):
            whole = train(preset(name)).result.train_seconds
        share = sum(spent) / (whole - sum(spent))
        rows.row(f"Recording and curves add, on `{name}`", f"{share:.1%}", "≤ 10%", share <= 0.1)


def files():
    from nnplay.engine.keras_file import keras_file

    for name, spec in (("xor", preset("xor")), ("cnn-deep", preset("cnn-deep").changed(steps=2))):
        run = train(spec)
        taken = (
            seconds(keras_file, spec, run.result.weights),
            seconds(saved.save, run),
            seconds(saved.load, saved.save(run)),
        )
        measured = ", ".join(f"{each:.2f} s" for each in taken)
        rows.row(f"A `{name}` network: to `.keras`, saved, opened", measured)


if __name__ == "__main__":
    rows.header()
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch))
    recording()
    files()
