"""How far a map unit moves, by its grid distance from the winner, as tables of integers.

A unit's factor is kernel[(row term + column term) * inverse squared radius >> GRID_SHIFT], so the
radius changes with one word and the tables stay as they are.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .formats import ACTIVATION_SHIFT, GRID_SHIFT, ONE, WORD_MAX, Floats, Indices, Words, quantise
from .grid import Grid
from .tables import tabulate

SHAPES = ("gaussian", "bubble", "step")
STEP_NEIGHBOUR_SHARE = 0.3
MIN_RADIUS, MAX_RADIUS = 0.25, 64.0

_LARGEST_TERM = WORD_MAX // 2
_GAUSSIAN_SCALE = 8192
_EDGE = 16384


def weight(shape: str, squared_distance: Floats, radius: float) -> Floats:
    """The function that the tables stand for."""
    if shape == "gaussian":
        return np.exp(-squared_distance / (2 * radius**2))
    share = STEP_NEIGHBOUR_SHARE if shape == "step" else 1.0
    return np.where(squared_distance == 0, 1.0, share * (squared_distance <= radius**2))


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    grid: Grid
    kernel: Words
    sharp: bool
    """Distances then count 2 d**2 - 1: negative for the winner, and never on the edge."""

    def row_terms(self, offsets: Indices) -> Words:
        return self._terms(self.grid.row_term(offsets)) - np.int16(self.sharp)

    def column_terms(self, offsets: Indices) -> Words:
        return self._terms(self.grid.column_term(offsets))

    def rows_reached(self, inverse_squared_radii: Words) -> int:
        """How many rows above or below the winner's can have a unit that moves."""
        middle = len(self.kernel) // 2
        distances = self.row_terms(np.arange(self.grid.rows)).astype(np.int64)
        indices = distances * int(inverse_squared_radii.min()) >> GRID_SHIFT >> ACTIVATION_SHIFT
        last_moving = np.flatnonzero(self.kernel)[-1] - middle
        return int(np.flatnonzero(np.minimum(indices, middle - 1) <= last_moving)[-1])

    def _terms(self, squares: Floats) -> Words:
        # A hexagonal grid's two terms end in 3/4 and 1/4 together, so their sum stays exact.
        return np.minimum(np.rint(squares) * (1 + self.sharp), _LARGEST_TERM).astype(np.int16)


def neighbourhood(grid: Grid, shape: str, radii: ArrayLike) -> tuple[Neighbourhood, Words]:
    """The tables for `shape`, and the inverse square of each radius in their scale."""
    squares = np.clip(np.atleast_1d(radii), MIN_RADIUS, MAX_RADIUS).astype(float) ** 2
    per_word = ONE << GRID_SHIFT
    if shape == "gaussian":
        scale = min(_GAUSSIAN_SCALE, WORD_MAX * squares.min())
        kernel = tabulate(lambda x: weight(shape, np.maximum(x, 0) * per_word / scale, 1))
        kernel[len(kernel) // 2] = ONE
        return Neighbourhood(grid, kernel, sharp=False), quantise(scale / squares, 0)
    kernel = tabulate(lambda x: weight(shape, np.maximum(x, 0) * per_word / _EDGE, 1))
    inverses = _EDGE / np.maximum(2 * np.floor(squares), 0.5)
    return Neighbourhood(grid, kernel, sharp=True), quantise(inverses, 0)
