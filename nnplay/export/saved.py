"""A whole run as one file, and back. docs/saved-runs.md describes the format."""

import io
import json
import sys
import zipfile
from math import prod
from tokenize import TokenError
from typing import Any
from urllib.parse import parse_qs

import numpy as np

from nnplay import links, plan
from nnplay.data import examples, mnist
from nnplay.data.points import MAX_CLASSES, MAX_ROWS, Points
from nnplay.data.table_columns import out_of_range
from nnplay.data.table_files import ZIP_ERRORS
from nnplay.errors import InputError
from nnplay.network import head_of, layers_of
from nnplay.recording import CURVES, Frame, Recording, Result
from nnplay.spec import Spec

SUFFIX = ".nnplay"
FORMAT, VERSION = "nnplay run", 1
MAX_SAVED_BYTES = 150_000_000  # packed or unpacked
MAX_INDEX_BYTES = 2_000_000
MAX_FRAMES = 5000
MAX_TEXT = 1000

INDEX = "run.json"
FOREIGN = f"This is not a run saved by nnplay. Choose a {SUFFIX} file."
DAMAGED = "This saved run is damaged"
LARGEST = float(np.finfo(np.float32).max)
DIGIT_COUNTS = range(1, 5001)  # up to all of the validation images

Shape = tuple[int | range, ...]  # the length of each axis, or the lengths it may have


def save(recording: Recording) -> bytes:
    spec, frames, result = recording.spec, recording.frames, recording.result
    if not recording.ended:
        raise InputError("A run can be saved once it has ended.")
    index: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "settings": links.to_text(spec),
        "table": spec.table and {"names": spec.table.names, "classes": spec.table.classes},
        "frames": [_fields(frame, "segment", "step", "seconds", *CURVES) for frame in frames],
        "result": result
        and _fields(result, "test_accuracy", "validation_accuracy", "train_seconds"),
        "failure": recording.failure,
    }
    arrays = {
        f"frames/{name}": np.stack([frame.arrays[name] for frame in frames])
        for name in (frames[0].arrays if frames else ())
    }
    if spec.table:
        arrays["table"] = np.column_stack([spec.table.xy, spec.table.targets]).astype(np.float64)
    if result:
        arrays |= {f"weights/{at}": array for at, array in enumerate(result.weights)}
        arrays["test_scores"] = result.test_scores

    file = io.BytesIO()
    # Weights hardly shrink, so the quickest level loses little.
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(INDEX, "w") as part:
            part.write(json.dumps(index, default=np.generic.item).encode())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as part:
                np.save(part, np.ascontiguousarray(array), allow_pickle=False)
    return file.getvalue()


def _fields(source: Frame | Result, *names: str) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names}


def load(data: bytes) -> Recording:
    _check_size(len(data))
    if not data.startswith(b"PK\x03\x04"):
        raise InputError(FOREIGN)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return _recording(archive, _index(archive))
    except InputError:
        raise
    except (LookupError, TypeError):
        raise InputError(f"{DAMAGED}: a part of it is missing or of the wrong kind.") from None
    except (*ZIP_ERRORS, SyntaxError, TokenError, OverflowError):
        raise InputError(f"{DAMAGED} or cut short. Save or download it again.") from None


def _check_size(size: int) -> None:
    if size > MAX_SAVED_BYTES:
        raise InputError(f"A saved run holds at most {MAX_SAVED_BYTES:,} bytes; this one has more.")


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise InputError(f"{DAMAGED}: {what}.")


def _index(archive: zipfile.ZipFile) -> dict[str, Any]:
    if INDEX not in archive.namelist():
        raise InputError(FOREIGN)
    parts = archive.infolist()
    _check_size(sum(part.file_size for part in parts))
    # Python unpacks the other methods with no regard for the size that a part declares.
    methods = {part.compress_type for part in parts}
    _require(methods <= {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}, "it is packed in another way")
    _require(archive.getinfo(INDEX).file_size <= MAX_INDEX_BYTES, f"{INDEX} is too large")
    with archive.open(INDEX) as part:
        index = json.loads(part.read(MAX_INDEX_BYTES))
    if not isinstance(index, dict) or index.get("format") != FORMAT:
        raise InputError(FOREIGN)
    if _whole(index["version"], range(1, 10**6), "version") > VERSION:
        raise InputError(
            f"This run was saved by a newer nnplay, in format {index['version']}; this one reads "
            f"format {VERSION}. Update nnplay to open it."
        )
    return index


def _recording(archive: zipfile.ZipFile, index: dict[str, Any]) -> Recording:
    settings = _text(index["settings"], links.MAX_LINK_LENGTH + 10)
    # Without a version, or with a preset, a link means whatever today's presets say.
    keys = parse_qs(settings.partition("?")[2])
    _require("v" in keys and "preset" not in keys, "its settings are incomplete")
    table = None if index["table"] is None else _table(archive, index["table"])
    try:
        spec = links.from_text(settings, table=table)
    except InputError as error:
        raise InputError(f"The settings of this saved run cannot be used. {error}") from None

    _require((index["result"] is None) != (index["failure"] is None), "it has no single ending")
    frames = _frames(archive, spec, index["frames"])
    if index["result"] is None:
        _require(bool(index["failure"]), "it does not say why it stopped")
        return Recording(spec, frames, failure=_text(index["failure"]))
    _require(bool(frames), "it has no frames")
    return Recording(spec, frames, _result(archive, spec, index["result"]))


