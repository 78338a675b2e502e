"""Things going wrong around a real server."""

import signal
import socket
import threading
from contextlib import suppress

import psutil
import pytest

from tests import live
from tests.live import Server, drag_slider, finished, stat

LINK = "mlp?preset=mlp-fast&epochs=3&seed=5"


class Cable:
    """A loopback relay whose connections can be cut."""

    def __init__(self, port):
        self.listener, self.ends = socket.create_server(("127.0.0.1", 0)), []
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self._accept, args=(port,), daemon=True).start()

    def _accept(self, port):
        with suppress(OSError):
            while True:
                pair = self.listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                self.ends += pair
                for ends in (pair, pair[::-1]):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    @staticmethod
    def _carry(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)

    def cut(self):
        for end in self.ends:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


def outcome(page):
    finished(page)
    return stat(page, "Training cost"), stat(page, "Test accuracy")


def assert_all_end(processes):
    _, alive = psutil.wait_procs(processes, 15)
    assert not [each for each in alive if each.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.skipif(psutil.WINDOWS, reason="uses POSIX signals")
def test_a_run_outlives_its_worker_its_connection_its_page_and_its_server(browser):
    page = live.new_page(browser)
    with Server() as server:
        cable = Cable(server.port)
        page.goto(f"{cable.url}/{LINK}")
        live.scene(page)
        (worker,) = server.workers()
        worker.kill()
        assert stat(page, "Test accuracy") == "–"
        cable.cut()
        disturbed = outcome(page)
        assert server.workers() != [worker]

        page.reload()
        assert outcome(page) == disturbed
        link, family = page.url.replace(cable.url, server.url), server.family()[1:]
        page.goto(link)
        live.scene(page)
        server.process.send_signal(signal.SIGTERM)
        server.process.wait(15)
        assert_all_end(family)
        cable.listener.close()

    with Server(port=server.port) as server:
        # The open page reconnects by itself, to a server that has never seen it.
        before = live.scene(page)
        finished(page, before)
        assert outcome(page) == disturbed
        drag_slider(page, "Hidden nodes", 0)
        page.wait_for_url("**hidden=1&*")
        family = server.family()[1:]
        server.process.kill()
        assert_all_end(family)
