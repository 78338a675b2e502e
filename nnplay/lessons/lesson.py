"""What a lesson is, and what one of its steps may say about the experiment on screen."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from nnplay.lessons import measures
from nnplay.lessons.claims import Claim
from nnplay.lessons.measures import Named
from nnplay.spec import Spec

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_MOVED_WITH = {"epochs": ("steps",), "filters": ("kernels",), "kernels": ("filters",)}


class Finding(NamedTuple):
    holds: bool  # whether the explanation is true of what is on screen
    shown: dict[str, str]  # what stands for each placeholder


@dataclass(frozen=True)
class Step:
    title: str
    text: str
    question: str
    explanation: str
    experiment: str  # run, compare, shift, parabola or draw
    choices: tuple[str, ...] = ()
    answer: int | None = None  # counted from 1
    otherwise: str = ""  # said instead of the explanation when that does not hold
    claims: tuple[Claim, ...] = ()
    specs: tuple[Spec, ...] = ()
    labels: tuple[str, ...] = ()  # of compared runs
    view: str = "training"
    controls: tuple[str, ...] = ()

    @cached_property
    def vocabulary(self) -> dict[str, Named]:
        own = {"parabola": measures.OF_THE_PARABOLA, "draw": measures.OF_A_DRAWING}
        if self.experiment in own:
            return {name: Named(measure) for name, measure in own[self.experiment].items()}
        return measures.of_runs(self.specs)

    @cached_property
    def names(self) -> set[str]:
        """Those that it uses."""
        quoted = PLACEHOLDER.findall(self.explanation) + PLACEHOLDER.findall(self.otherwise)
        return set(quoted).union(*(claim.names for claim in self.claims))

    @property
    def needs_training(self) -> bool:
        return any(self.vocabulary[name].measure.trained for name in self.names)

    def covers(self, spec: Spec) -> bool:
        """Whether this is the step's run but for its controls. Its words know of no others."""
        own = self.specs[0]
        free = {each for name in self.controls for each in (name, *_MOVED_WITH.get(name, ()))}
        restored = {name: getattr(own, name) for name in (*free, "painted")}
        return spec.changed(**restored) == own.changed()

    def find(self, subjects: Sequence[Any]) -> Finding:
        """`subjects` are what the measures take: an Outcome for each run, a rate or a Reading."""
        values = {name: self.vocabulary[name].value(subjects) for name in self.names}
        holds = (
            (self.experiment != "run" or self.covers(subjects[0].spec))
            and all(claim.holds(values) for claim in self.claims)
            and all(values[name] is not None for name in PLACEHOLDER.findall(self.explanation))
        )
        return Finding(holds, {name: self.vocabulary[name].shown(values[name]) for name in values})


@dataclass(frozen=True)
class Lesson:
    title: str
    about: str
    steps: tuple[Step, ...]


def to_html(words: str, shown: Mapping[str, str] | None = None) -> str:
    """Paragraphs, **bold** and filled placeholders. All else stays the text that it is."""
    marked = _BOLD.sub(r"<b>\1</b>", html.escape(words.strip()))
    if shown is not None:
        marked = PLACEHOLDER.sub(lambda name: f"<b>{html.escape(shown[name[1]])}</b>", marked)
    return "".join(f"<p>{paragraph}</p>" for paragraph in re.split(r"\n\s*\n", marked))
