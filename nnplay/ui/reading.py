"""Bring a picture of digits, and see what the networks read in it."""

import streamlit as st

from nnplay.errors import InputError
from nnplay.figures import reading as figures
from nnplay.figures.scene import Grid
from nnplay.network import Model
from nnplay.presets import OPENS_WITH, preset
from nnplay.reading.answer import read_picture
from nnplay.reading.pictures import MAX_BYTES, open_picture
from nnplay.reading.preparation import STAGES
from nnplay.ui import player, words
from nnplay.ui.bench import Bench
from nnplay.ui.visitor import visitor

KINDS = ("mlp", "cnn")


def uploaded() -> bytes | None:
    file = st.file_uploader(
        "A photo or scan of digits",
        help="PNG, JPEG, WebP or HEIC. Dark on light, or light on dark.",
        max_upload_size=MAX_BYTES // 10**6,
    )
    return file.getvalue() if file else None


def photographed() -> bytes | None:
    file = st.camera_input("Hold up some digits", help="The picture goes to this server only.")
    return file.getvalue() if file else None


def skipped_stages() -> frozenset[str]:
    kept = st.session_state.get("stages", list(STAGES))
    return frozenset(STAGES) - set(kept)


def _stage_switches() -> None:
    st.pills(
        "Preparation: switch a stage off to see why it is there",
        STAGES,
        selection_mode="multi",
        default=list(STAGES),
        format_func=lambda key: STAGES[key].label,
        help="\n".join(f"- **{stage.label}**: {stage.help}" for stage in STAGES.values()),
        key="stages",
    )


def own_models() -> dict[str, Model]:
    slots = visitor().slots
    models = {kind: slots[kind].trained_model() for kind in KINDS if kind in slots}
    return {kind: model for kind, model in models.items() if model}


def offer_training() -> None:
    """Keep the visitor's runs going, and offer to train what they have not."""

    def train(kind: str) -> None:
        bench = Bench(kind, preset(OPENS_WITH[kind]))
        bench.use(preset(OPENS_WITH[kind]))
        bench.start()

    going = [run for run in visitor().customer.unfinished if run.spec.kind in KINDS]
    going = [run for run in going if run in (slot.run for slot in visitor().slots.values())]
    missing = [
        kind for kind in KINDS if kind not in {*own_models(), *(run.spec.kind for run in going)}
    ]
    with st.container(horizontal=True, gap="xsmall"):
        for kind in missing:
            label = f"Train my {kind.upper()} to answer too"
            st.button(label, icon=":material/add:", on_click=train, args=(kind,))
    if going:
        player.follow_runs("draw-progress", going[:1])


def show(data: bytes | None) -> None:
    """The answers and the stages, then the switches for those, then each network's layers."""
    you, models, skip = visitor(), own_models(), skipped_stages()
    reading, index = None, 0
    with st.container(key="complaint"):
        try:
            if data is not None:
                picture = open_picture(data)
                reading = read_picture(picture, skip)
        except InputError as error:
            words.error(error)
    count = len(reading.digits) if reading else 0
    index = min(st.session_state.get("which-digit") or 0, max(0, count - 1))

    panels = figures.answers(reading, models, index)
    areas = [" ".join("abc"[: len(panels)])]
    if reading and count:
        areas.append(" ".join("abcd"[len(panels)] * len(panels)))
        panels.append(figures.stages(picture, reading, index, skip))
    grid = Grid(tuple(areas), rows="200px" + " auto" * (len(areas) - 1), height="auto")
    player.show("reading", panels, grid)
    with st.container(horizontal=True):
        _stage_switches()
        if count > 1:
            st.pills(
                "Look into digit",
                range(count),
                format_func=lambda at: f"{at + 1}",
                help="Which digit, from the left, the bars and layers are for.",
                key="which-digit",
            )
    if reading and count:
        image = you.drawn_digit = reading.digits[index].image
        lit = [figures.layers(image, None, "The reader's layers")]
        lit += [
            figures.layers(image, own, f"Your {kind.upper()}'s layers")
            for kind, own in models.items()
        ]
        player.show(
            "lit-layers",
            lit,
            Grid(tuple("abc"[: len(lit)]), rows="auto " * len(lit), height="auto"),
        )
    else:
        st.caption("No ink yet. Draw a digit, or several side by side.")
