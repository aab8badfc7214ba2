"""Circle segments."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from neuroplane.data.names import find_name
from neuroplane.errors import InputError
from neuroplane.methods.segments.analysis import SegmentsResult
from neuroplane.methods.segments.limits import Limit, meeting, parse_limits
from neuroplane.wording import figure
from neuroplane_reference.formats import Floats

from .style import given_or_current, panels, text

MOST_WEDGES = 60

_PIXELS, _RINGS, _HOLE = 640, 280, 0.04
_MET, _NOT_MET = "#D55E00", "#E4E7EA"


def _rings(values: Floats) -> Floats:
    """With more rows than rings, a ring shows the mean of its rows."""
    rings = min(len(values), _RINGS)
    return np.asarray(
        pd.DataFrame(values).groupby(np.arange(len(values)) * rings // len(values)).mean()
    )


def _draw_wedges(ax: Axes, colours: Floats, labels: list[str]) -> None:
    """`colours` is RGBA, shaped (rings, wedges, 4). Wedges run clockwise from the top."""
    rings, wedges = colours.shape[:2]
    x, y = np.meshgrid(np.linspace(-1, 1, _PIXELS), np.linspace(1, -1, _PIXELS))
    radius = (np.hypot(x, y) - _HOLE) / (1 - _HOLE)
    turn = np.arctan2(x, y) / (2 * np.pi) % 1
    image = colours[
        np.clip(radius * rings, 0, rings - 1).astype(int),
        np.minimum(turn * wedges, wedges - 1).astype(int),
    ]
    image[(radius < 0) | (radius > 1)] = 0
    ax.imshow((image * 255).astype(np.uint8), extent=(-1, 1, -1, 1), interpolation="none")
    for wedge, label in enumerate(labels):
        edge, middle = 2 * np.pi * wedge / wedges, 2 * np.pi * (wedge + 0.5) / wedges
        ax.plot([0, np.sin(edge)], [0, np.cos(edge)], color="white", linewidth=min(2, 24 / wedges))
        across, up = 1.04 * np.sin(middle), 1.04 * np.cos(middle)
        side = "left" if across >= 0 else "right"
        if wedges <= 12:
            level = "bottom" if up > 0.6 else "top" if up < -0.6 else "center"
            ax.text(
                across,
                up,
                label,
                ha="center" if abs(across) < 0.2 else side,
                va=level,
                fontsize=8.5,
            )
        else:
            slant = 90 - np.degrees(middle) + (180 if across < 0 else 0)
            ax.text(
                across,
                up,
                label.split("\n")[0],
                ha=side,
                va="center",
                fontsize=7,
                rotation=slant,
                rotation_mode="anchor",
            )
    ax.set(xlim=(-1.02, 1.02), ylim=(-1.02, 1.02))
    ax.set_axis_off()


def draw_segments(
    ax: Axes, table: pd.DataFrame, rows: np.ndarray, limits: Sequence[Limit] = ()
) -> None:
    """`rows` go from the centre outwards. Colours span each column's range in the whole table."""
    low, high = table.min(), table.max()
    shares = ((table.iloc[rows] - low) / (high - low).where(high > low, np.inf)).to_numpy()
    colours = colormaps["viridis"](_rings(shares))
    shown = table.iloc[rows]
    labels = [
        f"{text(name, 20)}\n"
        + " to ".join(
            figure(end, high[name] - low[name]) for end in shown[name].agg(["min", "max"])
        )
        for name in table
    ]
    for wedge, name in enumerate(table):
        if own := [limit for limit in limits if limit.column == name]:
            met = _rings(meeting(own, shown)[:, None].astype(float))
            colours[:, wedge] = met * to_rgba(_MET) + (1 - met) * to_rgba(_NOT_MET)
            labels[wedge] = "\n".join([text(name, 20), *(each.bound for each in own)])
    _draw_wedges(ax, colours, labels)


def sorted_rows(
    table: pd.DataFrame, column: str, descending: bool, feasible: np.ndarray | None = None
) -> np.ndarray:
    """By one column, with the feasible rows before all others."""
    order = np.argsort(table[column].to_numpy() * (-1 if descending else 1), kind="stable")
    return order if feasible is None else order[np.argsort(~feasible[order], kind="stable")]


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
    draw_segments(
        ax,
        table,
        sorted_rows(table, find_name(sort, list(table)), False, meeting(limits, table)),
        limits,
    )
    return ax


def _wedges(result: SegmentsResult) -> pd.DataFrame:
    """Of too many columns: the sorted one, the limited ones, the responses, and then the first."""
    table, limited = result.found.columns, [limit.column for limit in result.found.aim.limits]
    wanted = list(dict.fromkeys([result.sort, *limited, *result.found.responses, *table]))
    return table.loc[:, table.columns.isin(wanted[:MOST_WEDGES])]


def segments_figure(result: SegmentsResult) -> Figure:
    table, sort, limits = _wedges(result), result.sort, result.found.aim.limits
    descending, zoom, feasible = result.descending, result.settings.zoom, result.found.feasible
    limited = sorted_rows(table, sort, descending, feasible)
    views: list[tuple[str, pd.DataFrame, list[Limit]]] = [
        (f"Sorted by {text(sort)}, from the centre", sorted_rows(table, sort, descending), [])
    ]
    if limits:
        views.append(("Limits, with the feasible rows first", limited, limits))
    central = round(zoom * len(table)) if zoom else int(feasible.sum()) if limits else 0
    if central:
        views.append((f"Zoom: the {central:,} rows at the centre", limited[:central], []))
    margin = 0.9 if table.shape[1] > 12 else 0.3
    page, axes = panels(
        len(views),
        3,
        (3.6, 3.6),
        (2.3, 0.55),
        top=margin,
        left=-0.9,
        right=-0.9,
        bottom=margin + 0.4,
    )
    key = page.add_axes((0.5 - 1.2 / page.get_figwidth(), 0.055, 2.4 / page.get_figwidth(), 0.018))
    page.colorbar(ScalarMappable(cmap="viridis"), key, orientation="horizontal").set_ticks(
        [0, 1], labels=["lowest", "highest"]
    )
    if limits:
        marks = [Patch(color=_MET, label="limit met"), Patch(color=_NOT_MET, label="not met")]
        key.legend(handles=marks, ncols=2, loc="center left", bbox_to_anchor=(1.15, 0.5))
    for ax, (title, rows, own_limits) in zip(axes, views, strict=True):
        draw_segments(ax, table, rows, own_limits)
        ax.set_title(title, pad=75 if table.shape[1] > 12 else 36, fontweight="bold")
    return page
