"""Is it luck? The same run from many seeds, at several widths."""

from dataclasses import dataclass

import numpy as np

from nnplay import plan
from nnplay.data import examples
from nnplay.data.planar import GATES
from nnplay.errors import InputError
from nnplay.network import Model
from nnplay.spec import Spec

GATE_TOLERANCE = 0.1
PASS_MARK = 0.9
MAX_EXAMPLE_LAYERS = 400_000  # steps × batch × hidden layers
JUDGED_POINTS = 500


@dataclass(frozen=True)
class Survey:
    base: Spec
    widths: tuple[int, ...] = (2, 3, 5, 8)
    seeds: int = 100

    def __post_init__(self) -> None:
        if not self.base.hidden:
            raise InputError("Luck and width need a hidden layer. Add one under Network.")
        object.__setattr__(self, "base", self.spec(1, 0))  # its own width and seed play no part
        spec = self.base
        if plan.total_steps(spec) * plan.batch_size(spec) * len(spec.hidden) > MAX_EXAMPLE_LAYERS:
            raise InputError(
                "That is too much to train hundreds of times: steps × batch size × hidden layers "
                f"may be {MAX_EXAMPLE_LAYERS:,} at most. Try fewer epochs."
            )

    def spec(self, width: int, seed: int) -> Spec:
        hidden = (width,) * len(self.base.hidden)
        return self.base.changed(hidden=hidden, seed=seed, dropout=0, by_hand=False)

    @property
    def widest(self) -> Spec:
        return self.spec(max(self.widths), 0)

    def specs(self) -> list[Spec]:
        return [self.spec(width, seed) for width in self.widths for seed in range(self.seeds)]

    @property
    def criterion(self) -> str:
        if self.base.dataset in GATES:
            return f"every output is within {GATE_TOLERANCE} of its target"
        return f"it scores {PASS_MARK:.0%} or more"

    def successes(self, stacks: list[np.ndarray]) -> np.ndarray:
        """(width, seed): whether each network of the trained stack has solved the problem."""
        x, labels = examples.validation(self.base)
        if not len(x):
            x, labels = examples.training(self.base)
        x, labels = x[:JUDGED_POINTS], labels[:JUDGED_POINTS]
        solved, widest = [], self.widest
        with np.errstate(all="ignore"):  # a diverged seed simply fails
            for weights in zip(*stacks, strict=True):
                model = Model(widest, list(weights))
                scores = model.scores(x)
                if self.base.dataset in GATES:
                    misses = np.abs(model.head.probabilities(scores)[:, 1] - labels)
                    solved.append(misses.max() < GATE_TOLERANCE)
                else:
                    solved.append(model.head.accuracy(scores, labels) >= PASS_MARK)
        return np.reshape(solved, (len(self.widths), self.seeds))
