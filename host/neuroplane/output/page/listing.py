"""A table of a report, which says what it leaves out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from neuroplane.data.tables import Table
from neuroplane_reference.formats import Floats

MOST_ROWS, _MOST_COLUMNS = 500, 12
_LONGEST_NAME = 22
_FIGURES = re.compile(r"(-?[\d.,]+(e[-+]\d+)?%?( of | to |$))*")


def _numbers(values: Floats) -> list[str]:
    """With the same decimals, and enough of them to tell the values apart."""
    known = values[np.isfinite(values) & (values != 0)]
    scale = min(np.median(np.abs(known)), np.ptp(known) or np.inf) if len(known) else 1
    decimals = int(np.clip(3 - np.floor(np.log10(scale)), 0, 12))
    while decimals and np.array_equal(known.round(decimals - 1), known.round(decimals)):
        decimals -= 1
    lost = (values != 0) & (values.round(decimals) == 0)
    texts = (
        f"{n:.2g}" if tiny else f"{n:.{decimals}f}" for n, tiny in zip(values, lost, strict=True)
    )
    return [text.replace("nan", "") for text in texts]


def column_texts(column: pd.Series) -> list[str]:
    if column.dtype.kind == "f":
        return _numbers(column.to_numpy())
    return ["" if pd.isna(cell) else str(cell) for cell in column]


@dataclass(frozen=True)
class Listing:
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    omitted: str = ""
    links: Sequence[str] = ()
    """For each row, what its first cell shows in the plot, such as `track=2` or `row=59`."""

    @classmethod
    def of(cls, rows: Any, file: str = "result.json", links: Sequence[str] = ()) -> "Listing":
        """From a frame, or a dictionary for each row. Empty columns are left out."""
        frame = pd.DataFrame(rows)
        first = frame.head(MOST_ROWS)
        frame = frame.loc[:, (first.notna() & (first != "")).any().to_numpy()]
        shown = frame.iloc[:MOST_ROWS, :_MOST_COLUMNS]
        texts = [column_texts(column) for _, column in shown.items()]
        sizes = zip(shown.shape, frame.shape, ("rows", "columns"), strict=True)
        cut = [f"{listed:,} of {total:,} {noun}" for listed, total, noun in sizes if listed < total]
        omitted = f"Only the first {' and '.join(cut)} are listed; {file} has them all."
        return cls(
            list(map(str, shown)), list(zip(*texts, strict=True)), omitted * bool(cut), links
        )

    @classmethod
    def by_row(cls, frame: pd.DataFrame, table: Table, file: str) -> "Listing":
        """The frame's index is rows of the table, which the first column names."""
        listing, rows = cls.of(frame, file), frame.index[:MOST_ROWS]
        return replace(
            listing,
            columns=("row", *listing.columns),
            rows=[(table.name_of(row), *own) for row, own in zip(rows, listing.rows, strict=True)],
            links=[f"row={row}" for row in rows],
        )

    @property
    def kinds(self) -> list[str]:
        """Of the columns. `figures` go to the right, and only `words` may be wrapped."""
        return [
            "figures"
            if at and all(map(_FIGURES.fullmatch, cells))
            else ("name", "words")[max(map(len, cells)) > _LONGEST_NAME]
            for at, cells in enumerate(zip(*self.rows, strict=True))
        ]
