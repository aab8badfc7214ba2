"""Options, declared once as the annotated fields of a dataclass.

The command line, its help, the workbench's forms, the estimators' parameters and the command that
reproduces a result are all made from these. Nothing heavy is imported, so that --help is instant.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any, get_args

from .errors import InputError


def as_tuple(value: Any) -> tuple[Any, ...]:
    """One text or number stands for a sequence of one."""
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


@dataclass(frozen=True)
class Text:
    """How a value is typed, and which values are allowed. The other kinds narrow this one."""

    metavar: str
    repeated: bool = False

    def parse(self, text: str) -> Any:
        return text

    def format(self, value: Any) -> str:
        return str(value)

    def check(self, name: str, value: Any) -> None:
        pass


class Number(Text):
    """Whole if both of its limits are."""

    def __init__(self, low: float, high: float = 2**31, metavar: str = "N") -> None:
        super().__init__(metavar)
        self._low, self._high = low, high
        self._whole = isinstance(low + high, int)

    def parse(self, text: str) -> Any:
        return int(text) if self._whole else float(text)

    def check(self, name: str, value: Any) -> None:
        from sklearn.utils import check_scalar

        kind, style = (Integral, ",") if self._whole else (Real, "g")
        try:
            # NaN passes every comparison, so it goes in as no number at all.
            number = value if value == value else None
            check_scalar(number, name, kind, min_val=self._low, max_val=self._high)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{name} must be {'a whole number ' * self._whole}from {self._low:{style}} to "
                f"{self._high:{style}}, got {value!r}"
            ) from error


class Numbers(Text):
    """Several, such as 16,8 or 10x14. `counts` says how many there may be; 0 is none at all."""

    def __init__(self, each: Number, metavar: str, counts: range, separator: str = ",") -> None:
        super().__init__(metavar)
        self._each, self._counts, self._separator = each, counts, separator

    def parse(self, text: str) -> Any:
        parts = text.lower().replace("×", "x").split(self._separator)
        return self.normalised([self._each.parse(part) for part in parts])

    def normalised(self, value: Any) -> tuple[Any, ...]:
        return () if as_tuple(value) == (0,) and 0 in self._counts else as_tuple(value)

    def format(self, value: Any) -> str:
        return self._separator.join(map(str, as_tuple(value))) or "0"

    def check(self, name: str, value: Any) -> None:
        if len(self.normalised(value)) not in self._counts:
            raise InputError(f"{name} must be given as {self.metavar}, got {value!r}")
        for number in self.normalised(value):
            self._each.check(name, number)


class Choice(Text):
    """With `or_object`, a Python caller may give something other than a name."""

    def __init__(self, *names: str, or_object: bool = False) -> None:
        super().__init__(f"[{'|'.join(names)}]")
        self.names, self._or_object = names, or_object

    def parse(self, text: str) -> Any:
        return text.lower()

    def format(self, value: Any) -> str:
        return value if isinstance(value, str) else type(value).__name__

    def check(self, name: str, value: Any) -> None:
        if not (value in self.names if isinstance(value, str) else self._or_object):
            choices = ", ".join(map(repr, self.names))
            raise InputError(f"{name} must be one of {choices}, got {value!r}")


@dataclass(frozen=True)
class Option:
    """Annotates a field. Without a `kind` it is a switch, typed as --name or --no-name."""

    help: str
    kind: Text | None = None
    flag: str = ""
    """Without its dashes, if it is not the field's name."""
    positional: bool = False
    name: str = ""
    default: Any = None
    label: str = ""
    """In a form, if it is not the flag's words."""
    unset: str = "automatic"
    """What a form shows for a default of None."""

    @property
    def description(self) -> str:
        shown = self.kind and not self.positional and self.default not in (None, ())
        return f"{self.help}; default: {self.argv(self.default)[1]}" if shown else self.help

    def parse(self, text: str) -> Any:
        assert self.kind is not None
        try:
            return self.kind.parse(text)
        except ValueError as error:
            raise InputError(f"{self.flag} takes {self.kind.metavar}, got {text!r}") from error

    def argv(self, value: Any) -> list[str]:
        if value is None:
            return []
        if self.kind is None:
            return [f"--{self.flag}" if value else f"--no-{self.flag}"]
        texts = map(self.kind.format, as_tuple(value) if self.kind.repeated else [value])
        return [word for text in texts for word in (f"--{self.flag}", text)[self.positional :]]


def options_of(declared: Any) -> list[Option]:
    """Those of a dataclass or its instance, in the order of its constructor."""
    return [
        replace(
            note,
            name=field.name,
            default=field.default,
            flag=(flag := note.flag or field.name.replace("_", "-")),
            label=note.label or flag.replace("-", " ").capitalize(),
        )
        for field in sorted(fields(declared), key=lambda field: bool(field.kw_only))
        for note in get_args(field.type)
        if isinstance(note, Option)
    ]


def check(settings: Any) -> None:
    """Raises InputError for a value that its option does not allow."""
    for option in options_of(settings):
        value = getattr(settings, option.name)
        if option.kind and not (value is None and option.default is None):
            option.kind.check(option.flag, value)


def argv(settings: Any, positional: bool = False) -> list[str]:
    """The words that give these settings, less those that the defaults give."""
    typed = (
        (option.argv(getattr(settings, option.name)), option.argv(option.default))
        for option in options_of(settings)
        if option.positional == positional
    )
    return [word for given, default in typed if given != default for word in given]
