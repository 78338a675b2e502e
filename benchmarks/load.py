"""Does one server hold a class? Websocket visitors and one Chromium, all on loopback.

python -m benchmarks.load [PART ...]

class     30 visitors, each changing a setting or drawing about every 20 s
heavy     the same beside the largest allowed CNN, then beside a sweep of it (runs `class` first)
crowd     four times as many
link      100 visitors open one link at once
idle      CPU and traffic of finished and abandoned pages
rebuilds  memory at the 100th and the 1,000th new architecture
limits    the stated limits, under a memory cap

Websocket visitors' times end when the data arrives; the browser's, when it is drawn.
Memory is judged by the resident size of the server and its workers, added up.
"""

import argparse
import asyncio
import math
import random
import time
from urllib.parse import urlencode

from benchmarks import classroom, rows
from benchmarks.classroom import PAGES, Change, arrive, first_link, insist
from benchmarks.load_limits import largest_cnn, try_limits
from benchmarks.rows import row
from benchmarks.watch import IDLE_SHARE, Browser, Watched, report_errors, watched
from nnplay import comparisons, links
from nnplay.scratch.activations import ACTIVATIONS

PARTS = ("class", "heavy", "crowd", "link", "idle", "rebuilds", "limits")
MEASURES = (  # its name, the page, what is timed, and the target for its 95th percentile
    ("XOR, first picture", "xor", "picture", 0.5),
    ("MLP, first picture", "mlp", "picture", 2),
    ("CNN, first picture", "cnn", "picture", 2),
    ("XOR, finished", "xor", "finished", 2),
    ("MLP, finished", "mlp", "finished", 10),
    ("CNN, finished", "cnn", "finished", 10),
    ("pen-up to prediction", "draw", "picture", 0.6),
    ("XOR in Chromium, first picture", "browser", "picture", 0.5),
    ("XOR in Chromium, finished", "browser", "finished", 2),
)
Percentiles = dict[str, float]


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if math.isfinite(seconds) else "not in time"


async def lesson(
    site: Watched, what: str, size: int, seconds: float, heavy: str = ""
) -> list[Change]:
    """Every change of a class of this size, in which one visitor is the browser."""
    async with Browser(f"{site.server.url}/{first_link('xor')}") as browser:
        pages = {site.visitor(): PAGES[number % len(PAGES)] for number in range(1, size)}
        arrivals = (arrive(each, first_link(page, stopped=True)) for each, page in pages.items())
        if not all(await asyncio.gather(*arrivals)):
            browser.errors.append("A visitor's first run did not finish in time")
        if heavy:
            await insist(hog := site.visitor(), heavy)
        started, ours, theirs = time.monotonic(), time.process_time(), site.cpu_seconds()
        changes = await asyncio.gather(
            browser.do(classroom.attend_in_browser, seconds),
            *(classroom.attend(visitor, n, seconds) for n, visitor in enumerate(pages, 1)),
        )
        took = time.monotonic() - started
        ours, theirs = time.process_time() - ours, site.cpu_seconds() - theirs
        row(f"{what}: cores used", f"server {theirs / took:.2f}, visitors {ours / took:.2f}")
        if heavy:
            done = hog.player.data.get("progress", 0)
            row(f"{what}: its own progress", f"{done:.2%}", "> 0", done > 0)
    report_errors(what, await site.dismiss() + browser.errors)
    site.report_peak(what)
    return [change for each in changes for change in each]


def report_waits(
    what: str, changes: list[Change], before: Percentiles | None = None, judged: bool = True
) -> Percentiles:
    found = {}
    for name, page, moment, target in MEASURES:
        if times := [getattr(change, moment) for change in changes if change.page == page]:
            found[name] = p95 = percentile(times, 0.95)
            most = 2 * before[name] if before else target
            median = duration(percentile(times, 0.5))
            measured = f"p95 {duration(p95)}, median {median}, of {len(times)}"
            verdict = (f"p95 ≤ {duration(most)}", p95 <= most < math.inf) if judged else ()
            row(f"{what}: {name}", measured, *verdict)
    if asked := sum(change.asked for change in changes):
        row(f"{what}: changes held for a click as too long", str(asked), "0", False)
    row(
        f"{what}: longest wait for a last run", duration(max(c.finished for c in changes if c.last))
    )
    starved = sum(change.starved for change in changes)
    overtaken = sum(math.isinf(change.finished) and not change.last for change in changes)
    measured = f"{starved} of {len(changes)} changes; {overtaken} unfinished at the next change"
    row(f"{what}: starved (no picture, or no end)", measured, "0 starved", not starved)
    return found


async def beside_heavy(site: Watched, size: int, seconds: float, before: Percentiles) -> None:
    spec = largest_cnn()
    sweep = [spec.changed(seed=seed) for seed in range(1, comparisons.MAX_RUNS + 1)]
    for what, link in (
        ("Beside the largest CNN", links.to_text(spec)),
        ("Beside the largest sweep", f"compare?{urlencode(comparisons.to_query(sweep))}"),
    ):
        report_waits(what, await lesson(site, what, size, seconds, link), before)
        await site.quiet()


async def crowd(site: Watched, size: int, seconds: float) -> None:
    what = f"{size} visitors"
    changes = await lesson(site, what, size, seconds)
    report_waits(what, changes, judged=False)
    slow = [c.wait_shown for c in changes if c.page in classroom.CHOICES and c.finished > 5]
    row(f"{what}: wait shown on runs over 5 s", f"{sum(slow)} of {len(slow)}", "all", all(slow))


