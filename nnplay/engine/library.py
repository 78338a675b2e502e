"""TensorFlow, imported quietly and set up in the same way everywhere."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from loky import cpu_count

# The number of threads decides the order of float sums, so every process uses the same.
THREADS = min(cpu_count(), 4)

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# Without AVX-512, TensorFlow leaves oneDNN off, though it more than doubles convolution speed.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
XLA_FLAGS = (
    # A loop whose steps touch fewer bytes than this becomes one piece of machine code.
    "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=100000",
    # Apart from the matmuls, our arrays are too small to be worth sharing out between threads.
    "--xla_disable_hlo_passes=cpu-parallel-task-assigner",
)
os.environ.setdefault("XLA_FLAGS", " ".join(XLA_FLAGS))
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "-1")


@contextmanager
def _native_notices_muted() -> Iterator[None]:
    """TensorFlow's C++ prints some notices before it reads the log level."""
    standard_error = os.dup(2)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)


@contextmanager
def _in_a_hurry() -> Iterator[None]:
    """TensorFlow preloads Keras and JAX if it can. Training needs neither, and they double its
    import time. They can still be imported afterwards."""
    postponed = [name for name in ("keras.src.optimizers", "jax") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(postponed))  # type: ignore[arg-type]
    gc.disable()  # an import leaves no garbage worth looking for
    try:
        yield
    finally:
        gc.enable()
        for name in postponed:
            del sys.modules[name]


with _native_notices_muted(), _in_a_hurry():
    import tensorflow as tf

tf.get_logger().setLevel("ERROR")
# The graph optimiser adds a tenth of a second to every new graph, and makes ours no faster.
tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
with suppress(RuntimeError):  # too late if this process has used TensorFlow already
    tf.config.threading.set_intra_op_parallelism_threads(THREADS)
    tf.config.threading.set_inter_op_parallelism_threads(1)

__all__ = ["tf"]
