"""What the machine can do at best."""

import numpy as np

from benchmarks.peers import steady_rate


def rate(side: int = 2048) -> float:
    """Float32 operations a second in a large product of matrices, on all cores."""
    square = np.random.default_rng(0).random((side, side), np.float32)
    product = np.empty_like(square)
    return steady_rate(lambda: 2 * side * np.matmul(square, square, out=product).size)
