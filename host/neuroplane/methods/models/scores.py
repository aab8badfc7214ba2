"""How good predictions are, and the quadratic response surface that they are set beside."""

import numpy as np
import pandas as pd

from neuroplane.data.splitting import subsample
from neuroplane_reference.formats import Floats

# Beyond this many terms the cross products are left out, and beyond so many cells, some rows.
_MOST_TERMS, _MOST_CELLS = 1500, 20_000_000


def r_squared(actual: Floats, predicted: Floats) -> float | None:
    """None where it has no meaning: the actual values do not vary."""
    spread = ((actual - actual.mean()) ** 2).sum() if len(actual) else 0
    return float(1 - ((actual - predicted) ** 2).sum() / spread) if spread > 0 else None


def _terms(rows: Floats) -> Floats:
    first, second = np.triu_indices(rows.shape[1])
    if len(first) > _MOST_TERMS:
        first = second = np.arange(rows.shape[1])
    return np.column_stack([np.ones(len(rows)), rows, rows[:, first] * rows[:, second]])


def quadratic_surface(known: Floats, responses: Floats, asked: Floats) -> Floats:
    """The least-squares second-order polynomial through the known rows, at the rows asked about."""
    most = _MOST_CELLS // _terms(known[:1]).shape[1]
    used = subsample(most, np.arange(len(known)))
    coefficients = np.linalg.lstsq(_terms(known[used]), responses[used], rcond=1e-10)[0]
    return np.vstack(
        [_terms(asked[at : at + most]) @ coefficients for at in range(0, len(asked), most)]
    )


def confusion(actual: np.ndarray, predicted: np.ndarray, classes: list[object]) -> pd.DataFrame:
    """Rows are the actual classes, and columns the predicted ones."""
    return pd.crosstab(actual, predicted).reindex(index=classes, columns=classes, fill_value=0)
