"""The stated limits, tried from both sides on a server whose memory is capped."""

import io
import itertools
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from math import prod
from urllib.parse import urlencode

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.classroom import arrive, insist
from benchmarks.rows import row
from benchmarks.visitors import Visitor
from benchmarks.watch import Watched, watched
from nnplay import comparisons, limits, links
from nnplay.data.points import MAX_ROWS
from nnplay.data.table_files import MAX_TABLE_BYTES
from nnplay.errors import InputError
from nnplay.export.saved import MAX_SAVED_BYTES
from nnplay.network import layers_of, parameter_count
from nnplay.presets import preset
from nnplay.reading import pictures
from nnplay.spec import Spec

QUICK_SECONDS = 2
PICTURE = ("draw", "A photo or scan of digits", "digit.png")
TABLE = ("xor?dataset=table", "Table", "table.csv")
SAVED = ("xor?view=home", "Open a saved run", "run.nnplay")
PAST_THE_LIMIT = {
    "parameters": "cnn?filters=128-128&hidden=1024&padding=same",
    "activations": "cnn?filters=128&kernels=1&padding=same&hidden=16&batch=512",
    "steps": "mlp?epochs=10000",
    "link length": "xor?painted=" + "0_0_0~" * (links.MAX_LINK_LENGTH // 6 + 1),
    "runs in a comparison": "compare?"
    + urlencode({f"run{n}": f"xor?seed={n}" for n in range(comparisons.MAX_RUNS + 1)}),
}


def activations(spec: Spec) -> int:
    return spec.batch * sum(prod(layer.outputs) for layer in layers_of(spec))


def largest_cnn(measure: Callable[[Spec], int] = limits.step_multiplications) -> Spec:
    """Of a grid of networks, the largest by this measure that the limits allow."""
    allowed, base = [], preset("cnn-deep").changed(steps=3000)
    for first, second, size, hidden, batch in itertools.product(
        (32, 64, 96, 128), (32, 64, 96, 128), (3, 5), (512, 768, 1024), (32, 64, 100, 128, 256)
    ):
        shape = {"filters": (first, second), "kernels": (5, size), "hidden": (hidden,)}
        with suppress(InputError):
            allowed.append(limits.check(base.changed(batch=batch, **shape)))
    return max(allowed, key=lambda spec: (measure(spec), parameter_count(spec)))


def _png(side: int) -> bytes:
    picture, file = Image.new("RGB", (side, side), "white"), io.BytesIO()
    ImageDraw.Draw(picture).ellipse(np.multiply(side, (0.3, 0.2, 0.7, 0.8)).tolist(), None, 0, 400)
    picture.save(file, "PNG", compress_level=1)
    return file.getvalue()


def _csv(rows: int) -> bytes:
    points = np.random.default_rng(0).normal(size=(rows, 2)).tolist()
    return ("x,y,kind\n" + "".join(f"{x},{y},{'ab'[x * y > 0]}\n" for x, y in points)).encode()


async def _at_uploader(site: Watched, link: str) -> Visitor:
    visitor = site.visitor()
    visitor.open(link)
    await visitor.until(lambda: not visitor.running)
    if link == "draw":
        visitor.choose("Source", "Upload")
        await visitor.until(lambda: not visitor.running)
    visitor.errors.clear()  # a page that waits for its table says so
    return visitor


async def _refused(what: str, visitor: Visitor, status: int = 200) -> None:
    """Timed from the end of the upload, if there is one."""
    if status >= 300:
        visitor.errors.append(f"HTTP {status}")
    started = time.monotonic()
    await visitor.until(lambda: visitor.errors and not visitor.running, 15)
    seconds = time.monotonic() - started
    said = visitor.errors[0].replace("\\", "")[:130] if visitor.errors else "not refused"
    clear = any(word in said for word in ("limit", "most", "than", "HTTP 413"))
    measured, target = f"{seconds:.2f} s: {said}", f"refused in {QUICK_SECONDS} s"
    row(f"Past the limit: {what}", measured, target, clear and seconds <= QUICK_SECONDS)


async def _served(what: str, visitor: Visitor, shown: Callable[[], object]) -> None:
    started = time.monotonic()
    await visitor.until(lambda: visitor.errors or shown())
    measured = " ".join([f"{time.monotonic() - started:.1f} s", *visitor.errors[:1]])
    row(f"Within the limit: {what}", measured, "works", bool(shown()) and not visitor.errors)
    await visitor.leave()


async def _past_the_limits(site: Watched) -> None:
    for what, link in PAST_THE_LIMIT.items():
        (visitor := site.visitor()).open(link)
        await _refused(what, visitor)
    visitor = site.visitor()
    for seed in range(comparisons.MAX_RUNS + 1):
        await arrive(visitor, f"xor?steps=10&seed={seed}")
        visitor.click("Pin")
        await visitor.until(lambda: not visitor.running)
    await _refused("pinned runs", visitor)
    for what, (link, label, name), make in (
        ("a table's bytes", TABLE, lambda: b"1,2,3\n" * (MAX_TABLE_BYTES // 6 + 1)),
        ("a table's rows", TABLE, lambda: _csv(MAX_ROWS + 1)),
        ("a picture's bytes", PICTURE, lambda: bytes(pictures.MAX_BYTES + 1)),
        ("a picture's pixels", PICTURE, lambda: _png(int(pictures.MAX_PIXELS**0.5) + 1)),
        ("any upload's bytes", SAVED, lambda: bytes(MAX_SAVED_BYTES * 11 // 10)),
    ):
        visitor = await _at_uploader(site, link)
        await _refused(what, visitor, await visitor.upload(label, name, make()))
    await site.dismiss()


async def _within_the_limits(site: Watched) -> None:
    visitor = await _at_uploader(site, TABLE[0])
    await visitor.upload(*TABLE[1:], _csv(MAX_ROWS))
    await _served(f"a table of {MAX_ROWS:,} rows", visitor, lambda: visitor.player.finished)
    visitor = await _at_uploader(site, PICTURE[0])
    blank = visitor.player.id
    await visitor.upload(*PICTURE[1:], _png(int(pictures.MAX_PIXELS**0.5)))
    what = f"a picture of {pictures.MAX_PIXELS:,} pixels"
    await _served(what, visitor, lambda: visitor.player.id != blank)
    for measure, unit in (
        (parameter_count, "parameters"),
        (activations, "activations a batch"),
        (limits.step_multiplications, "multiplications a batch"),
    ):
        spec, visitor = largest_cnn(measure), site.visitor()
        await insist(visitor, links.to_text(spec))
        what = f"first picture with {measure(spec):,} {unit}"
        await _served(what, visitor, lambda: visitor.player.frames > 1)  # noqa: B023


async def try_limits(cap: float) -> None:
    command = [sys.executable, "-m", "nnplay", "--port"]
    if shutil.which("prlimit"):
        command = ["prlimit", f"--data={int(cap * 1e9)}", *command]
        row("Memory cap", f"{cap} GB of data for each process (RLIMIT_DATA), none on their sum")
    else:
        row("Memory cap", "none: this machine has no prlimit")
    async with watched(command=command) as site:
        await _past_the_limits(site)
        await _within_the_limits(site)
        site.report_peak("Limits")
