"""Rows as points, by class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from neuroplane.data.classes import Classes
from neuroplane.data.splitting import fair_sample
from neuroplane.data.tables import Table
from neuroplane.methods.outliers.reasons import ranked
from neuroplane_reference.formats import Floats, Indices

from .fonts import give_fonts
from .key import Entry, Key, mark, some_of
from .labels import extent, fitted
from .style import ACCENT, CLASS_COLOURS, COLOURS, INK, MARKERS, MUTED, SMALL, inches_of

MOST_POINTS = 20_000
MOST_RINGED = 40
BESIDE = 0.85, -0.85
_VECTOR_POINTS = 3000
_MOST_IN_KEY = 40


@dataclass(frozen=True)
class Group:
    name: str
    """In full. It is abbreviated where it is drawn, among the names beside it."""
    colour: str
    marker: str
    rows: np.ndarray


def class_groups(classes: Classes) -> list[Group]:
    groups = [
        Group(
            str(classes.names[code]),
            CLASS_COLOURS[n % len(CLASS_COLOURS)],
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


def group_codes(groups: list[Group]) -> Indices:
    """Each row's place in `groups`."""
    codes = np.zeros(len(groups[0].rows), np.int64)
    for code, group in enumerate(groups):
        codes[group.rows] = code
    return codes


def shown_rows(groups: list[Group], most: int = MOST_POINTS) -> Indices:
    return fair_sample(most, group_codes(groups))


def class_key(groups: list[Group], rows: Indices | None = None) -> Key:
    """`rows` are those that are drawn."""
    key = Key([(group.name, mark(group.marker, group.colour)) for group in groups[:_MOST_IN_KEY]])
    if len(groups) > _MOST_IN_KEY:
        key.notes.append(f"The key names the first {_MOST_IN_KEY} of {len(groups):,} classes.")
    if rows is not None:
        key.notes += some_of(len(rows), len(groups[0].rows), "rows", ", a sample")
    return key


def frame(ax: Axes, points: Floats) -> None:
    low, high = points.min(axis=0), points.max(axis=0)
    pad = np.where(high > low, 0.07 * (high - low), 0.05)
    ax.set(xlim=(low[0] - pad[0], high[0] + pad[0]), ylim=(low[1] - pad[1], high[1] + pad[1]))


def draw_points(
    ax: Axes, points: Floats, groups: list[Group], rows: Indices, hollow: np.ndarray | None = None
) -> None:
    """`points` are those of `rows`. Large groups go underneath."""
    # Rows that pile up take no more room than one, so the size follows from the area covered.
    covered = int(np.count_nonzero(np.histogram2d(points[:, 0], points[:, 1], bins=200)[0]))
    size = float(np.clip(22 * inches_of(ax)[0] ** 0.5 / max(covered, 1) ** 0.4, 1.6, 6))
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
                    alpha=0.95 if is_open else 0.75,
                    rasterized=len(rows) > _VECTOR_POINTS,
                )
    frame(ax, points)


def draw_rings(ax: Axes, points: Floats, meaning: str, size: float = 11) -> list[Entry]:
    """Around strays and odd rows."""
    if not len(points):
        return []
    ax.plot(
        *points.T, "o", markersize=size, mfc="none", color=INK, mew=min(size / 12, 0.9), zorder=4
    )
    return [(meaning, mark("o", INK, filled=False, size=9))]


def star(ax: Axes, x: float, y: float, size: float) -> Artist:
    """Marks the optimum."""
    look: Any = {"markersize": size, "mfc": "white", "mec": INK, "mew": size / 13, "zorder": 6}
    return ax.plot(x, y, "*", clip_on=False, **look)[0]


def odd_rows(verdicts: pd.DataFrame | None) -> tuple[Indices, list[str]]:
    """Those to ring, the oddest first, and a note if there are more."""
    if verdicts is None or "outlier" not in verdicts:
        return np.zeros(0, int), []
    odd = ranked(verdicts).index.to_numpy()
    note = f"Of the {len(odd):,} odd rows, the {MOST_RINGED} oddest are ringed."
    return odd[:MOST_RINGED], [note] * (len(odd) > MOST_RINGED)


def name_points(ax: Axes, points: Floats, names: Sequence[object], sides: Sequence[float]) -> None:
    """Each name goes to the first of `sides` that is free: so many lines above its point."""
    look: Any = {"ha": "center", "va": "center", "size": SMALL, "zorder": 5}
    look["bbox"] = {"boxstyle": "round,pad=0.12", "facecolor": "white", "alpha": 0.85, "lw": 0}
    size, ends = np.array(inches_of(ax)), np.array([ax.get_xlim(), ax.get_ylim()]).T
    placed: list[tuple[Floats, Floats]] = []
    for point, label in zip(points, fitted(names, min(1.5, size[0] / 2.5)), strict=True):
        half = np.array(extent(label, SMALL)) / 2 + 0.015
        for shift in 2 * half[1] * np.array(sides):
            middle = size * (point - ends[0]) / (ends[1] - ends[0]) + [0, shift]
            middle = np.clip(middle, half, size - half)
            if all((np.abs(middle - at) > half + other).any() for at, other in placed):
                placed.append((middle, half))
                x, y = ends[0] + middle / size * (ends[1] - ends[0])
                give_fonts([ax.text(x, y, label, **look)])
                break


def name_in_place(
    ax: Axes, points: Floats, groups: list[Group], sides: Sequence[float] = BESIDE
) -> None:
    """With many classes, a name on each cluster reads better than a key alone."""
    if len(COLOURS) < len(groups) <= _MOST_IN_KEY:
        groups = [group for group in groups if group.rows.any()]
        unit = points / (np.ptp(points, axis=0) + 1e-12)
        thickest = []
        for group in groups:
            # Not the middle, which for a class of two clumps would be in neither.
            rows = np.flatnonzero(group.rows)[:: group.rows.sum() // 150 + 1]
            distances = np.linalg.norm(unit[rows, None] - unit[rows], axis=2)
            thickest.append(rows[np.quantile(distances, 0.3, axis=1).argmin()])
        name_points(ax, points[thickest], [group.name for group in groups], sides)
