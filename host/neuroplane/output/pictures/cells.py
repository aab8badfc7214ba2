"""A map's units as cells. Row 0 is at the top and column 0 on the left, as in the exports."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from neuroplane_reference.formats import Floats, Indices
from neuroplane_reference.grid import Grid

from .labels import titled
from .scatter import Group, name_in_place
from .style import INK, bare, colour_bar, inches_of

_VECTOR_CELLS = 900
_ARC_POINTS = 14


def cell_outline(grid: Grid) -> Floats:
    sides, radius = (6, 3**-0.5) if grid.hexagonal else (4, 2**-0.5)
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    return radius * np.column_stack([np.cos(angles), np.sin(angles)])


def _extent(grid: Grid) -> Floats:
    """In units. A thin grid gets room beside it for its title and its colour bar."""
    extent = np.ptp(grid.coordinates, axis=0) + 1.2
    return np.asarray(np.maximum(extent, 0.25 * extent.max()))


def cell_size(grid: Grid, longest: float) -> tuple[float, float]:
    """Inches for a panel of this grid."""
    width, height = longest * _extent(grid) / _extent(grid).max()
    return float(width), float(height)


def unit_points(ax: Axes, grid: Grid) -> float:
    """The width of one unit, as markers are measured."""
    return float(72 * (inches_of(ax) / _extent(grid)).min())


def draw_cells(ax: Axes, grid: Grid, ticks: bool = True, **appearance: Any) -> PolyCollection:
    cells = PolyCollection(
        list(grid.coordinates[:, None] + cell_outline(grid)),
        rasterized=grid.units > _VECTOR_CELLS or not ticks,
        **{"edgecolors": "face", "linewidths": 0.3, **appearance},
    )
    ax.add_collection(cells, autolim=False)
    (width, height), bottom = _extent(grid), grid.coordinates[:, 1].max() + 0.6
    ax.set(xlim=(-0.6, width - 0.6), ylim=(bottom, bottom - height), aspect="equal", frame_on=False)
    if not ticks:
        bare(ax)
        return cells
    rows, columns = (
        np.arange(0, side, max(1, round(side / 35) * 5 or 2)) for side in (grid.rows, grid.columns)
    )
    ax.set_xticks(columns)
    ax.set_yticks(grid.coordinates[rows * grid.columns, 1], [str(row) for row in rows])
    titled(ax, x="unit column", y="unit row")
    ax.tick_params(length=0)
    return cells


def draw_values(
    ax: Axes, grid: Grid, values: np.ndarray, colours: str, label: str = "", ticks: bool = True
) -> None:
    cells = draw_cells(ax, grid, ticks, array=values.ravel(), cmap=colours)
    colour_bar(ax, cells, label, whole=values.dtype.kind == "i")


def cluster_middles(grid: Grid, clusters: Indices) -> dict[int, Floats]:
    """Where to number each of the largest clusters: its unit nearest to its centre."""
    middles = {}
    for cluster in np.unique(clusters)[:60].tolist():
        places = grid.coordinates[clusters.ravel() == cluster]
        middles[cluster] = places[np.hypot(*(places - places.mean(axis=0)).T).argmin()]
    return middles


def borders(grid: Grid, clusters: Indices) -> list[Floats]:
    """The two ends of each side that parts two clusters."""
    first, second = grid.edges
    ends = grid.coordinates[first], grid.coordinates[second]
    step = ends[1] - ends[0]
    drawn = (clusters.ravel()[first] != clusters.ravel()[second]) & (np.hypot(*step.T) < 1.01)
    along = step[drawn, ::-1] * [1, -1] * (3**-0.5 if grid.hexagonal else 1) / 2
    middle = (ends[0] + ends[1])[drawn] / 2
    return list(np.stack([middle - along, middle + along], axis=1))


def draw_borders(ax: Axes, grid: Grid, clusters: Indices, colour: str = INK) -> None:
    lines = LineCollection(borders(grid, clusters), colors=colour, linewidths=1.4, capstyle="round")
    ax.add_collection(lines, autolim=False)


def draw_pies(ax: Axes, grid: Grid, winners: Indices, groups: list[Group]) -> None:
    """A pie's area follows its unit's rows."""
    counts = np.array([np.bincount(winners[group.rows], minlength=grid.units) for group in groups])
    totals = counts.sum(axis=0)
    ends = 2 * np.pi * counts.cumsum(axis=0) / np.maximum(totals, 1)
    radii = 0.47 * np.clip(totals / np.percentile(totals[totals > 0], 90), 0.2, 1) ** 0.5
    for index, group in enumerate(groups):
        units = np.flatnonzero(counts[index])
        start = ends[index - 1, units] if index else np.zeros(len(units))
        angles = np.linspace(start, ends[index, units], _ARC_POINTS, axis=1)
        arcs = radii[units, None, None] * np.stack([np.sin(angles), -np.cos(angles)], axis=2)
        wedges = np.pad(arcs, ((0, 0), (1, 0), (0, 0))) + grid.coordinates[units, None]
        pies = PolyCollection(
            list(wedges),
            facecolors=group.colour,
            linewidths=0,
            rasterized=grid.units > _VECTOR_CELLS,
        )
        ax.add_collection(pies, autolim=False)


def draw_majorities(ax: Axes, grid: Grid, winners: Indices, groups: list[Group]) -> None:
    """With too many classes for pies, each unit shows the marker of its commonest class."""
    counts = np.array([np.bincount(winners[group.rows], minlength=grid.units) for group in groups])
    size = min(0.7 * unit_points(ax, grid), 14)
    commonest = np.where(counts.any(axis=0), counts.argmax(axis=0), -1)
    of_units = [replace(group, rows=commonest == index) for index, group in enumerate(groups)]
    for group in of_units:
        ax.plot(
            *grid.coordinates[group.rows].T,
            linestyle="",
            marker=group.marker,
            color=group.colour,
            markersize=size,
            markeredgewidth=0,
        )
    name_in_place(ax, grid.coordinates, of_units, (0,))
