"""Circle segments."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch
from scipy.optimize import isotonic_regression

from neuroplane.data.names import find_name
from neuroplane.errors import InputError
from neuroplane.methods.segments.analysis import SegmentsResult
from neuroplane.methods.segments.limits import Limit, meeting, parse_limits
from neuroplane.wording import count, figure, isolated
from neuroplane_reference.formats import Floats

from .key import Entry, Key, some_of
from .labels import extent, fitted, short_name, titled, widest, wrapped
from .sheet import Sheet
from .style import DPI, INK, MUTED, SMALL, TINY, colour_bar, given_or_current, inches_of

MOST_WEDGES = 60

_PIXELS, _RINGS, _HOLE = 640, 280, 0.04
_MET, _NOT_MET = "#D55E00", "#E4E7EA"
# Beyond these numbers of wedges, labels run along the radius, and a small circle has none.
_MOST_LEVEL, _MOST_ON_SMALL = 12, 8
_LEADER = 0.12


def star(ax: Axes, x: float, y: float, size: float) -> Artist:
    """Marks the optimum."""
    look: Any = {"markersize": size, "mfc": "white", "mec": INK, "mew": size / 13, "zorder": 6}
    return ax.plot(x, y, "*", clip_on=False, **look)[0]


def limit_text(limit: Limit, column: str) -> str:
    """With its column abbreviated as `column`."""
    return isolated(limit.wording) if limit.wording else f"{column} {limit.bound}"


def _rings(values: Floats) -> Floats:
    """With more rows than rings, a ring shows the mean of its rows."""
    rings = min(len(values), _RINGS)
    return np.asarray(
        pd.DataFrame(values).groupby(np.arange(len(values)) * rings // len(values)).mean()
    )


def _draw_wedges(ax: Axes, colours: Floats) -> None:
    """`colours` is RGBA, shaped (rings, wedges, 4). Wedges run clockwise from the top."""
    rings, wedges = colours.shape[:2]
    steps = np.linspace(-1, 1, min(_PIXELS, int(DPI * min(inches_of(ax)))))
    x, y = np.meshgrid(steps, -steps)
    radius = (np.hypot(x, y) - _HOLE) / (1 - _HOLE)
    turn = np.arctan2(x, y) / (2 * np.pi) % 1
    image = colours[
        np.clip(radius * rings, 0, rings - 1).astype(int),
        np.minimum(turn * wedges, wedges - 1).astype(int),
    ]
    image[(radius < 0) | (radius > 1)] = 0
    ax.imshow((image * 255).astype(np.uint8), extent=(-1, 1, -1, 1), interpolation="none")
    edges = 2 * np.pi * np.arange(wedges) / wedges
    spokes = np.column_stack([np.sin(edges), np.cos(edges)])[:, None] * [[0], [1], [np.nan]]
    ax.plot(*spokes.reshape(-1, 2).T, color="white", linewidth=min(2, 24 / wedges))


def _spread(wanted: Floats, heights: Floats, reach: float) -> Floats:
    """The nearest levels, from the top down and within `reach`, at which labels do not overlap."""
    stacked = heights.cumsum() - heights / 2
    tops = isotonic_regression(wanted + stacked, increasing=False).x
    return np.asarray(np.clip(tops, heights.sum() - reach, reach) - stacked)


def _label_level(ax: Axes, labels: list[str], size: float) -> float:
    """Each beside its wedge, with a line to it. Gives the radius that leaves room, in inches."""
    across, up = inches_of(ax)
    radius = max(min(across / 2 - widest(labels, size) - _LEADER - 0.04, up / 2 - 0.2), up / 6)
    angles = 2 * np.pi * (np.arange(len(labels)) + 0.5) / len(labels)
    heights = np.array([extent(label, size)[1] + 0.04 for label in labels]) / radius
    outer, leaders = 1 + _LEADER / radius, []
    right, left = np.array_split(np.arange(len(labels)), 2)
    for side, own in ((1, right), (-1, left[::-1])):
        wanted = np.cos(angles[own]) * (outer + heights[own] / 2 * np.cos(angles[own]) ** 2)
        for n, level in zip(
            own, _spread(wanted, heights[own], (up / 2 - 0.06) / radius), strict=True
        ):
            nearest = max(abs(level) - heights[n] / 2, 0)
            x = side * max(max(outer**2 - nearest**2, 0) ** 0.5, abs(np.sin(angles[n])) + 0.1)
            ax.text(x, level, labels[n], ha="left" if side > 0 else "right", va="center", size=size)
            leaders += [
                (np.sin(angles[n]), np.cos(angles[n])),
                (x - side * 0.02, level),
                (np.nan,) * 2,
            ]
    ax.plot(*np.transpose(leaders), color=MUTED, linewidth=0.6)
    return radius


def _label_radially(ax: Axes, labels: list[str]) -> float:
    for wedge, label in enumerate(labels):
        angle = 2 * np.pi * (wedge + 0.5) / len(labels)
        x, y = 1.03 * np.sin(angle), 1.03 * np.cos(angle)
        slant, side = 90 - np.degrees(angle) + 180 * (x < 0), "right" if x < 0 else "left"
        ax.text(
            x, y, label, ha=side, va="center", size=TINY, rotation=slant, rotation_mode="anchor"
        )
    half = min(inches_of(ax)) / 2
    return max(half - widest(labels, TINY) - 0.1, half / 3)


@dataclass(frozen=True)
class _Circle:
    title: str
    rows: np.ndarray
    """From the centre outwards."""
    limits: Sequence[Limit] = ()


def _label(ax: Axes, table: pd.DataFrame, circle: _Circle, best: list[str], small: bool) -> float:
    across, up = inches_of(ax)
    if table.shape[1] > (_MOST_ON_SMALL if small else _MOST_LEVEL):
        return up / 2 - 0.05 if small else _label_radially(ax, fitted(table, up / 4.6, 1, TINY))
    size, spans, shown = (
        TINY if small else SMALL,
        table.max() - table.min(),
        table.iloc[circle.rows],
    )
    room = across * 0.23
    # The height that each label may take, in lines.
    lines = int(up / -(-table.shape[1] // 2) / (1.25 * size / 72)) - 1 - bool(best)
    labels = fitted(table, room, int(np.clip(lines, 1, 2)), size)
    for wedge, name in enumerate(table):
        ends = [
            figure(end, spans[name]).replace("nan", "missing")
            for end in shown[name].agg(["min", "max"])
        ]
        bounds = [limit.bound for limit in circle.limits if limit.column == name]
        values = ", ".join(bounds) or " to ".join(dict.fromkeys(ends))
        labels[wedge] += (
            "\n" + wrapped(values, room + 0.1, size) + (f"\n☆ {best[wedge]}" if best else "")
        )
    return _label_level(ax, labels, size)


def _draw_circle(
    ax: Axes, table: pd.DataFrame, circle: _Circle, best: list[str], small: bool = False
) -> None:
    """Colours span each column's range in the whole table. `best` are values to label it with."""
    low, high, shown = table.min(), table.max(), table.iloc[circle.rows]
    shares = ((shown - low) / (high - low).where(high > low, np.inf)).to_numpy()
    colours = colormaps["viridis"](_rings(shares))
    for wedge, name in enumerate(table):
        if own := [limit for limit in circle.limits if limit.column == name]:
            met = _rings(meeting(own, shown)[:, None].astype(float))
            colours[:, wedge] = met * to_rgba(_MET) + (1 - met) * to_rgba(_NOT_MET)
    _draw_wedges(ax, colours)
    across, up = np.array(inches_of(ax)) / 2 / _label(ax, table, circle, best, small)
    ax.set(xlim=(-across, across), ylim=(-up, up), xticks=[], yticks=[], frame_on=False)
    titled(ax, circle.title)


