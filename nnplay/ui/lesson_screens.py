"""The list of lessons, and a step before and after its question is answered."""

import html
from collections.abc import Mapping
from functools import partial

import streamlit as st

from nnplay.errors import InputError
from nnplay.lessons.lesson import Lesson, Step, to_html
from nnplay.ui import address, words
from nnplay.ui.lesson_experiments import EXPERIMENTS, Room
from nnplay.ui.lesson_place import NO_CHOICE, Place
from nnplay.ui.share import share

WAITING = {"draw": "Draw a digit to see the explanation."}
MOVED_AWAY = "The lesson's explanation does not hold for this run, so it is left out."


def _prose(markup: str, look: str = "") -> None:
    st.html(f'<div class="np-prose {look}">{markup}</div>')


def contents(place: Place, lessons: Mapping[str, Lesson], query: address.Query) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Lessons", anchor=False)
        share(query)
    with st.container(key="lesson-cards"):
        for name, lesson in lessons.items():
            with st.container(border=True, gap="xsmall", height="stretch"):
                st.header(words.plain(lesson.title), anchor=False)
                _prose(to_html(lesson.about))
                st.button("Start", f"start:{name}", type="primary", on_click=place.go, args=(name,))
                with st.container(gap=None):
                    for number, step in enumerate(lesson.steps, 1):
                        st.button(
                            words.plain(f"{number}. {step.title}" + " ✓" * (step in place.answers)),
                            type="tertiary",
                            key=f"open:{name}:{number}",
                            on_click=place.go,
                            args=(name, number),
                        )


def bar(place: Place, lesson: Lesson, step: Step, query: address.Query) -> None:
    name, number, count = place.lesson, place.number, len(lesson.steps)
    dots = '<i class="np-done"></i>' * number + "<i></i>" * (count - number)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="lesson-bar"):
        st.html(
            f"<b>{html.escape(lesson.title)}</b> · step {number} of {count}"
            f'<div class="np-dots" aria-hidden="true">{dots}</div>'
        )
        st.button("All lessons", type="tertiary", on_click=place.go, args=(None,))
        share(query, hideable=step.controls)
        st.button(
            "Previous",
            icon=":material/arrow_back:",
            disabled=number == 1,
            on_click=place.go,
            args=(name, number - 1),
        )
        st.button(
            "Next" if number < count else "Finish",
            type="primary" if step in place.answers else "secondary",
            icon=":material/arrow_forward:",
            icon_position="right",
            key="lesson-next",
            on_click=place.go,
            args=(name, number + 1) if number < count else (None,),
        )


def question(place: Place, step: Step) -> None:
    with st.container(key="lesson-ask"):
        with st.container():
            st.title(words.plain(step.title), anchor=False)
            _prose(to_html(step.text), "np-lead")
        with st.container(key="lesson-question"):
            _prose(to_html(step.question), "np-question")
            with st.container(key="lesson-choices", gap="xsmall"):
                for number, choice in enumerate(step.choices, 1):
                    label = f"**{'ABCDEFGH'[number - 1]}** \N{EN SPACE}{words.plain(choice)}"
                    st.button(label, width="stretch", on_click=place.answer, args=(step, number))
            st.button(
                "Run it without guessing" if step.choices else "Run the experiment",
                type="tertiary" if step.choices else "primary",
                icon=":material/play_arrow:",
                on_click=place.answer,
                args=(step, NO_CHOICE),
            )


def experiment(place: Place, step: Step) -> None:
    with st.container(key="workbench"):
        sliders, stage, more = (
            st.container(key=key, gap="xsmall") for key in ("sliders", "stage", "more")
        )
    sliders.title(words.plain(step.title), anchor=False)
    explanation = more.empty()
    with more, st.container(horizontal=True):
        link = partial(st.button, type="tertiary")
        link("Ask again", icon=":material/help:", on_click=place.answer, args=(step, None))
        if place.changes(step):
            link("Reset the experiment", icon=":material/undo:", on_click=place.reset)

    waiting = WAITING.get(step.experiment, "The explanation follows when the run ends.")
    # Put up at once: the last run's explanation must not stand beside this one.
    with explanation:
        _prose(f"{to_html(step.question)}<p><i>{waiting}</i></p>")
    try:
        if subjects := EXPERIMENTS[step.experiment](step, Room(place, sliders, stage)):
            holds, shown = step.find(subjects)
            said = to_html(step.explanation if holds else step.otherwise or MOVED_AWAY, shown)
            with explanation:
                _prose(_verdict(step, place.answers[step]) * holds + said, "np-explanation")
    except InputError as error:
        with explanation:
            words.error(error)


def _verdict(step: Step, choice: int) -> str:
    if step.answer is None:
        return ""
    opening = {NO_CHOICE: "Answer:", step.answer: "✓ You were right:"}.get(choice, "✗ In fact:")
    answer = html.escape(step.choices[step.answer - 1])
    return f'<div class="np-verdict-line"><p><b>{opening}</b> {answer}</p></div>'
