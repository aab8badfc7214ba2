"""Finds a model's columns among new rows, by what it remembers of its own table."""

import numpy as np

from neuroplane.errors import InputError
from neuroplane.wording import count, listing

from .reading import Reading
from .sheet import MAX_PREAMBLE, Sheet


def remembered_header(sheet: Sheet, like: Reading) -> int | None:
    """The first row that names most of the model's columns."""
    head = np.strings.lower(sheet.cells[: min(MAX_PREAMBLE, 100 + 10**6 // sheet.cells.shape[1])])
    wanted, known = (
        {name.lower() for name in names if name} for names in (like.features, like.names)
    )
    rows = [known.intersection(row) for row in head.tolist()]
    best = max(range(len(rows)), key=lambda row: len(rows[row]))
    return best if len(rows[best] & wanted) * 2 > len(wanted) else None


def remembered_names(filled: list[bool], like: Reading) -> list[str]:
    """For rows without a header, whose columns can only be known by their places."""
    width, features = len(filled), set(like.features)
    names = [*like.names, *[""] * width]
    last = max(column for column, name in enumerate(names) if name)
    if width > last and all(name or not used for name, used in zip(names, filled, strict=False)):
        return names[:width]
    if width == len(features):
        return [name for name in names if name in features]
    if len(features) < width <= last and set(names[: len(features)]) == features:
        return [name if name in features else "" for name in names[:width]]
    raise InputError(
        f"it has {count(width, 'column')} and no header, and the model's table had {last + 1:,}. "
        f"Keep every column in its place, or give just these: {listing(like.features)}"
    )
