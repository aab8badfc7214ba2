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


def stretching_cells(values: Floats, good: np.ndarray) -> np.ndarray:
    """The cells of odd rows that would more than double their column's range, and so flatten it."""
    low, high = values[good].min(axis=0), values[good].max(axis=0)
    return np.asarray(((values < 2 * low - high) | (values > 2 * high - low)) & (high > low))


def _held_out(
    rows: Words, winners: Indices, held: np.ndarray, tested: Indices, plain: bool
) -> Floats:
    """The distances of rows `tested` from a map whose units are the means of rows not `held`."""
    others = rows[~held]
    units = np.unique(winners[~held], return_inverse=True)[1]
    shares = coo_array((1 / np.bincount(units)[units], (units, np.arange(len(units)))))
    means = np.rint(shares @ others).astype(np.int16)
    offsets = to_float(rows[tested]) - to_float(means[nearest_units(means, rows[tested])[:, 0]])
    if plain:
        # Nor would the held rows have set the columns' ranges.
        spans = np.ptp(others, axis=0)
        offsets *= np.ptp(rows, axis=0) / np.where(spans > 0, spans, np.inf)
    return np.asarray(np.linalg.norm(offsets, axis=1))


def squared_limit(
    codebook: Words, rows: Words, winners: Indices, groups: Indices, plain: bool
) -> int:
    """In words, as the array gives distances. If the rows are too few, no row can pass it.

    A unit leans towards its own rows, unless it has many. So each fold is measured from the units
    as the other folds would place them.
    """
    if len(rows) < FEWEST_ROWS:
        return NO_LIMIT
    judged = subsample(_JUDGED_ROWS, np.arange(len(rows)))
    distances = distances_to(codebook, rows[judged], winners[judged])
    if 1 < len(np.unique(groups)) < _AMPLE_HITS * len(codebook):
        folds = fold_numbers(groups, np.zeros_like(groups), _FOLDS, 0)
        for fold in np.unique(folds[judged]):
            tested = folds[judged] == fold
            apart = _held_out(rows, winners, folds == fold, judged[tested], plain)
            distances[tested] = np.maximum(distances[tested], apart)
    return int((max(limit(distances, REACH if plain else SHARED_REACH), _LEAST_LIMIT) * ONE) ** 2)
