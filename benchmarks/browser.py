"""What one visitor waits for, timed inside Chromium against a real server on loopback.

python -m benchmarks.browser [PART ...] [--handwriting FOLDER]
"""

import argparse
import subprocess
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks import rows
from benchmarks.handwriting_data import load_pen_digits, on_canvas, place_strokes
from benchmarks.handwriting_pictures import photo
from nnplay.reading.answer import read_picture
from nnplay.reading.strokes import sample_strokes
from nnplay.ui.views import VIEWS
from tests import live
from tests.live import Server, drag_slider, finished

NEW_PICTURE = "() => main().scene !== old && main().frame >= 1"
ALL_ARRIVED = "() => main().scene !== old && main().busy === 'false'"
REDRAWN = "() => main().scene && main().scene !== old"
DRAWN = ":is([data-scene] .np-panel, .katex, [data-testid=stTable], [data-testid=stCode])"
MOVES = [
    *(("Hidden nodes", share) for share in (0.64, 0.15, 0.43, 0.36)),
    *(("Activation", share) for share in (0.17, 0.5, 0.33)),
    *(("Learning rate", share) for share in (0.32, 0.23, 0.41)),
]
REPLAYED = 50


def timed(page, test, act):
    page.evaluate(f"() => {{ const old = main().scene; timeUntil({test}); }}")
    act()
    return page.evaluate(
        "Promise.race([timing, new Promise((end) => setTimeout(end, 10000, 10000))])"
    )


def report(what, timings, target=None):
    middle = median(timings)
    worst = f" (worst {max(timings):,.0f})" if len(timings) > 1 else ""
    goal = (f"≤ {target:,} ms", middle <= target) if target else ()
    rows.row(what, f"{middle:,.0f} ms{worst}", *goal)


def open_page(browser, server, path):
    page = live.new_page(browser)
    page.set_default_timeout(300_000)
    page.add_init_script(path=Path(__file__).with_name("stopwatch.js"))
    page.goto(f"{server.url}/{path}")
    return page


def start(browser, *_):
    pages, surfaces = [], []
    for _ in range(3):
        page, started = live.new_page(browser), time.perf_counter()
        with Server(stdout=subprocess.DEVNULL) as server:
            page.goto(f"{server.url}/xor")
            page.get_by_role("heading").first.wait_for()
            pages.append(1000 * (time.perf_counter() - started))
            live.scene(page)
            surfaces.append(1000 * (time.perf_counter() - started))
            page.context.close()
    report("Start to first page", pages, 2000)
    report("Start to first trained surface", surfaces, 6000)


def sliders(browser, server, _):
    large = "xor?v=1&dataset=circle&hidden=64-64-64-64-64-64&init=glorot&rate=0.01&steps=500"
    for what, path, moves, target in (
        ("XOR", "xor", MOVES, 150),
        ("6×64", large, MOVES[4:], 400),
        ("MLP", "mlp", MOVES, 500),
        ("CNN", "cnn", MOVES, 500),
    ):
        page, timings = open_page(browser, server, path), []
        finished(page)
        for move in moves:
            page.wait_for_timeout(500)
            timings.append(timed(page, NEW_PICTURE, partial(drag_slider, page, *move)))
            if path.startswith("xor"):
                finished(page)
        finished(page)
        report(f"Slider to first picture, {what}", timings, target)
        page.context.close()


def animation(browser, server, _):
    for name in ("xor", "spiral"):
        page, runs = open_page(browser, server, f"xor?preset={name}&seed=100"), []
        for _ in range(3):
            finished(page)
            page.evaluate("watchAnimation()")
            page.get_by_role("button", name="New seed").click()
            runs.append(page.evaluate("timing"))
        rate, blank = median(run["rate"] for run in runs), sum(run["blank"] for run in runs)
        measured = f"{rate:.0f} fps, {blank} blank"
        rows.row(
            f"Animation while `{name}` trains",
            measured,
            "≥ 30 fps, none blank",
            rate >= 30 and not blank,
        )
        page.context.close()


def plane(browser, server, _):
    def new_seeds(path):
        page, timings, scores = open_page(browser, server, path), [], []
        for _ in range(5):
            finished(page)
            timings.append(
                timed(page, ALL_ARRIVED, page.get_by_role("button", name="New seed").click)
            )
            finished(page)
            scores.append(float(live.stat(page, "Held-out accuracy")[:-1]))
        return page, timings, scores

    small = "xor?v=1&dataset=circle&hidden=8-8&activation=tanh&rate=0.03&epochs=500"
    page, timings, _ = new_seeds(small)
    report("500 epochs of 2-8-8-1 in the browser, new seed", timings, 1000)
    moves = [partial(drag_slider, page, "Hidden nodes", share) for share in (0.43, 0.36)]
    report("The same at a new width", [timed(page, ALL_ARRIVED, move) for move in moves], 1000)
    _, timings, scores = new_seeds("xor?preset=spiral")
    report(f"`spiral` in the browser, at {min(scores)}% held-out or more", timings, 2000)


def _open_views(page, kind):
    """Milliseconds for each view to show, by its label."""
    timings = {}
    for name, view in list(VIEWS[kind].items())[1:]:
        opened = (
            f"() => document.querySelector('.st-key-view-{name} {DRAWN}') && main().scene !== old"
        )
        timings[view.label] = timed(page, opened, partial(live.open_view, page, view.label))
        page.wait_for_function("!document.querySelector('.np-player[data-busy=true]')")
        page.wait_for_timeout(700)
    return timings


