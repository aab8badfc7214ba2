"""Rows as points, by class."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from neuroplane.data.classes import Classes
from neuroplane.data.splitting import fair_sample
from neuroplane.data.tables import Table
from neuroplane_reference.formats import Floats, Indices

from .style import ACCENT, COLOURS, INK, MARKERS, MUTED, legend_beside, text

MOST_POINTS = 20_000
_VECTOR_POINTS = 3000
_NAMED_IN_PLACE = 8
_LEGEND_ROWS = 24


@dataclass(frozen=True)
class Group:
    name: str
    colour: str
    marker: str
    rows: np.ndarray


def class_groups(classes: Classes) -> list[Group]:
    groups = [
        Group(
            str(classes.names[code]),
            COLOURS[n % len(COLOURS)],
            MARKERS[n % len(MARKERS)],
            classes.codes == code,
        )
        for n, code in enumerate(classes.display_order)
    ]
    if not groups:
        return [Group("rows", COLOURS[0], "o", classes.codes < 0)]
    return _with_unlabelled(groups, classes.codes)


def label_groups(table: Table) -> list[Group]:
    return class_groups(Classes.of(table.labels, len(table)))


def against_rest(classes: Classes, name: Any) -> list[Group]:
    own = classes.codes == classes.names.index(name)
    rest = Group("the rest", COLOURS[0], "s", ~own & (classes.codes >= 0))
    return _with_unlabelled([Group(str(name), ACCENT, "o", own), rest], classes.codes)


def _with_unlabelled(groups: list[Group], codes: Indices) -> list[Group]:
    return [*groups, Group("no label", MUTED, "d", codes < 0)] if (codes < 0).any() else groups


def shown_rows(groups: list[Group], most: int = MOST_POINTS) -> Indices:
    codes = np.zeros(len(groups[0].rows), np.int64)
    for code, group in enumerate(groups):
        codes[group.rows] = code
    return fair_sample(most, codes)


def frame(ax: Axes, points: Floats) -> None:
    low, high = points.min(axis=0), points.max(axis=0)
    pad = np.where(high > low, 0.07 * (high - low), 0.05)
    ax.set(xlim=(low[0] - pad[0], high[0] + pad[0]), ylim=(low[1] - pad[1], high[1] + pad[1]))


def draw_points(
    ax: Axes, points: Floats, groups: list[Group], rows: Indices, hollow: np.ndarray | None = None
) -> None:
    """`points` are those of `rows`. Large groups go underneath."""
    inches = ax.get_position().width * ax.get_figure(root=True).get_figwidth()  # type: ignore[union-attr]
    # Rows that pile up take no more room than one, so the size follows from the area covered.
    covered = int(np.count_nonzero(np.histogram2d(points[:, 0], points[:, 1], bins=200)[0]))
    size = float(np.clip(22 * inches**0.5 / max(covered, 1) ** 0.4, 1.4, 6))
    open_marks = np.zeros(len(rows), bool) if hollow is None else hollow[rows]
    for group in sorted(groups, key=lambda group: -group.rows[rows].sum()):
        for is_open in (False, True):
            if (chosen := group.rows[rows] & (open_marks == is_open)).any():
                ax.plot(
                    *points[chosen].T,
                    linestyle="",
                    marker=group.marker,
                    markersize=size,
                    markerfacecolor="none" if is_open else group.colour,
                    markeredgecolor=group.colour,
                    markeredgewidth=min(0.9, size / 4) if is_open else 0,
                    alpha=0.95 if is_open else 0.7,
                    rasterized=len(rows) > _VECTOR_POINTS,
                )
    frame(ax, points)


def name_in_place(ax: Axes, points: Floats, groups: list[Group]) -> None:
    """With many classes, a name on each cluster reads better than a legend alone."""
    if not _NAMED_IN_PLACE <= len(groups) <= 2 * _LEGEND_ROWS:
        return
    halo = [patheffects.withStroke(linewidth=2.2, foreground="white")]
    unit = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-12)
    placed: list[tuple[Floats, float]] = []
    for group in groups:
        name, middle = text(group.name, 22), np.median(unit[group.rows], axis=0)
        half = 0.0065 * len(name) + 0.003
        if all(
            abs(middle[0] - at[0]) > half + other or abs(middle[1] - at[1]) > 0.025
            for at, other in placed
        ):
            placed.append((middle, half))
            x, y = np.median(points[group.rows], axis=0)
            side = "left" if middle[0] < half else "right" if middle[0] > 1 - half else "center"
            ax.annotate(
                name,
                (x, y),
                (0, 5),
                textcoords="offset points",
                ha=side,
                fontsize=8,
                path_effects=halo,
            )


def mark(marker: str, colour: str, filled: bool = True, size: float = 6) -> Line2D:
    face = colour if filled else "none"
    return Line2D(
        [],
        [],
        linestyle="",
        marker=marker,
        markersize=size,
        markerfacecolor=face,
        markeredgecolor=colour,
    )


def legend_width(groups: list[Group]) -> float:
    """Inches to leave on the right for `add_legend`."""
    columns = min(2, (len(groups) + 3) // _LEGEND_ROWS + 1)
    return columns * (0.6 + 0.068 * max(14, *(len(text(group.name)) for group in groups)))


def add_legend(ax: Axes, groups: list[Group], extras: dict[str, Line2D] | None = None) -> None:
    most = 2 * _LEGEND_ROWS - 4
    entries = [(text(group.name), mark(group.marker, group.colour)) for group in groups[:most]]
    if len(groups) > most:
        entries.append((f"and {len(groups) - most} more", mark("", INK)))
    entries += (extras or {}).items()
    legend_beside(ax, entries, 1 + (len(entries) > _LEGEND_ROWS))
