"""What one setting is: its words, its allowed values, and its form in a link."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from nnplay.errors import InputError

KINDS = ("xor", "mlp", "cnn")
FLAG_TEXT = {"0": False, "1": True}


@dataclass(frozen=True)
class Setting:
    label: str
    help: str
    type: type  # of one value: int, float, str or bool
    options: Mapping[str, str] = field(default_factory=dict)  # stable value -> label
    stops: Sequence[float] = ()  # a slider's; any number between the ends is allowed
    count: tuple[int, int] | None = None  # for a list of values, its least and greatest length
    kinds: tuple[str, ...] = KINDS
    on_plane: Mapping[str, Any] = field(default_factory=dict)  # what differs on the XOR page

    def on(self, kind: str) -> "Setting":
        return replace(self, **self.on_plane) if kind == "xor" and self.on_plane else self

    def check(self, value: Any) -> Any:
        """The value in its one canonical form, so that equal settings give equal specs."""
        if self.count is None:
            return self._check_one(value)
        least, most = self.count
        if not isinstance(value, list | tuple) or not least <= len(value) <= most:
            raise InputError(f"{self.label} needs a list of {least} to {most} values.")
        values = tuple(self._check_one(one) for one in value)
        return tuple(one for one in self.options if one in values) if self.options else values

    def _check_one(self, value: Any) -> Any:
        if self.type is bool:
            allowed, wanted = isinstance(value, bool), "on (1) or off (0)"
        elif self.options:
            allowed = isinstance(value, str) and value in self.options
            wanted = "one of " + ", ".join(self.options)
        else:
            least, most = self.stops[0], self.stops[-1]
            allowed = isinstance(value, (int, self.type)) and least <= cast(float, value) <= most
            wanted = f"a {'whole ' * (self.type is int)}number from {least:,} to {most:,}"
        if not allowed:
            raise InputError(f"{self.label} must be {wanted}, not “{str(value)[:40]}”.")
        return self.type(value or self.type())  # -0.0 becomes 0.0, as NumPy wants of a spread

    def parse(self, text: str) -> Any:
        if self.count is None:
            return self.check(self._parse_one(text))
        return self.check([self._parse_one(part) for part in text.split("-") if text != "none"])

    def _parse_one(self, text: str) -> Any:
        try:
            return FLAG_TEXT[text] if self.type is bool else self.type(text)
        except (KeyError, ValueError):
            return text  # `check` words the refusal

    def write(self, value: Any) -> str:
        if self.count is not None:
            return "-".join(map(str, value)) or "none"
        return str(int(value)) if self.type is bool else str(value).removesuffix(".0")

    def show(self, value: Any) -> str:
        if isinstance(value, tuple):
            return ", ".join(map(self.show, value)) or "none"
        if self.type is bool:
            return "on" if value else "off"
        return (
            self.options[value] if self.options else f"{value:,{'d' if self.type is int else 'g'}}"
        )
