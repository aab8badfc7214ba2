"""Codes such as -999, which instruments and forms write where they have no value."""

import numpy as np

from neuroplane_reference.formats import Floats

_NINES = [
    float("9" * digits + fraction) for digits in range(2, 10) for fraction in ("", ".9", ".99")
]
_LIMITS_OF_TYPES = [2**15 - 1, -(2**15), 2**16 - 1, 2**31 - 1, -(2**31), 2**32 - 1]
CODES = np.array([*_NINES, *np.negative(_NINES), -9, -999.25, *_LIMITS_OF_TYPES])
# A code is a value unless it lies this many times the column's range beyond it.
_RANGES_AWAY = 4


def sentinel_limits(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Beyond these, a code has no place in columns that run from `low` to `high`."""
    gap = np.where(high > low, _RANGES_AWAY * (high - low), np.inf)
    # Among amounts, any negative code is out of place, however large the amounts are.
    return np.where((low >= 0) & (high > low), np.maximum(low - gap, -10), low - gap), high + gap


def sentinels_beyond(values: Floats, low: Floats, high: Floats) -> np.ndarray:
    """Which cells are such codes."""
    floor, ceiling = sentinel_limits(low, high)
    marked = (values < floor) | (values > ceiling)
    marked[marked] = np.isin(values[marked], CODES)
    return np.asarray(marked)


def sentinel_cells(values: Floats) -> np.ndarray:
    """The same, by the range of each column's other values."""
    marked = np.zeros(values.shape, bool)
    ends = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    for index in np.flatnonzero(np.isin(ends, CODES).any(axis=0)):
        column = values[:, index]
        others = np.unique(column[~np.isin(column, CODES) & ~np.isnan(column)])
        # Prices end in 9 as a rule.
        if len(others) and np.mean(np.floor(others) % 10 == 9) < 0.5:
            marked[:, index] = sentinels_beyond(column, others[0], others[-1])
    return marked


def without_sentinels(values: Floats) -> Floats:
    marked = sentinel_cells(values)
    return np.where(marked, np.nan, values) if marked.any() else values
