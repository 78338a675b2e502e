"""What the visitors of the load benchmark do, and how long they wait."""

import asyncio
import base64
import io
import itertools
import json
import math
import random
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from PIL import ImageOps
from playwright.sync_api import Page
from playwright.sync_api import TimeoutError as BrowserTimeout

from benchmarks.visitors import PATIENCE, Visitor
from nnplay.presets import OPENS_WITH, preset
from nnplay.reading import strokes
from nnplay.spec import SETTINGS
from tests import live

PERIOD = 20  # seconds between one visitor's changes, give or take a quarter
LAST_PATIENCE = 180  # seconds for a last run to end; a crowd leaves minutes of work behind
PAGES = ("xor", "mlp", "xor", "cnn", "xor", "draw", "xor", "mlp", "xor", "xor")
# Around each page's preset, so that the work is like the preset's and nothing diverges.
CHOICES: dict[str, dict[str, tuple]] = {
    "xor": {"hidden": (3, 4, 5, 6, 8, 12), "rate": (0.3, 0.5, 1, 2)},
    "mlp": {"hidden": (64, 100, 128, 192), "rate": (0.004, 0.006, 0.01)},
    "cnn": {"hidden": (64, 100, 128, 192), "rate": (0.004, 0.006, 0.01)},
}
ACTIVATIONS = ("sigmoid", "tanh", "relu")
seeds = itertools.count(1)  # one for each visitor, so that the cache cannot hide the work

STOPWATCH = """() => {
    addEventListener("pointerup", () => (window.lap.released = performance.now()), true);
    new MutationObserver(() => {
        const { scene, busy } = document.querySelector(".st-key-stage .np-player")?.dataset ?? {};
        const lap = window.lap;
        if (!lap?.released || !scene || scene === lap.old) return;
        lap.picture ??= (performance.now() - lap.released) / 1000;
        if (busy === "false") lap.finished ??= (performance.now() - lap.released) / 1000;
    }).observe(document.body, { subtree: true, attributeFilter: ["data-scene", "data-busy"] });
}"""


@dataclass
class Change:
    """Seconds from a change to its results; infinite if the next change came first."""

    page: str
    picture: float = math.inf
    finished: float = math.inf
    last: bool = False  # no change follows, so it has to finish
    wait_shown: bool = False
    asked: bool = False  # the page wanted a click before it would train

    @property
    def starved(self) -> bool:
        return math.isinf(self.finished if self.last else self.picture)


def first_link(page: str, stopped: bool = False) -> str:
    """A stopped run ends after three steps, and the next change starts a whole one."""
    if page == "draw":
        return page
    return f"{page}?preset={OPENS_WITH[page]}&seed={next(seeds)}" + "&then=3_0_1" * stopped


def moments(luck: random.Random, seconds: float) -> list[float]:
    times = [luck.uniform(0, min(PERIOD, seconds))]
    while (later := times[-1] + PERIOD * luck.uniform(0.75, 1.25)) < seconds:
        times.append(later)
    return times


def moves(page: str, luck: random.Random) -> Iterator[tuple[str, str]]:
    """A slider and its new stop, each time giving settings that this visitor has not had."""
    spec, choices = preset(OPENS_WITH[page]), CHOICES[page] | {"activation": ACTIVATIONS}
    now = {"hidden": spec.hidden[0], "rate": spec.rate, "activation": spec.activation}
    had = [now]
    while fresh := [
        (name, value)
        for name, values in choices.items()
        for value in values
        if now | {name: value} not in had
    ]:
        name, value = luck.choice(fresh)
        had.append(now := now | {name: value})
        yield SETTINGS[name].label, SETTINGS[name].show(value)


def canvas_report(digit: int, seed: int) -> str:
    """What the canvas sends at pen-up: its strokes, and a PNG."""
    lines = [line * 190 + (75, 45) for line in strokes.sample_strokes(digit, seed)]
    ink = strokes.draw(lines, size=(340, 280), width=14)
    png = io.BytesIO()
    ImageOps.colorize(ink, "white", "navy").convert("RGBA").save(png, "PNG")
    paths = [{"type": "Path", "path": [["L", *at] for at in line.tolist()]} for line in lines]
    data = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    return json.dumps({"drawing": {"raw": {"objects": paths}, "data": data}})


def agree(visitor: Visitor) -> bool:
    """Click the button that a long run waits for, if there is one."""
    buttons = set() if visitor.running else {"Train it", "Train them"} & set(visitor.widgets)
    for label in buttons:
        visitor.click(label)
        del visitor.widgets[label]
    return bool(buttons)


async def insist(visitor: Visitor, link: str) -> None:
    visitor.open(link)
    await visitor.until(lambda: not visitor.running)
    agree(visitor)


async def arrive(visitor: Visitor, link: str, seconds: float = PATIENCE) -> bool:
    """Whether the link's run, a new one, comes to its end."""
    old = visitor.player.id
    visitor.open(link)
    return await visitor.until(
        lambda: visitor.player.id != old and visitor.player.finished and not visitor.running,
        seconds,
    )


async def timed(visitor: Visitor, seconds: float | None = None) -> Change:
    """Time the change just made, for `seconds` until the next one."""
    player, started = visitor.player, time.monotonic()
    change, old = Change(visitor.page, last=seconds is None), player.data.get("id")
    visitor.statuses.clear()

    def look() -> bool:
        waited = time.monotonic() - started
        change.asked |= agree(visitor)
        # Frame 0 is the untrained network. A prediction has no frames.
        if player.id == player.data.get("id") != old and (
            player.frames > 1 or change.page == "draw"
        ):
            change.picture = min(change.picture, waited)
            change.finished = waited if player.finished else math.inf
        return math.isfinite(change.finished)

    await visitor.until(look, seconds or LAST_PATIENCE)
    change.wait_shown = any("beside" in said and "left" in said for said in visitor.statuses)
    return change


async def attend(visitor: Visitor, number: int, seconds: float) -> list[Change]:
    """Make changes by the clock, whether or not the last one's run has finished."""
    luck, started, changes = random.Random(number), time.monotonic(), []
    times, sliders = moments(luck, seconds), moves(visitor.page, luck)
    for at, following in itertools.zip_longest(times, times[1:]):
        await asyncio.sleep(started + at - time.monotonic())
        if visitor.page == "draw":
            visitor.set("canvas", json_value=canvas_report(luck.randrange(10), next(seeds)))
        elif move := next(sliders, None):
            visitor.choose(*move)
        else:
            break
        changes.append(await timed(visitor, following and following - at))
        if visitor.page == "draw" and visitor.player.data["scene"]["panels"][0]["verdict"] == "–":
            visitor.errors.append("A drawing got no prediction")
    return changes


def attend_in_browser(page: Page, seconds: float) -> list[Change]:
    """The same with the mouse on the XOR page, timed inside the browser."""
    page.evaluate(STOPWATCH)
    started, changes = time.monotonic(), []
    for at, stop in zip(moments(random.Random(0), seconds), (9, 2, 7, 11, 5, 3, 8), strict=False):
        page.wait_for_timeout(1000 * max(0, started + at - time.monotonic()))
        page.evaluate("(old) => { window.lap = { old }; }", live.scene(page))
        live.drag_slider(page, "Hidden nodes", stop / (len(SETTINGS["hidden"].on("xor").stops) - 1))
        with suppress(BrowserTimeout):
            page.wait_for_function("window.lap.finished", polling=250)
        lap = page.evaluate("window.lap")
        times = (lap.get(name, math.inf) for name in ("picture", "finished"))
        changes.append(Change("browser", *times, last=True))
    return changes
