"""The live chart. Its other half, static/player.js, draws what figures/scene.py describes.

`st.plotly_chart` starts afresh whenever its figure changes, which blinks and loses the zoom.
"""

import hashlib
import json
import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.components.v1 import declare_component

from nnplay.figures.scene import Grid, Scene
from nnplay.figures.style import Json, percent
from nnplay.runs import scheduler
from nnplay.runs.run import Run
from nnplay.ui import plotly_script, words
from nnplay.ui.bench import Bench
from nnplay.ui.visitor import visitor

STATIC = Path(__file__).with_name("static")
LOADER = (STATIC / "loader.js").read_text(encoding="utf-8")
FIRST_FRAMES = 4  # few, so that the first picture is not held up
BATCH_SECONDS = 0.06  # of drawing; more as the browser has more to play meanwhile
BATCH_SECONDS_PER_FRAME, BATCH_FRAMES = 0.004, 80
# An answer waits for news, so that the browser need not keep asking; longer on a busy server.
WAIT_SECONDS, WAIT_SECONDS_PER_RUN, LONGEST_WAIT = 0.3, 0.2, 4

OnEvent = Callable[[Json], None]
# Threads that draw at once only get in each other's way. A first picture need not queue.
_drawing = threading.Lock()


@st.cache_resource(show_spinner=False)
def _served_files() -> dict[str, str]:
    # Declaring a folder as an old-style component makes Streamlit serve it, however it is hosted.
    plotly = declare_component(f"plotly{version('plotly')}", path=str(plotly_script.FOLDER))
    own = declare_component(f"static{_static_version()}", path=STATIC)
    return {
        "plotly": f"component/{plotly.name}/{plotly_script.NAME}",
        "player": f"component/{own.name}/player.js",
    }


def _static_version() -> str:
    """Part of the scripts' address, so that a browser never keeps ones from before an upgrade."""
    scripts = b"".join(path.read_bytes() for path in sorted(STATIC.glob("*.js")))
    return hashlib.sha256(scripts).hexdigest()[:8]


def _mount(key: str, on_event: OnEvent | None, **data: Any) -> None:
    component = st.components.v2.component("nnplay_player", js=LOADER, isolate_styles=False)
    defaults = {"from": 0, "frames": [], "more": False, "status": "", "progress": 0, "stats": []}
    # The browser asks again only if the data has changed.
    tick = {"tick": time.monotonic()} if data.get("more") else {}
    component(
        key=key,
        data={"key": key, "files": _served_files(), **defaults, **data, **tick},
        on_have_change=lambda: None,
        on_event_change=lambda: on_event and on_event(st.session_state[key]["event"]),
    )


def _scene_data(panels: list[Json], grid: Grid, **options: Any) -> Json:
    return {"panels": panels, "grid": asdict(grid), "actions": [], "start": 0, **options}


def show(
    key: str, panels: list[Json], grid: Grid, on_event: OnEvent | None = None, **status: Any
) -> None:
    """Panels that do not play."""
    scene = _scene_data(panels, grid)
    name = hashlib.sha256(json.dumps(scene).encode()).hexdigest()[:16]
    _mount(key, on_event, id=name, scene=scene, **status)


def replay(key: str, name: str, scene: Scene, count: int, **options: Any) -> None:
    """A short scene whose frames are all at hand."""
    frames = [scene.frame(index) for index in range(count)]
    _mount(
        key, None, id=name, scene=_scene_data(scene.panels(), scene.grid, **options), frames=frames
    )


