"""Pictures of linear projections."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuroplane.data.classes import Classes
from neuroplane.data.tables.numbers import parse
from neuroplane_reference.formats import Floats

from .scatter import Group, add_legend, class_groups, draw_points, legend_width, shown_rows
from .style import COLOURS, bare, given_or_current, panels, text

MOST_DIMS = 5
_MOST_LOADINGS = 30
_MATRIX_INCHES = 3.9


def draw_projection(points: Floats, labels: Any, dims: tuple[int, int], ax: Axes | None) -> Axes:
    ax, groups = given_or_current(ax), class_groups(Classes.of(labels, len(points)))
    rows = shown_rows(groups)
    draw_points(ax, np.pad(points, ((0, 0), (0, 1)))[rows][:, dims], groups, rows)
    add_legend(ax, groups)
    ax.set(xlabel=f"direction {dims[0] + 1}", ylabel=f"direction {dims[1] + 1}")
    return ax


def _draw_matrix(ax: Axes, points: Floats, groups: list[Group]) -> None:
    """All cells share one set of axes, which draws many times faster than one for each."""
    rows, dims = shown_rows(groups, 1500), min(points.shape[1], MOST_DIMS)
    shown = points[rows, :dims]
    unit = 0.06 + 0.88 * (shown - shown.min(axis=0)) / np.maximum(np.ptp(shown, axis=0), 1e-300)
    cells = [(across, down) for across in range(dims) for down in range(dims) if across != down]
    if cells:
        placed = [np.column_stack([a + unit[:, a], dims - 1 - d + unit[:, d]]) for a, d in cells]
        draw_points(ax, np.vstack(placed), groups, np.tile(rows, len(cells)))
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
    ax.set_yticks(np.arange(dims) + 0.5, names[::-1])
    ax.tick_params(length=0)
    ax.set(xlim=(0, dims), ylim=(0, dims))


def matrices_figure(projected: dict[str, Floats], groups: list[Group]) -> Figure:
    figure, axes = panels(
        len(projected), 3, (_MATRIX_INCHES,) * 2, (0.35, 0.4), right=legend_width(groups) - 0.2
    )
    for ax, (name, points) in zip(axes, projected.items(), strict=True):
        _draw_matrix(ax, points, groups)
        ax.set_title(name.upper())
    add_legend(axes[-1], groups)
    return figure


def loadings_figure(loadings: Floats, names: list[str], spectra: bool, method: str) -> Figure:
    title = f"{method.upper()}: each column's correlation with each direction"
    if spectra:
        figure, (ax,) = panels(1, 1, (7, 3), (0.7, 0.5), right=0.3)
        axis = [found[0] if (found := parse(name, ".")) else n + 1 for n, name in enumerate(names)]
        for dim, (line, colour) in enumerate(zip(loadings, COLOURS, strict=False)):
            ax.plot(axis, line, color=colour, linewidth=1, label=str(dim + 1))
        ax.legend(title="direction", loc="upper left", bbox_to_anchor=(1, 1))
        ax.set(title=title, ylim=(-1, 1), xlabel="column", ylabel="correlation")
        return figure
    shown = np.sort(np.argsort(-np.abs(loadings).max(axis=0), kind="stable")[:_MOST_LOADINGS])
    cells = loadings[:8, shown].T
    figure, (ax,) = panels(
        1, 1, (max(2.6, 0.65 * cells.shape[1]), 0.24 * len(shown)), (2.3, 0.5), right=-1.2
    )
    ax.imshow(cells, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="none")
    for (row, column), value in np.ndenumerate(cells):
        ax.text(
            column,
            row,
            f"{value:.2f}",
            ha="center",
            va="center",
            fontsize=8,
            color="white" if abs(value) > 0.6 else "black",
        )
    ax.set_xticks(range(cells.shape[1]), [str(dim + 1) for dim in range(cells.shape[1])])
    ax.set_yticks(range(len(shown)), [text(names[column]) for column in shown])
    ax.set(title=title, xlabel="direction")
    return figure
