"""Views of a 2-D run."""

import numpy as np
import streamlit as st

from nnplay import plan
from nnplay.data.planar import GATES
from nnplay.figures import plane_scenes, plane_stills, scene
from nnplay.figures.scene import Grid
from nnplay.figures.style import Json
from nnplay.insight.landscape import landscape
from nnplay.insight.luck import Survey
from nnplay.insight.perceptron import perceptron
from nnplay.ui import own_data, player
from nnplay.ui.bench import Bench

STEP = "Step"
PERCEPTRON_FRAMES = 24


def training(bench: Bench) -> None:
    def clicked(event: Json) -> None:
        if "action" in event:
            bench.branch(event["frame"], 1, None)
        else:
            own_data.paint(bench, event["x"], event["y"])
        st.rerun()

    if bench.spec.dataset == "painted":
        own_data.brush(bench)
    picture = plane_scenes.training(bench.recording, bench.slot.previous)
    player.play(bench, "player", picture, clicked, actions=[STEP])


def relief(bench: Bench) -> None:
    at_end: Json = (
        {"start": len(bench.recording.frames) - 1, "paused": True} if bench.settled else {}
    )
    player.play(bench, "relief", plane_scenes.relief(bench.recording), **at_end)


def _counted(label: str, most: int, default: int, key: str, help: str) -> int:
    """A choice from 1 to `most`, returned as a position."""
    if st.session_state.get(key, 0) > most:
        del st.session_state[key]
    return st.number_input(label, 1, most, min(default, most), key=key, help=help) - 1


def hidden_space(bench: Bench) -> None:
    hidden = bench.spec.hidden
    if not hidden:
        st.info("This network has no hidden layer to move the points. Add one under Network.")
        player.follow(bench)
        return
    with st.container(horizontal=True):
        key = bench.key(f"warp{len(hidden)}")
        layer = _counted("Layer", len(hidden), len(hidden), key, "The hidden layer to look behind.")
        across, up = (
            _counted(label, hidden[layer], first, bench.key(label), "The node on this axis.")
            for label, first in (("Node across", 1), ("Node up", 2))
        )
    picture = plane_scenes.hidden_space(bench.recording, layer, (across, up))
    player.play(bench, f"warp:{layer}:{across}:{up}", picture)


def loss_landscape(bench: Bench) -> None:
    with np.errstate(all="ignore"):  # a diverging run's surroundings overflow
        land = bench.visitor.remember("landscape", bench.run, lambda: landscape(bench.recording))
    chart = scene.plot("The cost around this run", plane_stills.landscape(land))
    player.show(bench.key("landscape"), [chart], Grid(height="calc(var(--np-stage) + 50px)"))
    st.caption(
        f"A flat slice through all {land.directions.shape[1]:,} weights, chosen to pass through "
        f"the end of the run and to hold {land.explained:.0%} of its movement."
    )


def perceptron_rule(bench: Bench) -> None:
    own = bench.spec.dataset if bench.spec.dataset in GATES else "and"
    gate = st.pills(
        "Gate",
        GATES,
        default=own,
        required=True,
        format_func=str.upper,
        label_visibility="collapsed",
        key=bench.key(f"gate-{own}"),
    )
    run = perceptron(gate)
    count = PERCEPTRON_FRAMES if run.cycle else len(run.weights)
    picture = plane_stills.perceptron(gate, run, count)
    player.replay(bench.key("perceptron"), gate, picture, count, speed=2.5)
    if run.cycle:
        st.markdown(
            f"**It cycles for ever.** Every {run.cycle} corrections the weights are back where "
            f"they were, because no straight line separates {gate.upper()}."
        )
    else:
        st.markdown(f"**It settles** after {len(run.corrected)} corrections, with every row right.")


def survey(bench: Bench, runs: Survey) -> np.ndarray:
    """(width, seed): which of the runs succeed."""

    def train() -> np.ndarray:
        state, step, total = None, 0, plan.total_steps(runs.base)
        while step < total:
            bar.progress(step / total, f"Training {runs.seeds * len(runs.widths)} networks…")
            state, step = bench.in_worker("nnplay.engine.luck:advance", runs, state, step)
        bar.empty()
        return runs.successes([own[0] for own in state or []])

    bar = st.empty()
    return bench.visitor.remember("luck", runs, train)


def luck(bench: Bench) -> None:
    runs = Survey(bench.spec)
    solved = survey(bench, runs)

    def replay(event: Json) -> None:
        distances = np.hypot(*(plane_stills.luck_places(solved) - (event["x"], event["y"])).T).T
        width, seed = np.unravel_index(distances.argmin(), solved.shape)
        watch(runs.widths[width], int(seed))

    def watch(width: int, seed: int) -> None:
        bench.use(runs.spec(width, seed), approved=True)
        bench.slot.view = "training"
        st.rerun()

    seeds = plane_stills.luck_seeds(runs.widths, solved)
    panels = [
        scene.plot("Share that succeed", plane_stills.luck_shares(runs.widths, solved)),
        scene.plot("Every seed", seeds, clicks=True, note="click a ✕ to replay that failure"),
    ]
    player.show(bench.key("luck"), panels, Grid(columns="2fr 3fr"), replay)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{runs.seeds} seeds a width, without dropout. Success: {runs.criterion}.")
        for width, seed in np.argwhere(~solved)[:1].tolist():
            st.button("Replay the first failure", on_click=watch, args=(runs.widths[width], seed))
