"""What is measured on a trained map. Nothing here holds a rows-by-units matrix."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster
from scipy.sparse import coo_array

from neuroplane.data.splitting import subsample
from neuroplane.methods.evaluation import nearest_units
from neuroplane_reference.formats import Floats, Indices, Words, to_float
from neuroplane_reference.grid import Grid

_ROWS_AT_A_TIME = 1 << 14
_MOST_CLUSTERS = 12
_SILHOUETTE_ROWS = 600


def positions(grid: Grid, units: Indices) -> pd.DataFrame:
    return pd.DataFrame({"unit_row": units // grid.columns, "unit_col": units % grid.columns})


def distances_to(codebook: Words, rows: Words, winners: Indices) -> Floats:
    starts = range(0, len(rows), _ROWS_AT_A_TIME)
    pieces = (slice(first, first + _ROWS_AT_A_TIME) for first in starts)
    return np.concatenate(
        [
            np.linalg.norm(to_float(rows[at]) - to_float(codebook[winners[at]]), axis=1)
            for at in pieces
        ]
    )


def errors(grid: Grid, codebook: Words, rows: Words) -> tuple[float, float]:
    """The mean distance to the winner, and the share of rows whose runner-up is not beside it."""
    nearest = nearest_units(codebook, rows, 2)
    torn = ~grid.are_neighbours(nearest[:, 0], nearest[:, 1])
    return float(distances_to(codebook, rows, nearest[:, 0]).mean()), float(torn.mean())


def u_matrix(grid: Grid, codebook: Words) -> Floats:
    """Each unit's mean distance to those that share a side with it."""
    first, second = grid.edges
    lengths = distances_to(codebook, codebook[first], second)
    ends = np.concatenate([first, second])
    return np.bincount(ends, np.tile(lengths, 2), grid.units) / np.bincount(
        ends, minlength=grid.units
    )


def cluster_units(grid: Grid, codebook: Words, winners: Indices, count: int | None) -> Indices:
    """Ward's clusters, each in one piece on the grid, numbered from 1 by the rows that they hold.

    Without `count`, the number with the best silhouette is taken.
    """
    from sklearn.cluster import ward_tree
    from sklearn.metrics import pairwise_distances, silhouette_score

    vectors = to_float(codebook)
    links = coo_array((np.ones(len(grid.edges[0])), grid.edges), (grid.units, grid.units))
    merges = ward_tree(vectors, connectivity=links.tocsr())[0]
    tree = np.column_stack([merges, np.arange(1.0, grid.units), np.full(grid.units - 1, 2)])
    counts = [count] if count else range(2, min(_MOST_CLUSTERS, grid.units) + 1)
    cuts = [fcluster(tree, grid.units - each + 0.5, "distance") for each in counts]
    sample = winners[subsample(_SILHOUETTE_ROWS, np.arange(len(winners)))]
    distances = pairwise_distances(vectors[sample])

    def clarity(cut: Indices) -> float:
        valid = 1 < len(set(cut[sample])) < len(sample)
        return (
            round(silhouette_score(distances, cut[sample], metric="precomputed"), 9)
            if valid
            else -1
        )

    cut = max(cuts, key=clarity) - 1
    by_size = np.argsort(-np.bincount(cut[winners], minlength=cut.max() + 1), kind="stable")
    return np.asarray(np.argsort(by_size)[cut] + 1)
