"""Lesson files: what they may hold, and what a mistake in one is told."""

import random
import re
from fractions import Fraction

import pytest

from nnplay.errors import InputError
from nnplay.lessons import claims, library, measures
from nnplay.lessons.lesson import to_html
from nnplay.lessons.parser import parse
from nnplay.presets import preset
from nnplay.site import SITE
from nnplay.ui.lesson_place import VIEWS

MANUAL = (SITE / "docs" / "lessons.md").read_text(encoding="utf-8")
EXAMPLE = re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]
OURS = ["xor", "digits", "convolution"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NNPLAY_LESSONS", str(tmp_path))
    return tmp_path


def test_the_manuals_example_is_read():
    first, second = parse(EXAMPLE, VIEWS).steps
    assert (first.specs[0].dataset, first.controls, first.answer) == ("circle", ("hidden",), 1)
    assert (second.experiment, second.labels) == ("compare", ("Slow", "Quick"))
    assert [spec.rate for spec in second.specs] == [0.001, 0.1]


def test_the_manual_names_every_value_and_view():
    tables = (measures.OF_A_RUN, measures.OF_THE_PARABOLA, measures.OF_A_DRAWING, *VIEWS.values())
    assert [name for table in tables for name in table if f"`{name}`" not in MANUAL] == []


def test_a_whole_share_link_will_do():
    text = EXAMPLE.replace('run = "xor?', 'run = "http://class.example/play/xor?view=3d&hide=rate&')
    step = parse(text, VIEWS).steps[0]
    assert (step.specs, step.view) == (parse(EXAMPLE, VIEWS).steps[0].specs, "3d")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('title = "Circles"', "", "words in quotes for title"),
        ('title = "Two rates"', 'title = "Two rates', "Step 2: This is not valid TOML"),
        ('question = "Which gets further?"', "", "Step 2: .* for question"),
        ("controls =", "control =", "Step 1: .* key “control” .* controls"),
        ('["hidden"]', '["filters"]', "Step 1: .* control “filters”"),
        ('["hidden"]', "[3]", "Step 1: .* list in quotes for controls"),
        ("answer = 1", "answer = 3", "Step 1: The answer"),
        ("answer = 1", "answer = true", "Step 1: The answer"),
        ("answer = 1", 'view = "kernel"', "Step 1: .* view “kernel”"),
        ("answer = 1", 'experiment = "magic"', "Step 1: .* experiment “magic”"),
        ("rate=0.001", "rte=0.001", "Step 2: .* setting “rte” .* rate"),
        ("rate=0.001", "rate=-1", "Step 2: Learning rate must be"),
        ("dataset=circle", "dataset=table", "Step 1: .*table"),
        ('runs."Slow"', "# ", "Step 2: It needs 2 to 8 runs"),
        ('runs."Slow"', 'experiment = "shift"\nruns."Slow"', "Step 2: Only mlp and cnn"),
        ("{cost_1}", "{cost}", "Step 2: .* value “cost” .* cost_"),
        ("{cost_1}", "{cost_1.real}", "Step 2: .* value “cost_1.real”"),
        ("{cost_1}", "{mistakes_1}", "Step 2: .* value “mistakes_1”"),
        ("Can four", "Can {hidden}", "Step 1: {hidden} can only stand in explanation"),
        ("> 95%", "is high", "Step 1: The claim"),
        ("> 95%", "> 1 and cost < 2", "Step 1: The claim"),
        ("> 95%", "> activation", "Step 1: activation is not a number"),
        ("held_accuracy > 95%", "hidden > 2", "Step 1: hidden is not a number"),
        ("held_accuracy > 95%", "activation == tan", "Step 1: Activation must be"),
    ],
)
def test_a_mistake_is_named(old, new, message):
    assert old in EXAMPLE
    with pytest.raises(InputError, match=message):
        parse(EXAMPLE.replace(old, new), VIEWS)


def test_damage_gives_a_lesson_or_a_message():
    chance, refused = random.Random(0), 0
    values = ["1", "true", "[]", "[[1]]", "{}", "{a = 1}", '""', '"{}"', "2020-01-01", "nan"]
    for _ in range(600):
        lines = EXAMPLE.split("\n")
        row = chance.randrange(len(lines))
        line, at = lines[row], chance.randrange(len(lines[row]) + 1)
        lines[row] = chance.choice(
            [
                line[:at],
                line[:at] + chance.choice('{}[]"\\=&?%-.9é\0') + line[at + 1 :],
                f"{line.partition(' = ')[0]} = {chance.choice(values)}",
                chance.choice(lines),
            ]
        )
        try:
            steps = parse("\n".join(lines), VIEWS).steps
        except InputError:
            refused += 1
        else:
            assert all(step.names <= set(step.vocabulary) for step in steps)
    assert 200 < refused < 600


def test_claims_agree_with_exact_arithmetic():
    chance, vocabulary = random.Random(1), measures.of_runs([preset("xor")] * 2)
    for _ in range(300):
        left, right, margin = (Fraction(chance.randint(0, 4), 4) for _ in range(3))
        comparison, sign = chance.choice(list(claims.COMPARISONS)), chance.choice([1, -1])
        words = ["cost_1", comparison, "cost_2", "+" if sign > 0 else "-", f"{100 * margin}%"]
        claim = claims.parse(chance.choice(["", " "]).join(words), vocabulary)
        gap = left - right - sign * margin
        expected = ("=" if gap == 0 else "<" if gap < 0 else ">") in comparison
        if comparison == "!=":
            expected = gap != 0
        assert claim.holds({"cost_1": float(left), "cost_2": float(right)}) == expected


def test_a_percentage_is_exact_and_a_missing_number_proves_nothing():
    claim = claims.parse("accuracy == 99.1%", measures.of_runs([preset("xor")]))
    assert claim.holds({"accuracy": 0.991}) and not claim.holds({"accuracy": None})


def test_words_stay_words():
    said = to_html("<img src=x> **a** ![b](c)\n\n{n}", {"n": "<i>"})
    assert said == "<p>&lt;img src=x&gt; <b>a</b> ![b](c)</p><p><b>&lt;i&gt;</b></p>"


def test_a_file_from_notepad_reads_like_a_clean_one(folder):
    (folder / "Circles.TOML").write_bytes(EXAMPLE.replace("\n", "\r\n").encode("utf-8-sig"))
    (folder / "._Circles.toml").write_bytes(b"\0\xff")
    lessons, problems = library.load(VIEWS)
    assert (lessons["Circles"], problems) == (parse(EXAMPLE, VIEWS), [])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.toml", EXAMPLE.encode("utf-16"), "UTF-8"),
        ("a.toml", b"", "for title"),
        ("a.toml", b"#" * (library.MAX_BYTES + 1), "at most"),
        ("a.toml", b"a = " + b"[" * 5000, "not valid TOML"),
        ("a.toml", EXAMPLE.replace("{cost_2}", "{cots_2}").encode(), "Step 2"),
        ("xor.toml", EXAMPLE.encode(), "Rename"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_named_and_the_others_open(folder, name, content, message):
    (folder / name).write_bytes(content)
    (folder / "good.toml").write_text(EXAMPLE, encoding="utf-8")
    lessons, (problem,) = library.load(VIEWS)
    assert list(lessons) == [*OURS, "good"]
    assert problem.startswith(f"{name}: ") and message in problem


def test_a_folder_without_lessons_is_pointed_out(folder):
    (folder / "circles.toml.txt").write_text(EXAMPLE, encoding="utf-8")
    lessons, (problem,) = library.load(VIEWS)
    assert list(lessons) == OURS and ".toml" in problem
