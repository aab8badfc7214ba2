"""One circle of segments: a wedge for each column, a ring for each row, and labels around it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch
from scipy.optimize import isotonic_regression

from neuroplane.methods.segments.limits import Limit, meeting
from neuroplane.wording import figure
from neuroplane_reference.formats import Floats

from .key import Entry, Key
from .labels import extent, fitted, short_names, titled, widest, wrapped
from .scatter import star
from .style import DPI, MUTED, SMALL, TINY, colour_bar, inches_of

# Beyond these numbers of wedges, labels run along the radius, and a small circle has none.
MOST_LEVEL, MOST_ON_SMALL = 12, 8

_PIXELS, _RINGS, _HOLE = 640, 280, 0.04
_MET, _NOT_MET = "#D55E00", "#E4E7EA"
_LEADER = 0.12


@dataclass(frozen=True)
class Circle:
    title: str
    table: pd.DataFrame
    """Colours span each column's range in all of it."""
    rows: np.ndarray
    """Those that are drawn, from the centre outwards."""
    limits: Sequence[Limit] = ()
    chosen: int | None = None
    """The row to point out."""
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Of a column that codes text: what its 0 and its 1 stand for."""

    def spelt(self, column: str, value: float) -> str:
        if np.isnan(value):
            return "missing"
        if column in self.levels and value in (0, 1):
            return short_names(self.levels[column], 12)[int(value)]
        span = self.table[column].max() - self.table[column].min()
        if abs(value) > 1e9 and span > 1e6:
            return f"{value:.{4 + max(int(np.log10(abs(value) / span)), 0)}g}"
        return figure(value, span)

    def values(self, column: str) -> str:
        """The column's limits, or else the range of the rows that are drawn."""
        own = [limit for limit in self.limits if limit.column == column]
        if own and column in self.levels:
            return ", ".join(f"{each.relation} {self.spelt(column, each.value)}" for each in own)
        shown = self.table[column].iloc[self.rows]
        ends = dict.fromkeys(self.spelt(column, end) for end in (shown.min(), shown.max()))
        return "\n".join(limit.bound for limit in own) or " to ".join(ends)


