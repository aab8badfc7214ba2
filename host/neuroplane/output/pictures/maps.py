"""Pictures of self-organising maps."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from neuroplane.data.names import find_name
from neuroplane.data.principal import principal_axes
from neuroplane.methods.maps.estimator import SelfOrganizingMap
from neuroplane.wording import count
from neuroplane_reference.formats import Indices, Words, to_float

from . import cells
from .key import Key, some_of, stroke
from .labels import fitted, short_name, titled
from .scatter import (
    Group,
    class_key,
    draw_points,
    draw_rings,
    frame,
    name_points,
    odd_rows,
    shown_rows,
)
from .sheet import Sheet
from .style import COLOURS, INK, NORMAL, bare, given_or_current

MOST_PLANES, _MOST_SLICES = 20, 10
_PLANE_INCHES = 1.55
_CLUSTER_COLOURS = colormaps["Set3"]


def _draw_clusters(model: SelfOrganizingMap, ax: Axes) -> None:
    grid, clusters = model.grid_, model.clusters_.ravel()
    cells.draw_cells(ax, grid, facecolors=_CLUSTER_COLOURS((clusters - 1) % _CLUSTER_COLOURS.N))
    cells.draw_borders(ax, grid, clusters)
    middles = cells.cluster_middles(grid, clusters)
    name_points(ax, np.array(list(middles.values())), list(middles), (0,))
    titled(ax, "Clusters of units, by number")


def _draw_kind(model: SelfOrganizingMap, kind: str, ax: Axes) -> None:
    grid, names = model.grid_, model.codebook_names_
    if kind == "clusters":
        _draw_clusters(model, ax)
    elif kind == "u-matrix":
        cells.draw_values(ax, grid, model.u_matrix_, "Greys", "distance to neighbours")
        titled(ax, "U-matrix: ridges part the groups")
    elif kind == "hits":
        cells.draw_values(ax, grid, model.hits_, "Blues", "rows")
        titled(ax, "Hits: the rows that each unit wins")
    else:
        cells.draw_values(ax, grid, model.codebook_[..., names.index(kind)], "viridis")
        titled(ax, short_name(kind, among=names))


def draw_map(model: SelfOrganizingMap, kind: str, ax: Axes | None = None) -> Axes:
    kind = find_name(kind, ["u-matrix", "hits", "clusters", *model.codebook_names_], "picture")
    _draw_kind(model, kind, ax := given_or_current(ax))
    return Key().on(ax)


def winners_of(model: SelfOrganizingMap, points: pd.DataFrame) -> Indices:
    """From `points` as `predict_frame` gives them."""
    return np.asarray(points["unit_row"] * model.grid_.columns + points["unit_col"])


def _draw_rows(
    ax: Axes, model: SelfOrganizingMap, points: pd.DataFrame, groups: list[Group]
) -> Key:
    grid, winners = model.grid_, winners_of(model, points)
    cells.draw_cells(ax, grid, facecolors="white", edgecolors="#D5D9DD")
    if len(groups) <= _MOST_SLICES:
        cells.draw_pies(ax, grid, winners, groups)
        key = class_key([replace(group, marker="o") for group in groups])
        key.notes.append("A larger disc holds more rows.")
    else:
        cells.draw_majorities(ax, grid, winners, groups)
        key = class_key(groups)
        key.notes.append("Each unit shows the commonest class of its rows.")
    if model.clusters_.max() > 1:
        cells.draw_borders(ax, grid, model.clusters_)
        key.entries.append(("border of a cluster", stroke(INK, 1.4)))
    odd, notes = odd_rows(points)
    units, size = grid.coordinates[np.unique(winners[odd])], 1.1 * cells.unit_points(ax, grid)
    key.entries += draw_rings(ax, units, "unit with an odd row", max(size, 9))
    key.notes += notes
    return key


def map_figure(
    model: SelfOrganizingMap, points: pd.DataFrame, groups: list[Group], new: bool = False
) -> Figure:
    """`points` are as `predict_frame` gives them. `new` rows are not those that it learnt from."""
    grid, rows = model.grid_, count(len(points), "new row" if new else "row")
    title = f"{rows} on a map of {grid.rows} × {grid.columns} units"
    sides = (5.2, 2.6) if max(grid.rows, grid.columns) > 20 else (4.4, 3.4)
    sheet = Sheet(title, [cells.cell_size(grid, side) for side in sides], 2)
    sheet.key = _draw_rows(sheet.axes[0], model, points, groups)
    titled(sheet.axes[0], f"Where the {'new ' * new}rows fall")
    _draw_kind(model, "u-matrix", sheet.axes[1])
    return sheet.finished()


def clusters_figure(model: SelfOrganizingMap) -> Figure:
    sheet = Sheet("The map's hits and clusters", [cells.cell_size(model.grid_, 3.7)] * 2, 2)
    for ax, kind in zip(sheet.axes, ("hits", "clusters"), strict=True):
        _draw_kind(model, kind, ax)
    if (clusters := int(model.clusters_.max())) <= _CLUSTER_COLOURS.N:
        sheet.key.entries = [
            (f"cluster {n + 1}", Patch(color=_CLUSTER_COLOURS(n))) for n in range(clusters)
        ]
    else:
        sheet.key.notes.append(f"Of the {clusters:,} clusters, those with room are numbered.")
    return sheet.finished()


def planes_figure(model: SelfOrganizingMap) -> Figure:
    """Of many columns, those that vary most over the map."""
    variation = model.words_.std(axis=0)[np.argsort(model.map_scaling_.order)]
    shown = np.sort(np.argsort(-variation, kind="stable")[:MOST_PLANES])
    codebook, size = model.codebook_, cells.cell_size(model.grid_, _PLANE_INCHES)
    names = fitted(np.array(model.codebook_names_, object)[shown], max(size[0], 1.4), 2, NORMAL)
    # A colour bar's long numbers take the room of a panel.
    ends = np.abs(codebook[..., shown]).max(axis=(0, 1))
    columns = 4 if len(shown) not in (3, 5, 6, 9) and 0.01 < ends.min() <= ends.max() < 1e5 else 3
    sheet = Sheet(
        "Component planes: each column's value over the map", [size] * len(shown), columns
    )
    for ax, column, name in zip(sheet.axes, shown, names, strict=True):
        cells.draw_values(ax, model.grid_, codebook[..., column], "viridis", ticks=False)
        ax.set_title(name)
    sheet.name_outer_axes("unit column", "unit row")
    sheet.key.notes += some_of(len(shown), len(variation), "columns", ": those that vary most")
    return sheet.finished()


def grid_figure(
    model: SelfOrganizingMap, rows: Words, groups: list[Group], verdicts: pd.DataFrame | None = None
) -> Figure:
    """The grid over the data, in the data's principal plane."""
    odd, notes = odd_rows(verdicts)
    shown = np.union1d(shown_rows(groups, 5000), odd)
    mean, axes, _ = principal_axes(to_float(rows[shown]), 2)
    plane = np.pad(axes, ((0, 2 - len(axes)), (0, 0))).T
    points, units = (to_float(rows[shown]) - mean) @ plane, (to_float(model.words_) - mean) @ plane
    sheet = Sheet("The map's grid over the data", [(5.8, 4.6)])
    (ax,), sheet.key = sheet.axes, class_key(groups, shown)
    draw_points(ax, points, groups, shown)
    threads = units[np.column_stack(model.grid_.edges)]
    ax.add_collection(
        LineCollection(list(threads), colors=INK, linewidths=0.35, alpha=0.6, zorder=3)
    )
    sheet.key.entries.append(("link between neighbouring units", stroke(INK, 0.5)))
    sheet.key.entries += draw_rings(ax, points[np.isin(shown, odd)], "odd row")
    sheet.key.notes += notes
    frame(ax, np.vstack([points, units]))
    bare(ax)
    titled(ax, x="first principal component", y="second principal component")
    return sheet.finished()


