import math
import time

import numpy as np
import pytest

from nnplay import limits, plan
from nnplay.engine import worker
from nnplay.engine.trainer import train
from nnplay.errors import InputError
from nnplay.insight.luck import Survey
from nnplay.presets import preset
from nnplay.runs import process, run, scheduler, station
from nnplay.runs.run import Customer

XOR = preset("xor")
ENDLESS = XOR.changed(by_hand=True, steps=300_000, hidden=(64,) * 6, rate=0.01)


@pytest.fixture
def workers():
    return scheduler.shared()


def finish(workers, customer, waited):
    for _ in range(60):
        workers.renew(customer)
        waited.wait(math.inf, 1)
    assert waited.ended
    return waited.recording


def test_many_visitors_on_one_spec_share_one_training(workers):
    crowd, before = [Customer() for _ in range(100)], workers.trainings
    runs = {workers.want(each, "xor", [XOR.changed(seed=901)])[0] for each in crowd}
    assert len(runs) == 1 and workers.trainings == before + 1
    served = finish(workers, crowd[0], runs.pop()).result.weights
    np.testing.assert_array_equal(served[0], train(XOR.changed(seed=901)).result.weights[0])


def test_a_long_queue_of_one_visitor_does_not_hold_up_another(workers):
    greedy, modest = Customer(), Customer()
    heavy = workers.want(greedy, "sweep", [ENDLESS.changed(seed=seed) for seed in range(8)])
    heavy[0].wait(2, 60)
    (light,) = workers.want(modest, "xor", [XOR.changed(seed=902)])
    assert workers.others_waiting(modest) >= 1
    assert finish(workers, modest, light).result and not heavy[0].ended
    workers.release(greedy, "sweep")


def test_replaced_and_abandoned_runs_pause(workers, monkeypatch):
    customer = Customer()
    (replaced,) = workers.want(customer, "xor", [ENDLESS.changed(seed=10)])
    replaced.wait(2, 60)
    (abandoned,) = workers.want(customer, "xor", [ENDLESS.changed(seed=11)])
    abandoned.wait(2, 60)
    monkeypatch.setattr(run, "LEASE_SECONDS", 0)
    while abandoned.busy:
        time.sleep(0.01)
    steps = replaced.step, abandoned.step
    time.sleep(0.4)
    assert (replaced.step, abandoned.step) == steps


def test_training_longer_carries_on_and_equals_the_link(workers):
    customer, spec = Customer(), XOR.changed(seed=903, steps=200, optimiser="adam", rate=0.1)
    first = finish(workers, customer, *workers.want(customer, "xor", [spec]))
    longer = finish(workers, customer, *workers.want(customer, "xor", [plan.longer(spec)]))
    assert longer.frames[5] is first.frames[5]
    assert [each.cost for each in longer.frames] == [
        each.cost for each in train(longer.spec).frames
    ]


def test_the_cache_is_bounded(workers, monkeypatch):
    monkeypatch.setattr(scheduler, "CACHE_BYTES", 3 * scheduler.PICTURE_BYTES)
    customer, specs = Customer(), [XOR.changed(steps=1, seed=910 + seed) for seed in range(5)]
    for spec in specs:
        finish(workers, customer, *workers.want(customer, "xor", [spec]))
    assert [workers.finished(spec) for spec in specs] == [False, False, False, True, True]


def test_a_spec_past_the_limits_is_refused_before_any_work(workers):
    with pytest.raises(InputError, match="parameters"):
        workers.want(Customer(), "mlp", [preset("mlp-fast").changed(hidden=(1024,) * 6)])


@pytest.mark.parametrize(("cores", "memory", "count"), [(2, 8e9, 2), (16, 2.5e9, 2), (4, 1e9, 1)])
def test_the_worker_count_follows_the_container(monkeypatch, tmp_path, cores, memory, count):
    (tmp_path / "limit").write_text(f"{int(memory)}\n")
    (tmp_path / "unlimited").write_text("max\n")
    monkeypatch.setattr(process, "CGROUP_MEMORY_LIMITS", [*tmp_path.iterdir(), tmp_path / "none"])
    monkeypatch.setattr(process, "cpu_count", lambda: cores)
    assert process.most_workers() == count


