"""Reading the parts of a saved run without trusting them."""

import zipfile
from math import prod
from typing import Any

import numpy as np

from nnplay.errors import InputError

DAMAGED = "This saved run is damaged"
MAX_TEXT = 1000
LARGEST = float(np.finfo(np.float32).max)

Shape = tuple[int | range, ...]  # the length of each axis, or the lengths it may have


def require(holds: bool, what: str) -> None:
    if not holds:
        raise InputError(f"{DAMAGED}: {what}.")


def array(archive: zipfile.ZipFile, name: str, allowed: Shape, dtype: str = "<f4") -> np.ndarray:
    """`np.load` would set aside whatever memory the header asks for, before any check."""
    with archive.open(f"{name}.npy") as part:
        require(np.lib.format.read_magic(part) == (1, 0), f"{name} is not an array")
        shape, by_column, found = np.lib.format.read_array_header_1_0(part)
        fits = len(shape) == len(allowed) and all(
            length in (each if isinstance(each, range) else [each])
            for length, each in zip(shape, allowed, strict=True)
        )
        require(fits and not by_column, f"the shape of {name} does not fit its settings")
        require(found == dtype, f"{name} holds the wrong kind of number")
        size = prod(shape) * found.itemsize
        left = archive.getinfo(f"{name}.npy").file_size - part.tell()
        require(size == left, f"{name} has the wrong length")
        values = np.frombuffer(part.read(size), found).reshape(shape).copy()
    require(bool(np.isfinite(values).all()), f"{name} holds a number that is not finite")
    return values


def whole(value: Any, allowed: range, what: str) -> int:
    require(type(value) is int and value in allowed, f"it has an impossible {what}")
    return value


def number(
    entry: dict[str, Any], name: str, least: float = -LARGEST, most: float = LARGEST
) -> float:
    value = entry[name]
    require(type(value) in (int, float) and least <= value <= most, f"its {name} is impossible")
    return float(value)


def text(value: Any, longest: int = MAX_TEXT) -> str:
    require(isinstance(value, str) and len(value) <= longest, "a text in it is wrong")
    return value.encode(errors="replace").decode()  # JSON can spell half a character
