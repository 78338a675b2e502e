import io
import json
import random
import zipfile
from dataclasses import replace
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest

from nnplay import limits, plan
from nnplay.data import examples, mnist
from nnplay.data.points import Points
from nnplay.engine.trainer import train
from nnplay.errors import InputError
from nnplay.export import saved
from nnplay.export.saved import load, save
from nnplay.export.sheets import curves_csv
from nnplay.recording import Recording
from nnplay.spec import MAX_SEGMENTS, Edit, Segment, Spec

FROZEN = Path(__file__).with_name("frozen")
TABLE = (FROZEN / "table-v1.nnplay").read_bytes()
CNN = (FROZEN / "cnn-v1.nnplay").read_bytes()

XY = np.random.default_rng(0).normal(size=(20, 2))
SMALL = Spec(steps=8, by_hand=True)
DIGITS = {"images": 50, "steps": 3, "by_hand": True}
RUNS = {
    "gate": SMALL,
    "stopped": plan.stopped(SMALL, 5),
    "edited": replace(SMALL, then=(Segment(4, 0, 1, Edit(1, -1, 0, 2)), Segment(4, 3, 0.1))),
    "painted": replace(SMALL, dataset="painted", painted=((0.1, -0.25, 0), (0.5, 0.5, 2))),
    "number": replace(SMALL, dataset="table", table=Points(XY, XY.sum(axis=1), ()), rate=0.1),
    "diverged": replace(
        SMALL, dataset="table", table=Points(XY, XY.sum(axis=1), ()), activation="linear", rate=100
    ),
    "mlp": Spec("mlp", hidden=(70,), **DIGITS),
    "mlp without a hidden layer": Spec("mlp", hidden=(), **DIGITS),
}


def plain(recording):
    """With each array as its type, shape and bytes, so that == compares everything."""

    def spelled(value):
        if isinstance(value, np.ndarray):
            return value.dtype, value.shape, value.tobytes()
        if isinstance(value, dict):
            return {key: spelled(each) for key, each in value.items()}
        return [spelled(each) for each in value] if isinstance(value, list) else value

    parts = [vars(each) for each in (*recording.frames, recording.result) if each]
    return recording.spec, recording.failure, spelled(parts)


def opened(data):
    with np.load(io.BytesIO(data)) as archive:
        parts = dict(archive)
    return json.loads(parts.pop("run.json")), parts


