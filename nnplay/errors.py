"""The one error that visitors see."""


class InputError(ValueError):
    """Something a visitor sent cannot be used. The message says why, and is shown as plain text."""
