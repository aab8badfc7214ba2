"""The limits that a page can put on a column, and how a command says them."""

import math
from dataclasses import dataclass, field, replace
from decimal import Decimal

import numpy as np

from neuroplane.data.tables.numbers import is_bare_number
from neuroplane.errors import InputError
from neuroplane.methods.segments.findings import Candidates
from neuroplane.methods.segments.limits import limit_value

_MOST_STEPS = 250
_SWAPPED = str.maketrans(".,", ",.")


def _spelt(value: float | None, mark: str = ".") -> str:
    """With the fewest digits that read back the same."""
    return "" if value is None else repr(value + 0.0).removesuffix(".0").replace(".", mark)


@dataclass(frozen=True)
class Bounds:
    """On a column of numbers."""

    column: str
    values: np.ndarray = field(compare=False)
    low: float | None = None
    high: float | None = None
    mark: str = "."
    """The table's decimal mark, which the fields and the slider use."""

    @property
    def ticks(self) -> list[str]:
        """A slider's stops: round numbers that span the values. Its two ends set no limit."""
        known = self.values[np.isfinite(self.values)]
        if not len(known) or known.min() == known.max():
            return []
        low, high = (Decimal(repr(float(end))) for end in (known.min(), known.max()))
        least = (high - low) / _MOST_STEPS
        step = next(s for n in (1, 2, 5, 10) if (s := Decimal(n).scaleb(least.adjusted())) >= least)
        if not (known % 1).any():
            step = max(step, Decimal(1))
        steps = range(math.floor(low / step), math.ceil(high / step) + 1)
        return [_spelt(float(number * step), self.mark) for number in steps]

    def text(self, side: str) -> str:
        return _spelt(getattr(self, side), self.mark)

    def with_side(self, side: str, text: str) -> "Bounds":
        """Raises InputError if `text` is neither empty nor a number."""
        text = text.strip()
        # A limit is read with a point first. Under a comma, 4.007 is as doubtful as 4,007 is then.
        pointed = text.translate(_SWAPPED) if self.mark == "," else text
        value = limit_value(pointed, self.column) if text else None
        # A cell may have a unit, but 5k must not pass for 5.
        if value is not None and not (is_bare_number(text) and math.isfinite(value)):
            raise InputError(f"{text!r} is not a plain number")
        return replace(self, low=value) if side == "low" else replace(self, high=value)

    @property
    def crossed(self) -> bool:
        return self.low is not None and self.high is not None and self.low > self.high

    @property
    def where(self) -> list[str]:
        low, high = _spelt(self.low), _spelt(self.high)
        # A model's search holds a factor at a value only if it is told so.
        sides = {"=": low} if low == high else {">=": low, "<=": high}
        return [f"{self.column}{relation}{value}" for relation, value in sides.items() if value]


@dataclass(frozen=True)
class Levels:
    """On a column of text. To choose no level sets no limit."""

    column: str
    levels: list[str]
    chosen: tuple[str, ...] = ()

    @property
    def where(self) -> list[str]:
        # The spaces keep a level such as =0 apart from the relation.
        if len(self.chosen) <= 1:
            return [f"{self.column} = {level}" for level in self.chosen]
        return [f"{self.column} != {level}" for level in self.levels if level not in self.chosen]


def unlimited(found: Candidates, mark: str) -> dict[str, Bounds | Levels]:
    """For every response, and then every factor."""
    limits: list[Bounds | Levels] = [
        Bounds(name, found.columns[name].to_numpy(), mark=mark) for name in found.responses
    ]
    for factor in found.factors:
        if factor.labels:
            limits.append(Levels(factor.name, factor.labels))
        else:
            limits.append(Bounds(factor.columns[0], factor.values, mark=mark))
    return {limit.column: limit for limit in limits}
