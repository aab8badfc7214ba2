"""Columns in their own units, to and from the words that devices train on."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from neuroplane_reference.formats import Floats, Indices, Words, quantise, to_float

from .sentinels import sentinels_beyond, without_sentinels
from .warping import Warp

# A value this many times the bulk's spread away from the bulk does not get to set the scale.
# After a warp, only one that is about a million times too large is still as far away as this.
_WILD_SPREADS, _WILD_WARPED_SPREADS = 20, 4
# A normal column of a million rows has 4.
_HEAVINESS = 5
# A standardised column's span is this many deviations each way, and the margin as many again.
_DEVIATIONS, _ROOM = 1.8, 1.1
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


def _tame_limits(column: Floats, spreads: float = _WILD_SPREADS) -> tuple[float, float]:
    for ends in (max(1, len(column) // 100), 1) if len(column) >= 8 else ():
        low, high = np.partition(column, [ends, -1 - ends])[[ends, -1 - ends]]
        if high > low:
            return low - spreads * (high - low), high + spreads * (high - low)
    return -np.inf, np.inf


def _range_within(column: Floats, low: float, high: float) -> tuple[float, float]:
    tame = column[(column >= low) & (column <= high)]
    return tame.min(), tame.max()


def tame_ranges(values: Floats, warp: Warp | None) -> Floats:
    """Each column's lowest and highest value, but for wild ones, which would flatten the others.

    Shaped (2, columns), in the columns' own units. A warp tames far values.
    """
    if warp is None:
        return np.array([_range_within(column, *_tame_limits(column)) for column in values.T]).T
    spreads = np.where(warp.spread > 0, _WILD_WARPED_SPREADS, _WILD_SPREADS)
    limits = [_tame_limits(*each) for each in zip(warp(values).T, spreads, strict=True)]
    lows, highs = warp.inverse(np.array(limits).T)
    return np.array([_range_within(*each) for each in zip(values.T, lows, highs, strict=True)]).T


def wild_cells(values: Floats) -> np.ndarray:
    low, high = np.array([_tame_limits(column[~np.isnan(column)]) for column in values.T]).T
    return np.asarray((values < low) | (values > high))


@dataclass(frozen=True, eq=False)
class Scaling:
    """Fills gaps, warps heavy tails, and maps each column's `window` to `span` in a straight line.

    A constant column goes to its middle. Columns come out in an order that their contents decide,
    so that the order in which a file happens to list them does not change a result.
    """

    low: Floats
    high: Floats
    """The range of the training rows, in the columns' own units."""
    fill: Floats
    span: tuple[float, float]
    order: Indices
    warp: Warp | None = None
    standard_window: Floats | None = None
    fills_sentinels: bool = False

    @classmethod
    def fit(
        cls,
        values: Floats,
        span: tuple[float, float],
        shared: bool = False,
        warp: bool = True,
        standardise: bool = False,
    ) -> "Scaling":
        """With `shared`, all columns get one straight scale, which keeps distances in proportion.

        With `standardise`, they get one mean and deviation, as far as twice the span allows.
        """
        known = without_sentinels(values)
        fill = column_medians(known)
        complete = filled(known, fill)
        bend = Warp.fit(complete, _HEAVINESS) if warp and not shared else None
        low, high = tame_ranges(complete, bend)
        if shared:
            middle, half = (low + high) / 2, (high - low).max() / 2
            low, high = middle - half, middle + half
        scaling = cls(low, high, fill, span, np.arange(len(fill)), bend, fills_sentinels=True)
        if standardise:
            warped = scaling._warped(np.clip(complete, low, high))
            # Sorted, so that not even the last bit depends on the order of the rows.
            warped.sort(axis=0)
            mean = warped.mean(axis=0)
            farthest = np.abs(scaling.window - mean).max(axis=0)
            half = np.maximum(_DEVIATIONS * warped.std(axis=0), _ROOM * farthest / 2) * (high > low)
            scaling = replace(scaling, standard_window=np.array([mean - half, mean + half]))
        contents = [column.tobytes() for column in scaling.words(values).T]
        return replace(scaling, order=np.array(sorted(scaling.order, key=contents.__getitem__)))

    def _warped(self, values: Floats) -> Floats:
        return values if self.warp is None else self.warp(values)

    def _unwarped(self, warped: Floats) -> Floats:
        return warped if self.warp is None else self.warp.inverse(warped)

    @property
    def window(self) -> Floats:
        """The warped values that go to the ends of the span, shaped (2, columns)."""
        if self.standard_window is not None:
            return self.standard_window
        return self._warped(np.array([self.low, self.high]))

    @property
    def gain(self) -> Floats:
        width = np.ptp(self.window, axis=0)
        return np.divide(self.span[1] - self.span[0], width, np.zeros_like(width), where=width > 0)

    def cleaned(self, values: Floats) -> Floats:
        """In their own units, with gaps and sentinels filled."""
        if self.fills_sentinels and (codes := sentinels_beyond(values, self.low, self.high)).any():
            values = np.where(codes, np.nan, values)
        return filled(values, self.fill)

    def scaled(self, values: Floats) -> Floats:
        offsets = self._warped(self.cleaned(values)) - self.window.sum(axis=0) / 2
        return np.asarray((offsets * self.gain + sum(self.span) / 2)[:, self.order])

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
        low, high = self.window
        return self._unwarped(low + shares * (high - low))

    def clipped(self, values: Floats, margin: float) -> np.ndarray:
        """Which cells `words` would clip. A constant column ignores its values altogether."""
        low, high = self.window
        slack = margin / (self.span[1] - self.span[0]) * (high - low)
        low, high = self._unwarped(np.array([low - slack, high + slack]))
        values = self.cleaned(values)
        return np.asarray((values < np.fmin(low, self.low)) | (values > np.fmax(high, self.high)))

    def outside(self, values: Floats) -> np.ndarray:
        """Which rows have a value beyond the range that was fitted."""
        values = self.cleaned(values)
        return np.asarray(((values < self.low) | (values > self.high)).any(axis=1))
