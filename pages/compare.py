"""Pinned runs, ready-made contests and sweeps, on one chart."""

import streamlit as st

from nnplay import comparisons, limits
from nnplay.errors import InputError
from nnplay.export.sheets import curves_csv, rows_csv
from nnplay.presets import OPENS_WITH, preset
from nnplay.spec import SETTINGS, Spec
from nnplay.ui import address, comparison, words
from nnplay.ui.binding import bound
from nnplay.ui.share import share
from nnplay.ui.visitor import visitor

PINS = "Pinned runs"
ASK_FIRST_SECONDS = 60  # of training that a link, rather than a click, has asked for
you = visitor()


def compare(specs: list[Spec] | None) -> None:
    you.compared = specs
    st.session_state.update(comparison_approved=True, changed_by_hand=True)


def sweep_controls() -> None:
    help = "The sweep starts from the settings that you have on this page."
    kind = st.segmented_control(
        "Page", OPENS_WITH, default="xor", required=True, format_func=str.upper, help=help
    )
    name = st.selectbox(
        "Setting",
        [name for name in comparisons.SWEEPS if kind in SETTINGS[name].kinds],
        format_func=lambda name: SETTINGS[name].label,
        filter_mode=None,
        help="The one setting that differs from run to run.",
    )
    base = you.slots[kind].spec if kind in you.slots else preset(OPENS_WITH[kind])
    try:
        specs = [limits.check(spec) for spec in comparisons.sweep(base, name)]
    except InputError as error:
        words.error(error)
    else:
        estimate = words.duration(sum(map(limits.estimated_seconds, specs)))
        label = f"Sweep {len(specs)} runs · about {estimate}"
        st.button(label, type="primary", on_click=compare, args=(specs,))


def unpin(spec: Spec) -> None:
    you.pins = [pinned for pinned in you.pins if pinned != spec]
    compare(None)


def results(specs: list[Spec]) -> None:
    waiting = comparison.unfinished(specs)
    seconds = sum(map(limits.estimated_seconds, waiting))
    if seconds > ASK_FIRST_SECONDS and not st.session_state.get("comparison_approved", True):
        st.info(f"These runs would train for about {words.duration(seconds)}.")
        st.button("Train them", type="primary", on_click=compare, args=(specs,))
        return
    recordings, going = comparison.start(specs)
    names = comparisons.names(specs)
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        st.segmented_control(
            "Plot by",
            ("step", "seconds"),
            format_func={"step": "By step", "seconds": "By time"}.__getitem__,
            required=True,
            label_visibility="collapsed",
            **bound(
                "by", by, lambda new: st.session_state.update(plot_by=new, changed_by_hand=True)
            ),
        )
        for label, make in (
            (
                "Curves",
                lambda: curves_csv(dict(zip(names, recordings, strict=True))).encode("utf-8-sig"),
            ),
            ("Table", lambda: rows_csv(comparisons.summary(recordings)).encode("utf-8-sig")),
        ):
            file = f"nnplay-{label.lower()}.csv"
            st.download_button(
                f"{label} (.csv)", make, file, on_click="ignore", icon=":material/download:"
            )
        if going:
            finished = [spec for spec in specs if spec not in {run.spec for run in going}]
            st.button("Cancel", icon=":material/stop:", on_click=compare, args=(finished,))
    comparison.charts(recordings, going, by)
    comparison.table(recordings)
    if you.compared is None:
        with st.container(horizontal=True, gap="xsmall"):
            for number, spec in enumerate(you.pins, 1):
                st.button(f"Unpin {number}", on_click=unpin, args=(spec,), type="tertiary")


if query := address.arrived("compare"):
    try:
        you.compared = comparisons.from_query(query) or None
        st.session_state.comparison_approved = False
        st.session_state.plot_by = "seconds" if query.get("by") == "seconds" else "step"
    except InputError as error:
        words.error(f"This link could not be opened. {error}")
if you.compared is None and not you.pins:
    you.compared = next(iter(comparisons.READY_MADE.values()))
shown, by = (
    you.pins if you.compared is None else you.compared,
    st.session_state.get("plot_by", "step"),
)
query = address.write("compare", comparisons.to_query(shown) | ({"by": by} if by != "step" else {}))

with st.container(key="workbench"):
    with st.container(key="sliders", gap="xsmall"):
        st.title("Compare runs", anchor=False)
        choices: dict[str, list[Spec] | None] = {PINS: None} if you.pins else {}
        choices |= comparisons.READY_MADE
        current = next((name for name, specs in choices.items() if specs == you.compared), None)
        st.pills(
            "Show",
            choices,
            help="Your pinned runs, or a ready-made contest on MNIST.",
            **bound("contest", current, lambda name: compare(choices.get(name or current or PINS))),
        )
    with st.container(key="stage", gap="xsmall"):
        if shown:
            results(shown)
        else:
            comparison.start([])
            st.info("Nothing to compare. Choose a contest, start a sweep, or pin runs on any page.")
    with st.container(key="more", gap="xsmall"):
        st.subheader("Sweep one setting", anchor=False)
        sweep_controls()
        share(query, shown)