def _table(archive: zipfile.ZipFile, entry: dict[str, Any]) -> Points:
    x, y, target = map(_text, entry["names"])
    classes = tuple(map(_text, entry["classes"]))
    count = len(set(classes))
    _require(count == len(classes) and count != 1 and count <= MAX_CLASSES, "its classes are wrong")
    rows = _array(archive, "table", (range(2, MAX_ROWS + 1), 3), "<f8")
    numeric = rows.T[:2] if classes else rows.T
    _require(not any(out_of_range(column).any() for column in numeric), "a point is too far out")
    targets = rows[:, 2]
    if classes:
        _require(bool(np.isin(targets, range(count)).all()), "a point has no class")
        targets = targets.astype(int)
    return Points(rows[:, :2], targets, classes, (x, y, target))


def _frames(archive: zipfile.ZipFile, spec: Spec, entries: list[dict[str, Any]]) -> list[Frame]:
    _require(isinstance(entries, list) and len(entries) <= MAX_FRAMES, "its frames are wrong")
    arrays = _frame_arrays(archive, spec, len(entries)) if entries else {}
    starts = [segment.start for segment in plan.segments(spec)] + [plan.total_steps(spec)]
    frames: list[Frame] = []
    for at, entry in enumerate(entries):
        segment = _whole(entry["segment"], range(len(starts) - 1), "segment")
        frame = Frame(
            segment,
            _whole(entry["step"], range(starts[segment], starts[segment + 1] + 1), "step"),
            _number(entry, "seconds", least=0),
            _number(entry, "cost"),
            _accuracy(entry, "accuracy", spec),
            _number(entry, "held_cost") if _has_held_out(spec) else None,
            _accuracy(entry, "held_accuracy", spec) if _has_held_out(spec) else None,
            {name: array[at] for name, array in arrays.items()},
        )
        _require(not frames or frames[-1].mark < frame.mark, "its frames are out of order")
        frames.append(frame)
    return frames


def _frame_arrays(archive: zipfile.ZipFile, spec: Spec, count: int) -> dict[str, np.ndarray]:
    """What `Frame.arrays` holds, for all frames at once."""
    arrays = {}

    def read(name: str, shape: Shape, dtype: str = "<f4") -> np.ndarray:
        arrays[name] = _array(archive, f"frames/{name}", (count, *shape), dtype)
        return arrays[name]

    shapes = _weight_shapes(spec)
    if spec.kind == "xor":
        return {str(at): read(str(at), shape) for at, shape in enumerate(shapes)}
    (*inputs, units), (width, digits) = shapes[0], shapes[-2]
    read("first", (*inputs, range(1, units + 1)))
    hidden = read("hidden", (DIGIT_COUNTS, range(1, width + 1)))
    read("kernel", (hidden.shape[-1], digits))
    read("bias", (digits,))
    guesses = read("guesses", (DIGIT_COUNTS,), "<i8")
    _require(guesses.min() >= 0 and guesses.max() < digits, "a guess is not a digit")
    for name in ("weight_sizes", "gradient_sizes"):
        _require(read(name, (len(shapes) // 2,), "<f8").min() >= 0, "a size is negative")
    return arrays


def _result(archive: zipfile.ZipFile, spec: Spec, entry: dict[str, Any]) -> Result:
    test_images = 0 if spec.kind == "xor" else len(mnist.test().labels)
    return Result(
        [_array(archive, f"weights/{at}", shape) for at, shape in enumerate(_weight_shapes(spec))],
        _accuracy(entry, "test_accuracy", spec) if _has_held_out(spec) else None,
        _accuracy(entry, "validation_accuracy", spec) if _has_held_out(spec) else None,
        _array(archive, "test_scores", (test_images, 10)),
        _number(entry, "train_seconds", least=0),
    )


def _weight_shapes(spec: Spec) -> list[tuple[int, ...]]:
    learning = (layer for layer in layers_of(spec) if layer.learns)
    return [shape for layer in learning for shape in (layer.kernel_shape, (layer.units,))]


def _has_held_out(spec: Spec) -> bool:
    return spec.kind != "xor" or len(examples.plane(spec).held_out) > 0


def _array(archive: zipfile.ZipFile, name: str, allowed: Shape, dtype: str = "<f4") -> np.ndarray:
    """`np.load` would set aside whatever memory the header asks for, before any check."""
    with archive.open(f"{name}.npy") as part:
        _require(np.lib.format.read_magic(part) == (1, 0), f"{name} is not an array")
        shape, by_column, found = np.lib.format.read_array_header_1_0(part)
        fits = len(shape) == len(allowed) and all(
            length in (each if isinstance(each, range) else [each])
            for length, each in zip(shape, allowed, strict=True)
        )
        _require(fits and not by_column, f"the shape of {name} does not fit its settings")
        _require(found == dtype, f"{name} holds the wrong kind of number")
        size = prod(shape) * found.itemsize
        left = archive.getinfo(f"{name}.npy").file_size - part.tell()
        _require(size == left, f"{name} has the wrong length")
        array = np.frombuffer(part.read(size), found).reshape(shape).copy()
    _require(bool(np.isfinite(array).all()), f"{name} holds a number that is not finite")
    return array


def _whole(value: Any, allowed: range, what: str) -> int:
    _require(type(value) is int and value in allowed, f"it has an impossible {what}")
    return value


def _number(
    entry: dict[str, Any], name: str, least: float = -LARGEST, most: float = LARGEST
) -> float:
    value = entry[name]
    _require(type(value) in (int, float) and least <= value <= most, f"its {name} is impossible")
    return float(value)


def _accuracy(entry: dict[str, Any], name: str, spec: Spec) -> float:
    is_r_squared = head_of(spec).output == "linear"
    return _number(entry, name, -sys.float_info.max if is_r_squared else 0, 1)


def _text(value: Any, longest: int = MAX_TEXT) -> str:
    _require(isinstance(value, str) and len(value) <= longest, "a text in it is wrong")
    return value.encode(errors="replace").decode()  # JSON can spell half a character
