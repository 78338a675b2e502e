"""Points on a plane, each with a class or a number to predict."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

MAX_CLASSES = 10
MAX_ROWS = 200_000


@dataclass(frozen=True, eq=False)
class Points:
    """Equal when their content is, so that a spec can hold a visitor's own table."""

    xy: np.ndarray  # (count, 2), in the data's own units
    targets: np.ndarray  # positions in `classes`, or numbers if there are no classes
    classes: tuple[str, ...]
    names: tuple[str, str, str] = ("x", "y", "target")

    @cached_property
    def digest(self) -> str:
        numbers = np.column_stack([self.xy, self.targets]).astype(np.float64).tobytes()
        return hashlib.sha256(numbers + repr((self.classes, self.names)).encode()).hexdigest()

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Points) and self.digest == other.digest

    def __repr__(self) -> str:
        return f"Points({self.digest})"

    def __len__(self) -> int:
        return len(self.xy)

    def take(self, rows: np.ndarray) -> "Points":
        return Points(self.xy[rows], self.targets[rows], self.classes, self.names)
