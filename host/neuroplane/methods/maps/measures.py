"""What is measured on a trained map. Nothing here holds a rows-by-units matrix."""

import numpy as np
import pandas as pd

from neuroplane.methods.evaluation import nearest_units
from neuroplane_reference.formats import Floats, Indices, Words, to_float
from neuroplane_reference.grid import Grid

_ROWS_AT_A_TIME = 1 << 14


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
