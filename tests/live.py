"""A real server and a real browser, for journeys and benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parent.parent
PATIENCE = int(os.environ.get("NNPLAY_TEST_PATIENCE", 90_000))  # milliseconds
BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--enable-unsafe-swiftshader",
]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, *options, port=None, command=None, **popen):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        command = command or [sys.executable, "-m", "nnplay", "--port"]
        self.process = subprocess.Popen(
            [*command, str(self.port), *options], **{"cwd": ROOT, **popen}
        )
        for _ in range(3000):
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            assert self.process.poll() is None, "the server ended at once"
            time.sleep(0.02)
        raise TimeoutError("the server never listened")

    def family(self):
        server = psutil.Process(self.process.pid)
        return [server, *server.children(recursive=True)]

    def workers(self):
        return [each for each in self.family() if "popen_loky" in " ".join(each.cmdline())]

    def memory(self):
        return sum(each.memory_info().rss for each in self.family())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(15)
        finally:
            self.process.kill()


@contextmanager
def chromium():
    """The one on PATH or in $CHROMIUM, or else Playwright's own."""
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=BROWSER_FLAGS)


def new_page(browser, width=1366, height=768, **options):
    page = browser.new_context(viewport={"width": width, "height": height}, **options).new_page()
    page.set_default_timeout(PATIENCE)
    return page


def player(page):
    return page.locator(".st-key-stage .np-player, .st-key-hero .np-player").first


def scene(page):
    """The name of what the main player shows; it changes with every run."""
    page.locator(".np-player[data-scene]").first.wait_for()
    return player(page).get_attribute("data-scene")


def finished(page, other_than=None):
    """Wait until the main player has played a run to its end."""
    page.wait_for_function(
        """(old) => {
            const main = document.querySelector(":is(.st-key-stage, .st-key-hero) .np-player");
            const { scene, wanted, busy, frame, frames } = main?.dataset ?? {};
            return scene && scene !== old && scene === wanted && busy === "false"
                && frame >= frames - 1
                && !document.querySelector('[data-test-script-state="running"]');
        }""",
        arg=other_than,
        polling=100,
    )
    return scene(page)


def stat(page, name):
    return page.locator(".np-stats div", has_text=name).first.locator("dd").inner_text()


def slider(page, label):
    return page.locator('[data-testid="stSlider"]', has_text=label).first


def drag_slider(page, label, share):
    """Move a slider with the mouse, to a share of its track."""
    thumb = slider(page, label).locator('[data-testid="stSliderThumbValue"]').locator("..")
    thumb.scroll_into_view_if_needed()
    start, track = thumb.bounding_box(), slider(page, label).bounding_box()
    y = start["y"] + start["height"] / 2
    page.mouse.move(start["x"] + start["width"] / 2, y)
    page.mouse.down()
    page.mouse.move(track["x"] + 12 + share * (track["width"] - 24), y, steps=3)
    page.wait_for_timeout(50)
    page.mouse.up()


def open_view(page, label):
    page.locator('[class*="-view "], [class$="-view"]').get_by_text(label, exact=True).first.click()


def go_to(page, title):
    page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()


def draw(page, strokes):
    """Strokes are lists of (x, y) in the canvas's pixels."""
    canvas = page.locator("canvas.upper-canvas")
    canvas.wait_for()
    box = canvas.bounding_box()
    for stroke in strokes:
        page.mouse.move(box["x"] + stroke[0][0], box["y"] + stroke[0][1])
        page.mouse.down()
        for x, y in stroke[1:]:
            page.mouse.move(box["x"] + x, box["y"] + y)
        page.mouse.up()
