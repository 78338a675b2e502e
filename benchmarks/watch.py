"""A server under load: its memory and CPU, and the real browser that visits it."""

import asyncio
import subprocess
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import Any

import psutil

from benchmarks.classroom import arrive, first_link
from benchmarks.rows import row
from benchmarks.visitors import Visitor
from tests import live

MOST_BYTES = 2_500_000_000
IDLE_SHARE = 0.02  # of one core: timers tick even in a server that does nothing


class Watched:
    def __init__(self, server: live.Server) -> None:
        self.server, self.peak = server, (0, 0)
        self.visitors: list[Visitor] = []

    def visitor(self) -> Visitor:
        self.visitors.append(Visitor(self.server.port))
        return self.visitors[-1]

    async def dismiss(self) -> list[str]:
        """Everyone leaves. Returns the errors that they saw."""
        leaving, self.visitors = self.visitors, []
        await asyncio.gather(*(visitor.leave() for visitor in leaving))
        return [error for visitor in leaving for error in visitor.errors]

    async def warm_up(self) -> None:
        """As on a server that has been up for a minute: every page has been opened once."""
        for page in ("xor", "mlp", "cnn", "draw"):
            if not await arrive(self.visitor(), first_link(page, stopped=True), 180):
                raise SystemExit(f"The page /{page} never finished: {await self.dismiss()}")
        await self.dismiss()

    def cpu_seconds(self) -> float:
        total = 0.0
        for process in self.server.family():
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])  # with children that have ended
        return total

    async def cpu_share(self, seconds: float) -> float:
        before = self.cpu_seconds()
        await asyncio.sleep(seconds)
        return (self.cpu_seconds() - before) / seconds

    async def quiet(self) -> float:
        """Wait until the server rests, for half a minute at most. Returns how long that took."""
        started = time.monotonic()
        while (waited := time.monotonic() - started) < 30:
            if await self.cpu_share(1) <= 2 * IDLE_SHARE:
                break
        return waited

    def report_peak(self, what: str) -> None:
        added, once = (size / 1e9 for size in self.peak)
        measured = f"{added:.2f} GB, or {once:.2f} with shared libraries counted once"
        row(f"{what}: peak memory", measured, "≤ 2.5 GB", self.peak[0] <= MOST_BYTES)
        self.peak = (0, 0)

    async def sample_memory(self) -> None:
        while True:
            with suppress(psutil.NoSuchProcess):
                sizes = [process.memory_info() for process in self.server.family()]
                shared = sorted(getattr(size, "shared", 0) for size in sizes)
                added = sum(size.rss for size in sizes)
                # Only the workers, which are the largest, share much with each other.
                repeated = sum(shared[-len(self.server.workers()) : -1])
                self.peak = max(self.peak, (added, added - repeated))
            await asyncio.sleep(0.25)


@asynccontextmanager
async def watched(**options: Any) -> AsyncIterator[Watched]:
    with live.Server(stdout=subprocess.DEVNULL, **options) as server:
        site = Watched(server)
        sampler = asyncio.create_task(site.sample_memory())
        try:
            await site.warm_up()
            yield site
        finally:
            sampler.cancel()
            await site.dismiss()


class Browser:
    """Chromium on one link. Playwright blocks, so it has a thread of its own."""

    def __init__(self, url: str) -> None:
        self.url, self.messages = url, 0
        self.errors: list[str] = []
        self._thread, self._stack = ThreadPoolExecutor(1), ExitStack()

    async def do(self, action: Callable[..., Any], *arguments: Any) -> Any:
        """Call `action(page, *arguments)`."""
        return await asyncio.wrap_future(self._thread.submit(action, self._page, *arguments))

    def _count(self, _: object) -> None:
        self.messages += 1

    def _listen(self, socket: Any) -> None:
        socket.on("framesent", self._count)
        socket.on("framereceived", self._count)

    def count_messages(self, page: Any) -> None:
        """From a reload on. Only when asked for, since listening costs CPU."""
        page.on("websocket", self._listen)
        page.on("request", self._count)
        page.reload()
        live.finished(page)

    def _open(self) -> None:
        self._page = live.new_page(self._stack.enter_context(live.chromium()))
        self._page.on("pageerror", lambda error: self.errors.append(f"In the browser: {error}"))
        self._page.goto(self.url)
        live.finished(self._page)

    def _close(self) -> None:
        with self._stack:
            alerts = '[data-testid="stException"], [data-testid="stAlertContentError"]'
            self.errors += self._page.locator(alerts).all_inner_texts()

    async def __aenter__(self) -> "Browser":
        await asyncio.wrap_future(self._thread.submit(self._open))
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.wrap_future(self._thread.submit(self._close))
        self._thread.shutdown()


def report_errors(what: str, errors: list[str]) -> None:
    row(f"{what}: errors", f"{len(errors)}: {errors[0][:120]}" if errors else "0", "0", not errors)
