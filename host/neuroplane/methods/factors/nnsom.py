"""NNSOM's map, of the factors and the network's output together, and its cluster centres."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from neuroplane.methods.maps.plan import Plan
from neuroplane.methods.training import Trainer
from neuroplane_reference.formats import MAP_MAX, Floats, Indices, Words, quantise, to_float
from neuroplane_reference.grid import Grid

GRID = Grid(35, 35)
BINS = 10
MOST_MAPPED = 16
"""Of the features, the strongest. Among more, distances would be mostly noise."""

_RATE, _RADIUS, _EPOCHS, _MOST_STEPS = 0.009, 1.45, 600, 2_000_000
# The paper's centres have 1,000 of its 10,940 rows within 0.4 spacings.
_PAPER_ROWS, _CENTRE_SHARE, _CENTRE_SPACINGS = 10_940, 1000 / 10_940, 0.4


@dataclass(frozen=True, eq=False)
class FactorMap:
    """Places are (top factor, network's output), each within 0..1."""

    units: Floats
    centres: np.ndarray
    winners: Indices
    boundary: float

    def centre_counts(self) -> tuple[Indices, Indices]:
        """The centres above and below the boundary, in each tenth of the factor's range."""
        above, below = (
            np.histogram(self.units[self.centres & side, 0], BINS, (0, 1))[0]
            for side in (self.units[:, 1] > self.boundary, self.units[:, 1] <= self.boundary)
        )
        return above, below


def _centres(units: Floats, rows: Floats) -> np.ndarray:
    """Where rows are spread more evenly than the paper's, the denser half of the units."""
    radius = _CENTRE_SPACINGS / (GRID.columns - 1) * max(1, _PAPER_ROWS / len(rows)) ** 0.5
    near = KDTree(rows).query_ball_point(units, radius, return_length=True)
    typical = np.median(near[near > 0]) if near.any() else 1
    return np.asarray(near >= min(_CENTRE_SHARE * len(rows), typical))


def factor_map(
    trainer: Trainer,
    factors: Words,
    levels: Floats,
    boundary: float,
    top: int,
    epochs: int | None,
    seed: int,
) -> FactorMap:
    """`factors` lie in 0..1, and `top` is the column of the one to draw."""
    low, span = levels.min(), np.ptp(levels) or 1.0
    rows = np.column_stack([factors, quantise((levels - low) / span)])
    codebook = np.tile(rows.mean(axis=0).round().astype(np.int16), (GRID.units, 1))
    codebook[:, [top, -1]] = np.clip(quantise(GRID.coordinates / (GRID.columns - 1)), 0, MAP_MAX)
    steps = min(_EPOCHS * len(rows), _MOST_STEPS) if epochs is None else epochs * len(rows)
    job = Plan.straight(_RATE, (_RADIUS, _RADIUS)).job(rows, GRID, "step", steps, seed)
    (codebook,) = trainer.codebooks(job, codebook, [steps])
    trainer.record(codebook)
    units = to_float(codebook[:, [top, -1]])
    centres = _centres(units, to_float(rows[:, [top, -1]]))
    return FactorMap(
        units, centres, trainer.device.winners(GRID, codebook, rows), float((boundary - low) / span)
    )
