"""nnplay's engine, as `nnplay train` runs it."""

from benchmarks.peers import steady_rate
from nnplay import plan
from nnplay.data import examples
from nnplay.engine.trainer import Trainer, train
from nnplay.insight.luck import GATE_TOLERANCE
from nnplay.spec import MAX_STEPS, Spec

OPENING_STEPS = 12  # by then it has traced and compiled


def throughput(spec: Spec) -> float:
    """Shuffling and batching included."""
    trainer = Trainer(spec.changed(steps=MAX_STEPS))

    def work() -> int:
        nonlocal trainer
        if trainer.recording.ended:
            trainer = Trainer(trainer.spec)
        before = trainer.step
        trainer.advance(0.25)
        return (trainer.step - before) * plan.batch_size(spec)

    while trainer.step < OPENING_STEPS:
        trainer.advance(0)
    return steady_rate(work)


def whole_run(spec: Spec) -> tuple[float | None, float]:
    """Test accuracy, and seconds with tracing and curves."""
    recording = train(spec)
    assert recording.result, recording.failure
    return recording.result.test_accuracy, recording.result.train_seconds


def solves_gate(spec: Spec) -> bool:
    x, labels = examples.validation(spec)
    model = train(spec).model
    return bool(
        abs(model.head.probabilities(model.scores(x))[:, 1] - labels).max() < GATE_TOLERANCE
    )
