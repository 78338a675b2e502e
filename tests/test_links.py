"""Links keep their meaning, and no link gives anything worse than a message."""

import random
from dataclasses import asdict, replace
from urllib.parse import urlencode

import pytest

from nnplay import links
from nnplay.errors import InputError
from nnplay.presets import OPENS_WITH, PRESETS, preset
from nnplay.setting import KINDS
from nnplay.spec import MAX_PAINTED, MAX_SEGMENTS, MAX_STEPS, Edit, Segment, Spec, settings_of

# fmt: off
# Links already shared rely on every value here. A new setting's default must change nothing.
VERSION_1_DEFAULTS = {
    "dataset": "xor", "points": 500, "noise": 0, "target_noise": 0, "train_share": 0.5,
    "data_seed": 0, "features": ("x", "y"), "images": 55_000, "standardise": False,
    "augment": False, "shuffle_pixels": False, "filters": (16, 32), "kernels": (5, 5),
    "padding": "same", "pooling": "max", "hidden": (5,), "activation": "sigmoid",
    "output": "sigmoid", "init": "uniform", "init_scale": 1, "init_bias": 0,
    "loss": "cross_entropy", "smoothing": 0, "optimiser": "sgd", "beta1": 0.9, "beta2": 0.999,
    "rate": 1, "schedule": "constant", "decay": 0.96, "batch": 10, "epochs": 3000, "steps": 0,
    "dropout": 0, "l1": 0, "l2": 0, "by_hand": False, "seed": 0, "painted": (), "table": None,
    "then": (),
}
VERSION_1_LINKS = {
    "xor?v=1": {},
    "xor?v=1&dataset=spiral&points=200&noise=0.1&target_noise=0.05&train_share=0.7&data_seed=4"
    "&features=x-xy-siny&hidden=8-4&activation=tanh&output=tanh&loss=mse&l1=1e-05&l2=0.001": {
        "dataset": "spiral", "points": 200, "noise": 0.1, "target_noise": 0.05, "train_share": 0.7,
        "data_seed": 4, "features": ("x", "xy", "siny"), "hidden": (8, 4), "activation": "tanh",
        "output": "tanh", "loss": "mse", "l1": 0.00001, "l2": 0.001},
    "xor?v=1&dataset=painted&hidden=none&painted=-150_25_0~300_-7_2"
    "&then=100_50_0.3~120_0_0.3_0_-1_2_-1.5": {
        "dataset": "painted", "hidden": (), "painted": ((-1.5, 0.25, 0), (3, -0.07, 2)),
        "then": ((100, 50, 0.3, None), (120, 0, 0.3, (0, -1, 2, -1.5)))},
    "mlp?v=1&images=500&standardise=1&augment=1&shuffle_pixels=1&init=truncated&init_scale=0.05"
    "&init_bias=-0.1&schedule=exponential&decay=0.5&epochs=20&by_hand=1&seed=7": {
        "images": 500, "standardise": True, "augment": True, "shuffle_pixels": True,
        "init": "truncated", "init_scale": 0.05, "init_bias": -0.1, "schedule": "exponential",
        "decay": 0.5, "epochs": 20, "by_hand": True, "seed": 7},
    "cnn?v=1&filters=8-12-16&kernels=3-3-2&padding=valid&pooling=average&output=softmax"
    "&smoothing=0.1&optimiser=adam&beta1=0.7&beta2=0.9&rate=0.01&batch=64&steps=300&dropout=0.5": {
        "filters": (8, 12, 16), "kernels": (3, 3, 2), "padding": "valid", "pooling": "average",
        "output": "softmax", "smoothing": 0.1, "optimiser": "adam", "beta1": 0.7, "beta2": 0.9,
        "rate": 0.01, "batch": 64, "steps": 300, "dropout": 0.5},
}
JUNK = [
    "", " ", "0", "1", "2", "-1", "-0.0", "0.5", "1e-320", "1e999", "nan", "inf", "-inf", "none",
    "True", "9" * 400, "9" * 5000, "٣", "²", "0x10", "1_0", "\x00", "%", "%ff", "é🙂", "<b>", "{}",
    "x", "painted", "table", "hills", "valid", "stride", "tanh", "softmax", "xor", "cnn-deep",
]
# fmt: on


def random_value(rules, chance):
    if rules.type is bool:
        return chance.random() < 0.5
    if rules.options:
        return chance.choice(list(rules.options))
    between = chance.randint if rules.type is int else chance.uniform
    return chance.choice([chance.choice(rules.stops), between(rules.stops[0], rules.stops[-1])])


