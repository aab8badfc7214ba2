"""The clusters of a map's units."""

import numpy as np
from scipy.cluster.hierarchy import fcluster
from scipy.sparse import coo_array

from neuroplane.data.splitting import subsample
from neuroplane.methods.evaluation import nearest_units
from neuroplane_reference.formats import Indices, Words, to_float
from neuroplane_reference.grid import Grid

from .groups import find_groups

_GROUPED_ROWS = 2000


def _by_rows(codebook: Words, rows: Words, winners: Indices, groups: Indices) -> Indices:
    """A unit joins the group of most of its rows or, if it has none, of the nearest row."""
    sample = subsample(_GROUPED_ROWS, np.arange(len(rows)))
    labels = find_groups(to_float(rows[sample]), groups[sample])
    votes = np.zeros((len(codebook), labels.max() + 1))
    np.add.at(votes, (winners[sample], labels), 1)
    votes[np.arange(len(codebook)), labels[nearest_units(rows[sample], codebook)[:, 0]]] += 0.5
    return np.asarray(votes.argmax(axis=1))


def _by_ward(grid: Grid, codebook: Words, count: int) -> Indices:
    """Each cluster is in one piece on the grid."""
    from sklearn.cluster import ward_tree

    links = coo_array((np.ones(len(grid.edges[0])), grid.edges), (grid.units, grid.units))
    merges = ward_tree(to_float(codebook), connectivity=links.tocsr())[0]
    tree = np.column_stack([merges, np.arange(1.0, grid.units), np.full(grid.units - 1, 2)])
    return np.asarray(fcluster(tree, grid.units - count + 0.5, "distance"))


def cluster_units(
    grid: Grid, codebook: Words, rows: Words, winners: Indices, groups: Indices, count: int | None
) -> Indices:
    """Numbered from 1 by the rows that they hold. Without `count`, the rows' own groups."""
    cut = _by_ward(grid, codebook, count) if count else _by_rows(codebook, rows, winners, groups)
    cut = np.unique(cut, return_inverse=True)[1]
    by_size = np.argsort(-np.bincount(cut[winners], minlength=cut.max() + 1), kind="stable")
    return np.asarray(np.argsort(by_size)[cut] + 1)
