"""Do repeated measurements of one specimen agree?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from neuroplane_reference.formats import Floats, Indices


@dataclass(frozen=True)
class Agreement:
    table: pd.DataFrame
    """For each specimen: its replicates, its cluster, and how many of them fall in it."""
    outliers: Indices
    """The rows that fall outside their specimen's cluster."""
    together: float
    """The share of pairs of replicates that share a cluster."""
    by_chance: float
    """The same for any two rows."""


def _pairs(counts: pd.Series) -> int:
    return int((counts * (counts - 1) // 2).sum())


def agreement(specimens: np.ndarray, clusters: Indices, distances: Floats) -> Agreement:
    """A specimen belongs to the cluster with most of its rows; on a tie, that of its best fit."""
    rows = pd.DataFrame(
        {"specimen": specimens, "cluster": clusters, "distance": distances}
    ).dropna()
    cells = rows.groupby(["specimen", "cluster"], sort=False)["distance"].agg(["size", "min"])
    home = (
        cells.sort_values(["size", "min"], ascending=[False, True])
        .reset_index()
        .drop_duplicates("specimen")
    )
    home = home.set_index("specimen").loc[rows["specimen"].unique()]
    replicates = rows.groupby("specimen", sort=False).size()
    table = pd.DataFrame(
        {"replicates": replicates, "cluster": home["cluster"], "in_cluster": home["size"]}
    )
    return Agreement(
        table=table.rename_axis("specimen").reset_index(),
        outliers=rows.index[rows["cluster"] != rows["specimen"].map(home["cluster"])].to_numpy(),
        together=_pairs(cells["size"]) / max(1, _pairs(replicates)),
        by_chance=_pairs(rows.groupby("cluster").size()) / max(1, len(rows) * (len(rows) - 1) // 2),
    )


def nearest_is_replicate(specimens: np.ndarray, points: Floats) -> float | None:
    """Of the rows that have a replicate, the share whose nearest other row is one."""
    codes = pd.factorize(specimens)[0]
    asked = np.flatnonzero((codes >= 0) & (np.bincount(codes + 1)[codes + 1] > 1))
    if not len(asked):
        return None
    asked = asked[:: len(asked) // 5000 + 1]
    first, second = KDTree(points).query(points[asked], 2)[1].T
    return float((codes[np.where(first == asked, second, first)] == codes[asked]).mean())
