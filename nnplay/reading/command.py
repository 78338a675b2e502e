"""`nnplay predict FILE...`"""

import sys
from collections.abc import Iterable
from pathlib import Path

from nnplay.errors import InputError
from nnplay.reading.answer import read_picture
from nnplay.reading.pictures import MAX_BYTES, open_picture


def predict_files(paths: Iterable[str | Path]) -> int:
    """Print `path<TAB>digits<TAB>probability` for each file. The exit code is 1 if any was bad."""
    exit_code = 0
    for path in paths:
        try:
            reading = read_picture(open_picture(_contents(path)))
        except InputError as error:
            print(f"{path}: {error}", file=sys.stderr)
            exit_code = 1
        else:
            print(f"{path}\t{reading.text or '-'}\t{reading.probability:.4f}")
    return exit_code


def _contents(path: str | Path) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)  # enough to tell that it is too large
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror}.") from error
