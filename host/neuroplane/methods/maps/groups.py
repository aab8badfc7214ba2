"""Finds the groups among rows: cuts them into pieces, and joins those that no valley parts."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from neuroplane.data.principal import principal_axes
from neuroplane_reference.formats import Floats, Indices
from neuroplane_reference.sampling import seeded_bytes

from . import valleys

_MOST_COMPONENTS = 20
_PIECES, _SPHERED_PIECES = (48, 20, 9, 5, 3, 2), (20, 9, 5, 3, 2)
_ISLAND_NEIGHBOURS = 12
_TESTED_NEIGHBOURS = 4
_FLAG_NOISE, _MOST_STEPS = 0.45, 100
_MOST_REPLICATES = 3


def _untied(column: Floats, noise: Floats) -> Floats:
    """Equal values are spread half way to the next ones, so that rounding leaves no gaps."""
    levels, level, counts = np.unique(column, return_inverse=True, return_counts=True)
    steps = np.pad(np.diff(levels), 1, "edge")
    spread = column - steps[level] / 2 + noise * (steps[level] + steps[level + 1]) / 2
    return np.where(counts[level] > 1, spread, column)


def _levels(rows: Floats) -> Indices:
    return np.asarray(np.count_nonzero(np.diff(np.sort(rows, axis=0), axis=0), axis=0) + 1)


def blurred(rows: Floats) -> Floats:
    """With noise on the columns that come in steps, which would part any table.

    It takes several 0/1 columns that agree to make a valley through it.
    """
    # Not seed 0, whose numbers a generated table may well be made of.
    random = np.random.default_rng(list(seeded_bytes(0, "blur", 16)))
    levels, noisy = _levels(rows), rows.copy()
    for column in np.flatnonzero((levels > 2) & (levels <= _MOST_STEPS)):
        noisy[:, column] = _untied(rows[:, column], random.random(len(rows)))
    flags = (rows > rows.min(axis=0))[:, levels == 2].astype(float)
    # The columns of one category change two at a time.
    steps = np.where((flags.T @ flags == 0).any(axis=0), 2**0.5, 1) * np.ptp(rows, 0)[levels == 2]
    noisy[:, levels == 2] += steps * random.normal(0, _FLAG_NOISE, flags.shape)
    return noisy


def _spaces(rows: Floats) -> Iterator[Floats]:
    """The leading components of the numbers, and of the 0/1 columns, which would bury them."""
    levels, noisy = _levels(rows), blurred(rows)
    for columns in (levels > 2, levels == 2):
        if columns.any():
            space = noisy[:, columns]
            mean, axes, spreads = principal_axes(space, min(_MOST_COMPONENTS, len(rows) // 4))
            yield (space - mean) @ axes[spreads > 1e-3 * spreads[0]].T


def _means(points: Floats, labels: Indices) -> Floats:
    sizes = np.bincount(labels)
    sums = np.add.reduceat(points[np.argsort(labels, kind="stable")], sizes.cumsum() - sizes)
    return np.asarray(sums / sizes[:, None])


def _renumbered(labels: Indices) -> Indices:
    return np.asarray(np.cumsum(np.bincount(labels) > 0)[labels] - 1)


def _k_means(points: Floats, labels: Indices) -> Indices:
    for _ in range(8):
        means = _means(points, _renumbered(labels))
        labels = ((means**2).sum(axis=1) - 2 * points @ means.T).argmin(axis=1)
    return _renumbered(labels)


@dataclass
class _Cloud:
    points: Floats
    groups: Indices
    weights: Floats

    def parted(self, labels: Indices, first: int, other: int) -> float:
        """The evidence for two groups, or 0. The floor of their valley becomes their border."""
        rows = np.flatnonzero((labels == first) | (labels == other))
        points, second, weights = self.points[rows], labels[rows] == other, self.weights[rows]
        for groups in (None, self.groups[rows]):
            if min(weights[second].sum(), weights[~second].sum()) < valleys.FEWEST_ROWS:
                return 0
            along = valleys.positions(points, second, groups)
            sure, gap = valleys.valley(along, second, weights)
            if sure < valleys.LEAST_VALLEY:
                return 0
            if groups is None:
                second = along > gap.mean()
        sure += weights.sum() * valleys.two_bells(along, second) - valleys.freedom(points, second)
        if sure < valleys.LEAST_EVIDENCE or valleys.bridged(points, along, gap):
            return 0
        labels[rows] = np.where(second, other, first)
        return sure

    def separations(self, labels: Indices) -> Floats:
        """The distance between each two pieces' means, over their spreads in that direction."""
        means, sizes = _means(self.points, labels), np.bincount(labels)
        offsets = self.points - means[labels]
        along = offsets @ means.T
        along -= along[np.arange(len(labels)), labels, None]
        squares = ((means[:, None] - means) ** 2).sum(axis=2)
        # A piece of a few rows takes its spread from the others.
        variances = _means(along**2, labels) * sizes[:, None] + 3 * squares * offsets.var()
        spreads = np.sqrt(variances / (sizes[:, None] + 3))
        return np.asarray(squares / np.maximum(spreads + spreads.T, 1e-300))

    def joined(self, labels: Indices) -> tuple[Indices, float]:
        """The groups that are left, and the least evidence for two of them."""
        sure = np.zeros((labels.max() + 1,) * 2)
        while len(sure) > 1:
            apart = self.separations(labels)
            near = apart.argsort(axis=1).argsort(axis=1) <= _TESTED_NEIGHBOURS
            pairs = np.argwhere(np.triu(near | near.T, 1) & (sure == 0))
            for first, other in pairs[np.argsort(apart[tuple(pairs.T)], kind="stable")]:
                sure[first, other] = self.parted(labels, first, other)
                if not sure[first, other]:
                    break
            else:
                return labels, sure[sure > 0].min()
            labels = _renumbered(np.where(labels == other, first, labels))
            sure[first] = sure[:, first] = 0
            sure = np.delete(np.delete(sure, other, 0), other, 1)
        return labels, 0.0

    def split(self) -> Indices:
        """The most groups that any start leaves. Sphering shows those that lie side by side."""
        best, most = np.zeros(len(self.points), np.int64), (1, 0.0)
        sphered = self.points / np.maximum(self.points.std(axis=0), 1e-12)
        for space, counts in ((self.points, _PIECES), (sphered, _SPHERED_PIECES)):
            tree = ward(space)
            for count in counts:
                if most[0] <= count <= self.weights.sum() / valleys.FEWEST_ROWS:
                    labels, sure = self.joined(_k_means(space, fcluster(tree, count, "maxclust")))
                    if (merit := (int(labels.max()) + 1, round(sure, 6))) > most:
                        best, most = labels, merit
        return best

    def islands(self) -> Indices:
        """Sets that hold all their rows' nearest neighbours are groups, whatever their shape."""
        count = len(self.points)
        wanted = min(count, round(_ISLAND_NEIGHBOURS / self.weights.mean()) + 1)
        nearest = KDTree(self.points).query(self.points, wanted)[1].ravel()
        links = coo_array((np.ones(len(nearest)), (np.repeat(np.arange(count), wanted), nearest)))
        return np.asarray(connected_components(links, directed=False)[1])

    def labels(self) -> Indices:
        islands, labels = self.islands(), np.full(len(self.points), -1)
        for rows in islands == np.unique(islands)[:, None]:
            island = _Cloud(self.points[rows], self.groups[rows], self.weights[rows])
            labels[rows] = labels.max() + 1 + island.split()
        return labels


def find_groups(rows: Floats, groups: Indices) -> Indices:
    """Each row's group, from 0. Rows that share a number in `groups` are replicates."""
    weights = 1 / np.minimum(np.bincount(groups)[groups], _MOST_REPLICATES)
    found = [np.zeros(len(rows), np.int64)]
    if weights.sum() >= 2 * valleys.FEWEST_ROWS:
        found += [_Cloud(points, groups, weights).labels() for points in _spaces(rows)]
    return max(found, key=np.max)
