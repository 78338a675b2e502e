"""Neural networks by hand in NumPy, written to be read. Start with backpropagation.py."""

from nnplay.scratch.backpropagation import backward, forward

__all__ = ["backward", "forward"]
