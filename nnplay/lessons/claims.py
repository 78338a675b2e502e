"""What must be so for an explanation to be true, such as `accuracy_2 > accuracy_1 + 5%`."""

import operator
import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from nnplay.errors import InputError
from nnplay.lessons.measures import Named

COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}
_CLAIM = re.compile(rf"(\w+)({'|'.join(COMPARISONS)})(.+)")
_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)%?"
_NAME_AND_MARGIN = re.compile(rf"([a-z]\w*)([+-]{_NUMBER})?")


class Claim(NamedTuple):
    text: str
    name: str
    comparison: str
    other: str | None  # the name on the right, if there is one
    constant: Any  # the value on the right, or the margin that is added to `other`

    @property
    def names(self) -> set[str]:
        return {self.name, self.other or self.name}

    def holds(self, values: Mapping[str, Any]) -> bool:
        if any(values[name] is None for name in self.names):
            return False
        right = values[self.other] + self.constant if self.other else self.constant
        return bool(COMPARISONS[self.comparison](values[self.name], right))


def one_of(word: str, known: Iterable[str], what: str) -> str:
    """The word, or a refusal that guesses what was meant."""
    known = list(known)
    if word in known:
        return word
    near = get_close_matches(word[:40], known, 3) or (known if len(known) <= 15 else [])
    advice = f" Did you mean {' or '.join(near)}?" if near else ""
    raise InputError(f"There is no {what} “{word[:40]}” here.{advice}")


def _number(text: str) -> float:
    # Moving the point is exact where dividing is not: 99.1% is the very number 0.991.
    return float(text.replace("%", "e-2"))


def parse(text: str, vocabulary: Mapping[str, Named]) -> Claim:
    unreadable = InputError(
        f"The claim “{text[:60]}” is not one comparison, such as accuracy > 90% or "
        "cost_1 < cost_2 - 0.1."
    )
    if not (match := _CLAIM.fullmatch("".join(text.split()))):
        raise unreadable
    name, comparison, right = match.groups()
    measure = vocabulary[one_of(name, vocabulary, "value")].measure
    if measure.parse:
        if comparison not in ("==", "!="):
            raise InputError(f"{name} is not a number, so a claim can only use == or != on it.")
        return Claim(text, name, comparison, None, measure.parse(right))
    if re.fullmatch(f"-?{_NUMBER}", right):
        return Claim(text, name, comparison, None, _number(right))
    if not (match := _NAME_AND_MARGIN.fullmatch(right)):
        raise unreadable
    other, margin = match.groups("0")
    if vocabulary[one_of(other, vocabulary, "value")].measure.parse:
        raise InputError(f"{other} is not a number, so it cannot be compared with {name}.")
    return Claim(text, name, comparison, other, _number(margin))
