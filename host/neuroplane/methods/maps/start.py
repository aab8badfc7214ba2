"""A map's size and first weights."""

import numpy as np

from neuroplane.data.principal import principal_axes
from neuroplane_reference.formats import MAP_MAX, Words, quantise, to_float
from neuroplane_reference.grid import Grid
from neuroplane_reference.sampling import seeded_words

_LARGEST_DEFAULT = 1600
_PCA_SPREADS = 1.5


def default_shape(rows: Words, even_rows: bool) -> tuple[int, int]:
    """About 5 sqrt(rows) units, as much wider than tall as the data is, up to twice."""
    units = min(_LARGEST_DEFAULT, 5 * len(rows) ** 0.5)
    spreads = principal_axes(to_float(rows), 2)[2]
    aspect = np.clip(spreads[0] / max(spreads[-1], 1e-12), 1, 2)
    height = max(2, round((units / aspect) ** 0.5))
    height += height % 2 if even_rows else 0
    return height, max(2, round(units / height))


def pca_start(rows: Words, grid: Grid) -> Words:
    """A flat sheet in the principal plane, with the grid's longer side along the first axis."""
    mean, axes, spreads = principal_axes(to_float(rows), 2)
    extent = np.ptp(grid.coordinates, axis=0)
    sheet = (grid.coordinates - grid.coordinates.mean(axis=0)) / np.maximum(extent / 2, 1e-12)
    sheet = sheet[:, np.argsort(-extent, kind="stable")][:, : len(axes)]
    return np.clip(quantise(mean + _PCA_SPREADS * (sheet * spreads) @ axes), 0, MAP_MAX)


def random_start(rows: Words, grid: Grid, seed: int) -> Words:
    """Random rows, each nudged so that no two units start alike."""
    draws = seeded_words(seed, "units", 2 * grid.units, 2**14).astype(np.int64).reshape(2, -1)
    chosen = rows[(draws[0] * (2**15 + 1) + draws[1]) % len(rows)]
    nudges = seeded_words(seed, "nudges", chosen.size, MAP_MAX // 100).reshape(chosen.shape)
    return np.clip(chosen + nudges, 0, MAP_MAX)
