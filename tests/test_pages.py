import gc
import random
import weakref
from urllib.parse import parse_qsl

import plotly.graph_objects as go
import pytest

from nnplay import comparisons, links, plan
from nnplay.export.saved import save
from nnplay.presets import preset
from nnplay.runs import scheduler
from nnplay.spec import SETTINGS, settings_of
from nnplay.ui.views import VIEWS
from tests.pages import labelled, open_page, players, run, settle

QUICK = {"steps": "20", "images": "200", "batch": "32"}
TABLE = b"width,height,kind\n" + b"".join(
    b"%d,%d,%s\n" % (3 * row, row * 7 % 11, b"tall" if row > 20 else b"short") for row in range(40)
)


def slot(app, name):
    return app.session_state.visitor.slots[name]


def address(app):
    return {
        name: value if isinstance(value, str) else value[0]
        for name, value in app.query_params.items()
    }


def click(app, label):
    labelled(app.button, label).click()
    return run(app)


def open_section(app, kind, title):
    app.session_state[f"{kind}-section-{title}"] = True
    return run(app)


def assert_valid_figures(app):
    for data in players(app).values():
        for panel in data.get("scene", {}).get("panels", []):
            if panel["type"] == "plot":
                assert go.Figure(panel["figure"]).data


@pytest.mark.parametrize("kind", ["xor", "mlp", "cnn"])
def test_moving_a_slider_retrains_and_keeps_the_last_curve(kind):
    app = settle(open_page(kind, **QUICK))
    assert [each.label for each in app.select_slider] == [
        "Hidden nodes",
        "Activation",
        "Learning rate",
    ]
    before = slot(app, kind).run.recording

    labelled(app.select_slider, "Hidden nodes").set_value(8)
    settle(run(app))

    after = slot(app, kind).run.recording
    assert after.result.weights[-2].shape[0] == 8
    assert links.from_query(kind, address(app)) == after.spec
    faint = players(app)[f"{kind}-player"]["scene"]["panels"][1]["figure"]["data"][2]
    assert faint["y"] == [frame.cost for frame in before.frames]


@pytest.mark.parametrize(
    ("kind", "query"),
    [
        ("xor", "steps=30"),
        ("xor", "steps=30&dataset=pinwheel&points=50&hidden=12-1&loss=mse"),
        ("xor", "steps=30&dataset=hills&points=50&hidden=none&rate=0.01&features=xy"),
        ("xor", "steps=30&dataset=painted&painted=10_10_4&output=tanh&then=0_0_1"),
        ("xor", "steps=300&activation=linear&dataset=slope&rate=100"),
        ("mlp", "steps=10&images=50&hidden=none&shuffle_pixels=1&output=sigmoid"),
        ("mlp", "steps=60&images=50&activation=linear&optimiser=sgd&rate=100&hidden=64-64-64"),
        ("cnn", "steps=5&images=50&filters=20-3&pooling=average&hidden=1"),
    ],
)
def test_every_view_opens(kind, query):
    app = settle(open_page(kind, **dict(parse_qsl(query))))
    failed = slot(app, kind).run.recording.failure
    for name in VIEWS[kind]:
        app.segmented_control(key=f"{kind}-view").set_value(name)
        run(app)
        assert address(app).get("view", "training") == name
        assert players(app) or app.latex or app.table or app.code or app.info or app.error
        assert not app.error or failed or name == "luck"
        assert_valid_figures(app)


@pytest.mark.parametrize(
    ("kind", "sections", "query"),
    [
        ("xor", ["Data", "Network"], {"dataset": "circle"}),
        ("mlp", ["Data", "Network"], {"images": "50"}),
        ("cnn", ["Data", "Convolution", "Dense layers"], {"images": "50"}),
    ],
)
def test_every_setting_has_a_control_with_help(kind, sections, query):
    shown = {"init": "normal", "optimiser": "adam", "schedule": "exponential", "steps": "1"}
    app = open_page(kind, **shown, **query)
    for title in [*sections, "Training"]:
        app.session_state[f"{kind}-section-{title}"] = True
    run(app)
    widgets = [*app.select_slider, *app.selectbox, *app.toggle, *app.number_input, *app.pills]
    keys = {widget.key.removesuffix("0") for widget in widgets if widget.help}
    assert keys >= {f"{kind}-{name}" for name in settings_of(kind)}


@pytest.mark.parametrize(
    ("kind", "query", "cause"),
    [
        ("xor", {"rate": "fast"}, "Learning rate must be"),
        ("xor", {"preset": "mlp-fast"}, "belongs on the page /mlp"),
        ("xor", {"view": "nowhere"}, "no view"),
        ("xor", {"v": "1", "dataset": "table"}, "Upload one"),
        ("cnn", {"filters": "4-4-4", "kernels": "9-9-9"}, "leave nothing"),
        ("compare", {"run1": "xor?hidden=0"}, "Hidden nodes must be"),
    ],
)
def test_a_bad_link_names_its_fault(kind, query, cause):
    assert cause in open_page(kind, **query).error[0].value


def test_generated_links_never_give_a_traceback():
    chance = random.Random(0)
    junk = ["", "0", "-1", "1e999", "nan", "1-2-3", "none", "<b>", "9" * 5000, "1_1_1", "~", "é"]
    names = [*SETTINGS, "v", "preset", "then", "painted", "view", "hide", "run1", "by"]
    complaints = 0
    for _ in range(30):
        query = {name: chance.choice(junk) for name in chance.sample(names, 2)}
        complaints += bool(open_page("xor", **{"steps": "1", **query}).error)
    assert complaints > 15