def packed(index, arrays, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("run.json", json.dumps(index))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as part:
                np.save(part, array)
    return file.getvalue()


@pytest.mark.parametrize("name", RUNS)
def test_a_run_comes_back_whole(name):
    recording = train(RUNS[name])
    assert bool(recording.failure) == (name == "diverged")
    assert plain(load(save(recording))) == plain(recording)


def test_todays_cnn_comes_back_whole():
    recording = train(Spec("cnn", filters=(2,), kernels=(1,), hidden=(), pooling="none", steps=2))
    assert plain(load(save(recording))) == plain(recording)


def test_a_run_that_is_still_going_is_not_saved():
    with pytest.raises(InputError, match="once it has ended"):
        save(Recording(Spec()))


def test_the_frozen_table_run_still_opens():
    run = load(TABLE)
    assert (run.spec.hidden, run.spec.activation, run.spec.rate) == ((4,), "tanh", 0.3)
    assert run.spec.then == (Segment(40, 30, 0.1), Segment(70, 20, 0.1, Edit(0, 1, 2, -1.5)))
    assert run.spec.table.names == ("length (mm)", "mass (g)", "kind")
    assert run.spec.table.classes == ("=apple", "pear", "Äpfel")
    assert (len(run.spec.table), run.spec.table.xy[0].tolist()) == (60, [41.0, 3123.2])
    assert next(frame for frame in run.frames if frame.segment == 2).weights[0][1, 2] == -1.5
    x, labels = examples.training(run.spec)
    cost = -np.log(run.model.probabilities(x)[np.arange(len(x)), labels.astype(int)]).mean()
    assert cost == pytest.approx(run.frames[-1].cost, rel=1e-4)


def test_the_frozen_cnn_still_opens_and_predicts_what_it_did():
    run = load(CNN)
    assert (run.spec.kind, run.spec.filters, len(run.frames)) == ("cnn", (2,), 19)
    images, labels = mnist.test()
    assert np.allclose(run.model.scores(images[:50]), run.result.test_scores[:50], atol=1e-4)
    assert np.mean(run.result.test_scores.argmax(axis=1) == labels) == run.result.test_accuracy


def test_other_moments_and_other_watched_counts_are_welcome():
    index, arrays = opened(CNN)
    index["frames"] = [index["frames"][0] | {"step": step} for step in (0, 7, 59)]
    arrays = {name: array[:3] if "frames" in name else array for name, array in arrays.items()}
    arrays["frames/first"] = arrays["frames/first"][..., :1].copy()
    arrays["frames/hidden"] = np.ones((3, 450, 1), np.float32)
    arrays["frames/guesses"] = np.ones((3, 9), np.int64)
    frames = load(packed(index, arrays)).frames
    assert [frame.step for frame in frames] == [0, 7, 59]
    assert frames[1].arrays["hidden"].shape == (450, 1)


def changed(path, value):
    index, arrays = opened(TABLE)
    reduce(getitem, path[:-1], index)[path[-1]] = value
    return packed(index, arrays)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["version"], 2, "newer nnplay, in format 2"),
        (["format"], "other", "not a run saved by nnplay"),
        (["settings"], "xor?rate=1", "settings are incomplete"),
        (["settings"], "xor?v=1&rate=1000", "Learning rate must be"),
        (["settings"], "xor?v=1&dataset=table&hidden=5", "shape of frames/0"),
        (["table", "classes"], ["a", "b"], "a point has no class"),
        (["table", "classes"], ["a", "a", "b"], "classes are wrong"),
        (["frames", 3, "step"], 0, "out of order"),
        (["frames", -1, "step"], 91, "impossible step"),
        (["frames", -1, "segment"], 3, "impossible segment"),
        (["frames", 0, "cost"], float("nan"), "cost is impossible"),
        (["frames", 0, "held_cost"], None, "held_cost is impossible"),
        (["frames", 0, "seconds"], -1, "seconds is impossible"),
        (["result", "test_accuracy"], 1.01, "test_accuracy is impossible"),
        (["result"], None, "no single ending"),
        (["extra"], "x" * saved.MAX_INDEX_BYTES, "too large"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wrong_entry_is_named(path, value, message):
    with pytest.raises(InputError, match=message):
        load(changed(path, value))


def test_any_odd_entry_gives_a_message_or_a_usable_run():
    index, _ = opened(TABLE)
    paths = [[key] for key in index] + [["frames", 0], ["table", "names", 0]]
    paths += [[part, key] for part in ("table", "result") for key in index[part]]
    paths += [["frames", 0, key] for key in index["frames"][0]]
    for path in paths:
        for value in (None, True, -1, 10**400, float("inf"), "\ud800", [], [[]], {}):
            try:
                run = load(changed(path, value))
            except InputError as error:
                assert str(error).encode()
            else:
                assert curves_csv({run.spec.table.names[0]: run}).encode()


@pytest.mark.parametrize("sample", [TABLE, CNN], ids=["table", "cnn"])
def test_every_array_is_checked(sample):
    index, arrays = opened(sample)
    for name, array in arrays.items():
        spoilt = [array[None], array.astype(np.float16), np.array([print], object)]
        if array.size:
            spoilt += [array[:0], np.full_like(array, -1 if array.dtype == np.int64 else np.nan)]
        for wrong in spoilt:
            with pytest.raises(InputError, match="damaged"):
                load(packed(index, arrays | {name: wrong}))
        with pytest.raises(InputError, match="missing"):
            load(packed(index, {key: each for key, each in arrays.items() if key != name}))


def test_a_changed_byte_gives_a_message_or_the_same_run():
    pick, whole = random.Random(0), plain(load(TABLE))
    for _ in range(150):
        data = bytearray(TABLE)
        data[pick.randrange(len(data))] ^= 1 << pick.randrange(8)
        try:
            run = load(bytes(data))
        except InputError:
            continue
        assert plain(run) == whole
    for length in range(4, len(TABLE), 500):
        with pytest.raises(InputError, match="cut short"):
            load(TABLE[:length])


def test_foreign_files():
    np.savez(archive := io.BytesIO(), weights=np.ones(3))
    for data in (b"", b"x,y\n1,2\n", archive.getvalue(), packed([1], {})):
        with pytest.raises(InputError, match="not a run saved by nnplay"):
            load(data)
    with pytest.raises(InputError, match="packed in another way"):
        load(packed(*opened(TABLE), zipfile.ZIP_BZIP2))


@pytest.mark.parametrize("most", [len(CNN) - 1, len(CNN) + 1], ids=["packed", "unpacked"])
def test_oversized_files(monkeypatch, most):
    monkeypatch.setattr(saved, "MAX_SAVED_BYTES", most)
    with pytest.raises(InputError, match=f"at most {most:,} bytes"):
        load(CNN)


def test_the_limits_lie_above_the_largest_run():
    def longest(kind, hidden, edit=None):
        most = MAX_SEGMENTS if kind == "xor" else limits.MAX_DIGIT_SEGMENTS
        then = (Segment(9000 + 999 * at, 999, 1, edit) for at in range(most))
        return limits.check(Spec(kind, hidden=hidden, steps=9000, then=tuple(then)))

    frame = train(Spec("mlp", hidden=(1024,), images=10, steps=1, by_hand=True)).frames[0]
    frames = [frame] * len(plan.marks(longest("mlp", (1024,))))
    rest = 4 * limits.MAX_PARAMETERS + 400_000 + saved.MAX_INDEX_BYTES
    assert Recording(Spec("mlp"), frames).size + rest < saved.MAX_SAVED_BYTES
    assert len(plan.marks(longest("xor", (5,), Edit(0, 0, 0, 1)))) < saved.MAX_FRAMES