def _clicks(page):
    timings = []
    for label, target in (("Mistakes", ".nsewdrag"), ("Follow a digit", "button.np-tile >> nth=1")):
        live.open_view(page, label)
        page.wait_for_timeout(1500)
        box = page.locator(target).first.bounding_box()
        for share in (0.25, 0.45, 0.65):
            spot = box["x"] + share * box["width"], box["y"] + share * box["height"]
            timings.append(timed(page, REDRAWN, partial(page.mouse.click, *spot)))
            page.wait_for_timeout(600)
    return timings


def views(browser, server, options):
    targets = {"xor": 500, "mlp-fast": 500, "cnn-fast": 500, "cnn-deep": 2000}
    for name in options.presets or targets:
        kind = name[:3]
        page = open_page(browser, server, f"{kind}?preset={name}")
        finished(page)
        if kind != "xor":
            rows.row(f"`{name}` on the page: test accuracy", live.stat(page, "Test accuracy"))
        timings = _open_views(page, kind)
        if luck := timings.pop("Is it luck?", None):
            report("100 seeds × 4 widths", [luck], 2000)
        slow = {label: round(each) for label, each in timings.items() if each > targets[name]}
        measured = f"{median(timings.values()):,.0f} ms (worst {max(timings.values()):,.0f})"
        over = "".join(f"; {label} {each:,}" for label, each in slow.items())
        rows.row(
            f"Opening a view of `{name}`", measured + over, f"all ≤ {targets[name]:,} ms", not slow
        )
        if kind != "xor":
            report(f"A click inside a view of `{name}`", _clicks(page), 200)
        page.context.close()


def _write(page, strokes):
    """Draws, waiting for the answer at every pen-up. Returns the waits."""
    waits = [timed(page, REDRAWN, partial(live.draw, page, [each.tolist()])) for each in strokes]
    return waits, page.locator(".np-verdict").first.inner_text()


def _clear(page):
    timed(page, REDRAWN, page.get_by_role("button", name="Clear").click)
    page.wait_for_timeout(300)


def drawing(browser, server, options):
    page = open_page(browser, server, "draw")
    live.scene(page)
    timings = []
    for digit in range(10):
        timings += _write(page, [180 * stroke[::3] + 50 for stroke in sample_strokes(digit, 1)])[0]
        _clear(page)
    report("Pen-up to prediction", timings, 300)
    if options.handwriting:
        _replay(page, options.handwriting)

    page.get_by_text("Upload", exact=True).click()
    random, timings = np.random.default_rng(0), []
    for digit in (2, 5, 8):
        file = {
            "name": "a.jpg",
            "mimeType": "image/jpeg",
            "buffer": photo(sample_strokes(digit, 1), random),
        }
        page.wait_for_timeout(500)
        page.locator("input[type=file]").evaluate(
            "(input) => input.addEventListener('change', () => (released = performance.now()))"
        )
        read = f"() => document.querySelector('.np-verdict').textContent.startsWith('{digit} ')"
        timings.append(
            timed(page, read, partial(page.locator("input[type=file]").set_input_files, file))
        )
    report("A 12-megapixel photo, from upload to answer", timings, 1000)
    page.context.close()


def _replay(page, folder):
    """Real writers' strokes through the canvas, beside the handwriting benchmark's own answers."""
    digits, random = load_pen_digits(folder, "report"), np.random.default_rng(2)
    on_page = off_page = same = 0
    for index in random.permutation(len(digits))[:REPLAYED]:
        strokes, width = place_strokes(digits[index].strokes, random)
        live.slider(page, "Pen width").get_by_role("slider").fill(str(width))
        page.wait_for_timeout(500)
        said = _write(page, strokes)[1].removeprefix("Not sure · ").split()[0].rstrip("?")
        expected = read_picture(on_canvas(strokes, width)).text
        on_page += said == str(digits[index].label)
        off_page += expected == str(digits[index].label)
        same += said == expected
        _clear(page)
    measured = f"page {on_page} right, benchmark {off_page}; the same answer for {same}"
    rows.row(
        f"{REPLAYED} real digits replayed on the canvas",
        measured,
        "as the benchmark",
        abs(on_page - off_page) <= 1,
    )


PARTS = {part.__name__: part for part in (start, sliders, animation, plane, views, drawing)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--handwriting", type=Path, help="replay real strokes from this folder")
    parser.add_argument("--presets", nargs="+", help="open the views of these only")
    options = rows.parse(parser, PARTS)
    rows.header()
    with live.chromium() as browser:
        if "start" in options.parts:
            start(browser)
        with Server(stdout=subprocess.DEVNULL) as server:
            page = open_page(browser, server, "xor?seed=999")
            finished(page)
            page.wait_for_timeout(4000)  # the idle worker prepares for the other pages
            page.context.close()
            peak = 0
            for name in [name for name in options.parts if name != "start"]:
                PARTS[name](browser, server, options)
                peak = max(peak, server.memory())
            rows.row(
                "Server and workers, after each part",
                f"{peak / 1e9:.2f} GB at most",
                "≤ 1.5 GB",
                peak <= 1.5e9,
            )


if __name__ == "__main__":
    main()
