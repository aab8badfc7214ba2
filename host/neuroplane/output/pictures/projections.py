"""Pictures of linear projections."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuroplane.data.classes import Classes
from neuroplane.data.tables.numbers import parse
from neuroplane.wording import count
from neuroplane_reference.formats import Floats, Indices

from .key import Key, some_of, stroke
from .labels import fitted, name_rows, row_height, titled
from .scatter import (
    Group,
    class_groups,
    class_key,
    draw_points,
    draw_rings,
    name_in_place,
    odd_rows,
    shown_rows,
)
from .sheet import Sheet
from .style import COLOURS, INK, SMALL, bare, colour_bar, given_or_current

MOST_DIMS = 5
_MOST_LOADINGS, _MOST_DIRECTIONS = 30, 7
_REACH = 0.3


def draw_projection(
    points: Floats, labels: Any, dims: tuple[int, int], ax: Axes | None, verdicts: pd.DataFrame
) -> Axes:
    ax, groups = given_or_current(ax), class_groups(Classes.of(labels, len(points)))
    plane, (odd, notes) = np.pad(points, ((0, 0), (0, 1)))[:, dims], odd_rows(verdicts)
    rows = np.union1d(shown_rows(groups), odd)
    draw_points(ax, plane[rows], groups, rows)
    titled(ax, "", *(f"direction {dim + 1}" for dim in dims))
    key = class_key(groups, rows)
    key.entries += draw_rings(ax, plane[odd], "odd row")
    key.notes += notes
    name_in_place(key.on(ax, "The rows, projected"), plane, groups)
    return ax


def _draw_matrix(
    ax: Axes, points: Floats, groups: list[Group], rows: Indices, odd: Indices, new: bool
) -> Key:
    """All cells share one set of axes, which draws many times faster than one for each."""
    dims = min(points.shape[1], MOST_DIMS)
    shown, is_odd = points[rows, :dims], np.isin(rows, odd)
    # A far row would squeeze all the others into a corner, and is held at the edge instead.
    good = shown[~is_odd] if (~is_odd).sum() > 2 else shown
    good = np.vstack([good, np.zeros((int(new), dims))])
    reach = _REACH * np.ptp(good, axis=0)
    held = np.clip(shown, good.min(axis=0) - reach, good.max(axis=0) + reach)
    low, span = np.vstack([held, good]).min(axis=0), np.ptp(np.vstack([held, good]), axis=0)
    unit, origin = (0.07 + 0.86 * (each - low) / np.maximum(span, 1e-300) for each in (held, 0))
    key = Key()
    cells = [(across, down) for across in range(dims) for down in range(dims) if across != down]
    if cells:
        placed = [np.column_stack([a + unit[:, a], dims - 1 - d + unit[:, d]]) for a, d in cells]
        draw_points(ax, np.vstack(placed), groups, np.tile(rows, len(cells)))
        ringed = np.vstack([own[is_odd] for own in placed])
        if new:
            means = np.array([(a + origin[a], dims - 1 - d + origin[d]) for a, d in cells])
            key.entries += [("mean of the training rows", ax.plot(*means.T, "+", color=INK)[0])]
    else:
        ringed = np.column_stack([unit[is_odd, 0], np.full(is_odd.sum(), 0.03)])
    for dim in range(dims):
        counts = [np.histogram(unit[group.rows[rows], dim], 20, (0, 1))[0] for group in groups]
        floor, scale = np.full(20, dims - 1.0 - dim), 0.9 / np.sum(counts, axis=0).max()
        for group, heights in zip(groups, counts, strict=True):
            ax.stairs(
                floor + heights * scale,
                np.linspace(dim, dim + 1, 21),
                baseline=floor,
                fill=True,
                color=group.colour,
                alpha=0.7,
            )
            floor = floor + heights * scale
    ax.vlines(range(1, dims), 0, dims, color="#999999", linewidth=0.5)
    ax.hlines(range(1, dims), 0, dims, color="#999999", linewidth=0.5)
    names = [str(dim + 1) for dim in range(dims)]
    bare(ax)
    ax.set_xticks(np.arange(dims) + 0.5, names)
    if cells:
        ax.set_yticks(np.arange(dims) + 0.5, names[::-1])
    ax.tick_params(length=0)
    ax.set(xlim=(0, dims), ylim=(0, dims))
    titled(ax, x="direction", y="direction" if cells else "rows")
    key.entries += draw_rings(ax, ringed, "odd row", 7)
    if (held != shown).any():
        key.notes.append("Odd rows that lie farther out are drawn at the edge.")
    return key


def matrices_figure(
    projected: dict[str, Floats],
    groups: list[Group],
    verdicts: pd.DataFrame | None = None,
    new: bool = False,
) -> Figure:
    """`verdicts` tell the odd rows. `new` rows are not those that the directions were sought in."""
    total, dims = next(iter(projected.values())).shape
    side = min(5.4, 9.6 / len(projected) - 0.56)
    title = f"{count(total, 'new row' if new else 'row')} in each pair of directions"
    sheet, (odd, notes) = Sheet(title, [(side, side)] * len(projected), 3), odd_rows(verdicts)
    rows = np.union1d(shown_rows(groups, 1500), odd)
    sheet.key = class_key(groups, rows)
    for ax, (name, points) in zip(sheet.axes, projected.items(), strict=True):
        sheet.key.add(_draw_matrix(ax, points, groups, rows, odd, new))
        titled(ax, name.upper())
    sheet.key.notes += [*notes, *some_of(min(dims, MOST_DIMS), dims, "directions")]
    sheet.key.notes.append("On the diagonal is each direction's histogram.")
    return sheet.finished()


def _spectra_sheet(title: str, loadings: Floats, names: list[str]) -> Sheet:
    sheet = Sheet(title, [(6.4, 3)])
    (ax,) = sheet.axes
    axis = [found[0] if (found := parse(name, ".")) else n + 1 for n, name in enumerate(names)]
    for dim, (line, colour) in enumerate(zip(loadings, COLOURS, strict=False)):
        ax.plot(axis, line, color=colour, linewidth=1)
        sheet.key.entries.append((f"direction {dim + 1}", stroke(colour)))
    ax.set_ylim(-1, 1)
    titled(ax, x="column", y="correlation")
    return sheet


def _table_sheet(title: str, loadings: Floats, names: list[str]) -> Sheet:
    shown = np.sort(np.argsort(-np.abs(loadings).max(axis=0), kind="stable")[:_MOST_LOADINGS])
    cells, labels = loadings[:, shown].T, fitted([names[column] for column in shown], 2.4, 2)
    size = max(2.6, 0.6 * len(loadings)), max(1.2, 1.15 * row_height(labels) * len(shown))
    sheet = Sheet(title, [size])
    (ax,) = sheet.axes
    image = ax.imshow(cells, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="none")
    for (row, column), value in np.ndenumerate(cells):
        words, colour = f"{value:z.2f}".replace("-", "−"), "white" if abs(value) > 0.6 else "black"
        ax.text(column, row, words, ha="center", va="center", fontsize=SMALL, color=colour)
    ax.set_xticks(range(len(loadings)), [str(dim + 1) for dim in range(len(loadings))])
    name_rows(ax, labels)
    titled(ax, x="direction", y="column")
    colour_bar(ax, image, "correlation")
    sheet.key.notes += some_of(len(shown), len(names), "columns", ": the most correlated")
    return sheet


def loadings_figure(loadings: Floats, names: list[str], spectra: bool, method: str) -> Figure:
    title = f"{method.upper()}: each column's correlation with each direction"
    shown = loadings[:_MOST_DIRECTIONS]
    sheet = (_spectra_sheet if spectra else _table_sheet)(title, shown, names)
    sheet.key.notes += some_of(len(shown), len(loadings), "directions")
    return sheet.finished()
