"""The clusters of a map's units."""

import numpy as np
from scipy.cluster.hierarchy import fcluster
from scipy.sparse import coo_array

from neuroplane.methods.evaluation import nearest_units
from neuroplane_reference.formats import MAP_MAX, Indices, Words, to_float
from neuroplane_reference.grid import Grid


def units_by_rows(codebook: Words, rows: Words, winners: Indices, labels: Indices) -> Indices:
    """A unit joins the group of most of its rows or, if it has none, of the nearest row."""
    votes = np.zeros((len(codebook), labels.max() + 1))
    np.add.at(votes, (winners, labels), 1)
    nearest = nearest_units(np.clip(rows, 0, MAP_MAX), codebook)[:, 0]
    votes[np.arange(len(codebook)), labels[nearest]] += 0.5
    return np.asarray(votes.argmax(axis=1))


def units_by_ward(grid: Grid, codebook: Words, count: int) -> Indices:
    """`count` clusters, each in one piece on the grid."""
    from sklearn.cluster import ward_tree

    links = coo_array((np.ones(len(grid.edges[0])), grid.edges), (grid.units, grid.units))
    merges = ward_tree(to_float(codebook), connectivity=links.tocsr())[0]
    tree = np.column_stack([merges, np.arange(1.0, grid.units), np.full(grid.units - 1, 2)])
    return np.asarray(fcluster(tree, grid.units - count + 0.5, "distance"))


def numbered_by_size(clusters: Indices, winners: Indices) -> Indices:
    """From 1, for the cluster with the most rows."""
    clusters = np.unique(clusters, return_inverse=True)[1]
    sizes = np.bincount(clusters[winners], minlength=clusters.max() + 1)
    return np.asarray(np.argsort(np.argsort(-sizes, kind="stable"))[clusters] + 1)
