"""The overlaid contour plot: where, in the plane of two factors, all the limits hold."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from threadpoolctl import threadpool_limits

from neuroplane.methods.segments.analysis import SegmentsResult
from neuroplane.methods.segments.exploring import Slice
from neuroplane.methods.segments.limits import meeting
from neuroplane.wording import figure, isolated, listing
from neuroplane_reference.formats import Floats

from .key import Entry, stroke
from .labels import short_name, short_names, titled
from .scatter import star
from .sheet import Sheet
from .style import COLOURS, INK, MUTED, NOTE, TINY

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


def _window(places: Floats, known: np.ndarray) -> tuple[Floats, Floats]:
    """The lowest and highest corners of the part of the plane where responses are known."""
    inner = places[known] if known.any() else places
    margin = 0.2 * np.ptp(inner, axis=0) + 0.05 * np.ptp(places, axis=0)
    low, high = inner.min(axis=0) - margin, inner.max(axis=0) + margin
    return np.maximum(low, places.min(axis=0)), np.minimum(high, places.max(axis=0))


def _label_spots(lines: ContourSet, low: Floats, high: Floats) -> list[Floats]:
    """On each line that has room, the point farthest from the edges and the other labels."""
    taken = np.zeros((0, 2))
    for path in lines.get_paths():
        if len(unit := (np.asarray(path.vertices) - low) / (high - low)):
            apart = np.linalg.norm(unit[:, None] - taken, axis=2).min(axis=1, initial=1)
            room = np.minimum(np.minimum(unit, 1 - unit).min(axis=1), apart / 2.5)
            taken = np.vstack([taken, unit[[room.argmax()]][: int(room.max() > 0.06)]])
    return list(low + taken * (high - low))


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

    every = list(dict.fromkeys([*found.columns, *plane.held]))
    short, long = (dict(zip(every, short_names(every, most), strict=True)) for most in (36, 90))
    title = "Where all the limits hold" if aim.limits else f"{long[aim.goal]} around its best"
    sheet = Sheet(title, [(5.2, 4.2)])
    (ax,), notes = sheet.axes, sheet.key.notes
    x, y = (shaped(grid[name]) for name in pair)
    entries: list[Entry] = sheet.key.entries
    unknown = grid.isna().any(axis=1).to_numpy()
    low, high = _window(grid[pair].to_numpy(), ~unknown)
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    for label, region, colour in (
        ("feasible", meeting(aim.limits, grid) & ~unknown & bool(aim.limits), _FEASIBLE),
        ("far from the file's rows", unknown, _UNKNOWN),
    ):
        if region.any():
            ax.contourf(x, y, shaped(region), [0.5, 1.5], colors=[colour])
            entries.append((label, Patch(color=colour)))
    if aim.goal and (span := grid[aim.goal].max() - grid[aim.goal].min()) > 0:
        lines = ax.contour(x, y, shaped(grid[aim.goal]), 8, colors=MUTED, linewidths=0.6)
        spots = _label_spots(lines, low, high)
        ax.clabel(lines, manual=spots, fmt=lambda z: figure(z, span), fontsize=TINY, colors=NOTE)
        entries.append((short[aim.goal], stroke(MUTED, 0.6)))
    for index, limit in enumerate(aim.limits):
        colour, dashes = COLOURS[index % len(COLOURS)], ("-", "--", "-.", ":")[index % 4]
        if (heights := grid[limit.column]).min() < limit.value < heights.max():
            wording = isolated(limit.wording) or f"{short[limit.column]} {limit.bound}"
            ax.contour(x, y, shaped(heights), [limit.value], colors=[colour], linestyles=[dashes])
            entries.append((wording, stroke(colour, 1.5, dashes)))
    if len(rows) > _MOST_DOTS:
        notes.append(f"The {len(rows):,} rows are too many to mark.")
    else:
        met = meeting(aim.limits, rows)
        kinds = (
            ("feasible row" if aim.limits else "row", met, "o", INK),
            ("other row", ~met, ".", MUTED),
        )
        for meaning, own, marker, colour in kinds:
            if own.any():
                dots = ax.plot(
                    *rows[pair][own].to_numpy().T, marker, color=colour, ms=3.5, clip_on=False
                )
                entries.append((meaning, dots[0]))
    if found.choice:
        kind, row = found.choice
        setting = ", ".join(f"{short[name]} = {found.text(name, row)}" for name in pair)
        across, up = found.columns[pair].iloc[row]
        entries.append((kind, star(ax, across, up, 15)))
        sheet.subtitle = f"{kind.capitalize()}: {setting}"
    titled(ax, x=long[plane.across], y=long[plane.up])
    if plane.held:
        held = [f"{short[name]} = {short_name(value)}" for name, value in plane.held.items()]
        notes.append(f"Held at {listing(held, 6)}.")
    basis = "predicted by the model" if result.slice else "interpolated between the rows"
    notes.append(f"Responses are {basis}.")
    return sheet.finished()