def status(runs: Sequence[Run]) -> Json:
    """For runs that the page still shows as going: how far they are, and the time left."""
    unfinished = [run for run in runs if not run.ended]
    progress = sum(run.progress for run in runs) / max(1, len(runs))
    if not unfinished:
        return {"progress": 1, "status": "Finished", "more": True}
    workers = scheduler.shared()
    others = workers.others_waiting(visitor().customer)
    share = max(1, (others + 1) / len(workers.stations))
    left = words.duration(share * sum(run.seconds_left for run in unfinished))
    if not workers.ready:
        message = "Starting TensorFlow…"
    elif others:
        doing = "Training" if unfinished[0].step else "Waiting for a turn"
        message = f"{doing}, beside {others} other run{'s' * (others > 1)} · about {left} left"
    else:
        message = "Testing…" if progress == 1 else f"Training · about {left} left"
    return {"progress": progress, "status": message, "more": True}


def _outcome(run: Run) -> Json:
    result = run.recording.result
    if not run.ended:
        said = status([run])
    elif result:
        said = {"progress": 1, "status": f"Trained in {result.train_seconds:.1f} s"}
    else:
        said = {"progress": run.progress, "status": "Stopped early"}
    if run.spec.kind != "xor":
        score = f"{result.test_accuracy:.2%}" if result else percent(None)
        said["stats"] = [("Test accuracy", score)]
    return said


def keep_training(runs: Sequence[Run], frames: float = math.inf) -> None:
    workers, customer = scheduler.shared(), visitor().customer
    workers.renew(customer)
    seconds = WAIT_SECONDS + WAIT_SECONDS_PER_RUN * workers.others_waiting(customer)
    for run in [run for run in runs if not run.ended][:1]:
        run.wait(frames, min(seconds, LONGEST_WAIT))


def follow(bench: Bench) -> None:
    if bench.run and not bench.settled:
        follow_runs(bench.key("progress"), [bench.run])


@st.fragment
def follow_runs(key: str, runs: Sequence[Run]) -> None:
    """Only the progress, until the runs end and the page is drawn again."""
    keep_training(runs)
    if all(run.ended for run in runs):
        st.rerun()
    show(key, [], Grid(), **status(runs))


def _batch(scene: Scene, indices: range, least: int) -> list[Json]:
    """By this thread's own time: on a busy server, smaller batches would only add requests."""
    batch: list[Json] = []
    deadline = time.thread_time() + BATCH_SECONDS + BATCH_SECONDS_PER_FRAME * indices.start
    with _drawing if indices.start and indices else nullcontext():
        for index in indices:
            if len(batch) >= least and time.thread_time() > deadline:
                break
            batch.append(scene.frame(index))
    return batch


@st.fragment
def play(
    bench: Bench, view: str, scene: Scene, on_event: OnEvent | None = None, **options: Any
) -> None:
    """Play a run's frames as they come. Each time the browser asks, this sends it the next few.

    `view` names the scene with all that it depends on, apart from the run. The options are
    `actions` (buttons), `start` (a frame), `paused` and `speed`.
    """
    run, key = bench.run, bench.key(view.partition(":")[0])
    assert run is not None
    name, frames = f"{run.name}:{view}", run.recording.frames
    have = (st.session_state.get(key) or {}).get("have") or {}
    first = have["count"] if have.get("id") == name else 0
    options = {"start": bench.slot.first_frame, **options}
    # Digit frames come slowly and go out singly; 2-D frames come quickly and go in batches.
    wanted = first + (16 if run.spec.kind == "xor" else 1) if first else options["start"] + 1
    keep_training([run], wanted)

    ended, ready = run.ended, len(frames)
    if ended and first and not bench.settled:
        st.rerun()
    if not first and not ended and ready < min(wanted, 2):
        ready = 0  # the last run's picture stays until this one has learned something
    least = 1 if first else options["start"] + 1
    most = BATCH_FRAMES if first else least + FIRST_FRAMES
    batch = _batch(scene, range(first, min(ready, first + most)), least)
    more = not (ended and bench.settled) or first < ready
    data: Json = {**_outcome(run), "from": first, "frames": batch, "more": more}
    if batch and not first:
        data["scene"] = _scene_data(scene.panels(), scene.grid, **options)
    _mount(key, on_event, id=name, **data)
