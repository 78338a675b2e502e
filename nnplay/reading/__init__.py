"""Reading handwritten digits from a picture, in NumPy. Start with preparation.py."""
