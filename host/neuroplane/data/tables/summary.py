"""Says what was made of a file, so that no row is skipped and no value changed in silence."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from neuroplane.data.scaling import wild_cells
from neuroplane.data.sentinels import sentinel_cells
from neuroplane.wording import count, listing, shortened

from .features import CATEGORY, NUMBER
from .reading import SEPARATORS

if TYPE_CHECKING:
    from .table import Table

_MOST_CELLS = 8
_MARKS = {".": "point", ",": "comma"}


def name_cells(table: "Table", names: list[str], marked: np.ndarray) -> str:
    """The marked cells of the columns `names`, as the file has them, and with their lines."""
    body, cells = table.columns.layout.body, np.argwhere(marked)
    named = []
    for row, column in cells[:_MOST_CELLS].tolist():
        text = shortened(table.columns[names[column]].cells[row])
        named.append(f"{names[column]} = {text} ({body.place(row)})")
    return ", ".join(named) + f" and {len(cells) - len(named):,} more" * (len(cells) > len(named))


def _form(table: "Table") -> Iterator[str]:
    reading = table.columns.layout.body.reading
    marks = {feature.decimal for feature in table.encoding} - {None} or {
        table.columns.decimal or "."
    }
    facts = {
        "separator": SEPARATORS.get(reading.separator or ""),
        "sheet": reading.sheet and repr(reading.sheet),
        "decimal mark": " and ".join(name for mark, name in _MARKS.items() if mark in marks),
        "encoding": reading.encoding,
    }
    if reading.sheet or reading.encoding:
        line = "; ".join(f"{name}: {fact}" for name, fact in facts.items() if fact)
        line += "; transposed" * reading.transposed + "; no header" * (not reading.header)
        yield f"{line[0].upper()}{line[1:]}."


def _merged(table: "Table") -> Iterator[str]:
    texts = [feature.column for feature in table.encoding if feature.kind == CATEGORY]
    texts += [name for name, column in table.targets.items() if column.dtype.kind != "f"]
    for name in filter(None, [table.label, table.specimen, *texts]):
        groups = defaultdict(list)
        for text, category in table.columns[name].spellings.items():
            groups[category].append(repr(text))
        if merged := [" = ".join(group) for group in groups.values() if len(group) > 1]:
            yield f"Read as one in column {name!r}: {listing(merged, 5)}."


def _filled(table: "Table", missing: np.ndarray) -> Iterator[str]:
    """Of new rows, where each such cell is a guess behind a prediction."""
    names, empty = np.array([feature.column for feature in table.encoding]), missing.all(axis=0)
    if empty.any():
        yield f"Empty, and so filled in every row: {listing(names[empty].tolist())}."
    places = []
    for column in np.flatnonzero(missing.any(axis=0) & ~empty).tolist():
        rows = np.flatnonzero(missing[:, column])
        numbers = listing((rows + 1).tolist(), 5)
        places.append(f"{names[column]} (row{'s' * (len(rows) > 1)} {numbers})")
    if places:
        yield f"Filled: {listing(places)}."


def _gaps(table: "Table") -> Iterator[str]:
    if table.labels is not None and (unlabelled := int(pd.isna(table.labels).sum())):
        yield f"{count(unlabelled, 'row')} without a label."
    if (missing := table.missing).any():
        spelt = {
            text
            for column in np.flatnonzero(missing.any(axis=0))[:200]
            for text in table.columns[table.encoding[column].column]
            .cells[missing[:, column]]
            .tolist()
        }
        words = f" (such as {listing([repr(text) for text in sorted(spelt - {''})], 4)})" * any(
            spelt
        )
        cells = count(int(missing.sum()), "missing cell")
        fate = "filled with training rows' medians" if table.fills_gaps else "left empty"
        yield f"{cells}{words}, {fate}."
        if table.for_model is not None and table.fills_gaps:
            yield from _filled(table, missing)
        if len(blank := np.flatnonzero(missing.all(axis=1))):
            place = table.columns.layout.body.place(blank[0])
            yield f"{count(len(blank), 'row')} without any feature's value, the first on {place}."


def _constant(table: "Table") -> Iterator[str]:
    numbers = [feature.column for feature in table.encoding if feature.kind == NUMBER]
    if numbers and table.for_model is None:
        values = table.features[numbers].to_numpy()
        same = np.fmin.reduce(values) == np.fmax.reduce(values)
        if same.any():
            yield f"The same in every row: {listing(np.array(numbers)[same].tolist())}."


def _wild(table: "Table") -> Iterator[str]:
    numbers = [table.features[[f.column for f in table.encoding if f.kind == NUMBER]]]
    numeric = pd.concat([*numbers, table.targets.select_dtypes(float)], axis=1)
    if not numeric.size:
        return
    names, values = list(numeric), numeric.to_numpy()
    if (codes := sentinel_cells(values)).any():
        yield f"Taken as codes for a missing value: {name_cells(table, names, codes)}."
        values = np.where(codes, np.nan, values)
    if (wild := wild_cells(values)).any():
        yield f"Far beyond the rest of their column: {name_cells(table, names, wild)}."


def origin(table: "Table") -> list[str]:
    """What was read, and how."""
    read = [count(len(table), "row")]
    if table.encoding:
        read.append(count(table.features.shape[1], "feature"))
    if table.label is not None:
        classes = count(len(table.columns[table.label].categories), "class", "classes")
        read.append(f"{classes} in column {table.label!r}")
    return [f"Read {table.columns.source}: {', '.join(read)}.", *_form(table)]


def remarks(table: "Table") -> list[str]:
    """What was skipped, set aside, coded or filled."""
    lines = list(table.columns.layout.notes)
    if table.specimen is not None:
        specimens = count(len(table.columns[table.specimen].categories), "specimen")
        lines.append(f"Column {table.specimen!r} groups the rows as replicates of {specimens}.")
    if coded := [feature.column for feature in table.encoding if feature.kind != NUMBER]:
        lines.append(f"Coded as 0 or 1: {listing(coded)}.")
    if asides := [f"{name} ({reason})" for name, reason in table.ignored.items()]:
        lines.append(f"Set aside: {listing(asides)}.")
    return [*lines, *_merged(table), *_gaps(table), *_constant(table), *_wild(table)]
