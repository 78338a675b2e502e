"""A visitor without a browser: it speaks Streamlit's protocol and pulls frames like player.js."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import requests
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets import ConnectionClosed, Subprotocol
from websockets.asyncio.client import connect

PATIENCE = 60  # seconds
PAINT_SECONDS, RETRY_SECONDS = 1 / 60, 6
CACHED_FOR_RUNS = 2  # as in the browser, which keeps large messages and lists them in each request


@dataclass
class Player:
    """What static/player.js would show."""

    id: str | None = None  # starts with the run's name
    frames: int = 0
    text: str = ""
    data: dict[str, Any] = field(default_factory=dict)
    timer: asyncio.TimerHandle | None = None

    @property
    def finished(self) -> bool:
        return self.id is not None and self.data["id"] == self.id and not self.data["more"]

    def update(self, text: str, data: dict[str, Any]) -> bool:
        """Whether it asks for more."""
        self.text, self.data = text, data
        fits = data["id"] == self.id and data["from"] <= self.frames
        if "scene" in data and data["id"] != self.id:
            self.id, self.frames = data["id"], len(data["frames"])
        elif fits:
            self.frames = max(self.frames, data["from"] + len(data["frames"]))
        return data["more"] or (data["from"] > 0 and not fits)


class Visitor:
    def __init__(self, port: int) -> None:
        self.host = f"127.0.0.1:{port}"
        self.page = self.query = self.session = self.page_hash = ""
        self.players: dict[str, Player] = {}
        self.widgets: dict[str, Any] = {}  # by label; a component by its key
        self.errors: list[str] = []
        self.statuses: set[str] = set()
        self.received = 0  # bytes
        self.running = self.frozen = False  # a frozen tab stays connected but asks for nothing
        self._states: dict[str, WidgetState] = {}
        self._shown: set[str] = set()
        self._cache: dict[str, tuple[ForwardMsg, int]] = {}
        self._runs = 0
        self._upload_urls: list[Any] = []
        self._news = asyncio.Event()
        self._outbox: asyncio.Queue[bytes] = asyncio.Queue()
        self._connection: asyncio.Task | None = None

    @property
    def player(self) -> Player:
        """The page's main one."""
        key = {"draw": "reading", "compare": "overlay"}.get(self.page, f"{self.page}-player")
        return self.players.setdefault(key, Player())

    def open(self, link: str) -> None:
        """Go to a link such as `xor?seed=1`, in the same session if there is one."""
        self._connection = self._connection or asyncio.create_task(self._converse())
        self.page, _, self.query = link.partition("?")
        self.page_hash = ""
        self._rerun()

    async def leave(self) -> None:
        self.frozen = True
        if self._connection:
            self._connection.cancel()
            with suppress(asyncio.CancelledError):
                await self._connection

    async def until(self, holds: Callable[[], object], seconds: float = PATIENCE) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not holds():
                    self._news.clear()
                    await self._news.wait()
        return bool(holds())

    def set(self, label: str, **value: Any) -> None:
        """Give a widget a value, named as in Streamlit's WidgetState."""
        widget = self.widgets[label].id
        self._states[widget] = WidgetState(id=widget, **value)
        self._rerun()

    def choose(self, label: str, option: str) -> None:
        self.set(label, string_array_value={"data": [option]})

    def click(self, label: str) -> None:
        self.set(label, trigger_value=True)
        del self._states[self.widgets[label].id]

    async def upload(self, label: str, name: str, data: bytes) -> int:
        """The HTTP status. A browser would check the size first; this leaves it to the server."""
        request: Any = {"request_id": name, "file_names": [name], "session_id": self.session}
        self._outbox.put_nowait(BackMsg(file_urls_request=request).SerializeToString())
        await self.until(lambda: self._upload_urls)
        urls = self._upload_urls.pop()
        status = await asyncio.to_thread(self._put, urls.upload_url, name, data)
        if status < 300:
            file = {"name": name, "size": len(data), "file_id": urls.file_id, "file_urls": urls}
            self.set(label, file_uploader_state_value={"uploaded_file_info": [file]})
        return status

    def _put(self, path: str, name: str, data: bytes) -> int:
        with requests.Session() as http:
            http.trust_env = False  # no proxy
            http.get(f"http://{self.host}/_stcore/health", timeout=PATIENCE)
            token = {"X-Xsrftoken": str(http.cookies["_streamlit_xsrf"])}
            url, files = f"http://{self.host}{path}", {"file": (name, data)}
            return http.put(url, files=files, headers=token, timeout=PATIENCE).status_code

    def _rerun(self, fragment: str = "") -> None:
        self.running = self.running or not fragment
        state: Any = {
            "query_string": self.query,
            "page_name": "" if self.page_hash else self.page,
            "page_script_hash": self.page_hash,
            "fragment_id": fragment,
            "widget_states": {"widgets": self._states.values()},
            "cached_message_hashes": list(self._cache),
            "context_info": {"url": f"http://{self.host}/{self.page}", "color_scheme": "light"},
        }
        self._outbox.put_nowait(BackMsg(rerun_script=state).SerializeToString())

    async def _converse(self) -> None:
        async def speak() -> None:
            with suppress(ConnectionClosed):
                while True:
                    await socket.send(await self._outbox.get())

        try:
            async with connect(
                f"ws://{self.host}/_stcore/stream",
                subprotocols=[Subprotocol("streamlit")],
                open_timeout=PATIENCE,
                ping_interval=None,
                max_size=None,
                proxy=None,
            ) as socket:
                speaker = asyncio.create_task(speak())
                try:
                    while True:
                        data = await socket.recv(decode=False)
                        self.received += len(data)
                        self._receive(ForwardMsg.FromString(data))
                        self._news.set()
                finally:
                    speaker.cancel()
        except (ConnectionClosed, OSError) as error:
            self.errors.append(f"Connection lost: {error!r}")
            self._news.set()

    def _receive(self, message: ForwardMsg) -> None:
        if message.ref_hash or message.metadata.cacheable:
            name = message.ref_hash or message.hash
            message = self._cache[name][0] if message.ref_hash else message
            self._cache[name] = message, self._runs
        match message.WhichOneof("type"):
            case "new_session":
                self.session = message.new_session.initialize.session_id or self.session
            case "navigation":
                self.page_hash = message.navigation.page_script_hash
            case "page_info_changed":
                self.query = message.page_info_changed.query_string
            case "file_urls_response":
                self._upload_urls += message.file_urls_response.file_urls
            case "delta" if message.delta.HasField("new_element"):
                self._element(message.delta.new_element, message.delta.fragment_id)
            case "page_not_found":
                self.errors.append("Page not found")
            case "script_finished" if message.script_finished == message.FINISHED_SUCCESSFULLY:
                self._page_drawn()

    def _page_drawn(self) -> None:
        self._states = {name: each for name, each in self._states.items() if name in self._shown}
        self.running, self._shown = False, set()
        self._runs += 1
        oldest = self._runs - CACHED_FOR_RUNS
        self._cache = {name: each for name, each in self._cache.items() if each[1] >= oldest}

    def _element(self, element: Any, fragment: str) -> None:
        kind = element.WhichOneof("type")
        body = getattr(element, kind)
        self._shown.add(getattr(body, "id", ""))
        if kind == "exception":
            self.errors.append(f"Exception: {body.message}")
        elif kind == "alert" and body.format == Alert.ERROR:
            self.errors.append(body.body)
        elif kind == "bidi_component":
            key = body.id.split("-", 2)[2]
            self.widgets[key] = body
            if body.component_name == "nnplay_player":
                self._play(key, body, fragment)
        elif hasattr(body, "label"):
            self.widgets[body.label] = body
            if kind == "slider" and body.set_value and body.options:
                value: Any = {"data": body.raw_value}
                self._states[body.id] = WidgetState(id=body.id, string_array_value=value)

    def _play(self, key: str, component: Any, fragment: str) -> None:
        player, text = self.players.setdefault(key, Player()), component.json
        if text == player.text:
            return
        later = asyncio.get_running_loop().call_later

        def ask() -> None:
            if not self.frozen:
                have = {"id": player.id, "count": player.frames, "at": time.time()}
                state = WidgetState(id=component.id, json_value=json.dumps({"have": have}))
                self._states[component.id] = state
                self._rerun(fragment)
                player.timer = later(RETRY_SECONDS, ask) if player.data["more"] else None

        if player.timer:
            player.timer.cancel()
        if player.update(text, json.loads(text)):
            player.timer = later(PAINT_SECONDS, ask)
        self.statuses.add(player.data["status"])
