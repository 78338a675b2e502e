"""Questions asked of a trained network, answered in NumPy."""
