"""Do repeated measurements of one specimen agree?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from neuroplane_reference.formats import Floats, Indices


@dataclass(frozen=True)
class Agreement:
    table: pd.DataFrame
    """For each specimen: its replicates, its cluster, and how many of them fall in it."""
    outliers: Indices
    """The rows that fall outside their specimen's cluster."""
    together: float | None
    """The share of pairs of replicates that share a cluster, if there are any."""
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
        together=_pairs(cells["size"]) / pairs if (pairs := _pairs(replicates)) else None,
        by_chance=_pairs(rows.groupby("cluster").size()) / max(1, len(rows) * (len(rows) - 1) // 2),
    )