@pytest.mark.parametrize(
    ("activation", "reference"),
    [
        ("sigmoid", (0.82, 0.98, 1, 1)),
        ("tanh", (0.57, 0.94, 1, 1)),
        ("relu", (0.2, 0.4, 0.7, 0.92)),
    ],
)
def test_luck_agrees_with_an_independent_count_and_with_single_runs(workers, activation, reference):
    survey, state, step = Survey(XOR.changed(activation=activation)), None, 0
    while step < 3000:
        state, step = workers.call(Customer(), "nnplay.engine.luck:advance", survey, state, step)
    solved = survey.successes([own[0] for own in state])
    for share, expected in zip(solved.mean(axis=1), reference, strict=True):
        deviation = math.sqrt(max(expected * (1 - expected), 0.01) * (1 / 100 + 1 / 500))
        assert abs(share - expected) < 3 * deviation
    for seed in (solved[0].argmin(), solved[0].argmax()):
        cost = train(survey.spec(2, int(seed))).frames[-1].cost
        assert (cost < 0.1) == solved[0, seed]


def test_paused_runs_do_not_keep_a_new_one_out(workers, monkeypatch):
    monkeypatch.setattr(limits, "WORKER_STORE_BYTES", limits.footprint(ENDLESS))
    customer = Customer()
    (behind,) = workers.want(customer, "one page", [ENDLESS.changed(seed=20)])
    behind.wait(2, 60)
    (front,) = workers.want(customer, "another", [XOR.changed(seed=920)])
    assert finish(workers, customer, front).result
    workers.release(customer, "one page")


def test_a_grown_worker_keeps_serving_until_its_successor_is_ready(monkeypatch):
    workers, customer = scheduler.Scheduler(workers=2), Customer()
    (first,) = workers.stations
    monkeypatch.setattr(type(first.process), "memory", property(lambda own: own.pid == grown))
    monkeypatch.setattr(station, "WORKER_BYTES", 0.5)
    grown = None
    try:
        for seed in range(2000):
            (short,) = workers.want(customer, "xor", [XOR.changed(by_hand=True, seed=seed)])
            short.wait(math.inf, 60)
            assert short.recording.result and workers.ready
            grown = first.process.pid
            if first not in workers.stations:
                break
        assert len(workers.stations) == 1 and first not in workers.stations
    finally:
        workers.close()


def test_a_worker_makes_again_the_frames_that_the_server_has_forgotten():
    spec = XOR.changed(by_hand=True, steps=20)
    first, again = (worker.advance(spec, 0, 60, None) for _ in range(2))
    longer = worker.advance(plan.longer(spec), 0, 60, None)
    for progress in again, longer:
        np.testing.assert_equal(progress.frames[3].weights, first.frames[3].weights)
    assert len(first.frames[3].weights) == 4


def test_a_long_run_leaves_its_core_to_short_ones_that_queue_at_another_worker(monkeypatch):
    monkeypatch.setattr(scheduler, "Station", lambda queue: object())
    workers, greedy, modest = scheduler.Scheduler(), Customer(), Customer()
    (long,) = workers.want(greedy, "cnn", [preset("cnn-deep").changed(steps=10_000)])
    (short,) = workers.want(modest, "xor", [XOR])
    long.recording.frames += [None, None]  # past its first picture
    long.station, short.station = workers.stations = ["one", "other"]
    greedy.charge(1)
    assert workers.take_turn(long.station, 0) is None
    assert workers.take_turn(short.station, 0).job is short
    assert workers.take_turn(long.station, 0).job is long


def test_a_run_that_left_the_cache_is_not_stranded_when_its_worker_retires(monkeypatch):
    monkeypatch.setattr(scheduler, "Station", lambda queue: object())
    monkeypatch.setattr(scheduler, "CACHE_BYTES", scheduler.PICTURE_BYTES)
    workers, customer = scheduler.Scheduler(), Customer()
    workers.stations.append(object())
    retiring, staying = workers.stations
    (first,) = workers.want(customer, "xor", [XOR])
    first.recording, first.station = train(XOR), retiring
    workers.want(Customer(), "xor", [XOR.changed(seed=1)])[0].busy = True  # pushes it out
    assert not workers.still_needs(retiring)
    (longer,) = workers.want(customer, "xor", [plan.longer(XOR)])
    turn = workers.take_turn(staying, 0)
    assert turn and turn.job is longer
