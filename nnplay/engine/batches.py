"""The examples of every step, decided by seed and step alone, and made many steps at a time."""

from typing import NamedTuple

import numpy as np

from nnplay import plan
from nnplay.data import examples, mnist
from nnplay.data.distort import augment
from nnplay.network import dropout_positions, head_of, layers_of
from nnplay.spec import Spec

BLOCK_BYTES = 3_000_000
MAX_BLOCK_STEPS, MAX_RANDOM_BLOCK_STEPS = 2048, 512
INDEX_BYTES = 150  # an example's row number and target, while they are being made
SHUFFLED_AT_ONCE = 4096  # a tiny data set shuffles many epochs in one call
ORDER, DROPOUT, AUGMENTATION = range(1, 4)  # separate streams of random numbers


class Block(NamedTuple):
    """Consecutive steps. Apart from the pool, every array starts with the axes (step, example)."""

    pool: np.ndarray  # of examples, flat; plain MNIST is never copied into batches
    rows: np.ndarray  # in the pool
    y: np.ndarray
    masks: list[np.ndarray]


class Batches:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.x, self.labels = examples.training(spec)
        self.shuffles: dict[int, np.ndarray] = {}
        self.size = plan.batch_size(spec)
        self.dropped_widths = [layers_of(spec)[at].units for at in dropout_positions(spec)]
        self.plain = spec.kind != "xor" and not (spec.augment or spec.shuffle_pixels)
        self.block_steps = self._block_steps()

    def _block_steps(self) -> int:
        spec = self.spec
        if spec.dropout or spec.augment:
            # These are drawn a block at a time, so the numbers behind a link rely on this size.
            each = self.x[0].nbytes * (8 if spec.augment else 1) + 4 * sum(self.dropped_widths)
            most = MAX_RANDOM_BLOCK_STEPS
        else:
            each, most = INDEX_BYTES + (0 if self.plain else self.x[0].nbytes), MAX_BLOCK_STEPS
        return int(np.clip(BLOCK_BYTES // (self.size * each), 1, most))

    def _random(self, stream: int, number: int) -> np.random.Generator:
        # On the plane the seed only picks the weights, so that many seeds can share their batches.
        seed = self.spec.data_seed if self.spec.kind == "xor" else self.spec.seed
        return np.random.default_rng([seed, stream, number])

    def _rows(self, first_step: int) -> np.ndarray:
        count = len(self.x)
        epochs = max(1, SHUFFLED_AT_ONCE // count)
        used = plan.steps_per_epoch(self.spec) * self.size
        number, skipped = divmod(first_step * self.size, epochs * used)
        end = skipped + self.block_steps * self.size
        numbers = range(number, number - (-end // (epochs * used)))
        # Most blocks lie within the same shuffle as the block before.
        self.shuffles = {
            each: self.shuffles[each]
            if each in self.shuffles
            else self._shuffle(each, epochs, used)
            for each in numbers
        }
        return np.concatenate(list(self.shuffles.values()))[skipped:end]

    def _shuffle(self, number: int, epochs: int, used: int) -> np.ndarray:
        in_order = np.tile(np.arange(len(self.x)), (epochs, 1))
        return self._random(ORDER, number).permuted(in_order, axis=1)[:, :used].ravel()

    def block(self, number: int) -> Block:
        spec, shape = self.spec, (self.block_steps, self.size)
        rows = self._rows(number * self.block_steps)
        y = head_of(spec).targets(self.labels[rows], spec.smoothing).reshape(*shape, -1)
        if self.plain:
            pool = mnist.flat_training_images()
        else:
            pool, rows = self.x.take(rows, axis=0), np.arange(len(rows))
            pool = augment(pool, self._random(AUGMENTATION, number)) if spec.augment else pool
            pool = examples.shuffled(spec, pool).reshape(len(pool), -1)
        random = self._random(DROPOUT, number)
        # Survivors are scaled up, so that nothing has to change when dropout is switched off.
        masks = [
            (random.random((*shape, width), np.float32) >= spec.dropout)
            / np.float32(1 - spec.dropout)
            for width in self.dropped_widths
        ]
        return Block(pool, rows.reshape(shape).astype(np.int32), y, masks)
