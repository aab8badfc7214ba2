"""Decides which columns are features, and turns them into numbers the same way every time."""

import re
from dataclasses import dataclass

import numpy as np

from neuroplane_reference.formats import Floats

from .column import Column, category_key
from .numbers import is_missing

MAX_CATEGORIES = 32

NUMBER, YES_NO, CATEGORY = "number", "yes/no", "category"
NAMES = "names"

# Not "sales to date" or "steps per day".
_DATE_NAME = re.compile(r"(.*(?<!\bto)(?<!_to)[ _.-])?date([ _.-].*)?|day|datetime", re.IGNORECASE)
_IDENTIFIER = re.compile(
    r"(.*[ _.-])?id|index|row|specimen|unnamed: 0|__index_level_\d+__|#|no\.|nr\.?", re.IGNORECASE
)
_SHORTEST_COUNTER = 10


@dataclass(frozen=True)
class Feature:
    """How one column becomes numbers. A saved model keeps these, to read new rows alike."""

    column: str
    kind: str = NUMBER
    categories: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        if self.kind != CATEGORY:
            return [self.column]
        return [f"{self.column}={category}" for category in self._coded]

    @property
    def _coded(self) -> tuple[str, ...]:
        # Of two categories, one says it all.
        return self.categories[1:] if len(self.categories) == 2 else self.categories

    def read(self, column: Column) -> Floats:
        """Shaped (rows, len(names)), with NaN for what is missing."""
        if self.kind == CATEGORY:
            return self._indicators(column)
        values = column.numbers(required=True) if self.kind == NUMBER else column.yes_no(True)
        assert values is not None
        return values[:, None]

    def _indicators(self, column: Column) -> Floats:
        known = {category_key(category): category for category in self.categories}
        rows: list[object] = []
        for text in column.distinct:
            category = known.get(category_key(text))
            if category is None and not is_missing(text):
                raise column.fault(text, f"is none of the model's {', '.join(self.categories)}")
            rows.append([np.nan if category is None else category == c for c in self._coded])
        return column.spread(rows)


def _are_serial_dates(name: str, values: Floats) -> bool:
    """A spreadsheet counts days from 1900, and may save the count. These are 1927 to 2119."""
    return bool(
        _DATE_NAME.fullmatch(name) and 10_000 <= np.nanmin(values) <= np.nanmax(values) <= 80_000
    )


def _counts_rows(values: Floats) -> bool:
    ordered = np.sort(values)
    return (
        len(values) >= _SHORTEST_COUNTER and ordered[0] in (0, 1) and (np.diff(ordered) == 1).all()
    )


def judge(column: Column, unnamed: bool, keep: bool) -> tuple[Feature, Floats] | str:
    """The column as a feature, with its values, or the reason why it is set aside."""
    if not keep and _IDENTIFIER.fullmatch(column.name):
        whole = all(text.isdecimal() for text in column.given)
        if len(column.given) * 2 > len(column.cells) and whole:
            return "identifier"
    numbers = column.numbers()
    if numbers is not None:
        if np.isnan(numbers).all():
            return "empty"
        is_index = (
            unnamed and column.position == 0 and len(np.unique(numbers.round())) == len(numbers)
        )
        if not keep and (_counts_rows(numbers) or is_index):
            return "row counter"
        if not keep and _are_serial_dates(column.name, numbers):
            return "dates"
        return Feature(column.name), numbers[:, None]
    if (answers := column.yes_no()) is not None:
        return Feature(column.name, YES_NO), answers[:, None]

    categories = column.categories()
    if not keep:
        if column.is_dates():
            return "dates"
        if len(categories) * 2 > len(column.cells):
            return NAMES
        if _IDENTIFIER.fullmatch(column.name):
            return "identifier"
        if len(categories) > MAX_CATEGORIES:
            return f"text with more than {MAX_CATEGORIES} different values"
        if len(categories) == 1:
            return "the same text in every row"
    feature = Feature(column.name, CATEGORY, tuple(categories))
    return feature, feature.read(column)
