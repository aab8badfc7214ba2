"""Turns columns into numbers, in the same way for a model's own table and for new rows."""

import re
from dataclasses import dataclass, replace

import numpy as np

from neuroplane.data.names import distinct
from neuroplane.errors import InputError
from neuroplane_reference.formats import Floats

from .column import Column
from .spellings import Categories

NUMBER, YES_NO, CATEGORY = "number", "yes/no", "category"


@dataclass(frozen=True)
class Feature:
    """How one column becomes numbers. A saved model keeps these."""

    column: str
    kind: str = NUMBER
    categories: tuple[str, ...] = ()
    decimal: str | None = None
    unit: str | None = None
    """Empty if the column had none, and None if that is not known."""
    format_1: bool = False
    """Under that format's rules `none` is a gap, and three letters match in any case."""

    @property
    def names(self) -> list[str]:
        if self.kind != CATEGORY:
            return [self.column]
        return [f"{self.column}={category}" for category in self._coded]

    @property
    def _coded(self) -> tuple[str, ...]:
        # Of two categories, one says it all.
        return self.categories[1:] if len(self.categories) == 2 else self.categories

    def read(self, column: Column, unit_above: str = "") -> Floats:
        """Shaped (rows, len(names)), with NaN for what is missing."""
        if self.format_1:
            column = replace(column, other_gaps=("none",))
        if self.kind == CATEGORY:
            return self._indicators(column)
        if self.kind == YES_NO:
            return np.asarray(column.yes_no(required=True))[:, None]
        numbers = column.numbers(required=True)
        assert numbers is not None
        # Without a unit of its own, the model's column may have had one in its name.
        unit = numbers.unit or (unit_above if self.unit else "")
        if (
            unit
            and self.unit not in (None, unit)
            and (self.unit or unit not in _words(self.column))
        ):
            raise InputError(
                f"column {column.name!r} is in {unit}, and the model's was "
                f"{f'in {self.unit}' if self.unit else 'without a unit'}. Convert it first"
            )
        return numbers.values[:, None]

    def _category(self, text: str, known: Categories) -> str | None:
        if self.format_1 and len(text) >= 3:
            return next((c for c in self.categories if c.casefold() == text.casefold()), None)
        return known.find(text)

    def _indicators(self, column: Column) -> Floats:
        known = Categories(self.categories)
        place = {category: index for index, category in enumerate(self._coded)}
        codes: list[object] = []
        for text in column.distinct:
            category = self._category(text, known)
            if category is None and text in column.given:
                raise column.fault(text, f"is none of the model's {', '.join(self.categories)}")
            codes.append(np.nan if category is None else place.get(category, -1))
        coded = column.spread(codes)[:, None]
        return np.where(np.isnan(coded), np.nan, coded == np.arange(len(self._coded)))


def _words(name: str) -> list[str]:
    return re.split(r"[\s_()\[\]]+", name)


def feature_names(encoding: list[Feature]) -> list[list[str]]:
    """For each column. A category's name may clash with another column's, and then gives way."""
    own = [feature.column for feature in encoding if feature.kind != CATEGORY]
    coded = [name for feature in encoding if feature.kind == CATEGORY for name in feature.names]
    free = iter(distinct([*own, *coded])[len(own) :])
    return [
        [next(free) for _ in feature.names] if feature.kind == CATEGORY else feature.names
        for feature in encoding
    ]
