"""What one cell of a visitor's table says: a number, a label, or nothing."""

import re
import unicodedata
from typing import NamedTuple

Cell = str | float  # a float only where a workbook stored one

MISSING = {
    *("", "na", "n/a", "n.a.", "nan", "<na>", "null", "?", ".", "..", "--", "\\n"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
}
# These can name a class, but among numbers they mark a gap.
NO_NUMBER = {
    *("-", "–", "—", "none", "missing", "unknown"),
    *(sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")),
}
LONGEST_NAME = 80

# Not NFKC, which would turn 10² into 102.
_PLAIN_SIGNS = str.maketrans("−–－＋．，’\u00a0\u202f\u2009", "---+.,'   ")
_NUMBER = re.compile(
    r"(?P<sign>[-+]?)(?P<currency>[$€£¥₹]?) ?(?P<digits>-?[.,]?\d[\d.,' ]{0,40}?)"
    r"(?P<exponent>[eE][-+]?\d{1,4})? ?(?P<unit>(?:[^\W\d_]|[%‰°/$€£¥₹]){0,8})"
)
_WRITTEN_WITH = {
    mark: re.compile(rf"-?(?:\d*|[1-9]\d{{0,2}}(?:[{other}' ]\d{{3}})+)(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
_PLAIN_NUMBER = re.compile(
    r"-?(?![1-9]\d{0,2}[.,]\d{3}(?!\d))\d{1,20}([.,]\d{1,20})?([eE]-?\d\d?)?"
)
_CONTROLS = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


class Number(NamedTuple):
    """1.234 is one number if the decimal mark is a point, and another if it is a comma."""

    by_mark: dict[str, float]
    unit: str = ""

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.by_mark.values())) > 1


def text(cell: Cell) -> str:
    """The cell on one line, as it looks."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return " ".join(unicodedata.normalize("NFC", _CONTROLS.sub("", cell)).split())


def quoted(cell: Cell) -> str:
    return f"“{text(cell)[:40]}”"


def is_missing(cell: Cell) -> bool:
    return text(cell).casefold() in MISSING


def is_gap(cell: Cell) -> bool:
    """Whether it is missing from a column of numbers."""
    return is_missing(cell) or text(cell).casefold() in NO_NUMBER


def is_word(cell: Cell) -> bool:
    return number(cell) is None and not is_gap(cell)


def plain_number(cell: Cell) -> float | None:
    """A quick way to what `number` says of the usual cell: no unit, grouping or ambiguity."""
    if isinstance(cell, float):
        return cell
    return float(cell.replace(",", ".")) if _PLAIN_NUMBER.fullmatch(cell) else None


def number(cell: Cell) -> Number | None:
    if isinstance(cell, float):
        return Number({".": cell, ",": cell})
    if not (cell.isascii() and cell.isprintable()):
        cell = text(cell).translate(_PLAIN_SIGNS)
    found = _NUMBER.fullmatch(cell.strip())
    if not found:
        return None
    sign, currency, digits, exponent, unit = found.groups("")
    if sign and digits.startswith("-"):
        return None
    by_mark = {}
    for mark, other in (".,", ",."):
        if _WRITTEN_WITH[mark].fullmatch(digits):
            bare = digits.replace(other, "").replace(" ", "").replace("'", "")
            by_mark[mark] = float(sign + bare.replace(mark, ".") + exponent)
    return Number(by_mark, currency + unit) if by_mark else None


def label_key(label: str) -> str:
    """What the spellings of one class have in common."""
    plain = unicodedata.normalize("NFKC", label).removesuffix(".")
    # In short codes, such as the genotypes AA, Aa and aa, the case is the meaning.
    return plain if len(plain) <= 2 and plain.casefold() != "no" else plain.casefold()


def name_key(name: str) -> str:
    """What “Body Mass (g)” and “body_mass_g” have in common."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def unique_names(names: list[str]) -> list[str]:
    """Short enough to show, and numbered where they would repeat."""
    taken: dict[str, None] = {}
    for name in names:
        stem = name = name[:LONGEST_NAME]
        copy = 1
        while name in taken:
            copy += 1
            name = f"{stem} ({copy})"
        taken[name] = None
    return list(taken)
