"""Guided lessons. Each is a plain text file, which docs/lessons.md describes."""
