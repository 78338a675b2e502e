"""A run is a pure function of its spec, however it is sliced, forked or stepped."""

from dataclasses import replace

import numpy as np
import pytest

from nnplay import limits, links, plan
from nnplay.data import mnist
from nnplay.engine.batches import Batches
from nnplay.engine.trainer import Trainer, train
from nnplay.errors import InputError
from nnplay.network import parameter_count
from nnplay.presets import PRESETS, preset
from nnplay.spec import MAX_SEGMENTS, MAX_STEPS, Edit, Segment, Spec

# fmt: off
MOONS = Spec(
    dataset="moons", points=50, hidden=(6, 4), activation="tanh", optimiser="adam", rate=0.03,
    dropout=0.2, l2=0.001, schedule="one_cycle", steps=600)
MLP = Spec(
    "mlp", images=100, hidden=(12,), activation="relu", output="softmax", init="he", rate=0.03,
    optimiser="momentum", schedule="exponential", batch=32, steps=40, augment=True, dropout=0.3)
CNN = replace(MLP, kind="cnn", filters=(3, 4), kernels=(3, 3), shuffle_pixels=True, steps=20)
RUNS = {
    "dense": MOONS,
    "by hand": MOONS.changed(by_hand=True),
    "compiled": MOONS.changed(steps=plan.COMPILE_FROM_STEPS["xor"]),
    "with filler nodes": MOONS.changed(steps=plan.COMPILE_FROM_STEPS["xor"], dropout=0),
    "compiled digits": MLP.changed(steps=plan.COMPILE_FROM_STEPS["mlp"], batch=4, augment=False),
    "augmented": MLP,
    "cnn": CNN,
}
# fmt: on


@pytest.fixture
def few_test_images(monkeypatch):
    for name in ("validation", "test"):
        digits = mnist.Digits(*(array[:100] for array in getattr(mnist, name)()))
        monkeypatch.setattr(mnist, name, lambda digits=digits: digits)


def finish(trainer, seconds=60):
    while not trainer.recording.ended:
        trainer.advance(seconds)
    return trainer.recording


def numbers(recording):
    """All that a run yields, except its timings."""
    frames = [{**vars(frame), "seconds": 0} for frame in recording.frames]
    result = recording.result
    return frames, result.weights, result.test_accuracy, result.test_scores


@pytest.mark.parametrize("spec", RUNS.values(), ids=RUNS)
def test_slicing_changes_no_bit(spec, few_test_images):
    # With no time to spend, a slice is the shortest that the trainer takes.
    np.testing.assert_equal(numbers(finish(Trainer(spec), seconds=0)), numbers(train(spec)))


@pytest.mark.parametrize(
    "spec", [MOONS.changed(steps=60), MLP, CNN, MOONS.changed(steps=60, optimiser="sgd", l1=0.01)]
)
def test_the_two_steppers_agree(spec, few_test_images):
    ours, theirs = train(spec.changed(by_hand=True)), train(spec)
    for by_hand, in_graph in zip(ours.result.weights, theirs.result.weights, strict=True):
        np.testing.assert_allclose(by_hand, in_graph, atol=1e-4)
    for by_hand, in_graph in zip(ours.frames, theirs.frames, strict=True):
        assert by_hand.cost == pytest.approx(in_graph.cost, rel=1e-3)
        assert by_hand.held_cost == pytest.approx(in_graph.held_cost, rel=1e-3)


@pytest.mark.parametrize("name", ["compiled", "with filler nodes", "compiled digits"])
def test_a_compiled_loop_takes_the_hand_written_steps(name, few_test_images):
    spec = plan.stopped(RUNS[name].changed(activation="sigmoid", l1=0.001), 150)
    ours, theirs = train(replace(spec, by_hand=True)), train(spec)
    for by_hand, in_graph in zip(ours.result.weights, theirs.result.weights, strict=True):
        np.testing.assert_allclose(by_hand, in_graph, atol=1e-3)


def test_the_seed_matters():
    first, second = (train(Spec(steps=5, seed=seed, by_hand=True)) for seed in (0, 1))
    assert first.frames[-1].cost != second.frames[-1].cost


def test_each_epoch_is_a_new_shuffle_of_every_example():
    batches = Batches(Spec(dataset="moons", points=60, batch=10))
    blocks = [batches.block(number) for number in range(3)]
    seen = np.concatenate([block.pool[block.rows, 0] for block in blocks]).reshape(-1, 30)
    assert (np.sort(seen) == np.sort(batches.x[:, 0])).all()
    assert len(np.unique(seen, axis=0)) == len(seen)


