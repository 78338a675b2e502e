"""The reader's training, cut short."""

import numpy as np

from nnplay.data import mnist
from nnplay.engine.reader_training import Normalised, train_reader
from nnplay.reading.examples import SCRIBBLE_SHARE, batches, distort
from nnplay.reading.network import LAYERS, reader
from nnplay.scratch import forward


def test_batches_follow_the_seed_and_scribbles_belong_to_no_digit():
    (images, targets), again, other = (next(batches(1, seed)) for seed in (0, 0, 1))
    assert np.array_equal(images, again[0]) and not np.array_equal(images, other[0])
    assert images.shape == (128, 28, 28, 1) and (images.min(), images.max()) == (0, 1)
    assert np.allclose(targets.sum(axis=1), 1)
    assert np.allclose(targets[-SCRIBBLE_SHARE:], 0.1)


def test_distortion_keeps_each_image_to_itself():
    images = np.zeros((9, 28, 28), np.uint8)
    images[::2] = 255
    distorted = distort(images, np.full(9, 3.0), np.random.default_rng(0))
    assert distorted[1::2].max() == 0 and distorted[::2].min() > 0.5


def test_folded_weights_do_what_batch_normalisation_did(monkeypatch):
    monkeypatch.setattr("nnplay.engine.reader_training.MEMORY", 0.0)
    random = np.random.default_rng(0)
    layer = LAYERS[2]
    learner = Normalised(layer, random)
    learner.scale.assign(random.normal(size=layer.units))
    learner.shift.assign(random.normal(size=layer.units))
    x = random.random((32, *layer.inputs), np.float32)
    expected = learner(x).numpy()
    assert np.allclose(forward([layer], learner.folded(), x)[0].z, expected, atol=2e-3)


def test_training_saves_weights_that_the_reader_loads(tmp_path, monkeypatch):
    few = mnist.Digits(*(array[:50] for array in mnist.validation()))
    monkeypatch.setattr(mnist, "validation", lambda: few)
    train_reader(tmp_path / "trained", seed=0, steps=3)
    weights = reader(tmp_path / "trained").weights
    assert [array.shape for array in weights] == [array.shape for array in reader().weights]
    assert all(np.isfinite(array).all() and array.any() for array in weights)
