"""The Lessons page, as a visitor uses it."""

import pytest

from tests.pages import labelled, open_page, players, run, settle
from tests.test_lessons_format import EXAMPLE


def prose(app):
    return " ".join(each.proto.body for each in app.get("html") if "<style>" not in each.proto.body)


def click(app, words):
    next(button for button in app.button if words in button.label).click()
    return run(app)


def link(app):
    return dict(app.session_state.address[1])


def test_the_question_comes_first_and_the_explanation_quotes_the_run():
    app = open_page("lessons", lesson="xor", step="3")
    assert not players(app) and "Can three hidden layers" in prose(app)
    settle(click(app, "no better than one layer"))
    assert "You were right" in prose(app) and "<b>0.6931</b>" in prose(app)
    assert [slider.label for slider in app.select_slider] == ["Activation"]
    assert link(app) == {"lesson": "xor", "step": "3", "answer": "2"}


def test_a_moved_control_withdraws_the_explanation_and_travels_in_the_link():
    app = open_page("lessons", lesson="xor", step="3", answer="1")
    labelled(app.select_slider, "Activation").set_value("tanh")
    settle(run(app))
    assert "With the activation <b>Tanh</b>" in prose(app) and "In fact" not in prose(app)
    assert prose(settle(open_page("lessons", **link(app)))) == prose(app)
    settle(click(app, "Reset"))
    assert "In fact" in prose(app) and "run" not in link(app)


def test_going_through_a_lesson():
    app = click(open_page("lessons"), "Start")
    assert labelled(app.button, "Previous").disabled
    click(click(app, "without guessing"), "Next")
    assert link(app) == {"lesson": "xor", "step": "2"}
    assert "perceptron convergence theorem" in prose(click(app, "Previous"))
    click(click(click(app, "All lessons"), "Noisy data"), "Finish")
    assert app.title[0].value == "Lessons"


def test_the_parabolas_rate_travels():
    app = open_page("lessons", lesson="digits", step="6", answer="2", rate="0.5")
    assert "Your rate of <b>0.5</b> ends at <b>0</b>" in prose(app)
    assert link(app)["rate"] == "0.5"


def test_hidden_controls_stay_hidden():
    app = open_page("lessons", lesson="convolution", step="2", answer="0", hide="padding")
    assert [box.label for box in app.selectbox] == ["Pooling"] and "<b>5×5×24</b>" in prose(app)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"lesson": "../xor"}, "no lesson"),
        ({"step": "10"}, "must be 1 to 9"),
        ({"step": "²"}, "must be 1 to 9"),
        ({"answer": "4"}, "must be 0 to 3"),
        ({"view": "kernel"}, "no view"),
        ({"run": "mlp?preset=mlp-fast"}, "starts with xor"),
        ({"run": "xor?rate=x"}, "Learning rate must be"),
    ],
)
def test_a_bad_link_says_why(query, message):
    app = open_page("lessons", **{"lesson": "xor"} | query)
    assert message in app.error[0].value and app.title


def test_a_teachers_lesson_runs_beside_a_broken_one(tmp_path, monkeypatch):
    monkeypatch.setenv("NNPLAY_LESSONS", str(tmp_path))
    (tmp_path / "circles.toml").write_text(EXAMPLE, encoding="utf-8")
    (tmp_path / "broken.toml").write_text(EXAMPLE.replace("cost_2}", "x}"), encoding="utf-8")
    app = open_page("lessons")
    assert "broken.toml: Step 2" in app.error[0].value
    settle(click(click(app, "Fence it in"), "Yes"))
    assert "You were right" in prose(app)
    settle(click(click(app, "Next"), "Run the experiment"))
    assert "The costs end at" in prose(app)
    (table,) = players(app)["lesson-scores"]["scene"]["panels"]
    assert [row[0] for row in table["rows"]] == ["Slow", "Quick"]
    assert "Step 2" in open_page("lessons", lesson="broken").error[-1].value