def test_dropout_silences_its_share_and_keeps_the_mean():
    (mask,) = Batches(Spec(hidden=(64,), dropout=0.3)).block(0).masks
    assert [np.mean(mask == 0), mask.mean()] == pytest.approx([0.3, 1], abs=0.01)


@pytest.mark.parametrize("spec", RUNS.values(), ids=RUNS)
def test_a_forked_trainer_equals_a_fresh_one(spec, few_test_images):
    parent = Trainer(spec)
    parent.advance(60, until_frames=9)
    here = parent.recording.frames[-1].mark
    edit = Edit(1, 2, 3, -4.0) if spec.kind == "xor" else None
    for child in plan.branch(spec, here, 9, 0.01, edit), plan.stopped(spec, here.step):
        assert parent.leads_to(child)
        np.testing.assert_equal(numbers(finish(parent.fork(child))), numbers(train(child)))

    finish(parent)  # its children must have left it as it was
    longer = plan.longer(spec)
    assert parent.leads_to(longer) and plan.total_steps(longer) == 2 * plan.total_steps(spec)
    np.testing.assert_equal(numbers(finish(parent.fork(longer))), numbers(train(longer)))


def random_change(spec, random):
    marks = plan.marks(spec)
    at = marks[random.choice([-1, random.integers(len(marks))])]
    edit = Edit(0, int(random.integers(-1, 1)), 0, float(random.normal()))
    return [
        lambda: plan.longer(spec),
        lambda: plan.stopped(spec, int(random.integers(plan.total_steps(spec) + 1))),
        lambda: plan.branch(spec, at, 1),
        lambda: plan.branch(spec, at, 12, rate=0.3),
        lambda: plan.branch(spec, at, int(random.choice([0, 7])), edit=edit),
    ][random.integers(5)]()


@pytest.mark.parametrize("schedule", ["constant", "one_cycle"])
def test_any_trainer_that_claims_to_lead_to_a_run_does(schedule):
    random, forks = np.random.default_rng(0), 0
    for _ in range(12):
        trainer = Trainer(Spec(steps=10, optimiser="adam", schedule=schedule, by_hand=True))
        for _ in range(6):
            for _ in range(random.integers(1, 60)):
                trainer.advance(0)
            child = limits.check(random_change(trainer.spec, random))
            if trainer.leads_to(child):
                forks += 1
                np.testing.assert_equal(numbers(finish(trainer.fork(child))), numbers(train(child)))
            trainer = trainer.fork(child) if trainer.leads_to(child) else Trainer(child)
    assert forks > 20


def test_a_trainer_leads_neither_to_other_settings_nor_to_its_past():
    trainer = Trainer(Spec(steps=30, by_hand=True))
    finish(trainer)
    assert not trainer.leads_to(trainer.spec.changed(rate=0.5))
    assert not trainer.leads_to(plan.stopped(trainer.spec, 29))


def test_an_edit_sets_its_one_weight():
    spec = Spec(steps=5, by_hand=True)
    for edit, array, place in (Edit(0, 1, 3, 7.0), 0, (1, 3)), (Edit(1, -1, 0, 7.0), 3, 0):
        before, after = train(plan.branch(spec, plan.Mark(0, 5), 0, edit=edit)).frames[-2:]
        expected = [own.copy() for own in before.weights]
        expected[array][place] = 7
        np.testing.assert_equal(after.weights, expected)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize("spec", [Spec(dataset="slope"), MLP], ids=["plane", "digits"])
def test_a_diverged_run_stops_and_says_why(spec, by_hand, few_test_images):
    trainer = Trainer(spec.changed(activation="linear", rate=100, steps=1000, by_hand=by_hand))
    recording = finish(trainer)
    assert recording.result is None and trainer.step < 100
    assert "diverged" in recording.failure and "lower learning rate" in recording.failure
    assert recording.frames and np.isfinite([frame.cost for frame in recording.frames]).all()