def _key(ax: Axes, table: pd.DataFrame, circle: _Circle) -> Key:
    bar = colour_bar(ax, ScalarMappable(cmap="viridis"), "a column's values")
    bar.set_ticks([0, 1], labels=["low", "high"])
    marks: list[Entry] = [("limit met", Patch(color=_MET)), ("not met", Patch(color=_NOT_MET))]
    ring = "a row" if len(table) <= _RINGS else f"the mean of about {len(table) / _RINGS:,.0f} rows"
    ring = "one row or the mean of two" if _RINGS < len(table) < 2 * _RINGS else ring
    return Key(marks * bool(circle.limits), [f"Each wedge is a column, and each ring {ring}."])


def sorted_rows(
    table: pd.DataFrame, column: str, descending: bool, feasible: np.ndarray | None = None
) -> np.ndarray:
    """By one column, with the feasible rows before all others."""
    order = np.argsort(table[column].to_numpy() * (-1 if descending else 1), kind="stable")
    return order if feasible is None else order[np.argsort(~feasible[order], kind="stable")]


def _order(table: pd.DataFrame, sort: str, descending: bool, limits: Sequence[Limit]) -> str:
    order = f"by {'falling' if descending else 'rising'} {short_name(sort, 40, table)}"
    return f"From the centre: {'feasible rows first, then ' * bool(limits)}{order}"


