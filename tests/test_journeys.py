"""Whole journeys, in Chromium against a real server."""

import io
import re
import sys
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from nnplay.reading import strokes
from tests import live
from tests.live import Server, drag_slider, finished, go_to, open_view, scene, stat

SEVEN = [[(110, 70), (170, 68), (230, 70), (195, 150), (160, 230)]]
ONE = [[(50, 70), (49, 150), (48, 230)]]
expect.set_options(timeout=live.PATIENCE)


@pytest.fixture(scope="module")
def server():
    with Server(
        command=[sys.executable, "-m", "streamlit", "run", "app.py", "--server.port"]
    ) as it:
        yield it


@pytest.fixture
def visit(browser, server):
    """Opens a page as a new visitor. No script may fail, and no other host may be asked."""
    pages, trouble = [], []

    def open_page(path, **options):
        pages.append(page := live.new_page(browser, **options))
        page.on("pageerror", lambda error: trouble.append(error))
        own = (server.url, "data:", "blob:")
        page.on("request", lambda asked: asked.url.startswith(own) or trouble.append(asked.url))
        page.goto(path if path.startswith("http") else f"{server.url}/{path}")
        return page

    yield open_page
    for page in pages:
        trouble += page.get_by_test_id("stException").all_inner_texts()
        page.context.close()
    assert not trouble


def query(page):
    return {name: value for name, (value,) in parse_qs(urlsplit(page.url).query).items()}


def verdict(page, index=0):
    return page.locator(".np-verdict").nth(index)


def test_from_a_cold_deep_link_through_every_page_to_a_read_digit(visit):
    page = visit("xor?preset=xor&seed=3")
    first = finished(page)
    assert stat(page, "Training accuracy") == "100.0%"
    drag_slider(page, "Hidden nodes", 0)
    finished(page, first)
    assert stat(page, "Training accuracy") != "100.0%"
    assert query(page) == {"v": "1", "hidden": "1", "seed": "3"}
    expect(page.get_by_test_id("stAlert")).to_contain_text("stuck")

    for title in ("MLP", "CNN"):
        go_to(page, title)
        expect(page.locator(".np-stats")).to_contain_text("Test accuracy")
        expect(page.get_by_role("heading", name=title)).to_be_visible()
        page.wait_for_url(f"**/{title.lower()}?v=1*")
        first = scene(page)
        drag_slider(page, "Hidden nodes", 5 / 14)
        finished(page, first)
        assert query(page)["hidden"] == "32"
        assert float(stat(page, "Test accuracy")[:-1]) > 95

    go_to(page, "Draw")
    expect(verdict(page)).to_have_text("–")
    live.draw(page, SEVEN)
    for network in range(3):
        expect(verdict(page, network)).to_contain_text(re.compile("^7 "))

    go_to(page, "XOR")
    expect(live.slider(page, "Hidden nodes").get_by_test_id("stSliderThumbValue")).to_have_text("1")
    go_to(page, "Draw")
    expect(verdict(page)).to_contain_text(re.compile("^7 "))
    page.wait_for_timeout(500)
    live.draw(page, ONE)
    expect(verdict(page)).to_contain_text(re.compile("^17 "))
    page.get_by_role("button", name="Undo").first.click()
    expect(verdict(page)).to_contain_text(re.compile("^7 "))
    page.get_by_role("button", name="Clear").click()
    expect(verdict(page)).to_have_text("–")
    expect(verdict(visit("draw"))).to_have_text("–")


def test_zoom_survives_a_new_run_and_scrubbing_is_local(visit):
    sent = []
    page = visit("")
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    page.goto(page.url + "xor")
    first = finished(page)
    x_range = "document.querySelector('.np-chart').layout.xaxis.range"
    box = page.locator(".nsewdrag").first.bounding_box()
    page.mouse.move(box["x"] + 60, box["y"] + 60)
    page.mouse.down()
    page.mouse.move(box["x"] + 240, box["y"] + 240, steps=4)
    page.mouse.up()
    page.wait_for_function(f"{x_range}[0] > -0.2")
    zoomed = page.evaluate(x_range)
    drag_slider(page, "Learning rate", 0.85)
    finished(page, first)
    assert page.evaluate(x_range) == zoomed

    page.wait_for_timeout(500)
    count, backdrop = len(sent), page.locator(".imagelayer image").get_attribute("href")
    page.get_by_label("Moment in the run").press("Home")
    expect(page.locator(".np-label").first).to_have_text("Step 0")
    assert page.locator(".imagelayer image").get_attribute("href") != backdrop
    assert count and len(sent) == count


def test_fifty_fast_moves_end_on_the_last(visit):
    page = visit("xor?seed=50")
    first = finished(page)
    live.slider(page, "Hidden nodes").get_by_role("slider").focus()
    for key in (["ArrowRight"] * 3 + ["ArrowLeft"] * 3) * 8 + ["ArrowRight"] * 2:
        page.keyboard.press(key, delay=15)
    page.wait_for_timeout(1500)  # for stale requests to do their worst
    finished(page, first)
    expect(page.locator(".np-is-diagram canvas")).to_have_attribute(
        "aria-label", re.compile("2, 7, 1")
    )
    assert query(page) == {"v": "1", "hidden": "7", "seed": "50"}


