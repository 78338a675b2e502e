"""A whole run as one file, and back. docs/saved-runs.md describes the format."""

import io
import json
import sys
import zipfile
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
from nnplay.export import checked
from nnplay.export.checked import DAMAGED, Shape, require
from nnplay.network import head_of, weight_shapes
from nnplay.recording import CURVES, Frame, Recording, Result
from nnplay.spec import Spec

SUFFIX = ".nnplay"
FORMAT, VERSION = "nnplay run", 1
MAX_SAVED_BYTES = 150_000_000  # packed or unpacked
MAX_INDEX_BYTES = 2_000_000
MAX_FRAMES = 5000

INDEX = "run.json"
FOREIGN = f"This is not a run saved by nnplay. Choose a {SUFFIX} file."
DIGIT_COUNTS = range(1, 5001)  # up to all of the validation images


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


def _index(archive: zipfile.ZipFile) -> dict[str, Any]:
    if INDEX not in archive.namelist():
        raise InputError(FOREIGN)
    parts = archive.infolist()
    _check_size(sum(part.file_size for part in parts))
    # Python unpacks the other methods with no regard for the size that a part declares.
    methods = {part.compress_type for part in parts}
    require(methods <= {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}, "it is packed in another way")
    require(archive.getinfo(INDEX).file_size <= MAX_INDEX_BYTES, f"{INDEX} is too large")
    with archive.open(INDEX) as part:
        index = json.loads(part.read(MAX_INDEX_BYTES))
    if not isinstance(index, dict) or index.get("format") != FORMAT:
        raise InputError(FOREIGN)
    if checked.whole(index["version"], range(1, 10**6), "version") > VERSION:
        raise InputError(
            f"This run was saved by a newer nnplay, in format {index['version']}; this one reads "
            f"format {VERSION}. Update nnplay to open it."
        )
    return index


def _recording(archive: zipfile.ZipFile, index: dict[str, Any]) -> Recording:
    settings = checked.text(index["settings"], links.MAX_LINK_LENGTH + 10)
    # Without a version, or with a preset, a link means whatever today's presets say.
    keys = parse_qs(settings.partition("?")[2])
    require("v" in keys and "preset" not in keys, "its settings are incomplete")
    table = None if index["table"] is None else _table(archive, index["table"])
    try:
        spec = links.from_text(settings, table=table)
    except InputError as error:
        raise InputError(f"The settings of this saved run cannot be used. {error}") from None

    require((index["result"] is None) != (index["failure"] is None), "it has no single ending")
    frames = _frames(archive, spec, index["frames"])
    if index["result"] is None:
        require(bool(index["failure"]), "it does not say why it stopped")
        return Recording(spec, frames, failure=checked.text(index["failure"]))
    require(bool(frames), "it has no frames")
    return Recording(spec, frames, _result(archive, spec, index["result"]))


def _table(archive: zipfile.ZipFile, entry: dict[str, Any]) -> Points:
    x, y, target = map(checked.text, entry["names"])
    classes = tuple(map(checked.text, entry["classes"]))
    count = len(set(classes))
    require(count == len(classes) and count != 1 and count <= MAX_CLASSES, "its classes are wrong")
    rows = checked.array(archive, "table", (range(2, MAX_ROWS + 1), 3), "<f8")
    numeric = rows.T[:2] if classes else rows.T
    require(not any(out_of_range(column).any() for column in numeric), "a point is too far out")
    targets = rows[:, 2]
    if classes:
        require(bool(np.isin(targets, range(count)).all()), "a point has no class")
        targets = targets.astype(int)
    return Points(rows[:, :2], targets, classes, (x, y, target))


def _frames(archive: zipfile.ZipFile, spec: Spec, entries: list[dict[str, Any]]) -> list[Frame]:
    require(isinstance(entries, list) and len(entries) <= MAX_FRAMES, "its frames are wrong")
    arrays = _frame_arrays(archive, spec, len(entries)) if entries else {}
    steps = [range(segment.start, end + 1) for segment, end in plan.stretches(spec)]
    frames: list[Frame] = []
    for at, entry in enumerate(entries):
        segment = checked.whole(entry["segment"], range(len(steps)), "segment")
        frame = Frame(
            segment,
            checked.whole(entry["step"], steps[segment], "step"),
            checked.number(entry, "seconds", least=0),
            checked.number(entry, "cost"),
            _accuracy(entry, "accuracy", spec),
            checked.number(entry, "held_cost") if _has_held_out(spec) else None,
            _accuracy(entry, "held_accuracy", spec) if _has_held_out(spec) else None,
            {name: array[at] for name, array in arrays.items()},
        )
        require(not frames or frames[-1].mark < frame.mark, "its frames are out of order")
        frames.append(frame)
    return frames


def _frame_arrays(archive: zipfile.ZipFile, spec: Spec, count: int) -> dict[str, np.ndarray]:
    """What `Frame.arrays` holds, for all frames at once."""
    arrays = {}

    def read(name: str, shape: Shape, dtype: str = "<f4") -> np.ndarray:
        arrays[name] = checked.array(archive, f"frames/{name}", (count, *shape), dtype)
        return arrays[name]

    shapes = weight_shapes(spec)
    if spec.kind == "xor":
        return {str(at): read(str(at), shape) for at, shape in enumerate(shapes)}
    (*inputs, units), (width, digits) = shapes[0], shapes[-2]
    read("first", (*inputs, range(1, units + 1)))
    hidden = read("hidden", (DIGIT_COUNTS, range(1, width + 1)))
    read("kernel", (hidden.shape[-1], digits))
    read("bias", (digits,))
    guesses = read("guesses", (DIGIT_COUNTS,), "<i8")
    require(guesses.min() >= 0 and guesses.max() < digits, "a guess is not a digit")
    for name in ("weight_sizes", "gradient_sizes"):
        require(read(name, (len(shapes) // 2,), "<f8").min() >= 0, "a size is negative")
    return arrays


def _result(archive: zipfile.ZipFile, spec: Spec, entry: dict[str, Any]) -> Result:
    test_images = 0 if spec.kind == "xor" else len(mnist.test().labels)
    return Result(
        [
            checked.array(archive, f"weights/{at}", shape)
            for at, shape in enumerate(weight_shapes(spec))
        ],
        _accuracy(entry, "test_accuracy", spec) if _has_held_out(spec) else None,
        _accuracy(entry, "validation_accuracy", spec) if _has_held_out(spec) else None,
        checked.array(archive, "test_scores", (test_images, 10)),
        checked.number(entry, "train_seconds", least=0),
    )


def _has_held_out(spec: Spec) -> bool:
    return spec.kind != "xor" or len(examples.plane(spec).held_out) > 0


def _accuracy(entry: dict[str, Any], name: str, spec: Spec) -> float:
    is_r_squared = head_of(spec).output == "linear"
    return checked.number(entry, name, -sys.float_info.max if is_r_squared else 0, 1)
