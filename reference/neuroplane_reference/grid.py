"""The grid that a map's units lie on. Units are numbered row by row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .formats import Floats, Indices

_HEX_ROW_SPACING_SQUARED = 0.75


@dataclass(frozen=True)
class Grid:
    """Neighbours are one apart. On a hexagonal grid, odd rows are shifted right by a half."""

    rows: int
    columns: int
    hexagonal: bool = False
    toroidal: bool = False

    def __post_init__(self) -> None:
        if min(self.rows, self.columns) < 1:
            raise ValueError(f"a grid has at least one row and column, got {self}")
        if self.hexagonal and self.toroidal and self.rows % 2:
            raise ValueError(f"a hexagonal torus needs an even number of rows, got {self.rows}")

    @property
    def units(self) -> int:
        return self.rows * self.columns

    @property
    def ticks(self) -> int:
        """Positions along a row count halves on a hexagonal grid: this many to a column."""
        return 2 if self.hexagonal else 1

    @cached_property
    def positions(self) -> tuple[Indices, Indices]:
        """Each unit's row, and its position along the row in ticks."""
        row, column = np.divmod(np.arange(self.units), self.columns)
        return row, column * self.ticks + row % self.ticks

    @property
    def coordinates(self) -> Floats:
        """Each unit's (x, y) in the plane."""
        row, along = self.positions
        spacing = _HEX_ROW_SPACING_SQUARED**0.5 if self.hexagonal else 1
        return np.column_stack([along / self.ticks, row * spacing])

    def row_term(self, offsets: Indices) -> Floats:
        """The share of a squared distance that an offset in rows gives."""
        scale = _HEX_ROW_SPACING_SQUARED if self.hexagonal else 1.0
        return np.asarray(scale * self._shortest(offsets, self.rows) ** 2)

    def column_term(self, offsets: Indices) -> Floats:
        """The same for an offset in ticks."""
        return (self._shortest(offsets, self.columns * self.ticks) / self.ticks) ** 2

    def squared_distance(self, first: Indices | int, second: Indices | int) -> Floats:
        row, along = self.positions
        return self.row_term(row[first] - row[second]) + self.column_term(
            along[first] - along[second]
        )

    def _shortest(self, offsets: Indices, period: int) -> Indices:
        return np.minimum(offsets % period, -offsets % period) if self.toroidal else offsets

    def are_neighbours(self, first: Indices | int, second: Indices | int) -> np.ndarray:
        """Six round a hexagon, and eight round a square."""
        return self.squared_distance(first, second) <= (1 if self.hexagonal else 2)

    @cached_property
    def edges(self) -> tuple[Indices, Indices]:
        """Each pair of units that share a side, once."""
        row, column = np.divmod(np.arange(self.units), self.columns)
        steps = np.array([(0, 1), (1, -1), (1, 0), (1, 1)])
        other = (row + steps[:, :1]) % self.rows * self.columns + (
            column + steps[:, 1:]
        ) % self.columns
        own = np.broadcast_to(np.arange(self.units), other.shape)
        adjacent = self.squared_distance(own, other) == 1
        first, second = np.unique(np.sort([own[adjacent], other[adjacent]], axis=0), axis=1)
        return first, second
