"""How good predictions are, and the quadratic response surface that they are set beside."""

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix, r2_score
from sklearn.preprocessing import PolynomialFeatures

from neuroplane.data.splitting import subsample
from neuroplane_reference.formats import Floats

# Beyond this many terms the cross products are left out, and beyond so many cells, some rows.
_MOST_TERMS, _MOST_CELLS = 1500, 20_000_000


def r_squared(actual: Floats, predicted: Floats) -> float | None:
    """None where it has no meaning: the actual values do not vary."""
    return float(r2_score(actual, predicted)) if np.ptp(actual) > 0 else None


def _terms(rows: Floats) -> Floats:
    if rows.shape[1] * (rows.shape[1] + 1) // 2 > _MOST_TERMS:
        return np.column_stack([np.ones(len(rows)), rows, rows**2])
    return np.asarray(PolynomialFeatures(2).fit_transform(rows))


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
    codes = (pd.Index(classes).get_indexer(labels) for labels in (actual, predicted))
    return pd.DataFrame(confusion_matrix(*codes, labels=range(len(classes))), classes, classes)
