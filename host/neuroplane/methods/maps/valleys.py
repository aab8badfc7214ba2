"""Are two sets of rows two groups, or two parts of one cloud?

One cloud, whatever its shape, has no valley: between two places, it is at least as dense as the
thinner of them. So the rows are counted along the line that best parts the two sets.
"""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import gammaln, xlogy

from neuroplane_reference.formats import Floats, Indices

# Logarithms of likelihood ratios, which allow for the many valleys that are tried.
# benchmarks/map_clusters.py shows what they let through, and what they miss.
LEAST_VALLEY, LEAST_EVIDENCE = 3.0, 10.0
FEWEST_ROWS = 5

_DEEP = 0.6
"""A valley has at most this share of the density on either side."""
_FOLDS = 10
_SIDE_WIDTHS = np.array([0.6, 1.0, 1.6])
_GAPS = np.array([(a, b) for a in range(1, 16) for b in range(a + 2, 16)]) / 16


def _direction(counts: Floats, sums: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """Fisher's discriminant and its origin, for each of a stack of sums over the two sides."""
    means, columns = sums / counts[..., None], sums.shape[-1]
    rows = counts.sum(axis=1)[:, None, None]
    scatter = squares - sums.swapaxes(1, 2) @ means
    ridge = np.trace(scatter, axis1=1, axis2=2)[:, None, None] / rows + 1e-12
    apart = means[:, 1] - means[:, 0]
    lines = np.linalg.solve(scatter + ridge * np.eye(columns), apart[..., None])[..., 0]
    return lines / np.maximum((lines * apart).sum(axis=1, keepdims=True), 1e-300), means.mean(1)


def positions(points: Floats, second: np.ndarray, groups: Indices | None = None) -> Floats:
    """Along the line. With `groups`, each row is placed by a line that was fitted without it.

    A line that is fitted to many columns parts its own rows, whatever they are.
    """
    sides = np.stack([~second, second]).astype(float)
    counts, sums, squares = sides.sum(axis=1)[None], (sides @ points)[None], points.T @ points
    folds = np.zeros(len(points), int)
    if groups is not None:
        folds = np.unique(groups, return_inverse=True)[1] % _FOLDS
        held = folds == np.arange(_FOLDS)[:, None]
        held_sides = held[:, None] * sides
        counts, sums = np.maximum(counts - held_sides.sum(axis=2), 1), sums - held_sides @ points
        squares = squares - [part.T @ part for part in (points[rows] for rows in held)]
    lines, origins = _direction(counts, sums, squares)
    return np.asarray(((points - origins[folds]) * lines[folds]).sum(axis=1))


def valley(along: Floats, second: np.ndarray, weights: Floats) -> tuple[float, Floats]:
    """The evidence for the clearest valley between the two sides, and its ends."""
    order = np.argsort(along)
    line, below = along[order], np.append(0, weights[order].cumsum())

    def rows_within(ends: Floats) -> Floats:
        return np.asarray(np.diff(below[np.searchsorted(line, ends)])[:, 0])

    sides = line[~second[order]], line[second[order]]
    low, high = middles = [side[len(side) // 2] for side in sides]
    gaps, sure = low + (high - low) * _GAPS, np.full(len(_GAPS), np.inf)
    if high <= low:
        return 0.0, gaps[0]
    thin, width = rows_within(gaps)[:, None], np.diff(gaps)
    for side, middle in zip(sides, middles, strict=True):
        spread = max((side[-1 - len(side) // 6] - side[len(side) // 6]) / 2, (high - low) / 40)
        peaks = middle + np.outer(_SIDE_WIDTHS * spread, [-1, 1])
        thick = rows_within(peaks)
        share, both = width / (width + np.diff(peaks).T), np.maximum(thin + thick, 1e-9)
        # The likelihood ratio against an even density.
        ratio = xlogy(thin, thin / (both * share)) + xlogy(thick, thick / (both * (1 - share)))
        beside = (peaks[:, 1] <= gaps[:, :1]) | (peaks[:, 0] >= gaps[:, 1:])
        deep = thin * (1 - share) <= _DEEP * thick * share
        sure = np.minimum(sure, np.where(beside & deep, ratio, 0).max(axis=1))
    return float(sure.max()), gaps[sure.argmax()]


def two_bells(along: Floats, second: np.ndarray) -> float:
    """The evidence, for each row, that two bells fit better than one cloud, pointed or flat.

    A skewed cloud gives some too, so it only adds to a valley's.
    """
    bells = []
    for side in (along[second], along[~second]):
        spread = max(side.std(), 0.02 * along.std())
        height = len(side) / len(along) / (spread * np.sqrt(2 * np.pi))
        bells.append(np.log(height) - ((along - side.mean()) / spread) ** 2 / 2)
    clouds = [-np.log(np.ptp(along) * (1 + 2 / len(along)))]
    offsets = np.abs(along[:, None] - np.linspace(along.mean(), (along.min() + along.max()) / 2, 5))
    for power in (1, 2, 4, 8):
        width = (power * offsets.mean(axis=0).min()) ** (1 / power)
        offsets = offsets * offsets
        clouds.append(np.log(power / (2 * width)) - gammaln(1 / power) - 1 / power)
    return max(0.0, float(np.logaddexp(*bells).mean() - max(clouds)))


def freedom(points: Floats, second: np.ndarray) -> float:
    """How many directions are about as wide as the one that parts the sides.

    The search could have taken any of them, and each gives it about 1 of evidence for nothing.
    """
    centred, apart = points - points.mean(axis=0), points[second].mean(0) - points[~second].mean(0)
    width = ((centred @ apart) ** 2).sum() / (apart @ apart)
    return float(np.minimum(np.linalg.eigvalsh(centred.T @ centred) / width, 1).sum())


def bridged(points: Floats, along: Floats, gap: Floats) -> bool:
    """A bent cloud is thin along a line where it only runs straight, and no thinner in itself."""
    inside = (along > gap[0]) & (along < gap[1])
    if points.shape[1] == 1 or inside.sum() < 3 * FEWEST_ROWS:
        return False
    centred, line = points - points.mean(axis=0), (along - along.mean()) / along.std()
    across = centred - np.outer(line, line @ centred / len(line))
    widest = across @ np.linalg.eigh(across.T @ across)[1][:, -1]
    plane = np.column_stack([line, widest / max(widest.std(), 1e-12)])
    room = KDTree(plane).query(plane, [max(FEWEST_ROWS, len(plane) // 100)])[0][:, 0] ** 2
    sides = max(np.median(room[along <= gap[0]]), np.median(room[along >= gap[1]]))
    return bool(np.median(room[inside]) * 0.7 < sides)
