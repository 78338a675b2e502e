"""Taking a 2-D run in hand: edit a weight, take one step, or carry on at another rate."""

import streamlit as st

from nnplay import plan
from nnplay.data.planar import FEATURES
from nnplay.figures import plane_scenes
from nnplay.figures.diagram import SHOWN_NODES, Diagram
from nnplay.figures.style import Json
from nnplay.network import edit_place
from nnplay.spec import MAX_WEIGHT, RATES, Edit, Spec
from nnplay.ui import player
from nnplay.ui.bench import Bench
from nnplay.ui.binding import bound

STEP, CARRY_ON = "Step", "Carry on from here"
Place = tuple[int, int, int]  # layer, source and node, as in an Edit


def _name(spec: Spec, place: Place) -> str:
    def node(layer: int, index: int) -> str:
        return f"{'out ' if layer == len(spec.hidden) else f'h{layer + 1}.'}{index + 1}"

    layer, source, target = place
    if source < 0:
        return f"bias of {node(layer, target)}"
    start = node(layer - 1, source) if layer else FEATURES[spec.features[source]].label
    return f"{start} → {node(layer, target)}"


def steer(bench: Bench) -> None:
    spec, frames, state = bench.spec, bench.recording.frames, st.session_state
    weight_key, moment_key, rate_key = (bench.key(name) for name in ("weight", "moment", "on"))
    wide = max(spec.hidden, default=0) > SHOWN_NODES
    columns = st.columns(3 + wide)
    first_node = 0
    if wide:
        help = f"The diagram shows {SHOWN_NODES} nodes of each layer, from this one."
        first_node = (
            columns[3].slider("First node", 1, max(spec.hidden) - SHOWN_NODES + 1, help=help) - 1
        )
    edges = Diagram(spec, first_node).edges()
    places = edges + sorted({(layer, -1, node) for layer, _, node in edges})
    place: Place = state[weight_key] if state.get(weight_key) in places else places[0]
    # The frame at which an edge was clicked, or else the last.
    clicked_run, at = state.get(moment_key, (None, 0))
    held = clicked_run == (bench.run and bench.run.name)
    at = at if held else len(frames) - 1

    columns[0].selectbox(
        "Weight",
        places,
        format_func=lambda each: _name(spec, each),
        help="Choose one here, or click its edge. h1.2 is node 2 of hidden layer 1.",
        **bound(bench.key("weight-choice"), place, lambda new: state.update({weight_key: new})),
    )
    index, inside = edit_place(Edit(*place, 0))
    value = round(float(frames[at].weights[index][inside]), 2) if frames else 0.0
    value = min(max(value, -MAX_WEIGHT), MAX_WEIGHT)
    reach = max(10.0, 10 * -(-abs(value) // 10))
    columns[1].slider(
        "Value",
        -reach,
        reach,
        step=0.05,
        help="Sets this weight by hand.",
        disabled=not bench.settled or not frames,
        **bound(
            bench.key("value"), value, lambda new: bench.branch(at, 0, None, Edit(*place, new))
        ),
    )
    rate = plan.segments(spec)[-1].rate
    rate = columns[2].select_slider(
        "Rate from here",
        sorted({*RATES, rate}),
        rate,
        format_func="{:g}".format,
        help=f"The learning rate of {STEP} and {CARRY_ON}.",
        key=f"{rate_key}-{spec.rate}",
    )

    def clicked(event: Json) -> None:
        if "item" in event:
            state[weight_key] = edges[event["item"]]
            state[moment_key] = bench.run and bench.run.name, event["frame"]
        else:
            steps = 1 if event["action"] == STEP else plan.segments(spec)[0].steps
            bench.branch(event["frame"], steps, rate)
        st.rerun()

    chosen = edges.index(place) if place in edges else -1
    options = {"start": max(at, 0), "paused": True} if bench.settled else {}
    player.play(
        bench,
        f"steer:{first_node}:{chosen}",
        plane_scenes.network(bench.recording, first_node, chosen),
        clicked,
        actions=[STEP, CARRY_ON],
        **options,
    )
