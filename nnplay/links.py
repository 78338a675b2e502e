"""Specs as the query of a link. docs/links.md describes the format."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, urlencode

from nnplay import limits
from nnplay.errors import InputError
from nnplay.presets import OPENS_WITH, preset
from nnplay.setting import KINDS
from nnplay.spec import SETTINGS, Edit, Segment, Spec, settings_of

VERSION = "1"
MAX_LINK_LENGTH = 8000
SPEC_KEYS = {"v", "preset", "painted", "then", *SETTINGS}


def to_query(spec: Spec) -> dict[str, str]:
    """Every setting that differs from version 1's defaults. A table is never part of it."""
    query = {"v": VERSION}
    for name, rules in settings_of(spec.kind).items():
        if getattr(spec, name) != getattr(Spec, name):
            query[name] = rules.write(getattr(spec, name))
    if spec.painted:
        points = (f"{round(100 * x)}_{round(100 * y)}_{label}" for x, y, label in spec.painted)
        query["painted"] = "~".join(points)
    if spec.then:
        numbers = ((*segment[:3], *(segment.edit or ())) for segment in spec.then)
        query["then"] = "~".join("_".join(map(str, each)) for each in numbers)
    return query


def check_length(query: Mapping[str, str]) -> None:
    if len(urlencode(query)) > MAX_LINK_LENGTH:
        raise InputError(f"The link is longer than {MAX_LINK_LENGTH:,} characters.")


def from_query(kind: str, query: Mapping[str, str]) -> Spec:
    """Keys that are not about the spec are passed over; `limits.check` is the caller's."""
    check_length(query)
    if query.get("v", VERSION) != VERSION:
        raise InputError(f"The link has format “{query['v'][:10]}”; this nnplay reads {VERSION}.")
    if "preset" in query:
        base = preset(query["preset"])
        if base.kind != kind:
            raise InputError(f"The preset {query['preset']} belongs on the page /{base.kind}.")
    else:
        base = Spec(kind) if "v" in query else preset(OPENS_WITH[kind])
    changes: dict[str, Any] = {
        name: rules.parse(query[name]) for name, rules in settings_of(kind).items() if name in query
    }
    for name, parse in (("painted", _painted_point), ("then", _segment)):
        try:
            parts = query[name].split("~") if query.get(name) else []
            changes[name] = tuple(parse(*part.split("_")) for part in parts)
        except (ValueError, TypeError, OverflowError):
            raise InputError(f"The link's “{name}” part is damaged or cut short.") from None
    return base.changed(**changes)


def _painted_point(x: str, y: str, label: str) -> tuple[float, float, int]:
    return int(x) / 100, int(y) / 100, int(label)


def _segment(start: str, steps: str, rate: str, *edited: str) -> Segment:
    edit = None
    if edited:
        layer, source, node, value = edited
        edit = Edit(int(layer), int(source), int(node), float(value))
    return Segment(int(start), int(steps), float(rate), edit)


def to_text(spec: Spec) -> str:
    """A link without its host, such as `mlp?v=1&rate=0.1`."""
    return f"{spec.kind}?{urlencode(to_query(spec))}"


def from_text(text: str, **own_data: Any) -> Spec:
    kind, _, query = text.partition("?")
    if kind not in KINDS:
        raise InputError(f"A run starts with one of {', '.join(KINDS)}, not “{kind[:40]}”.")
    return limits.check(replace(from_query(kind, dict(parse_qsl(query))), **own_data))
