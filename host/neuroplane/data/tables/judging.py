"""Decides what a column without a role is: a feature, or something to set aside."""

import re

import numpy as np

from neuroplane.errors import InputError
from neuroplane_reference.formats import Floats

from .column import Column
from .features import CATEGORY, NUMBER, YES_NO, Feature
from .layout import Layout
from .numbers import is_bare_number
from .sheet import MAX_CELLS, MAX_COLUMNS

MAX_CATEGORIES = 32

NAMES, IDENTIFIER, COUNTER = "names", "identifier", "row counter"

# Not "sales to date" or "steps per day".
_DATE_NAME = re.compile(r"(.*(?<!\bto)(?<!_to)[ _.-])?date([ _.-].*)?|day|datetime", re.IGNORECASE)
IDENTIFIER_NAME = re.compile(
    r"(.*[ _.-])?id|index|row|specimen|unnamed: 0|__index_level_\d+__|#|no\.|nr\.?", re.IGNORECASE
)
_SHORTEST_COUNTER = 10


def _are_serial_dates(name: str, values: Floats) -> bool:
    """A spreadsheet counts days from 1900, and may save the count. These are 1927 to 2119."""
    return bool(
        _DATE_NAME.fullmatch(name) and 10_000 <= np.nanmin(values) <= np.nanmax(values) <= 80_000
    )


def _counts_rows(column: Column, values: Floats, unnamed: bool) -> bool:
    if unnamed and column.position == 0 and len(np.unique(values.round())) == len(values):
        return True
    # LabVIEW's clock.
    if column.name == "X_Value":
        return bool((np.diff(values) > 0).all())
    ordered = np.sort(values)
    return (
        len(values) >= _SHORTEST_COUNTER and ordered[0] in (0, 1) and (np.diff(ordered) == 1).all()
    )


def _is_identifier(column: Column) -> bool:
    """Measurements may be called index too, and groups id."""
    if not IDENTIFIER_NAME.fullmatch(column.name):
        return False
    if not all(map(is_bare_number, column.given)):
        return True
    return len(column.given) * 2 > len(column.cells) and all(map(str.isdecimal, column.given))


def _unfit_text(column: Column) -> str | None:
    if column.is_dates():
        return "dates"
    # Merging spellings is slow, and cannot bring so many down to a few.
    many = len(column.given) > 100 * MAX_CATEGORIES
    categories = len(column.given if many else column.categories)
    if categories * 2 > len(column.cells):
        return NAMES
    if categories > MAX_CATEGORIES:
        return f"text with more than {MAX_CATEGORIES} different values"
    return "the same text in every row" if categories == 1 else None


def judge(column: Column, layout: Layout, keep: bool) -> tuple[Feature, Floats] | str:
    """The column as a feature, with its values, or the reason why it is set aside."""
    if not keep and column.name in layout.set_aside:
        return layout.set_aside[column.name]
    if not keep and _is_identifier(column):
        return IDENTIFIER
    if (numbers := column.numbers()) is not None:
        values = numbers.values
        if np.isnan(values).all():
            return "empty"
        if not keep and _counts_rows(column, values, column.name in layout.unnamed):
            return COUNTER
        if not keep and _are_serial_dates(column.name, values):
            return "dates"
        unit = numbers.unit or layout.units.get(column.name, "")
        return Feature(column.name, NUMBER, (), column.settled(numbers), unit), values[:, None]
    if (answers := column.yes_no()) is not None:
        return Feature(column.name, YES_NO), answers[:, None]
    if not keep and (reason := _unfit_text(column)):
        return reason
    texts = len(column.categories)
    if texts > MAX_COLUMNS or texts * len(column.cells) > MAX_CELLS:
        raise InputError(
            f"column {column.name!r} has {texts:,} different texts, too many for a feature: "
            "each would become a column of its own"
        )
    feature = Feature(column.name, CATEGORY, tuple(column.categories))
    return feature, feature.read(column)