# fmt: off
@pytest.mark.parametrize(("settings", "cause"), [
    ({"kind": "cnn", "filters": (4,) * 3, "kernels": (5,) * 3, "padding": "valid"}, "Block 3"),
    ({"kind": "cnn", "filters": (4,) * 3, "kernels": (9,) * 3, "padding": "valid",
      "pooling": "stride"}, "Block 3"),
    ({"kind": "cnn", "filters": (4,)}, "one filter count and one filter size"),
    ({"kind": "cnn", "pooling": "none", "hidden": (1024,)}, "parameters"),
    ({"kind": "cnn", "filters": (128, 1), "batch": 512}, "activations a batch"),
    ({"kind": "cnn", "filters": (64, 128), "kernels": (9, 9), "batch": 64}, "multiplications a"),
    ({"kind": "cnn", "batch": 128, "epochs": 500}, "multiplications,"),
    ({"kind": "mlp", "batch": 1, "epochs": 10}, "550,000 steps"),
    ({"hidden": (65,)}, "Hidden nodes"),
    ({"features": ()}, "Inputs"),
    ({"dataset": "painted"}, "at least one point"),
    ({"dataset": "table"}, "Upload"),
    ({"then": (Segment(3001, 5, 1),)}, "outside the run"),
    ({"then": (Segment(9, 5, 1, Edit(0, 2, 0, 1)),)}, "edited weight"),
    ({"then": (Segment(9, 5, 1),) * (MAX_SEGMENTS + 1)}, "at most"),
])
def test_an_impossible_run_gets_a_message(settings, cause):
    with pytest.raises(InputError, match=cause):
        limits.check(Spec(**settings))
# fmt: on


def test_presets_are_allowed_and_have_their_published_sizes():
    counts = {name: parameter_count(limits.check(each.spec)) for name, each in PRESETS.items()}
    assert counts["xor"] == 21
    assert counts["mlp-tanh"] == 79_510
    assert counts["mlp-scratch"] == 13_002
    assert counts["cnn-small"] == 242_062
    assert counts["cnn-deep"] == 3_274_634


def test_xor_is_solved():
    recording = train(preset("xor"))
    ones = recording.model.probabilities(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]))[:, 1]
    np.testing.assert_allclose(ones, [0, 1, 1, 0], atol=0.1)
    assert recording.frames[-1].step == 3000 and recording.result.test_accuracy == 1


def test_mlp_scratch_lands_where_an_independent_run_does():
    recording = train(preset("mlp-scratch"))
    assert recording.frames[0].held_accuracy == pytest.approx(0.1, abs=0.05)
    assert 0.71 <= recording.result.test_accuracy <= 0.74


@pytest.mark.parametrize("kind", ["xor", "mlp", "cnn"])
def test_frames_are_bounded_however_long_the_run(kind):
    for steps in 1, 2, 100, 10_000, MAX_STEPS:
        marks = plan.marks(Spec(kind, steps=steps))
        assert len(marks) <= 82 and list(marks) == sorted(set(marks))
        assert (marks[0].step, marks[-1].step) == (0, steps)
    spec = Spec(kind, steps=MAX_STEPS // (MAX_SEGMENTS + 1))
    for _ in range(MAX_SEGMENTS):
        spec = plan.longer(spec)
    assert len(plan.marks(spec)) <= 82 + 26 * MAX_SEGMENTS


def test_a_recording_does_not_grow_with_its_run(few_test_images):
    short, long = (train(RUNS["compiled"].changed(steps=steps)) for steps in (5000, 30_000))
    assert [frame.mark for frame in long.frames] == list(plan.marks(long.spec))
    assert long.size <= 1.05 * short.size


@pytest.mark.parametrize(
    ("link", "cost"),
    [
        ("xor?v=1", 0.0029058),
        ("xor?v=1&dataset=moons&dropout=0.2&steps=2500", 0.219636),
        ("mlp?v=1&hidden=128&activation=tanh&init=glorot&rate=0.1&steps=500&dropout=0.3", 0.666764),
        ("mlp?v=1&hidden=16&init=glorot&rate=0.1&steps=700&images=5000", 1.28588),
        ("mlp?v=1&hidden=16&init=glorot&rate=0.1&steps=100&augment=1", 3.01439),
    ],
)
def test_a_version_1_link_keeps_its_numbers(link, cost):
    """The held-out costs are those of the first release."""
    trainer = Trainer(links.from_text(link))
    trainer.advance(60, until_frames=len(plan.marks(trainer.spec)))
    assert trainer.recording.frames[-1].held_cost == pytest.approx(cost, rel=2e-4)
