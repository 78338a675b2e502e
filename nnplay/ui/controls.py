"""Widgets for settings. The spec is the truth: each widget is set from it, and changes it."""

from collections.abc import Iterable

import streamlit as st

from nnplay.data.planar import GATES
from nnplay.figures import curves, scene
from nnplay.network import head_of
from nnplay.presets import PRESETS, preset, preset_name
from nnplay.spec import SETTINGS, Spec
from nnplay.ui import player
from nnplay.ui.bench import Bench
from nnplay.ui.binding import bound

MAIN_SLIDERS = ("hidden", "activation", "rate")
NEW_LAYER_WIDTH = {"xor": 4, "mlp": 100, "cnn": 128}


def presets(bench: Bench) -> None:
    if "presets" in bench.visitor.hidden_controls:
        return
    names = [name for name, each in PRESETS.items() if each.spec.kind == bench.spec.kind]
    current = preset_name(bench.spec)

    def choose(name: str | None) -> None:
        bench.use(preset(name or current or names[0]))

    st.pills(
        "Preset",
        names,
        help="\n".join(f"- **{name}**: {PRESETS[name].about}" for name in names),
        **bound(bench.key("preset"), current, choose),
    )


def control(bench: Bench, name: str) -> None:
    """The widget for one setting, unless it is hidden or has no effect at present."""
    spec, rules = bench.spec, SETTINGS[name].on(bench.spec.kind)
    if name in bench.visitor.hidden_controls or not _has_effect(bench, name):
        return
    if name in ("hidden", "filters", "kernels"):
        (_hidden_nodes if name == "hidden" else blocks)(bench)
        return
    value = getattr(spec, name)
    shown = list(value) if rules.count else value
    tie = bound(bench.key(name), shown, lambda new: bench.change(**{name: new}))
    common = {"label": rules.label, "help": rules.help, **tie}
    if rules.type is bool:
        st.toggle(**common)
    elif rules.count:
        st.pills(options=rules.options, selection_mode="multi", format_func=rules.show, **common)
    elif name == "activation":
        st.select_slider(options=list(rules.options), format_func=rules.show, **common)
    elif rules.options:
        st.selectbox(options=rules.options, format_func=rules.show, filter_mode=None, **common)
    elif len(rules.stops) == 2:
        st.number_input(min_value=rules.stops[0], max_value=rules.stops[1], **common)
    else:
        stops = sorted({*map(rules.type, rules.stops), value})
        st.select_slider(options=stops, format_func=rules.show, **common)


def several(bench: Bench, names: Iterable[str]) -> None:
    for name in names:
        control(bench, name)


def _has_effect(bench: Bench, name: str) -> bool:
    spec = bench.spec
    own_points, gate = spec.dataset in ("painted", "table"), spec.dataset in GATES
    head = None if bench.problem or spec.kind != "xor" else head_of(spec)
    return {
        "points": not own_points and bool(not gate or spec.noise or spec.target_noise),
        "noise": not own_points,
        "target_noise": not own_points,
        "train_share": not gate and spec.dataset != "painted",
        "output": head is None or head.output in ("sigmoid", "tanh"),
        "loss": head is None or head.output != "linear",
        "init_scale": spec.init in ("uniform", "normal", "truncated"),
        "beta1": spec.optimiser != "sgd",
        "beta2": spec.optimiser == "adam",
        "decay": spec.schedule == "exponential",
    }.get(name, True)


def _hidden_nodes(bench: Bench) -> None:
    rules, hidden = SETTINGS["hidden"].on(bench.spec.kind), bench.spec.hidden
    widest = max(hidden, default=NEW_LAYER_WIDTH[bench.spec.kind])

    def resize(width: int) -> None:
        bench.change(hidden=(width,) * len(bench.spec.hidden))

    st.select_slider(
        rules.label,
        sorted({*rules.stops, widest}),
        help=rules.help,
        disabled=not hidden,
        **bound(bench.key("hidden"), widest, resize),
    )


def _resized(values: tuple[int, ...], count: int, new: int) -> tuple[int, ...]:
    return (*values, *(new,) * count)[:count]


def _one_of_list(bench: Bench, name: str, index: int, label: str, help: str) -> None:
    rules = SETTINGS[name].on(bench.spec.kind)

    def replace_one(value: int) -> None:
        values = getattr(bench.spec, name)
        bench.change(**{name: (*values[:index], value, *values[index + 1 :])})

    tie = bound(bench.key(f"{name}{index}"), getattr(bench.spec, name)[index], replace_one)
    st.number_input(label, int(rules.stops[0]), int(rules.stops[-1]), help=help, **tie)


def layers(bench: Bench) -> None:
    if "hidden" in bench.visitor.hidden_controls:
        return
    spec: Spec = bench.spec

    def set_count(count: int) -> None:
        hidden = bench.spec.hidden
        bench.change(
            hidden=_resized(hidden, count, hidden[-1] if hidden else NEW_LAYER_WIDTH[spec.kind])
        )

    tie = bound(bench.key("layers"), len(spec.hidden), set_count)
    label = "Dense layers" if spec.kind == "cnn" else "Hidden layers"
    least, most = SETTINGS["hidden"].count or (0, 0)
    st.slider(label, least, most, help="How many layers of nodes come before the output.", **tie)
    columns = st.columns(2) if spec.hidden else []
    for index in range(len(spec.hidden)):
        with columns[index % 2]:
            _one_of_list(bench, "hidden", index, f"Layer {index + 1}", "This layer's own width.")


def blocks(bench: Bench) -> None:
    def set_count(count: int) -> None:
        filters, kernels = bench.spec.filters, bench.spec.kernels
        bench.change(
            filters=_resized(filters, count, filters[-1]), kernels=_resized(kernels, count, 3)
        )

    tie = bound(bench.key("blocks"), len(bench.spec.filters), set_count)
    least, most = SETTINGS["filters"].count or (0, 0)
    st.slider("Blocks", least, most, help="Each block is a convolution, then pooling.", **tie)
    for index in range(len(bench.spec.filters)):
        names = {"filters": "Filters", "kernels": "Size"}
        for column, (name, label) in zip(st.columns(2), names.items(), strict=True):
            with column:
                _one_of_list(bench, name, index, f"{label} {index + 1}", SETTINGS[name].help)


def training(bench: Bench) -> None:
    several(bench, ("loss", "optimiser", "beta1", "beta2", "schedule", "decay"))
    if not bench.problem:
        chart = scene.plot("Learning rate", curves.schedule(bench.spec))
        player.show(bench.key("schedule-plot"), [chart], scene.Grid(height="160px"))
    several(bench, ("batch", "epochs", "steps", "dropout", "l1", "l2"))
    several(bench, ("smoothing",) * (bench.spec.kind != "xor") + ("by_hand", "seed"))


def digit_data(bench: Bench) -> None:
    several(bench, ("images", "augment", "shuffle_pixels", "standardise"))


def convolution(bench: Bench) -> None:
    several(bench, ("filters", "padding", "pooling"))


def dense_layers(bench: Bench) -> None:
    layers(bench)
    several(bench, ("features",) * (bench.spec.kind == "xor"))
    several(bench, ("output", "init", "init_scale", "init_bias"))
