"""Guided lessons: a question, a live experiment, and an explanation in its own numbers."""

import streamlit as st

from nnplay.lessons import library
from nnplay.ui import address, lesson_place, lesson_screens, shell, words

lessons, problems = library.load(lesson_place.VIEWS)
place, step = lesson_place.arrive(lessons)
query = address.write("lessons", place.query(step))

st.html(shell.STATIC / "lessons.css")
with st.container(key="lesson", gap="xsmall"):
    with st.container(key="lesson-problems"):
        for problem in filter(None, [place.complaint, *(problems if step is None else [])]):
            words.error(problem)

    if step is None or place.lesson is None:
        lesson_screens.contents(place, lessons, query)
    else:
        lesson_screens.bar(place, lessons[place.lesson], step, query)
        if step in place.answers:
            lesson_screens.experiment(place, step)
        else:
            lesson_screens.question(place, step)
