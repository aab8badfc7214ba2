"""How often a map has the right number of clusters: map_clusters.py [SEEDS]

The clusters come from the rows, and hardly depend on how long the map trains, so it trains briefly.
"""

import sys

import numpy as np
from numpy.random import Generator as Random
from scipy.spatial.distance import pdist
from sklearn.datasets import make_circles, make_moons

from neuroplane import SelfOrganizingMap


def mixed(random: Random, values: np.ndarray) -> np.ndarray:
    return values @ random.normal(size=(values.shape[1],) * 2)


def blobs(
    random: Random,
    sizes: list[int],
    columns: int,
    apart: float = 7,
    spreads: float | list[float] = 1,
) -> np.ndarray:
    """Normal groups, the nearest two of which have their centres `apart` deviations apart."""
    centres = max(
        (random.normal(size=(len(sizes), columns)) for _ in range(30)),
        key=lambda c: pdist(c).min() / pdist(c).max(),
    )
    centres *= apart / pdist(centres).min()
    spread = np.repeat(np.broadcast_to(spreads, len(sizes)), sizes)[:, None]
    return np.repeat(centres, sizes, axis=0) + spread * random.normal(size=(sum(sizes), columns))


def flags(random: Random, rows: int, columns: int) -> np.ndarray:
    return random.random((rows, columns)) < random.uniform(0.1, 0.5, columns)


def cigars(random: Random, count: int, columns: int) -> np.ndarray:
    values = random.normal(size=(200 * count, columns)) * [10, *[1] * (columns - 1)]
    values[:, 1] += np.arange(len(values)) % count * 6
    return values @ np.linalg.qr(random.normal(size=(columns, columns)))[0]


def bent(random: Random, rows: int) -> np.ndarray:
    x = random.uniform(-1, 1, rows)
    return np.column_stack([x, x**2, x**3]) + random.normal(0, 0.05, (rows, 3))


def ring(random: Random, rows: int) -> np.ndarray:
    a = random.uniform(0, 2 * np.pi, rows)
    return np.column_stack([np.cos(a), np.sin(a)]) + random.normal(0, 0.08, (rows, 2))


def shared(random: Random, rows: int, columns: int) -> np.ndarray:
    return random.normal(size=(rows, columns)) + random.normal(size=(rows, 1))


CASES = {
    "normal": (1, lambda r: r.normal(size=(300, 5))),
    "normal, long": (1, lambda r: r.normal(size=(2000, 2))),
    "correlated": (1, lambda r: mixed(r, r.normal(size=(400, 8)))),
    "uniform line": (1, lambda r: r.random((300, 1))),
    "uniform square, short": (1, lambda r: r.random((100, 2))),
    "uniform square": (1, lambda r: r.random((1000, 2))),
    "uniform cube": (1, lambda r: r.random((300, 5))),
    "uniform, sheared": (1, lambda r: mixed(r, r.random((500, 3)))),
    "skewed": (1, lambda r: r.lognormal(size=(400, 4))),
    "skewed, correlated": (1, lambda r: np.exp(shared(r, 500, 6))),
    "heavy-tailed": (1, lambda r: r.standard_t(2, (400, 5))),
    "tiny": (1, lambda r: r.normal(size=(20, 3))),
    "small": (1, lambda r: r.normal(size=(40, 8))),
    "small, uniform": (1, lambda r: r.random((40, 3))),
    "wide cloud": (1, lambda r: r.normal(size=(60, 200))),
    "wide, uniform": (1, lambda r: r.random((150, 30))),
    "with 0/1 columns": (1, lambda r: np.hstack([r.normal(size=(400, 3)), flags(r, 400, 3)])),
    "only 0/1 columns": (1, lambda r: flags(r, 500, 8) * 1.0),
    "correlated 0/1 columns": (1, lambda r: (shared(r, 500, 8) > 0) * 1.0),
    "with a category": (
        1,
        lambda r: np.hstack([r.normal(size=(600, 2)), np.eye(4)[r.integers(4, size=600)]]),
    ),
    "ratings": (1, lambda r: np.clip(shared(r, 500, 5).round(), -2, 2)),
    "counts": (1, lambda r: r.poisson(1.0, (500, 4)) * 1.0),
    "bent": (1, lambda r: bent(r, 600)),
    "ring": (1, lambda r: ring(r, 600)),
    "two": (2, lambda r: blobs(r, [150, 150], 4, 5)),
    "two, close": (2, lambda r: blobs(r, [400, 400], 4, 4)),
    "two, small": (2, lambda r: blobs(r, [15, 15], 3, 8)),
    "three": (3, lambda r: blobs(r, [60] * 3, 10, 6)),
    "unequal": (3, lambda r: blobs(r, [500, 80, 20], 5)),
    "unequal spreads": (3, lambda r: blobs(r, [150] * 3, 3, 9, [0.3, 1, 2])),
    "two, side by side": (2, lambda r: cigars(r, 2, 2)),
    "three, side by side": (3, lambda r: cigars(r, 3, 4)),
    "sheared": (4, lambda r: mixed(r, blobs(r, [100] * 4, 4))),
    "eight": (8, lambda r: blobs(r, [60] * 8, 2)),
    "twenty": (20, lambda r: blobs(r, [40] * 20, 6)),
    "wide groups": (3, lambda r: blobs(r, [25] * 3, 200, 14)),
    "among noise columns": (
        3,
        lambda r: np.hstack([blobs(r, [100] * 3, 2), r.normal(size=(300, 12))]),
    ),
    "beside 0/1 columns": (3, lambda r: np.hstack([blobs(r, [100] * 3, 3), flags(r, 300, 3)])),
    "in 0/1 columns": (
        2,
        lambda r: (r.random((300, 12)) < np.repeat([0.12, 0.88], 150)[:, None]) * 1.0,
    ),
    "heavy-tailed groups": (3, lambda r: blobs(r, [150] * 3, 4, 9, 0) + r.standard_t(3, (450, 4))),
    "moons": (2, lambda r: make_moons(400, noise=0.06, random_state=r.integers(999))[0]),
    "circles": (
        2,
        lambda r: make_circles(500, noise=0.04, factor=0.5, random_state=r.integers(999))[0],
    ),
}

seeds = int(sys.argv[1]) if sys.argv[1:] else 10
right: dict[bool, list[bool]] = {True: [], False: []}
for name, (truth, make) in CASES.items():
    tables = (make(np.random.default_rng(100 + seed)) for seed in range(seeds))
    found = [int(SelfOrganizingMap(epochs=20).fit(each).clusters_.max()) for each in tables]
    right[truth == 1] += [each == truth for each in found]
    wrong = [each for each in found if each != truth]
    print(f"| {name} | {truth} | {seeds - len(wrong)} of {seeds} | {wrong or ''} |", flush=True)
for kind, hits in zip(("Single clouds", "True groups"), right.values(), strict=True):
    print(f"{kind}: {sum(hits)} of {len(hits)} right")
