"""From a lesson's text to a Lesson, or to a message that names the step at fault."""

import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl

from nnplay import links
from nnplay.comparisons import MAX_RUNS
from nnplay.errors import InputError
from nnplay.lessons import claims
from nnplay.lessons.claims import one_of
from nnplay.lessons.lesson import PLACEHOLDER, Lesson, Step
from nnplay.spec import Spec, settings_of

Table = dict[str, Any]
Views = Mapping[str, Collection[str]]  # the names that each kind of network offers

MAX_STEPS, MAX_CHOICES = 60, 8
WORDS = ("title", "text", "question", "explanation")
COMMON_KEYS = (*WORDS, "choices", "answer", "claim", "otherwise", "experiment")
EXPERIMENT_KEYS = {
    "run": ("run", "view", "controls"),
    "compare": ("runs",),
    "shift": ("runs",),
    "parabola": (),
    "draw": (),
}
LINK_KEYS = ("v", "preset", "painted", "then", "view", "hide", "embed")  # besides the settings


def parse(text: str, views: Views) -> Lesson:
    table = _toml(text)
    for key in table:
        one_of(key, ("title", "about", "step"), "key")
    title, about = _words(table, "title"), _words(table, "about", "")
    tables = table.get("step")
    if not isinstance(tables, list) or not 1 <= len(tables) <= MAX_STEPS:
        raise InputError(f"A lesson needs 1 to {MAX_STEPS} steps, each under a line [[step]].")
    steps = []
    for number, step in enumerate(tables, 1):
        try:
            steps.append(_step(step, views))
        except InputError as error:
            raise InputError(f"Step {number}: {error}") from None
    return Lesson(title, about, tuple(steps))


def _toml(text: str) -> Table:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        before = text.split("\n")[: int(line[1]) if line else None]
        number = sum(each.strip().startswith("[[step]]") for each in before)
        step = f"Step {number}: " if number else ""
        raise InputError(f"{step}This is not valid TOML: {str(error)[:200]}.") from None


def _words(table: Table, key: str, default: str | None = None) -> str:
    value = table.get(key, default)
    if not isinstance(value, str) or not (value.strip() or default is not None):
        raise InputError(f'It needs some words in quotes for {key}, as in {key} = "…".')
    return value.strip()


def _list(table: Table, key: str) -> tuple[str, ...]:
    value = table.get(key, [])
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) and each.strip() for each in values):
        raise InputError(f'It needs a list in quotes for {key}, as in {key} = ["…", "…"].')
    return tuple(values)


def _step(table: Any, views: Views) -> Step:
    if not isinstance(table, dict):
        raise InputError("A step starts with a line [[step]].")
    experiment = _words(table, "experiment", "compare" if "runs" in table else "run")
    one_of(experiment, EXPERIMENT_KEYS, "experiment")
    for key in table:
        one_of(key, (*COMMON_KEYS, *EXPERIMENT_KEYS[experiment]), "key")
    title, text, question, explanation = (_words(table, key) for key in WORDS)
    step = Step(title, text, question, explanation, experiment, *_choices(table))
    step = replace(step, otherwise=_words(table, "otherwise", ""))
    if experiment == "run":
        step = _with_run(step, table, views)
    elif "runs" in EXPERIMENT_KEYS[experiment]:
        step = _with_runs(step, table.get("runs"))

    for name in PLACEHOLDER.findall(step.explanation) + PLACEHOLDER.findall(step.otherwise):
        one_of(name, step.vocabulary, "value")
    for name in PLACEHOLDER.findall(f"{text} {question}"):
        if name in step.vocabulary:
            raise InputError(f"{{{name}}} can only stand in explanation or otherwise.")
    parsed = (claims.parse(claim, step.vocabulary) for claim in _list(table, "claim"))
    return replace(step, claims=tuple(parsed))


def _choices(table: Table) -> tuple[tuple[str, ...], int | None]:
    choices, answer = _list(table, "choices"), table.get("answer")
    if len(choices) == 1 or len(choices) > MAX_CHOICES:
        raise InputError(f"A question has 2 to {MAX_CHOICES} choices, or none.")
    if answer is not None and not (type(answer) is int and 1 <= answer <= len(choices)):
        raise InputError("The answer is the number of one of the choices, counted from 1.")
    return choices, answer


def _link(text: str) -> tuple[Spec, dict[str, str]]:
    """A whole link from the Share button will do, as well as its end."""
    page, _, query = text.partition("?")
    spec, parts = links.from_text(f"{page.rpartition('/')[2]}?{query}"), dict(parse_qsl(query))
    for name in parts:
        one_of(name, (*LINK_KEYS, *settings_of(spec.kind)), "setting")
    return spec, parts


def _with_run(step: Step, table: Table, views: Views) -> Step:
    spec, parts = _link(_words(table, "run"))
    view = one_of(_words(table, "view", parts.get("view", step.view)), views[spec.kind], "view")
    controls = [
        one_of(name, settings_of(spec.kind), "control") for name in _list(table, "controls")
    ]
    # One widget sets both the filters and their sizes.
    distinct = dict.fromkeys(name.replace("kernels", "filters") for name in controls)
    return replace(step, specs=(spec,), view=view, controls=tuple(distinct))


def _with_runs(step: Step, runs: Any) -> Step:
    if not isinstance(runs, dict) or not 2 <= len(runs) <= MAX_RUNS:
        raise InputError(f'It needs 2 to {MAX_RUNS} runs, each a line like runs."Name" = "mlp?…".')
    specs = tuple(_link(_words(runs, label))[0] for label in runs)
    if step.experiment == "shift" and any(spec.kind == "xor" for spec in specs):
        raise InputError("Only mlp and cnn runs can be shown shifted digits.")
    return replace(step, specs=specs, labels=tuple(runs))