async def one_link(site: Watched, size: int) -> None:
    link, visitors = first_link("cnn"), [site.visitor() for _ in range(size)]
    for visitor in visitors:
        visitor.open(link)
    changes = await asyncio.gather(*(classroom.timed(visitor) for visitor in visitors))
    what = f"{size} visitors on one cnn-fast link"
    runs = {(visitor.player.id or "").partition(":")[0] for visitor in visitors} - {""}
    row(f"{what}: trainings", str(len(runs)), "1", len(runs) == 1)
    last = max(change.picture for change in changes)
    row(f"{what}: all see it learning", duration(last), "≤ 10 s", last <= 10)
    row(f"{what}: all have its end", duration(max(change.finished for change in changes)))
    report_errors(what, await site.dismiss())
    site.report_peak(what)


async def idle(site: Watched, seconds: float = 5) -> None:
    async def report(what: str) -> None:
        before = sum(visitor.received for visitor in site.visitors)
        share = await site.cpu_share(seconds)
        sent = sum(visitor.received for visitor in site.visitors) - before
        measured, met = f"{share:.1%} of a core, {sent} bytes", share <= IDLE_SHARE and not sent
        row(what, measured, f"≤ {IDLE_SHARE:.0%}, 0 bytes", met)

    async with Browser(f"{site.server.url}/{first_link('xor')}") as browser:
        await browser.do(browser.count_messages)
        await asyncio.gather(*(arrive(site.visitor(), first_link(page)) for page in set(PAGES)))
        await site.quiet()
        await browser.do(lambda page: page.wait_for_timeout(100))
        before = browser.messages
        await report("Finished pages")
        await browser.do(lambda page: page.wait_for_timeout(100))  # delivers its events
        messages = browser.messages - before
        row("A finished page in Chromium", f"{messages} messages", "0", not messages)
    closed, frozen = site.visitor(), site.visitor()
    for visitor in (closed, frozen):
        await insist(visitor, first_link("cnn") + "&epochs=100")
        if not await visitor.until(lambda: visitor.player.frames > 1):  # noqa: B023
            visitor.errors.append("The run to abandon never started")
    frozen.frozen = True
    await closed.leave()
    await report(f"A closed and a frozen tab, {await site.quiet():.0f} s after leaving mid-run")
    report_errors("Idle pages", await site.dismiss() + browser.errors)


def new_architecture(page: str, luck: random.Random) -> str:
    def sizes(most: int, count: int) -> str:
        return "-".join(str(luck.randint(2, most)) for _ in range(count))

    query = {"hidden": sizes(32 if page == "xor" else 128, luck.randint(1, 3)), "steps": "10"}
    query["activation"] = luck.choice(list(ACTIVATIONS))
    if page == "cnn":
        query |= {"filters": sizes(8, 2), "kernels": sizes(5, 2)}
    return f"{first_link(page)}&{urlencode(query)}"


async def rebuilds(count: int) -> None:
    """One visitor a page, each going from link to link and seeing every run to its end."""
    async with watched() as site:
        luck, sizes, counts, done = random.Random(0), [], [], 0
        visitors = {page: site.visitor() for page in classroom.CHOICES}

        async def rebuild(page: str, turns: list[str]) -> None:
            for _ in range(turns.count(page)):
                if not await arrive(visitors[page], new_architecture(page, luck)):
                    raise SystemExit(f"A rebuild never finished: {visitors[page].errors}")

        pages = [page for page in PAGES if page in visitors]
        for mark in (count // 10, count):
            turns, done = [pages[turn % len(pages)] for turn in range(done, mark)], mark
            await asyncio.gather(*(rebuild(page, turns) for page in visitors))
            await site.quiet()
            sizes.append(site.server.memory())
            server, workers = site.server.family()[0], site.server.workers()
            counts.append(len(workers))
            each = ", ".join(f"{one.memory_info().rss / 1e6:.0f}" for one in (server, *workers))
            row(
                f"Memory at rebuild {mark:,}", f"{sizes[-1] / 1e6:.0f} MB (server, workers: {each})"
            )
        growth = sizes[1] / sizes[0] - 1
        more = ", with another worker" * (counts[1] > counts[0])
        row("Growth between the two", f"{growth:+.1%}{more}", "≤ 10%", growth <= 0.1)
        report_errors("Rebuilds", await site.dismiss())
        site.report_peak("Rebuilds")


async def run(options: argparse.Namespace) -> None:
    parts, size, seconds = options.parts, options.visitors, options.seconds
    rows.header()
    if set(parts) - {"rebuilds", "limits"}:
        async with watched() as site:
            if "class" in parts or "heavy" in parts:
                what = f"{size} visitors"
                usual = report_waits(what, await lesson(site, what, size, seconds))
            if "heavy" in parts:
                await beside_heavy(site, size, seconds * 2 / 3, usual)
            if "crowd" in parts:
                await crowd(site, 4 * size, seconds * 2 / 3)
            if "link" in parts:
                await one_link(site, size * 10 // 3)
            if "idle" in parts:
                await idle(site)
    if "rebuilds" in parts:
        await rebuilds(options.rebuilds)
    if "limits" in parts:
        await try_limits(options.cap)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=30, choices=range(1, 61), metavar="N")
    parser.add_argument("--seconds", type=float, default=60, help="of `class`; others take 2/3")
    parser.add_argument("--rebuilds", type=int, default=1000)
    parser.add_argument("--cap", type=float, default=1.5, metavar="GB", help="for `limits`")
    asyncio.run(run(rows.parse(parser, PARTS)))


if __name__ == "__main__":
    main()
