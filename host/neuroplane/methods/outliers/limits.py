"""How large a good row's distance may be."""

import numpy as np
import pandas as pd

from neuroplane_reference.formats import Floats, Indices

# How far a fence stands beyond the 90th percentile, in distances from the median to it. With an
# exponential tail, 3 good rows in 1,000 pass the first. The second is for one check of several.
REACH, SHARED_REACH = 2.0, 3.0
FEWEST_ROWS = 10

_MOST_PASSING = 0.02
_STEEPEST_TAIL, _TAIL_POWER = 2.5, 1.25


def fence(distances: Floats, reach: float) -> float:
    """It starts from the lower distances and takes in the others as far as they follow on.

    So odd rows, up to about a tenth of all, do not raise it.
    """
    ordered, rows = np.sort(distances), len(distances)
    within = rows - min(rows // 5, max(10, rows // 20))
    while True:
        middle, upper = np.quantile(ordered[:within], [0.5, 0.9])
        # A heavy tail goes on by factors, where a light one goes on by steps.
        factor = min(upper / middle, _STEEPEST_TAIL) if middle else 1
        found = float(max(upper + reach * (upper - middle), upper * factor**_TAIL_POWER))
        if (reached := int(np.searchsorted(ordered, found, "right"))) <= within:
            return found
        within = reached


def limit(distances: Floats, good: np.ndarray, reach: float) -> float:
    """From held-out distances. Whatever their tail, few of the `good` rows pass it."""
    return max(
        fence(distances, reach),
        float(np.quantile(distances[good], 1 - _MOST_PASSING, method="higher")),
    )


def independent(groups: Indices) -> Indices:
    """The groups to hold out together. Of a few specimens, each row counts by itself."""
    return groups if groups.max() + 1 >= FEWEST_ROWS else np.arange(len(groups))


def verdicts(oddness: Floats, reasons: np.ndarray) -> pd.DataFrame:
    """`oddness` is a distance over its limit, or NaN where there is no limit."""
    return pd.DataFrame({"oddness": oddness, "outlier": (oddness > 1) * 1, "reason": reasons})