def errors_figure(models: dict[str, SelfOrganizingMap], spreads: list[float]) -> Figure:
    """Maps of different spaces are compared by their error over the spread of their own rows."""
    sheet = Sheet("The map's errors as it learns", [(3.6, 2.5)] * 2, 2)
    axes = sheet.axes
    for (name, model), spread, colour in zip(models.items(), spreads, COLOURS, strict=False):
        history = model.history_
        kept = history[history["kept"]].iloc[0]
        scale = spread if len(models) > 1 else 1
        for ax, column, unit in zip(
            axes, ("quantization_error", "topographic_error"), (scale, 1), strict=True
        ):
            # Each descent is a line; the short runs that touch a map up have one point each.
            for run, scores in history.groupby("run"):
                if len(scores) > 1 or run == 0:
                    ax.plot(scores["step"], scores[column] / unit, color=colour, linewidth=0.9)
            ax.axhline(kept[column] / unit, color=colour, linestyle=":", linewidth=1.2)
        sheet.key.entries.append((name if len(models) > 1 else "in training", stroke(colour)))
    sheet.key.entries.append(("the map that is kept", stroke(INK, 1.2, ":")))
    units = "the rows' spread is 1" if len(models) > 1 else model.distance_units_
    sheet.key.notes.append(f"Distances are in units where {units}.")
    titles = {"Quantisation error": "distance", "Topographic error": "share of rows"}
    for ax, (title, ylabel) in zip(axes, titles.items(), strict=True):
        titled(ax, title, "samples", ylabel)
        ax.set_ylim(bottom=0)
        ax.locator_params(axis="x", nbins=5)
        ax.xaxis.set_major_formatter("{x:,.0f}")
    return sheet.finished()
