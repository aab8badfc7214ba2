"""Settings of the factors at which to ask a model."""

import numpy as np
import pandas as pd

from neuroplane.data.splitting import seeded_order
from neuroplane.data.tables import Table
from neuroplane.data.tables.features import NUMBER, feature_names
from neuroplane_reference.formats import Floats

_SETTINGS = 8500
_FEWEST_GRID_LEVELS = 5


def _levels(values: Floats, numeric: bool, count: int) -> Floats:
    """A factor with few values keeps them; one with more is stepped evenly through its range."""
    distinct = np.unique(values[~np.isnan(values).any(axis=1)], axis=0)
    if not len(distinct):
        return values[:1]
    if not numeric or len(distinct) <= _FEWEST_GRID_LEVELS:
        return distinct
    return np.linspace(distinct[0], distinct[-1], count)


def sweep(table: Table, seed: int = 0) -> pd.DataFrame:
    """A full grid for up to five factors, and a Latin hypercube for more."""
    count = min(int(_SETTINGS ** (1 / len(table.encoding)) - 1), 200)
    gridded = count >= _FEWEST_GRID_LEVELS
    levels = [
        _levels(
            table.features[names].to_numpy(),
            feature.kind == NUMBER,
            count if gridded else _SETTINGS,
        )
        for feature, names in zip(table.encoding, feature_names(table.encoding), strict=True)
    ]
    shape = [len(each) for each in levels]
    if gridded and np.prod(shape, dtype=float) <= 2 * _SETTINGS:
        picks = list(np.indices(shape).reshape(len(shape), -1))
    else:
        picks = [
            seeded_order(seed, f"sweep/{n}", _SETTINGS) * size // _SETTINGS
            for n, size in enumerate(shape)
        ]
    return pd.DataFrame(
        np.hstack([each[pick] for each, pick in zip(levels, picks, strict=True)]),
        columns=table.features.columns,
    )
