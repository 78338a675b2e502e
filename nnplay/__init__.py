"""A neural-network playground in the browser."""

import os

# Our NumPy products are small, and OpenBLAS's idle threads would spin on TensorFlow's cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
