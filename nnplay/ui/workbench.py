"""The frame that the three training pages share."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from nnplay import links, plan
from nnplay.errors import InputError
from nnplay.insight.diagnosis import diagnose
from nnplay.presets import OPENS_WITH, preset
from nnplay.spec import settings_of
from nnplay.ui import address, comparison, controls, views, words
from nnplay.ui.bench import Bench
from nnplay.ui.binding import bound
from nnplay.ui.share import share


class Workbench(Bench):
    """Sliders on the left, views on the right. On a phone, the views come between the controls."""

    def __init__(self, kind: str) -> None:
        super().__init__(kind, preset(OPENS_WITH[kind]))
        self._follow_link()
        self.start()
        if self.spec.dataset == "table" and self.spec.table is None:
            st.session_state[self.key("section-Data")] = True  # where the table is asked for
        with st.container(key="workbench"):
            self.sliders = st.container(key="sliders", gap="xsmall")
            self.stage = st.container(key="stage", gap="xsmall")
            self.more = st.container(key="more", gap="xsmall")

    def _follow_link(self) -> None:
        query = address.arrived(self.name)
        if query is None:
            return
        self.slot.complaint = None
        try:
            if links.SPEC_KEYS & set(query):
                # The link cannot hold a table, but the Back button must not lose it.
                self.slot.spec = replace(links.from_query(self.name, query), table=self.spec.table)
            if query.get("view", "training") not in views.VIEWS[self.name]:
                raise InputError(f"This page has no view “{query['view'][:40]}”.")
            self.slot.view = query.get("view", "training")
        except InputError as error:
            self.slot.complaint = f"This link could not be opened in full. {error}"

    def show_views(self) -> None:
        choices, slot = views.VIEWS[self.name], self.slot
        # Always there, so that the views keep their place in the page when a message comes.
        with st.container(key="complaint"):
            if slot.complaint:
                words.error(slot.complaint)
        if "views" not in self.visitor.hidden_controls:
            tie = bound(self.key("view"), slot.view, self._open_view)
            st.segmented_control(
                "View",
                choices,
                format_func=lambda name: choices[name].label,
                required=True,
                label_visibility="collapsed",
                wrap=False,
                **tie,
            )
        with st.container(key=f"view-{slot.view}", gap="xsmall"):
            views.show(self, slot.view)
            if self.settled and choices[slot.view].needs == "frames":
                show_diagnosis(self)

    def _open_view(self, name: str) -> None:
        self.slot.view = name
        self.use(self.spec, approved=self.slot.approved == self.spec)

    def show_buttons(self) -> None:
        view = {} if self.slot.view == "training" else {"view": self.slot.view}
        query = address.write(self.name, links.to_query(self.spec) | view)
        with st.container(horizontal=True, gap="xsmall", key="buttons"):
            if "buttons" not in self.visitor.hidden_controls:
                self._run_buttons()
            groups = [name for name in address.HIDEABLE if name not in controls.SETTINGS]
            share(query, [self.spec], [*groups, *settings_of(self.name)])

    def _run_buttons(self) -> None:
        if self.run and not self.settled:
            st.button("Stop", icon=":material/stop:", on_click=self.stop)
        elif plan.is_stopped(self.spec):
            st.button("Resume", icon=":material/play_arrow:", on_click=self.resume)
        else:
            finished = bool(self.run and self.recording.result)
            icon = ":material/fast_forward:"
            st.button("Train longer", icon=icon, on_click=self.train_longer, disabled=not finished)
        st.button("New seed", icon=":material/casino:", on_click=self.new_seed)
        pinned = self.spec in self.visitor.pins
        st.button(
            "Pinned" if pinned else "Pin",
            icon=":material/keep:",
            help="Keeps this run for the Compare page.",
            disabled=self.run is None or pinned,
            on_click=comparison.pin,
            args=(self,),
        )

    def section(self, title: str, fill: Callable[[Bench], None]) -> None:
        """Further settings, which cost nothing while closed."""
        if "settings" not in self.visitor.hidden_controls:
            box = st.expander(title, key=self.key(f"section-{title}"), on_change="rerun")
            if box.open:
                with box:
                    fill(self)


def show_diagnosis(bench: Bench) -> None:
    assert bench.run is not None
    if sentence := bench.visitor.remember(
        "diagnosis", bench.run.name, lambda: diagnose(bench.recording)
    ):
        st.warning(sentence, icon=":material/stethoscope:")
