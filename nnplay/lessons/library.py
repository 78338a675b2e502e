"""The lessons on offer: our three, and those in the folder that NNPLAY_LESSONS names."""

import os
from pathlib import Path
from typing import NamedTuple

from nnplay.errors import InputError
from nnplay.lessons.lesson import Lesson
from nnplay.lessons.parser import Views, parse

BUILT_IN = [Path(__file__).with_name(f"{name}.toml") for name in ("xor", "digits", "convolution")]
MAX_BYTES = 200_000


class Library(NamedTuple):
    lessons: dict[str, Lesson]  # by the name in their links
    problems: list[str]


def read(path: Path, views: Views) -> Lesson:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"A lesson may be {MAX_BYTES:,} bytes long at most.")
        return parse(path.read_text(encoding="utf-8-sig"), views)
    except UnicodeDecodeError:
        raise InputError("Save the file as plain text in UTF-8.") from None
    except OSError as error:
        raise InputError(f"It cannot be read: {error.strerror}.") from None


def load(views: Views) -> Library:
    """Read afresh each time, so that a teacher sees a change without a restart."""
    library, paths = Library({}, []), list(BUILT_IN)
    if folder := os.environ.get("NNPLAY_LESSONS"):
        # Names with a leading dot are what editors and file managers leave behind.
        paths += sorted(Path(folder).glob("[!.]*.[tT][oO][mM][lL]"))
        if paths == BUILT_IN:
            library.problems.append("The folder of extra lessons holds no file ending in .toml.")
    for path in paths:
        try:
            if path.stem in library.lessons:
                raise InputError("Another lesson has this name. Rename the file.")
            library.lessons[path.stem] = read(path, views)
        except InputError as error:
            library.problems.append(f"{path.name}: {error}")
    return library
