"""How large a good row's distance may be."""

import numpy as np
import pandas as pd

from neuroplane.data.splitting import subsample
from neuroplane.methods.evaluation import nearest_units
from neuroplane.methods.maps.measures import distances_to
from neuroplane_reference.formats import Floats, Indices, Words

# How far a fence stands beyond the 90th percentile, in distances from the median to it. With an
# exponential tail, 3 good rows in 1,000 pass the first. The second is for one check of several.
REACH, SHARED_REACH = 2.0, 3.0
FEWEST_ROWS = 10

_MOST_PASSING = 0.02
_REFERENCES_A_NEIGHBOUR = 200


def fence(distances: Floats, reach: float) -> float:
    """It starts from the lower distances and takes in the others as far as they follow on.

    So odd rows, up to about a tenth of all, do not raise it.
    """
    ordered, rows = np.sort(distances), len(distances)
    within = rows - min(rows // 5, max(10, rows // 20))
    while True:
        middle, upper = np.quantile(ordered[:within], [0.5, 0.9])
        found = float(upper + reach * (upper - middle))
        if (reached := int(np.searchsorted(ordered, found, "right"))) <= within:
            return found
        within = reached


def limit(distances: Floats, reach: float) -> float:
    """From the held-out distances of good rows. Whatever their tail, few of them pass it."""
    return max(fence(distances, reach), float(np.quantile(distances, 1 - _MOST_PASSING)))


def independent(groups: Indices) -> Indices:
    """The groups to hold out together. Of a few specimens, each row counts by itself."""
    return groups if groups.max() + 1 >= FEWEST_ROWS else np.arange(len(groups))


def isolated(rows: Words, groups: Indices) -> np.ndarray:
    """Which rows lie far from all but a few others, their own replicates aside."""
    firsts = np.unique(groups, return_index=True)[1]
    if len(firsts) < FEWEST_ROWS:
        return np.zeros(len(rows), bool)
    rank = int(np.clip(min(len(firsts) // 6, 15_000 // len(rows)), 2, 5))
    references = subsample(_REFERENCES_A_NEIGHBOUR * rank, firsts)
    # Halved, because two rows may lie beyond opposite ends of the range.
    halves = rows >> 1
    nearest = nearest_units(halves[references], halves, rank + 1)
    own = (groups[references][nearest[:, :rank]] == groups[:, None]).any(axis=1)
    distances = distances_to(halves[references], halves, nearest[:, -2:][range(len(own)), own * 1])
    # In a table of categories, most rows have equals and the others are merely rare.
    if (distances > 0).sum() < FEWEST_ROWS:
        return np.zeros(len(rows), bool)
    return distances > fence(distances[distances > 0], REACH)


def verdicts(oddness: Floats, reasons: list[str]) -> pd.DataFrame:
    """`oddness` is a distance over its limit. `reasons` are those of the rows beyond 1."""
    texts = np.full(len(oddness), "", object)
    texts[oddness > 1] = reasons
    return pd.DataFrame({"oddness": oddness, "outlier": (oddness > 1) * 1, "reason": texts})