def test_a_long_run_waits_for_a_click():
    app = open_page("cnn", filters="64-64", epochs="10")
    assert "would train for about" in app.info[0].value
    assert slot(app, "cnn").run is None
    assert slot(click(app, "Train it"), "cnn").run.spec.epochs == 10
    click(app, "Stop")


def test_stop_resume_longer_and_new_seed():
    app = click(open_page("mlp", preset="mlp-tanh", seed="4"), "Stop")
    stopped = slot(settle(app), "mlp").run.recording
    assert stopped.result and stopped.frames[-1].step < plan.total_steps(preset("mlp-tanh"))
    assert slot(click(app, "Resume"), "mlp").spec == preset("mlp-tanh").changed(seed=4)
    click(app, "Stop")

    app = settle(click(settle(open_page("xor", steps="40")), "Train longer"))
    assert slot(app, "xor").run.recording.frames[-1].step == 80
    assert slot(click(app, "New seed"), "xor").spec == preset("xor").changed(steps=40, seed=1)


def test_an_edited_weight_is_set_and_travels_in_the_link():
    app = settle(open_page("xor", steps="40", view="steer"))
    labelled(app.slider, "Value").set_value(-3.5)
    settle(run(app))
    again = settle(open_page("xor", **address(app)))
    assert slot(again, "xor").run.recording.result.weights[0][0, 0] == -3.5


def test_hidden_controls_stay_hidden():
    app = open_page("xor", steps="5", hide="rate-settings-presets")
    assert [each.label for each in app.select_slider] == ["Hidden nodes", "Activation"]
    assert not app.expander and not app.pills
    assert address(click(app, "New seed"))["hide"] == "presets-settings-rate"


def upload(app, label, name, content):
    labelled(app.file_uploader, label).set_value((name, content, "application/octet-stream"))
    return run(app)


def test_a_table_trains_for_its_owner_only_and_a_bad_one_loses_nothing():
    app = settle(
        upload(open_page("xor", v="1", dataset="table", steps="200"), "Table", "t.csv", TABLE)
    )
    spec = slot(app, "xor").spec
    assert (spec.table.names, spec.table.classes) == (
        ("width", "height", "kind"),
        ("short", "tall"),
    )
    assert slot(app, "xor").run.recording.result.test_accuracy > 0.8

    stranger = open_page("xor", **address(app))
    assert slot(stranger, "xor").run is None and "tall" not in str(players(stranger))

    upload(open_section(app, "xor", "Data"), "Table", "empty.csv", b"a,b\n")
    assert "empty.csv" in app.error[0].value and slot(app, "xor").spec == spec


def test_an_opened_run_is_shown_to_its_owner_only():
    original = slot(settle(open_page("xor", steps="25", seed="77")), "xor").run.recording
    app = upload(open_page("xor", view="home"), "Open a saved run", "a.nnplay", save(original))
    opened = slot(app, "xor").run.recording
    assert opened is not original and opened.spec == original.spec
    assert [frame.cost for frame in opened.frames] == [frame.cost for frame in original.frames]
    assert slot(open_page("xor", **address(app)), "xor").run.recording is original

    app = upload(open_page("xor", view="home"), "Open a saved run", "a.nnplay", b"hello")
    assert "not a run saved by nnplay" in app.error[0].value


def test_a_comparison_link_shows_just_the_settings_that_differ():
    specs = [preset("xor").changed(steps=30, rate=rate) for rate in (0.1, 3)]
    app = settle(open_page("compare", **comparisons.to_query(specs)))
    (table,) = players(app)["summary"]["scene"]["panels"]
    assert table["head"] == ["Run", "Learning rate", "Accuracy", "Parameters", "Seconds"]
    assert [(row[1], row[3]) for row in table["rows"]] == [("0.1", "21"), ("3", "21")]
    assert_valid_figures(app)


def test_a_sweep_starts_in_one_click_and_can_be_cancelled():
    app = open_page("compare", run1="xor?steps=1")
    labelled(app.segmented_control, "Page").set_value("cnn")
    next(each for each in run(app).button if each.label.startswith("Sweep 6")).click()
    assert len(run(app).session_state.visitor.customer.unfinished) == 6
    assert not click(app, "Cancel").session_state.visitor.customer.unfinished


def test_a_blank_canvas_predicts_nothing():
    (answer,) = players(open_page("draw"))["reading"]["scene"]["panels"]
    assert (answer["verdict"], sum(answer["shares"])) == ("–", 0)


def test_a_long_visit_holds_on_to_none_of_its_earlier_runs(monkeypatch):
    monkeypatch.setattr(scheduler, "CACHE_BYTES", scheduler.PICTURE_BYTES)
    app, earlier = settle(open_page("xor", steps="5")), []
    for width in range(9, 17):
        app.query_params = {"v": "1", "steps": "5", "hidden": str(width), "data_seed": "77"}
        shown = slot(settle(run(app)), "xor").run
        assert shown.spec.hidden == (width,)
        earlier += [weakref.ref(shown), weakref.ref(shown.spec)]
    gc.collect()
    assert [each() for each in earlier[:10]] == [None] * 10
