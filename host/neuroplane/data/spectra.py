"""Rows that are spectra: one quantity, measured along an axis."""

from collections.abc import Sequence

import numpy as np

from neuroplane_reference.formats import Floats

from .tables.numbers import parse

_FEWEST_CHANNELS = 30


def looks_like_spectra(names: Sequence[str]) -> bool:
    """Many columns named by rising or falling numbers, other than a mere count of the columns."""
    parsed = [parse(name, ".") or parse(name, ",") for name in names]
    if len(names) < _FEWEST_CHANNELS or not all(parsed):
        return False
    axis = np.array([found[0] for found in parsed if found])
    steps = np.diff(axis)
    counted = axis[0] < _FEWEST_CHANNELS and (steps == 1).mean() > 0.9 and (axis % 1 == 0).all()
    return bool(((steps > 0).all() or (steps < 0).all()) and not counted)


def standard_normal_variate(spectra: Floats) -> Floats:
    """Removes each spectrum's offset and scale, which come from the sample's handling."""
    centred = spectra - spectra.mean(axis=1, keepdims=True)
    spread = centred.std(axis=1, keepdims=True)
    return np.asarray(centred / np.where(spread > 0, spread, 1))
