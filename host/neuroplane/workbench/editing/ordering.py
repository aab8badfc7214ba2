"""Sorts and filters a draft's rows for display. Neither changes the table."""

import operator
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from neuroplane.data.tables.column import Column
from neuroplane.data.tables.numbers import as_number, decimal_mark, parse
from neuroplane.data.tables.sheet import TEXT
from neuroplane.errors import InputError

from .draft import Draft

ROW_NUMBERS = -1
"""Stands for the column that the page adds."""
View = tuple[tuple[int, bool] | None, Mapping[int, str]]
"""The column to sort by and whether it descends; and each column's filter."""

_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_COMPARISON = re.compile(rf"({'|'.join(_COMPARISONS)})\s*(.*)")


def row_numbers(draft: Draft) -> np.ndarray:
    """As messages and results count them. An empty row has none, which is 0."""
    return np.asarray(np.cumsum(draft.filled) * draft.filled)


class _Values:
    """One column, as texts and as numbers."""

    def __init__(self, draft: Draft, at: int) -> None:
        if at == ROW_NUMBERS:
            cells = np.where(draft.filled, row_numbers(draft).astype(TEXT), "")[:, None]
        else:
            index = list(draft.names).index(at)
            cells = draft.cells(draft.rows, slice(index, index + 1))
        body = replace(draft.read.layout.body, cells=cells, lines=draft.rows)
        self._column = Column("", body, 0, draft.read.decimal)
        self._texts = [text.casefold() for text in self._column.distinct]
        self._decimal = decimal_mark(self._column.distinct[:1000]) or draft.read.decimal or "."

    def _number(self, text: str) -> float:
        return found[0] if (found := parse(text, self._decimal)) else as_number(text)

    def _numbers(self) -> np.ndarray:
        """As they train or, if the column has a slip in it, as far as they can be read."""
        with suppress(InputError):
            if numbers := self._column.numbers():
                return numbers.values
        return self._column.spread(list(map(self._number, self._column.distinct)))

    def _where(self, test: Callable[[str, str], bool], text: str) -> np.ndarray:
        return self._column.spread([test(own, text.casefold()) for own in self._texts], bool)

    def _compared(self, sign: str, text: str) -> np.ndarray:
        if np.isnan(number := self._number(text)):
            found = self._where(_COMPARISONS[sign], text)
            return found if "=" in sign and not text else found & self._where(operator.ne, "")
        return np.asarray(_COMPARISONS[sign](self._numbers(), number))

    def matching(self, wanted: str) -> np.ndarray:
        low, dots, high = map(str.strip, wanted.partition(".."))
        if found := _COMPARISON.fullmatch(wanted):
            # A class may be called >50K.
            return np.asarray(self._compared(*found.groups()) | self._where(operator.eq, wanted))
        if dots and low and high:
            return np.asarray(self._compared(">=", low) & self._compared("<=", high))
        return self._where(operator.contains, wanted)

    def order(self, descending: bool) -> np.ndarray:
        """Numbers, then texts with S2 before S10, then empty cells. Equal ones keep their order."""
        numbers, sign = self._numbers(), -1 if descending else 1
        ranks = np.zeros(len(numbers))
        if (texts := np.isnan(numbers)).any():
            keys = [re.sub(r"\d+", lambda run: run[0].zfill(20), text) for text in self._texts]
            rank = {key: index for index, key in enumerate(sorted(set(keys)))}
            ranks[texts] = self._column.spread([rank[key] for key in keys])[texts]
        return np.lexsort((sign * ranks, sign * numbers, self._column.cells == ""))


class Listing(NamedTuple):
    draft: Draft
    view: View
    order: np.ndarray
    """Indices into the draft's rows."""

    @classmethod
    def of(cls, draft: Draft, view: View) -> "Listing":
        (sort, filters), order = view, np.arange(len(draft.rows))
        known = {ROW_NUMBERS, *draft.names} if len(order) else set()
        if sort and sort[0] in known:
            order = _Values(draft, sort[0]).order(sort[1])
        for at in filters.keys() & known:
            order = order[_Values(draft, at).matching(filters[at].strip())[order]]
        return cls(draft, view, order)

    def following(self, draft: Draft, view: View) -> "Listing":
        """As in a spreadsheet, an edited row stays where it is, and an added one comes last."""
        if draft is self.draft and view == self.view:
            return self
        new = np.flatnonzero(~np.isin(draft.rows, self.draft.rows))
        restored = draft.filled[new].any()
        if draft.read is not self.draft.read or view != self.view or restored:
            return self.of(draft, view)
        places = pd.Index(draft.rows).get_indexer(self.draft.rows[self.order])
        return Listing(draft, view, np.append(places[places >= 0], new))
