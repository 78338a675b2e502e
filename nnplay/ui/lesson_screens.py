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

STYLE = """<style>
.np-prose { font-size: clamp(1.05rem, 1.45vw, 1.7rem); line-height: 1.4; overflow-wrap: anywhere; }
.np-prose p { font-size: inherit; margin: 0 0 0.6em; }
.np-lead { font-size: clamp(1.1rem, 1.7vw, 2.1rem); line-height: 1.5; }
.np-question { font-size: clamp(1.2rem, 1.9vw, 2.3rem); font-weight: 600; line-height: 1.3; }
.np-verdict-line { border-left: 4px solid #2b83d6; padding-left: 0.7em; margin: 0.3em 0 0.7em; }
.np-verdict-line p { margin: 0; }
.np-dots { display: flex; gap: 4px; margin-top: 0.3rem; max-width: 420px; }
.np-dots i { flex: 1; height: 5px; border-radius: 3px; background: #8884; }
.np-dots .np-done { background: #2b83d6; }
.st-key-lesson-bar { margin-bottom: 0.4rem; }
.st-key-lesson-bar > :first-child { flex: 1 1 300px; }
.st-key-lesson-ask { display: grid !important; grid-template-columns: 1fr 1fr; gap: 1rem 4vw;
  align-items: start; padding-top: 4vh; }
.st-key-lesson-ask h1 { font-size: clamp(1.6rem, 3vw, 3.4rem); }
.st-key-lesson-question { padding: clamp(1rem, 2vw, 2.4rem);
  border-radius: 1rem; background: #2b83d618; }
.st-key-lesson-choices button { padding: 0.7em 1em; }
.st-key-lesson-choices button > div { justify-content: flex-start; text-align: left; }
.st-key-lesson-choices button p { font-size: clamp(1.05rem, 1.5vw, 1.8rem); white-space: normal; }
.st-key-lesson-cards, .st-key-lesson-drawing { display: grid !important; gap: 1.2rem; }
.st-key-lesson-cards { grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr)); }
.st-key-lesson-cards > * { height: 100%; }
.st-key-lesson-cards button[kind="tertiary"] { min-height: 1.85rem; text-align: left; }
.st-key-lesson-drawing { grid-template-columns: minmax(0, 1fr); }
.st-key-lesson [data-testid="stTable"] p { font-size: clamp(0.85rem, 1.2vw, 1.4rem); }
.st-key-lesson .st-key-workbench h1 { padding: 0.3rem 0 0.9rem !important; }
@media (min-width: 821px) {
  .st-key-lesson .st-key-view-follow .np-few { max-width: calc(var(--count) * 23vh); }
  .st-key-lesson { --np-stage: clamp(380px, 100vh - 310px, 800px); }
  .st-key-lesson .st-key-workbench { grid-template-columns: 28% minmax(0, 1fr); }
}
@media (min-width: 1100px) {
  .st-key-lesson-drawing { grid-template-columns: 340px minmax(0, 1fr); gap: 1rem; }
}
@media (max-width: 820px) {
  .st-key-lesson-ask { grid-template-columns: minmax(0, 1fr); padding: 0; }
  .st-key-lesson-bar :has(> [data-testid="stIconMaterial"]) { display: none; }
  .st-key-lesson-bar button * { gap: 0; }
  .st-key-lesson .st-key-sliders { gap: 0.4rem; }
}
</style>"""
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