def random_spec(chance):
    kind, settings = chance.choice(KINDS), {}
    blocks = chance.randint(1, 4)
    for name, rules in settings_of(kind).items():
        if name in ("filters", "kernels"):
            settings[name] = [random_value(rules, chance) for _ in range(blocks)]
        elif chance.random() < 0.5:
            continue
        elif rules.count:
            count = chance.randint(*rules.count)
            settings[name] = [random_value(rules, chance) for _ in range(count)]
        else:
            settings[name] = random_value(rules, chance)
    painted = [(chance.uniform(-3, 3), chance.uniform(-3, 3), label) for label in range(10)]
    edit = Edit(chance.randrange(3), chance.randrange(-1, 3), 0, chance.uniform(-9, 9) ** 3)
    then = [
        Segment(chance.randrange(99), chance.randrange(99), chance.uniform(1e-5, 1), each)
        for each in chance.choices([None, edit], k=chance.randrange(3))
    ]
    return Spec(kind, **settings, painted=painted, then=then)


def test_any_spec_survives_its_link():
    chance = random.Random(0)
    for _ in range(600):
        spec = random_spec(chance)
        back = links.from_query(spec.kind, links.to_query(spec))
        assert back == spec and back.key == spec.key


def test_equal_specs_have_one_key():
    assert links.from_text("xor?v=1&init_bias=-0.0&noise=-0").key == Spec().key
    assert links.from_text("xor?v=1&dataset=moons&points=17&target_noise=-0&noise=-0").noise == 0
    assert Spec(rate=1, features=("y", "x", "y"), images=10).key == Spec().key


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_can_be_named_or_spelled_out(name):
    spec = preset(name)
    assert links.from_text(links.to_text(spec)) == spec
    assert links.from_text(f"{spec.kind}?preset={name}&seed=3") == replace(spec, seed=3)


@pytest.mark.parametrize("kind", KINDS)
def test_a_bare_link_opens_the_pages_preset_and_foreign_keys_are_passed_over(kind):
    assert links.from_text(f"{kind}?utm_source=mail") == preset(OPENS_WITH[kind])


@pytest.mark.parametrize(("link", "settings"), VERSION_1_LINKS.items())
def test_a_version_1_link_keeps_its_whole_meaning(link, settings):
    spec = links.from_text(link)
    assert asdict(spec) == {"kind": link[:3], **VERSION_1_DEFAULTS, **settings}
    assert links.to_text(spec) == link


def test_the_largest_painting_and_history_fit_in_a_link():
    edited = Segment(MAX_STEPS, MAX_STEPS, 0.1 / 3, Edit(6, 63, 63, -1 / 3e5))
    spec = Spec(
        dataset="painted", painted=[(-2.99, -2.99, 9)] * MAX_PAINTED, then=[edited] * MAX_SEGMENTS
    )
    assert links.from_query("xor", links.to_query(spec)) == spec


def test_junk_is_either_a_run_or_a_short_message():
    chance, keys, accepted = random.Random(0), sorted(links.SPEC_KEYS), 0
    for _ in range(4000):
        query = {"v": "1", "steps": "10", "dataset": chance.choice(["xor", "painted", "hills"])}
        for key in chance.choices([*keys, *["painted", "then"] * 8], k=chance.randint(1, 2)):
            words = JUNK if chance.random() < 0.5 else JUNK[2:6] * 6 + JUNK
            parts = chance.choices(words, k=chance.choice([1, 1, 2, 3, 3, 7]))
            query[key] = chance.choice("___-~").join(parts)
        try:
            spec = links.from_text(f"{chance.choice(KINDS)}?{urlencode(query)}")
        except InputError as error:
            assert len(str(error)) < 250 and str(error).endswith(".")
        else:
            accepted += 1
            assert links.from_text(links.to_text(spec)) == spec
    assert accepted > 100


def test_a_link_cut_anywhere_is_either_a_run_or_a_message():
    for link in VERSION_1_LINKS:
        for end in range(len(link)):
            try:
                assert links.from_text(link[:end]).kind == link[:3]
            except InputError as error:
                assert str(error).endswith(".")


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        ("rnn?v=1", "xor, mlp, cnn"),
        ("xor?v=2", "format “2”"),
        ("xor?preset=cnn-fast", "/cnn"),
        ("xor?preset=best", "no preset “best”"),
        ("xor?rate=nan", "Learning rate"),
        ("mlp?activation=ReLU", "Activation must be one of"),
        ("xor?then=5_5", "cut short"),
        ("xor?then=5_5_1_0_0_0_nan", "edited weight"),
        ("xor?dataset=painted&painted=999_0_0", "within ±3"),
        ("xor?note=" + "a" * links.MAX_LINK_LENGTH, "longer than"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_link_names_its_fault(link, cause):
    with pytest.raises(InputError, match=cause):
        links.from_text(link)
