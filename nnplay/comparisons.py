"""Lists of specs to compare: ready-made ones, sweeps, and what tells their runs apart."""

from collections.abc import Mapping, Sequence
from typing import Any

from nnplay import links, plan
from nnplay.errors import InputError
from nnplay.network import parameter_count
from nnplay.presets import preset
from nnplay.recording import Recording
from nnplay.spec import SETTINGS, Spec

MAX_RUNS = 8
SWEEPS = ("rate", "hidden", "activation", "optimiser", "loss", "images")


def _varied(base: Spec, name: str, values: Sequence[Any]) -> list[Spec]:
    return [base.changed(**{name: value}) for value in values]


def _on_images(base: Spec, counts: Sequence[int]) -> list[Spec]:
    """All for the same number of steps, so that only the data differs."""
    return _varied(base.changed(steps=plan.segments(base)[0].steps), "images", counts)


def sweep(base: Spec, name: str) -> list[Spec]:
    rules = SETTINGS[name].on(base.kind)
    if name == "images":
        return _on_images(base, (100, 500, 5000, Spec.images))
    if name == "rate":
        rates = {float(f"{base.rate * factor:.3g}") for factor in (0.01, 0.1, 0.3, 1, 3, 10)}
        allowed = sorted(rate for rate in rates if rules.stops[0] <= rate <= rules.stops[-1])
        return _varied(base, name, allowed)
    if name == "hidden":
        widths = (1, 2, 4, 8, 32) if base.kind == "xor" else (4, 16, 64, 256)
        return _varied(base, name, [(width,) * max(1, len(base.hidden)) for width in widths])
    return _varied(base, name, list(rules.options))


_PLAIN = links.from_text(
    "mlp?v=1&hidden=100&activation=relu&output=softmax&init=glorot&standardise=1&rate=0.1&batch=64"
    "&epochs=1"
)
_JUMPY = _PLAIN.changed(rate=0.5, batch=32, decay=0.1, activation="tanh")

READY_MADE = {
    "Sigmoid or tanh": _varied(_PLAIN, "activation", ("sigmoid", "tanh")),
    "MSE or cross-entropy": _varied(_PLAIN, "loss", ("mse", "cross_entropy")),
    "Fixed or decaying rate": _varied(_JUMPY, "schedule", ("constant", "exponential")),
    "100, 500 or all images": _on_images(_PLAIN, (100, 500, Spec.images)),
    "Optimiser race": _varied(_PLAIN.changed(rate=0.003), "optimiser", ("sgd", "momentum", "adam")),
    "MLP or CNN": [preset("mlp-fast"), preset("cnn-fast")],
}


def differences(specs: Sequence[Spec]) -> list[dict[str, str]]:
    """For each spec, just the settings in which the specs differ."""
    rows: list[dict[str, str]] = [{} for _ in specs]

    def add(label: str, values: list[str | None]) -> None:
        if len(set(values) - {None}) > 1:
            for row, value in zip(rows, values, strict=True):
                row[label] = value or "–"

    add("Network", [spec.kind.upper() for spec in specs])
    for name, rules in SETTINGS.items():
        add(
            rules.label,
            [
                rules.on(spec.kind).show(getattr(spec, name)) if spec.kind in rules.kinds else None
                for spec in specs
            ],
        )
    sources = list(dict.fromkeys(spec.table or spec.painted for spec in specs))
    add(
        "Own points",
        [
            f"set {sources.index(own) + 1}" if (own := spec.table or spec.painted) else None
            for spec in specs
        ],
    )
    add("Along the way", [_course(spec) for spec in specs])
    return rows


def _course(spec: Spec) -> str:
    def event(start: int, steps: int, rate: float, edit: Any) -> str:
        what = f"weight set to {edit.value:g}" if edit else "stopped"
        return f"at {start:,}: " + (f"{steps:,} more at {rate:g}" if steps else what)

    return "; ".join(event(*segment) for segment in spec.then) or "nothing"


def names(specs: Sequence[Spec]) -> list[str]:
    """Short and distinct, for a legend."""
    described = [" · ".join(list(row.values())[:2]) for row in differences(specs)]
    return [
        f"{number}. {words or spec.kind.upper()}"
        for number, (words, spec) in enumerate(zip(described, specs, strict=True), 1)
    ]


def summary(recordings: Sequence[Recording]) -> list[dict[str, Any]]:
    """A row for each run. Accuracy is on MNIST's test images, or on the held-out points."""
    rows = []
    settings = differences([recording.spec for recording in recordings])
    for number, (recording, differing) in enumerate(zip(recordings, settings, strict=True), 1):
        result = recording.result
        rows.append(
            {
                "Run": number,
                **differing,
                "Accuracy": result and result.test_accuracy,
                "Parameters": parameter_count(recording.spec),
                "Seconds": result and round(result.train_seconds, 2),
            }
        )
        if any(each.failure for each in recordings):
            rows[-1]["Note"] = recording.failure or ""
    return rows


def to_query(specs: Sequence[Spec]) -> dict[str, str]:
    return {f"run{number}": links.to_text(spec) for number, spec in enumerate(specs, 1)}


def from_query(query: Mapping[str, str]) -> list[Spec]:
    links.check_length(query)
    texts = [text for name, text in query.items() if name.startswith("run")]
    if len(texts) > MAX_RUNS:
        raise InputError(f"A comparison holds at most {MAX_RUNS} runs.")
    return list(dict.fromkeys(links.from_text(text) for text in texts))
