"""Reading a whole picture as a number."""

from math import prod
from typing import NamedTuple

import numpy as np
from PIL import Image

from nnplay.reading.network import Guess, read
from nnplay.reading.preparation import Digit, prepare


class Reading(NamedTuple):
    text: str  # the best guess; empty for a blank
    probability: float  # that every digit is right; 0 for a blank
    sure: bool  # of every digit
    digits: list[Digit]
    guesses: list[Guess]  # one for each digit


def read_picture(picture: Image.Image, skip: frozenset[str] = frozenset()) -> Reading:
    digits = prepare(picture, skip)
    if not digits:
        return Reading("", 0.0, False, [], [])
    guesses = read(np.array([digit.image for digit in digits]))
    return Reading(
        "".join(str(guess.digit) for guess in guesses),
        prod(guess.probability for guess in guesses),
        all(guess.sure for guess in guesses),
        digits,
        guesses,
    )
