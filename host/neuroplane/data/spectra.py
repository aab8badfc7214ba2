"""Rows that are spectra: one quantity, measured along an axis."""

from collections.abc import Sequence

import numpy as np

from neuroplane_reference.formats import Floats

from .sentinels import sentinel_cells
from .tables.numbers import parse

_FEWEST_CHANNELS = 30
_YEARS = 1700, 2100


def looks_like_spectra(names: Sequence[str]) -> bool:
    """Many columns named by rising or falling numbers, other than a count of columns or years."""
    parsed = [parse(name, ".") or parse(name, ",") for name in names]
    if len(names) < _FEWEST_CHANNELS or not all(parsed):
        return False
    axis = np.array([found[0] for found in parsed if found])
    steps = np.diff(axis)
    years = _YEARS[0] <= axis.min() and axis.max() <= _YEARS[1]
    whole_steps = (np.abs(steps) == 1).mean() > 0.9 and (axis % 1 == 0).all()
    counted = whole_steps and (axis.min() < _FEWEST_CHANNELS or years)
    return bool(((steps > 0).all() or (steps < 0).all()) and not counted)


def standard_normal_variate(spectra: Floats) -> Floats:
    """Removes each spectrum's offset and scale, which come from the sample's handling."""
    centred = spectra - spectra.mean(axis=1, keepdims=True)
    spread = centred.std(axis=1, keepdims=True)
    return np.asarray(centred / np.where(spread > 0, spread, 1))


def normalised_spectra(spectra: Floats) -> Floats:
    """What every method does to spectra first. A gap is bridged from the channels beside it."""
    spectra, channels = spectra.copy(), np.arange(spectra.shape[1])
    missing = np.isnan(spectra) | sentinel_cells(spectra.T).T
    for row in np.flatnonzero(missing.any(axis=1) & ~missing.all(axis=1)):
        known = ~missing[row]
        spectra[row] = np.interp(channels, channels[known], spectra[row, known])
    return standard_normal_variate(spectra)
