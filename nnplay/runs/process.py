"""A worker process, where TensorFlow lives.

Streamlit clears Keras's state after every script run once Keras is imported, which takes a
hundred times longer than the run. So the server only names the engine's functions.
"""

import os
import signal
import threading
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import psutil
from loky import ProcessPoolExecutor, cpu_count

SERVER_BYTES = 600_000_000
WORKER_BYTES = 900_000_000
MAX_WORKERS = 8
CGROUP_MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
WORKER_ENVIRONMENT = {
    # Each new layer shape leaves a compiled kernel behind; by default, a thousand are kept.
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64",
    "MALLOC_ARENA_MAX": "2",
    # loky would replace a worker that grows, in the middle of its runs. The scheduler picks a time.
    "LOKY_MAX_MEMORY_LEAK_SIZE": str(10**12),
}


def memory_limit() -> int:
    limits = [psutil.virtual_memory().total]
    for path in CGROUP_MEMORY_LIMITS:
        with suppress(OSError, ValueError):  # no such file, or "max"
            limits.append(int(Path(path).read_text()))
    return min(limits)


def most_workers() -> int:
    """What this machine or container has room for. loky's count follows a CPU quota."""
    return max(1, min(cpu_count(), (memory_limit() - SERVER_BYTES) // WORKER_BYTES, MAX_WORKERS))


def _end_with(server: int) -> None:
    """A killed server cannot end its workers, so each one watches it."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(server)
            while process.status() != psutil.STATUS_ZOMBIE:
                threading.Event().wait(0.5)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to handle
    psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if psutil.WINDOWS else _niceness())
    threading.Thread(target=watch, daemon=True).start()


def _niceness() -> int:
    """Pages must answer while every core trains."""
    return min(19, psutil.Process().nice() + 5)


def _call(function: str, arguments: tuple) -> Any:
    return resolve_name(function)(*arguments)


class WorkerProcess:
    def __init__(self) -> None:
        # After a signal, loky's helper process frees the semaphores, and need not warn that it did.
        os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
        self._executor = ProcessPoolExecutor(
            1, initializer=_end_with, initargs=(os.getpid(),), env=WORKER_ENVIRONMENT
        )
        self.pid = 0

    def start(self) -> None:
        """Returns once TensorFlow is imported."""
        self.pid = self.call("nnplay.engine.worker:ready")

    def call(self, function: str, *arguments: Any) -> Any:
        """`function` is "module:name". Raises BrokenExecutor if the process has died."""
        return self._executor.submit(_call, function, arguments).result()

    @property
    def memory(self) -> int:
        try:
            return psutil.Process(self.pid).memory_info().rss
        except psutil.NoSuchProcess:
            return 0

    def end(self) -> None:
        self._executor.shutdown(wait=True, kill_workers=True)