def circle_segments(
    table: pd.DataFrame, sort: str, where: Sequence[str] = (), ax: Axes | None = None
) -> Axes:
    """Draws a numeric frame as one wedge a column, sorted by `sort` from the centre outwards.

    A column with a limit in `where` shows whether it is met, and the feasible rows come first.
    """
    ax, table = given_or_current(ax), table.rename(columns=str).astype(float)
    if table.shape[1] > MOST_WEDGES:
        raise InputError(f"a circle has at most {MOST_WEDGES} segments, got {table.shape[1]:,}")
    limits = parse_limits(where, list(table))
    sort = find_name(sort, list(table))
    rows = sorted_rows(table, sort, False, meeting(limits, table))
    circle = _Circle(_order(table, sort, False, limits), rows, limits)
    _draw_circle(ax, table, circle, [])
    return _key(ax, table, circle).on(ax)


def _wedges(result: SegmentsResult) -> pd.DataFrame:
    """Of too many columns: the sorted one, the limited ones, the responses, and then the first."""
    table, limited = result.found.columns, [limit.column for limit in result.found.aim.limits]
    wanted = list(dict.fromkeys([result.sort, *limited, *result.found.responses, *table]))
    return table.loc[:, table.columns.isin(wanted[:MOST_WEDGES])]


def _circles(result: SegmentsResult, table: pd.DataFrame) -> list[_Circle]:
    """The first is the answer."""
    sort, descending, zoom = result.sort, result.descending, result.settings.zoom
    limits, feasible = result.found.aim.limits, result.found.feasible
    rows = sorted_rows(table, sort, descending, feasible)
    circles = [_Circle(_order(table, sort, descending, limits), rows, limits)]
    if limits:
        circles.append(_Circle("Without the limits", sorted_rows(table, sort, descending)))
    central = round(zoom * len(table)) if zoom else int(feasible.sum()) if limits else 0
    if central:
        circles.append(_Circle(f"Zoom: the {count(central, 'row')} at the centre", rows[:central]))
    return circles


def segments_figure(result: SegmentsResult) -> Figure:
    table, found = _wedges(result), result.found
    circles, wedges = _circles(result, table), table.shape[1]
    large = (5.9, 5.9) if wedges > _MOST_LEVEL else (5.9, max(3.6, 0.33 * wedges + 0.4))
    small = (3.3, max(2.1, 0.3 * wedges)) if wedges <= _MOST_ON_SMALL else (2.4, 2.0)
    noun = "row" if result.estimator is None else "setting"
    title = count(len(table), noun)
    if found.aim.limits:
        title = f"{found.feasible.sum():,} of {title} within the limits"
    sheet = Sheet(f"Circle segments: {title}", [large] + [small] * (len(circles) - 1), 2, lead=1)
    kind, chosen = found.choice or ("", -1)
    best = [found.text(name, chosen) for name in table] if found.choice else []
    sheet.key, stars = _key(sheet.axes[0], table, circles[0]), []
    for n, (ax, circle) in enumerate(zip(sheet.axes, circles, strict=True)):
        _draw_circle(ax, table, circle, [] if n else best, small=n > 0)
        for place in np.flatnonzero(circle.rows == chosen):
            radius = _HOLE + (1 - _HOLE) * (place + 0.5) / len(circle.rows)
            ax.add_patch(Circle((0, 0), radius, fill=False, color="white", linewidth=1, zorder=5))
            stars.append(star(ax, 0, radius, 8 if n else 10))
    sheet.key.entries += [(f"ring of the {kind} {noun}", each) for each in stars[:1]]
    sheet.key.notes += some_of(wedges, found.columns.shape[1], "columns")
    if len(circles) > 1 and wedges > _MOST_ON_SMALL:
        sheet.key.notes.append("All circles have the same wedges.")
    return sheet.finished()
