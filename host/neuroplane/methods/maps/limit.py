"""How far from its winner a good new row may lie."""

import numpy as np
from scipy.sparse import coo_array

from neuroplane.data.splitting import fold_numbers, subsample
from neuroplane.methods.evaluation import nearest_units
from neuroplane.methods.outliers.limits import FEWEST_ROWS, REACH, SHARED_REACH, limit
from neuroplane_reference.formats import ONE, Floats, Indices, Words, to_float

from .measures import distances_to

NO_LIMIT = 2**63 - 1

_FOLDS = 10
_JUDGED_ROWS = 5000
_AMPLE_HITS = 20
_LEAST_LIMIT = 0.01
# A spectrum's distance comes mostly from how specimens differ, and a rare one is no fault.
_SPECTRA_ROOM = 3


def stretching_cells(values: Floats, good: np.ndarray) -> np.ndarray:
    """The cells of odd rows that would stretch their column's range by half, and so flatten it."""
    low, high = values[good].min(axis=0), values[good].max(axis=0)
    return np.asarray((np.abs(values - (low + high) / 2) > high - low) & (high > low))


def _offsets(tested: Words, rows: Words, winners: Indices) -> Floats:
    """From the nearest unit of a map whose units are the means of their `rows`."""
    units = np.unique(winners, return_inverse=True)[1]
    shares = coo_array((1 / np.bincount(units)[units], (units, np.arange(len(units)))))
    means = np.rint(shares @ rows).astype(np.int16)
    return to_float(tested) - to_float(means[nearest_units(means, tested)[:, 0]])


def squared_limit(
    codebook: Words,
    rows: Words,
    winners: Indices,
    groups: Indices,
    good: np.ndarray,
    plain: bool,
    spectra: bool,
) -> int:
    """In words, as the array gives distances. If the rows are too few, no row can pass it.

    The map has learnt the `good` rows, and a unit leans towards its own unless it has many. So each
    fold of them is measured from the units as the other folds would place them.
    """
    if len(rows) < FEWEST_ROWS:
        return NO_LIMIT
    judged = subsample(_JUDGED_ROWS, np.arange(len(rows)))
    distances = distances_to(codebook, rows[judged], winners[judged])
    if 1 < len(np.unique(groups[good])) < _AMPLE_HITS * len(codebook):
        folds = np.full(len(rows), -1)
        folds[good] = fold_numbers(groups[good], np.zeros_like(groups[good]), _FOLDS, 0)
        spans = np.ptp(rows[good], axis=0)
        for fold in range(folds.max() + 1):
            tested, others = folds[judged] == fold, good & (folds != fold)
            offsets = _offsets(rows[judged[tested]], rows[others], winners[others])
            if plain:
                # Nor would the fold have set the columns' ranges.
                narrower = np.ptp(rows[others], axis=0)
                offsets *= spans / np.where(narrower > 0, narrower, np.inf)
            distances[tested] = np.maximum(distances[tested], np.linalg.norm(offsets, axis=1))
    found = limit(distances, good[judged], REACH if plain else SHARED_REACH)
    found *= _SPECTRA_ROOM if spectra else 1
    return int((max(found, _LEAST_LIMIT) * ONE) ** 2)
