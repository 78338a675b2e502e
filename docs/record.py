"""Records the README's pictures from the real app: python -m docs.record"""

import base64
import io
import time
from itertools import pairwise
from pathlib import Path

from PIL import Image

from nnplay.reading.strokes import sample_strokes
from tests import live

FOLDER = Path(__file__).with_name("pictures")
WIDTH = 960
LONGEST_PAUSE = 700  # milliseconds; longer stills, while nothing moves, are cut short


def perform(page):
    """What the recording shows."""
    shown = live.finished(page)
    live.drag_slider(page, "Activation", 0.33)
    shown = live.finished(page, shown)
    page.get_by_text("spiral", exact=True).click()
    live.finished(page, shown)
    live.go_to(page, "CNN")
    page.wait_for_url("**/cnn?*")
    live.finished(page)
    live.open_view(page, "Follow a digit")
    page.wait_for_timeout(1500)
    live.go_to(page, "Draw")
    page.locator(".np-verdict").first.wait_for()
    for digit, left in ((4, 10), (2, 165)):
        live.draw(
            page, [(160 * line[::2] + (left, 60)).tolist() for line in sample_strokes(digit, 3)]
        )
    page.wait_for_timeout(1500)


def film(page):
    """Chromium's own pictures of the page, with their times."""
    session, shots = page.context.new_cdp_session(page), []

    def keep(shot):
        shots.append((shot["metadata"]["timestamp"], shot["data"]))
        session.send("Page.screencastFrameAck", {"sessionId": shot["sessionId"]})

    session.on("Page.screencastFrame", keep)
    session.send("Page.startScreencast", {"quality": 92, "format": "jpeg", "everyNthFrame": 2})
    perform(page)
    return [*shots, (time.time() + 2, None)]


def save_film(shots):
    frames, durations, due = [], [], 0
    for (moment, data), (following, _) in pairwise(shots):
        if moment >= due or following - moment > 0.3:
            picture = Image.open(io.BytesIO(base64.b64decode(data)))
            frames.append(picture.resize((WIDTH, WIDTH * picture.height // picture.width)))
            durations.append(0)
            due = moment + 0.12
        durations[-1] += min(LONGEST_PAUSE, round(1000 * (following - moment)))
    durations[-1] = 2500
    frames[0].save(
        FOLDER / "tour.webp",
        save_all=True,
        append_images=frames[1:],
        duration=durations,
        quality=70,
    )


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    with live.Server() as server, live.chromium() as browser:
        page = live.new_page(browser)
        page.goto(f"{server.url}/cnn?seed=1&view=follow")
        page.locator(".np-verdict").wait_for()
        page.wait_for_timeout(1000)
        page.screenshot(path=FOLDER / "inside.png")
        page = live.new_page(browser)
        page.goto(f"{server.url}/xor")
        live.scene(page)
        save_film(film(page))
