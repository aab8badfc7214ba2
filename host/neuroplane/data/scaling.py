"""Columns in their own units, to and from the words that devices train on."""

import warnings
from dataclasses import dataclass

import numpy as np

from neuroplane_reference.formats import Floats, Indices, Words, quantise, to_float

# A value this many times the bulk's spread away from the bulk does not get to set the scale.
_WILD_SPREADS = 20
_CELLS_AT_A_TIME = 1 << 20


def column_medians(values: Floats) -> Floats:
    """Ignoring missing cells; 0 for a column that has no others."""
    if not np.isnan(values).any():
        return np.asarray(np.median(values, axis=0))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nan_to_num(np.nanmedian(values, axis=0))


def filled(values: Floats, fill: Floats) -> Floats:
    missing = np.isnan(values)
    return np.where(missing, fill, values) if missing.any() else values


def _tame_limits(column: Floats) -> tuple[float, float]:
    for ends in (max(1, len(column) // 100), 1) if len(column) >= 8 else ():
        low, high = np.partition(column, [ends, -1 - ends])[[ends, -1 - ends]]
        if high > low:
            return low - _WILD_SPREADS * (high - low), high + _WILD_SPREADS * (high - low)
    return -np.inf, np.inf


def tame_range(column: Floats) -> tuple[float, float]:
    """The lowest and highest value, but for wild ones, which would flatten all the others."""
    low, high = _tame_limits(column)
    tame = column[(column >= low) & (column <= high)]
    return tame.min(), tame.max()


def wild_cells(values: Floats) -> np.ndarray:
    low, high = np.array([_tame_limits(column[~np.isnan(column)]) for column in values.T]).T
    return np.asarray((values < low) | (values > high))


@dataclass(frozen=True, eq=False)
class Scaling:
    """Maps each column's `low`..`high` to `span`, and a constant column to the middle of it.

    Columns come out in an order that their contents decide, so that the order in which a file
    happens to list them does not change a result.
    """

    low: Floats
    high: Floats
    fill: Floats
    span: tuple[float, float]
    order: Indices

    @classmethod
    def fit(cls, values: Floats, span: tuple[float, float], shared: bool = False) -> "Scaling":
        """With `shared`, all columns get one scale, which keeps distances in proportion."""
        fill = column_medians(values)
        complete = filled(values, fill)
        low, high = np.array([tame_range(column) for column in complete.T]).T
        if shared:
            middle, half = (low + high) / 2, (high - low).max() / 2
            low, high = middle - half, middle + half
        unordered = cls(low, high, fill, span, np.arange(len(fill)))
        contents = [column.tobytes() for column in unordered.words(values).T]
        return cls(
            low, high, fill, span, np.array(sorted(unordered.order, key=contents.__getitem__))
        )

    @property
    def _gain(self) -> Floats:
        width = self.high - self.low
        return np.divide(self.span[1] - self.span[0], width, np.zeros_like(width), where=width > 0)

    def scaled(self, values: Floats) -> Floats:
        offsets = filled(values, self.fill) - (self.low + self.high) / 2
        return np.asarray((offsets * self._gain + sum(self.span) / 2)[:, self.order])

    def words(self, values: Floats, margin: float = 0.0) -> Words:
        """Clipped to the span, widened by `margin` at both ends."""
        limits = self.span[0] - margin, self.span[1] + margin
        words = np.empty(values.shape, np.int16)
        rows = max(1, _CELLS_AT_A_TIME // values.shape[1])
        for first in range(0, len(values), rows):
            words[first : first + rows] = quantise(
                np.clip(self.scaled(values[first : first + rows]), *limits)
            )
        return words

    def restored(self, words: Words) -> Floats:
        shares = (to_float(words)[..., np.argsort(self.order)] - self.span[0]) / (
            self.span[1] - self.span[0]
        )
        return np.asarray(self.low + shares * (self.high - self.low))

    def clipped(self, values: Floats, margin: float) -> np.ndarray:
        """Which cells `words` would clip. A constant column ignores its values altogether."""
        slack = margin / (self.span[1] - self.span[0]) * (self.high - self.low)
        return np.asarray((values < self.low - slack) | (values > self.high + slack))

    def outside(self, values: Floats) -> np.ndarray:
        """Which rows have a value beyond the range that was fitted."""
        return np.asarray(((values < self.low) | (values > self.high)).any(axis=1))
