"""Pictures of self-organising maps."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from neuroplane.data.names import find_name
from neuroplane.data.principal import principal_axes
from neuroplane.methods.maps.estimator import SelfOrganizingMap
from neuroplane_reference.formats import Indices, Words, to_float

from .cells import (
    cell_size,
    cluster_middles,
    draw_borders,
    draw_cells,
    draw_majorities,
    draw_pies,
    draw_values,
)
from .scatter import Group, add_legend, draw_points, frame, legend_width, mark, shown_rows
from .style import COLOURS, INK, bare, given_or_current, panels, text

MOST_PLANES = 20
_PANEL_INCHES = 4.6


def _draw_clusters(model: SelfOrganizingMap, ax: Axes) -> None:
    grid, clusters = model.grid_, model.clusters_.ravel()
    draw_cells(ax, grid, facecolors=colormaps["Set3"]((clusters - 1) % 12))
    draw_borders(ax, grid, clusters)
    for cluster, (x, y) in cluster_middles(grid, clusters).items():
        ax.text(x, y, str(cluster), ha="center", va="center", fontsize=12)
    ax.set_title("Clusters of units")


def draw_map(model: SelfOrganizingMap, kind: str, ax: Axes | None = None) -> Axes:
    ax, names = given_or_current(ax), model.codebook_names_
    kind = find_name(kind, ["u-matrix", "hits", "clusters", *names], "picture")
    if kind == "clusters":
        _draw_clusters(model, ax)
    elif kind == "u-matrix":
        draw_values(ax, model.grid_, model.u_matrix_, "Greys")
        ax.set_title("U-matrix: the distance between neighbouring units")
    elif kind == "hits":
        draw_values(ax, model.grid_, model.hits_, "Blues")
        ax.set_title("Hits: the rows that each unit wins")
    else:
        draw_values(ax, model.grid_, model.codebook_[..., names.index(kind)], "viridis")
        ax.set_title(text(kind))
    return ax


def draw_classes(
    model: SelfOrganizingMap, winners: Indices, odd: Indices, groups: list[Group], ax: Axes
) -> None:
    draw_cells(ax, model.grid_, facecolors="white", edgecolors="#E2E5E8")
    if len(groups) <= len(COLOURS):
        draw_pies(ax, model.grid_, winners, groups)
        groups = [Group(group.name, group.colour, "o", group.rows) for group in groups]
    else:
        draw_majorities(ax, model.grid_, winners, groups, _PANEL_INCHES)
    draw_borders(ax, model.grid_, model.clusters_)
    cross = mark("x", INK)
    ax.plot(*model.grid_.coordinates[odd].T, linestyle="", marker="x", color=INK)
    add_legend(ax, groups, {"has an odd row": cross} if len(odd) else None)
    ax.set_title(
        "Rows on the map" + ", and the borders of clusters" * int(model.clusters_.max() > 1)
    )


def map_figure(model: SelfOrganizingMap, points: pd.DataFrame, groups: list[Group]) -> Figure:
    """`points` are as `predict_frame` gives them."""
    winners = (points["unit_row"] * model.grid_.columns + points["unit_col"]).to_numpy()
    odd = winners[points["outlier"] == 1] if "outlier" in points else winners[:0]
    size = cell_size(model.grid_, _PANEL_INCHES)
    legend_height = 0.2 * min(len(groups), 24)
    figure, axes = panels(
        2, 2, (size[0], max(size[1], legend_height)), (1.15, 0.55), right=legend_width(groups) - 1
    )
    draw_map(model, "u-matrix", axes[0])
    draw_classes(model, winners, np.unique(odd), groups, axes[1])
    for ax in axes:
        ax.set_anchor("N")
    return figure


def clusters_figure(model: SelfOrganizingMap) -> Figure:
    figure, axes = panels(2, 2, cell_size(model.grid_, 4), (1.1, 0.55), right=-0.8)
    draw_map(model, "hits", axes[0])
    draw_map(model, "clusters", axes[1])
    return figure


def planes_figure(model: SelfOrganizingMap) -> Figure:
    """Of many columns, those that vary most over the map."""
    variation = model.words_.std(axis=0)[np.argsort(model.map_scaling_.order)]
    shown = np.sort(np.argsort(-variation, kind="stable")[:MOST_PLANES])
    figure, axes = panels(
        len(shown), 5 if len(shown) > 12 else 4, cell_size(model.grid_, 1.8), (0.62, 0.36)
    )
    codebook, names = model.codebook_, model.codebook_names_
    for ax, column in zip(axes, shown, strict=True):
        draw_values(ax, model.grid_, codebook[..., column], "viridis", ticks=False)
        ax.set_title(text(names[column], 28))
    return figure


def grid_figure(model: SelfOrganizingMap, rows: Words, groups: list[Group]) -> Figure:
    """The grid over the data, in the data's principal plane."""
    shown = shown_rows(groups, 5000)
    mean, axes, _ = principal_axes(to_float(rows[shown]), 2)
    plane = np.pad(axes, ((0, 2 - len(axes)), (0, 0))).T
    points, units = (to_float(rows[shown]) - mean) @ plane, (to_float(model.words_) - mean) @ plane
    figure, (ax,) = panels(1, 1, (5.4, 4.6), (0.45, 0.45), right=legend_width(groups) - 0.3)
    draw_points(ax, points, groups, shown)
    threads = units[np.column_stack(model.grid_.edges)]
    ax.add_collection(
        LineCollection(list(threads), colors=INK, linewidths=0.35, alpha=0.6, zorder=3)
    )
    frame(ax, np.vstack([points, units]))
    bare(ax)
    ax.set(title="The grid over the data", xlabel="first principal component", ylabel="second")
    add_legend(ax, groups)
    return figure


def errors_figure(models: dict[str, SelfOrganizingMap], spreads: list[float]) -> Figure:
    """Maps of different spaces are compared by their error over the spread of their own rows."""
    figure, axes = panels(2, 2, (3.8, 2.6), (0.8, 0.5))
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
                    label = name if run == 0 else None
                    ax.plot(
                        scores["step"],
                        scores[column] / unit,
                        color=colour,
                        linewidth=0.9,
                        label=label,
                    )
            ax.axhline(kept[column] / unit, color=colour, linestyle=":", linewidth=1.2)
    units = "the rows' spread is 1" if len(models) > 1 else model.distance_units_
    titles = {"Quantisation error": units, "Topographic error": "share of rows"}
    for ax, (title, ylabel) in zip(axes, titles.items(), strict=True):
        ax.set(title=title, ylabel=ylabel, xlabel="samples (dotted: the map that is kept)")
        ax.set_ylim(bottom=0)
        ax.locator_params(axis="x", nbins=5)
        ax.xaxis.set_major_formatter("{x:,.0f}")
    if len(models) > 1:
        axes[0].legend()
    return figure