def _rings(values: Floats) -> Floats:
    """With more rows than rings, a ring shows the mean of its rows."""
    rings = min(len(values), _RINGS)
    return np.asarray(
        pd.DataFrame(values).groupby(np.arange(len(values)) * rings // len(values)).mean()
    )


def _draw_wedges(ax: Axes, colours: Floats) -> None:
    """`colours` is RGBA, shaped (rings, wedges, 4). Wedges run clockwise from the top."""
    rings, wedges = colours.shape[:2]
    steps = np.linspace(-1, 1, min(_PIXELS, int(1.4 * DPI * min(inches_of(ax)))))
    x, y = np.meshgrid(steps, -steps)
    radius = (np.hypot(x, y) - _HOLE) / (1 - _HOLE)
    turn = np.arctan2(x, y) / (2 * np.pi) % 1
    image = colours[
        np.clip(radius * rings, 0, rings - 1).astype(int),
        np.minimum(turn * wedges, wedges - 1).astype(int),
    ]
    image[(radius < 0) | (radius > 1)] = 1, 1, 1, 0
    ax.imshow((image * 255).astype(np.uint8), extent=(-1, 1, -1, 1), interpolation="hanning")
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
    rim_x, rim_y = np.sin(angles), np.cos(angles)
    heights = np.array([extent(label, size)[1] + 0.04 for label in labels]) / radius
    outer, reach, leaders = 1 + _LEADER / radius, (up / 2 - 0.06) / radius, []
    wanted = rim_y * (outer + heights / 2 * rim_y**2)
    right, left = np.array_split(np.arange(len(labels)), 2)
    for side, own in ((1, right), (-1, left[::-1])):
        for n, y in zip(own, _spread(wanted[own], heights[own], reach), strict=True):
            nearest = max(abs(y) - heights[n] / 2, 0)
            x = side * max(max(outer**2 - nearest**2, 0) ** 0.5, abs(rim_x[n]) + 0.1)
            ax.text(x, y, labels[n], ha="left" if side > 0 else "right", va="center", size=size)
            leaders += [(rim_x[n], rim_y[n]), (x - side * 0.02, y), (np.nan, np.nan)]
    ax.plot(*np.transpose(leaders), color=MUTED, linewidth=0.6)
    return radius


def _label_radially(ax: Axes, labels: list[str]) -> float:
    look: Any = {"va": "center", "size": TINY, "rotation_mode": "anchor"}
    for wedge, label in enumerate(labels):
        angle = 2 * np.pi * (wedge + 0.5) / len(labels)
        x, y = 1.03 * np.sin(angle), 1.03 * np.cos(angle)
        slant, side = 90 - np.degrees(angle) + 180 * (x < 0), "right" if x < 0 else "left"
        ax.text(x, y, label, ha=side, rotation=slant, **look)
    half = min(inches_of(ax)) / 2
    return max(half - widest(labels, TINY) - 0.1, half / 3)


def _label(ax: Axes, circle: Circle, small: bool) -> float:
    (across, up), table = inches_of(ax), circle.table
    if table.shape[1] > (MOST_ON_SMALL if small else MOST_LEVEL):
        return up / 2 - 0.05 if small else _label_radially(ax, fitted(table, up / 4.6, 1, TINY))
    size, room = TINY if small else SMALL, 0.23 * across
    below = [wrapped(circle.values(name), room + 0.1, size) for name in table]
    if circle.chosen is not None and not small:
        stars = (f"☆ {circle.spelt(name, table[name].iloc[circle.chosen])}" for name in table)
        below = [f"{a}\n{wrapped(b, across, size)}" for a, b in zip(below, stars, strict=True)]
    each = (up - 0.12) / -(-table.shape[1] // 2) - np.mean([extent(b, size)[1] for b in below])
    names = fitted(table, room, 1 + (each > 2.8 * size / 72), size)
    return _label_level(ax, ["\n".join(pair) for pair in zip(names, below, strict=True)], size)


def draw_circle(ax: Axes, circle: Circle, small: bool = False) -> None:
    table, shown = circle.table, circle.table.iloc[circle.rows]
    low, high = table.min(), table.max()
    shares = ((shown - low) / (high - low).where(high > low, np.inf)).to_numpy()
    colours = colormaps["viridis"](_rings(shares))
    for wedge, name in enumerate(table):
        if own := [limit for limit in circle.limits if limit.column == name]:
            met = _rings(meeting(own, shown)[:, None].astype(float))
            colours[:, wedge] = met * to_rgba(_MET) + (1 - met) * to_rgba(_NOT_MET)
    _draw_wedges(ax, colours)
    for place in np.flatnonzero(circle.rows == circle.chosen):
        radius, turn = (
            _HOLE + (1 - _HOLE) * (place + 0.5) / len(shown),
            np.linspace(0, 2 * np.pi, 90),
        )
        ax.plot(radius * np.sin(turn), radius * np.cos(turn), color="white", linewidth=1)
        star(ax, 0, radius, 9 if small else 11)
    across, up = np.array(inches_of(ax)) / 2 / _label(ax, circle, small)
    ax.set(xlim=(-across, across), ylim=(-up, up), xticks=[], yticks=[], frame_on=False)
    titled(ax, circle.title)


def circle_key(ax: Axes, circle: Circle) -> Key:
    bar = colour_bar(ax, ScalarMappable(cmap="viridis"), "a column's values")
    bar.set_ticks([0, 1], labels=["low", "high"])
    marks: list[Entry] = [("limit met", Patch(color=_MET)), ("not met", Patch(color=_NOT_MET))]
    most = -(-len(circle.rows) // _RINGS)
    ring = f"the mean of up to {most:,} rows" if most > 1 else "a row"
    key = Key(marks * bool(circle.limits), [f"Each wedge is a column, and each ring {ring}."])
    key.notes += ["Missing values are white."] * bool(circle.table.isna().any(axis=None))
    return key