def test_a_shared_link_brings_back_painting_edits_and_view(visit):
    page = visit("xor?v=1&dataset=painted&painted=-150_-100_0~150_100_1&steps=200")
    shown = finished(page)
    page.locator(".st-key-brush").get_by_text("2").click()
    page.wait_for_timeout(500)
    box = page.locator(".nsewdrag").first.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 4, box["y"] + box["height"] / 4)
    shown = finished(page, shown)
    x, y, label = map(int, query(page)["painted"].split("~")[2].split("_"))
    assert (x, y, label) == pytest.approx((-155, 155, 2), abs=3)

    open_view(page, "Steer")
    shown = finished(page, shown)
    drag_slider(page, "Value", 0.1)
    shown = finished(page, shown)
    page.get_by_role("button", name="Step", exact=True).click()
    finished(page, shown)
    expect(page.locator(".np-label").first).to_have_text("Step 201")

    page.get_by_test_id("stPopoverButton").click()
    expect(page.get_by_alt_text("The link as a QR code")).to_be_visible()
    fresh = visit(page.get_by_test_id("stCode").first.inner_text())
    finished(fresh)
    assert query(fresh) == query(page) and query(fresh)["view"] == "steer"
    assert stat(fresh, "Training cost") == stat(page, "Training cost")


def test_a_failure_of_luck_replays_as_a_failure(visit):
    page = visit("xor?view=luck")
    crosses = page.locator(".np-panel").nth(1).locator(".trace").nth(1).locator(".point")
    box = crosses.first.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.wait_for_url("**hidden=2*")
    expect(page.locator(".np-table")).to_be_visible()
    finished(page)
    assert float(stat(page, "Training cost")) > 0.1


def test_markup_in_a_table_stays_text(visit):
    name, label = "<img src=x onerror=alert(1)>", "<a href='//x.example'>**b**</a>"
    rows = "".join(
        f"{row * 3},{row * 7 % 11},{label if row > 15 else '=1+1'}\n" for row in range(30)
    )
    page = visit("xor?v=1&dataset=table&steps=50")
    content = f"{name},www.example.org :smile: $x$,kind\n{rows}".encode()
    page.locator("input[type=file]").set_input_files(
        {"name": "t.csv", "mimeType": "text/csv", "buffer": content}
    )
    finished(page)
    assert page.locator(".xtitle").first.text_content() == name
    assert label in page.locator(".legendtext").all_text_contents()
    bad = {"name": "www.example.org *a*.csv", "mimeType": "text/csv", "buffer": b"a\n"}
    page.locator("input[type=file]").set_input_files(bad)
    expect(page.get_by_test_id("stAlert").first).to_contain_text("*a*.csv")
    assert page.locator("a[href*=example], a[*|href*=example], img[src=x]").count() == 0
    page.get_by_test_id("stPopoverButton").click()
    expect(page.get_by_text("cannot travel")).to_be_visible()


def test_clicks_inside_a_trained_cnn(visit):
    page = visit("cnn?preset=cnn-fast&steps=40&view=mistakes")
    box = page.locator(".nsewdrag").first.bounding_box()
    page.mouse.click(box["x"] + box["width"] * 0.35, box["y"] + box["height"] * 0.35)
    expect(page.locator(".np-is-tiles figcaption")).to_contain_text("3 read as 3")
    page.locator("button.np-tile").first.click()
    expect(verdict(page)).to_contain_text(re.compile("^3 "))
    page.locator("button.np-tile").nth(2).click()
    expect(page.locator(".np-panel").nth(1)).to_contain_text("Window")
    open_view(page, "Take home")
    with page.expect_download() as download:
        page.get_by_role("button", name="Trained model").click()
    assert download.value.path().read_bytes().startswith(b"PK")


def test_a_phone_reads_touch_samples_and_uploads(visit):
    page = visit("draw", width=390, height=800, has_touch=True, is_mobile=True)
    expect(verdict(page)).to_have_text("–")
    box, touch = (
        page.locator("canvas.upper-canvas").bounding_box(),
        page.context.new_cdp_session(page),
    )
    for index, (x, y) in enumerate(SEVEN[0]):
        point = {"x": box["x"] + x, "y": box["y"] + y}
        touch.send(
            "Input.dispatchTouchEvent",
            {"type": "touchMove" if index else "touchStart", "touchPoints": [point]},
        )
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(verdict(page)).to_contain_text(re.compile("^7 "))
    page.locator(".st-key-sample").get_by_text("3").click()
    expect(verdict(page)).to_contain_text(re.compile("^3 "))
    assert page.evaluate("document.querySelector('[data-testid=stMain]').scrollWidth") <= 390

    page.get_by_text("Upload", exact=True).click()
    picture = io.BytesIO()
    ink = strokes.draw([np.array(line) for line in SEVEN + ONE], (300, 300), 9)
    Image.eval(ink, lambda level: 220 - level * 0.7).save(picture, "JPEG")
    page.locator("input[type=file]").set_input_files(
        {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": picture.getvalue()}
    )
    expect(verdict(page)).to_contain_text(re.compile("^17 "))
    expect(page.locator(".np-box")).to_have_count(2)


@pytest.mark.parametrize(
    ("path", "theme"),
    [("", "light"), ("xor", "dark"), ("cnn?preset=cnn-fast&steps=40&view=follow", "light")],
)
def test_nothing_serious_for_accessibility_and_no_unasked_motion(visit, path, theme):
    page = visit(path, color_scheme=theme, reduced_motion="reduce")
    page.locator(".np-player[data-busy=false][data-scene]").first.wait_for()
    expect(page.locator(".np-playing")).to_have_count(0, timeout=1500)
    found = Axe().run(page, context=".np-player").response["violations"]
    assert not [each["id"] for each in found if each["impact"] in ("serious", "critical")]


def test_it_embeds_in_another_page(browser, server):
    page = live.new_page(browser)
    page.goto(f"http://localhost:{server.port}/_stcore/health")
    page.set_content(
        f'<iframe src="{server.url}/xor?embed=true&hide=views" width=1100 height=700></iframe>'
    )
    expect(page.frame_locator("iframe").locator(".np-table")).to_contain_text("✓")
    page.context.close()
