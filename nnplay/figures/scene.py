"""What the player in the browser (ui/static/player.js) is given to draw.

A scene is panels on a grid, and frames that change them. A frame is a dict of "label", "stats"
(pairs of name and value), "x" (the cursor on curves) and "panels": a patch for each, by position.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from nnplay.figures.style import Json


@dataclass(frozen=True)
class Grid:
    """CSS grid areas, with "a" for the first panel. On a phone, panels are stacked instead."""

    areas: tuple[str, ...] = ()  # none: side by side
    columns: str = ""
    rows: str = ""
    height: str = "var(--np-stage)"


@dataclass(frozen=True)
class Scene:
    panels: Callable[[], list[Json]]  # called only if the browser lacks them
    frame: Callable[[int], Json]
    grid: Grid = Grid()


def plot(title: str, figure: Json, **options: Any) -> Json:
    """Patches: "image" (the backdrop), "traces" (new attributes) and "append" (a curve's next y).

    Options: `cursor` veils what lies after the frame's x; `clicks` reports clicks; `lifted`
    puts the legend beside the title; `square` keeps it so on a phone.
    """
    return {"type": "plot", "title": title, "figure": figure, **options}


def tiles(title: str, items: Sequence[Json], **options: Any) -> Json:
    """Pictures with "src", "caption", "wrong" and "boxes". A patch's "items" are merged in.

    Options: `columns`, or a least `size` in pixels; `clicks`.
    """
    return {"type": "tiles", "title": title, "items": list(items), **options}


def table(title: str, head: Sequence[str], rows: Sequence[Sequence[str]] = ()) -> Json:
    """Patch: "rows"."""
    return {"type": "table", "title": title, "head": list(head), "rows": list(rows)}


def bars(title: str, shares: Iterable[float], verdict: str = "") -> Json:
    """One bar for each digit."""
    return {"type": "bars", "title": title, "shares": list(map(float, shares)), "verdict": verdict}
