"""The overlaid contour plot: where, in the plane of two factors, all the limits hold."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from threadpoolctl import threadpool_limits

from neuroplane.methods.segments.analysis import SegmentsResult
from neuroplane.methods.segments.exploring import Slice
from neuroplane.methods.segments.limits import meeting
from neuroplane.wording import figure, listing

from .style import ACCENT, COLOURS, INK, MUTED, legend_beside, panels, paragraph, text

_POINTS, _MOST_ROWS, _MOST_DOTS = 200, 20_000, 2000
_FEASIBLE, _UNKNOWN = "#CFE6C9", "#ECEEF0"


def _between_rows(table: pd.DataFrame, factors: list[str]) -> Slice | None:
    """Responses are interpolated between the rows, so the region is as exact as they are dense."""
    from scipy.interpolate import LinearNDInterpolator

    known = table.iloc[:: len(table) // _MOST_ROWS + 1]
    if len(factors) != 2 or len(known) < 3:
        return None
    places = known[factors].to_numpy()
    if not np.ptp(places, axis=0).all() or abs(np.corrcoef(places.T)[0, 1]) > 0.999999:
        return None
    steps = np.linspace(places.min(axis=0), places.max(axis=0), _POINTS)
    x, y = (axis.ravel() for axis in np.meshgrid(*steps.T, indexing="ij"))
    # Each triangle is a tiny LAPACK call, whose threads would only wait for each other.
    with threadpool_limits(1):
        values = LinearNDInterpolator(places, known.to_numpy(), rescale=True)(x, y)
    grid = pd.DataFrame(values, columns=known.columns)
    grid[factors] = np.column_stack([x, y])
    return Slice(factors[0], factors[1], grid, {})


def contour_figure(result: SegmentsResult) -> Figure | None:
    found, aim = result.found, result.found.aim
    numeric = [factor.columns[0] for factor in found.factors if not factor.labels]
    plane, rows = result.slice, found.columns.iloc[:0]
    if result.estimator is None and aim.columns and len(numeric) == len(found.factors):
        rows = found.columns[list(dict.fromkeys([*numeric, *aim.columns]))].dropna()
        plane = _between_rows(rows, numeric)
    if plane is None:
        return None
    grid, pair = plane.grid, [plane.across, plane.up]

    def shaped(values: Any) -> np.ndarray:
        return np.reshape(np.asarray(values), (grid[plane.across].nunique(), -1))

    page, (ax,) = panels(1, 1, (4.8, 4), (1, 0.5), right=1.9, bottom=0.45 * bool(plane.held))
    x, y = (shaped(grid[name]) for name in pair)
    entries: list[tuple[str, Artist]] = []
    unknown = grid.isna().any(axis=1).to_numpy()
    for label, region, colour in (
        ("feasible", meeting(aim.limits, grid) & ~unknown & bool(aim.limits), _FEASIBLE),
        ("far from the file's rows", unknown, _UNKNOWN),
    ):
        if region.any():
            ax.contourf(x, y, shaped(region), [0.5, 1.5], colors=[colour])
            entries.append((label, Patch(color=colour)))
    if aim.goal and (span := grid[aim.goal].max() - grid[aim.goal].min()) > 0:
        lines = ax.contour(x, y, shaped(grid[aim.goal]), 8, colors=MUTED, linewidths=0.6)
        ax.clabel(lines, fmt=lambda level: figure(level, span), fontsize=7)
        entries.append((text(aim.goal), Line2D([], [], color=MUTED, linewidth=0.6)))
    for index, limit in enumerate(aim.limits):
        colour, dashes = COLOURS[index % len(COLOURS)], ("-", "--", "-.", ":")[index % 4]
        if (heights := grid[limit.column]).min() < limit.value < heights.max():
            ax.contour(x, y, shaped(heights), [limit.value], colors=[colour], linestyles=[dashes])
            entries.append((text(limit, 34), Line2D([], [], color=colour, linestyle=dashes)))  # type: ignore[arg-type]
    if len(rows) <= _MOST_DOTS:
        met = meeting(aim.limits, rows)
        ax.plot(*rows[pair][met].to_numpy().T, "o", color=INK, markersize=3.5, clip_on=False)
        ax.plot(*rows[pair][~met].to_numpy().T, ".", color="#AAAAAA", markersize=3, clip_on=False)
    if found.choice:
        kind, row = found.choice
        place = found.columns[pair].iloc[row]
        (star,) = ax.plot(*place, "*", color=ACCENT, markersize=13, clip_on=False)
        entries.append((kind, star))
    if entries:
        legend_beside(ax, entries)
    ax.ticklabel_format(useOffset=False, scilimits=(-5, 12))
    title = "Where all the limits hold" if aim.limits else f"{text(aim.goal)} around its best"
    ax.set(xlabel=text(plane.across), ylabel=text(plane.up), title=title)
    if plane.held:
        held = listing([f"{name} {value}" for name, value in plane.held.items()], 6)
        page.text(0.5, 0.02, paragraph(f"Held at {held}", 110), ha="center", fontsize=8)
    return page
