"""Where a visitor is in the lessons, and the link that leads back there."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import streamlit as st

from nnplay import links
from nnplay.comparisons import MAX_RUNS
from nnplay.errors import InputError
from nnplay.lessons import parabola
from nnplay.lessons.claims import one_of
from nnplay.lessons.lesson import Lesson, Step
from nnplay.runs import scheduler
from nnplay.ui import address, views
from nnplay.ui.visitor import Slot, visitor

SLOTS = [f"lesson{number}" for number in range(1, MAX_RUNS + 1)]  # one for each run of a step
# Take home opens other runs, which a step's words are not about.
VIEWS = {kind: [name for name in each if name != "home"] for kind, each in views.VIEWS.items()}
NO_CHOICE = 0


@dataclass
class Place:
    lesson: str | None = None  # None: the list of lessons
    number: int = 1
    answers: dict[Step, int] = field(default_factory=dict)
    prepared: Step | None = None  # the step whose runs the slots hold
    rate: float = parabola.FIRST_OWN_RATE
    complaint: str | None = None

    def go(self, lesson: str | None, number: int = 1) -> None:
        self.lesson, self.number, self.complaint = lesson, number, None
        st.session_state.changed_by_hand = True

    def answer(self, step: Step, choice: int | None) -> None:
        """None takes the answer back."""
        self.answers.pop(step, None)
        if choice is not None:
            self.answers[step] = choice
        self.go(self.lesson, self.number)

    def set_rate(self, rate: float) -> None:
        self.rate = rate
        self.go(self.lesson, self.number)

    def prepare(self, step: Step | None) -> None:
        """Set the experiment up as the lesson has it. What was training before pauses."""
        you = visitor()
        for name in SLOTS:
            if you.slots.pop(name, None):
                scheduler.shared().want(you.customer, name, [])
        if step:
            st.session_state.update(test_image=0, own_digit=False)  # the digit that steps quote
            for name, spec in zip(SLOTS, step.specs, strict=False):
                you.slots[name] = Slot(spec, approved=spec, view=step.view)
        self.prepared, self.rate = step, parabola.FIRST_OWN_RATE

    def reset(self) -> None:
        self.prepare(self.prepared)
        self.go(self.lesson, self.number)

    def changes(self, step: Step) -> address.Query:
        """What the visitor has made of the step's experiment."""
        if step.experiment == "parabola" and self.rate != parabola.FIRST_OWN_RATE:
            return {"rate": f"{self.rate:g}"}
        if step.experiment != "run":
            return {}
        slot = visitor().slots[SLOTS[0]]
        run = {"run": links.to_text(slot.spec)} if slot.spec != step.specs[0] else {}
        return run | ({"view": slot.view} if slot.view != step.view else {})

    def query(self, step: Step | None) -> address.Query:
        if step is None or self.lesson is None:
            return {"show": "all"}  # an empty query would mean "carry on where I was"
        answer = {"answer": str(self.answers[step])} if step in self.answers else {}
        return {"lesson": self.lesson, "step": str(self.number)} | answer | self.changes(step)

    def follow(self, query: address.Query, lessons: Mapping[str, Lesson]) -> None:
        """Go as far along a link as it makes sense."""
        self.go(None)
        links.check_length(query)
        if "lesson" not in query:
            return
        self.lesson = one_of(query["lesson"], lessons, "lesson")
        steps = lessons[self.lesson].steps
        self.number = _whole(query.get("step", "1"), "step", range(1, len(steps) + 1))
        step = steps[self.number - 1]
        self.prepare(step)
        self.answer(step, None)
        if "answer" in query:
            self.answer(step, _whole(query["answer"], "answer", range(len(step.choices) + 1)))
        if step.experiment == "parabola" and "rate" in query:
            rates = {f"{rate:g}": rate for rate in parabola.OWN_RATES}
            self.rate = rates[one_of(query["rate"], rates, "rate")]
        if step.experiment == "run":
            _restore(visitor().slots[SLOTS[0]], query)


def _whole(text: str, what: str, allowed: range) -> int:
    if text not in map(str, allowed):
        raise InputError(f"The {what} must be {allowed[0]} to {allowed[-1]}, not “{text[:40]}”.")
    return int(text)


def _restore(slot: Slot, query: address.Query) -> None:
    kind = slot.spec.kind
    if "run" in query:
        spec = links.from_text(query["run"])
        if spec.kind != kind:
            raise InputError(f"This step's run starts with {kind}, not {spec.kind}.")
        slot.spec = spec
    slot.view = one_of(query.get("view", slot.view), VIEWS[kind], "view")


def arrive(lessons: Mapping[str, Lesson]) -> tuple[Place, Step | None]:
    """The visitor's place, with its experiment set up. No step means the list of lessons."""
    place: Place = st.session_state.setdefault("lesson_place", Place())
    if query := address.arrived("lessons"):
        try:
            place.follow(query, lessons)
        except InputError as error:
            place.complaint = f"This link could not be opened in full. {error}"
    # A teacher may have shortened or broken the file meanwhile.
    lesson = lessons.get(place.lesson or "")
    steps = lesson.steps if lesson else ()
    step = steps[place.number - 1] if place.number <= len(steps) else None
    if step != place.prepared:
        place.prepare(step)
    return place, step
