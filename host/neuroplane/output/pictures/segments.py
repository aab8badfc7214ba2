"""Circle segments, and the overlaid contour plot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from threadpoolctl import threadpool_limits

from neuroplane.data.names import find_name
from neuroplane.methods.segments.analysis import SegmentsResult
from neuroplane.methods.segments.limits import Limit, check_wedges, meeting, parse_limits
from neuroplane_reference.formats import Floats

from .style import COLOURS, INK, given_or_current, legend_beside, panels, text

_PIXELS, _RINGS, _HOLE = 640, 280, 0.04
_MET, _NOT_MET = "#D55E00", "#E4E7EA"
_CONTOUR_POINTS = 200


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
        f"{text(name, 20)}\n{shown[name].min():.4g} to {shown[name].max():.4g}" for name in table
    ]
    for wedge, name in enumerate(table):
        if own := [limit for limit in limits if limit.column == name]:
            met = _rings(meeting(own, shown)[:, None].astype(float))
            colours[:, wedge] = met * to_rgba(_MET) + (1 - met) * to_rgba(_NOT_MET)
            labels[wedge] = "\n".join(
                [text(name, 20), *(f"{each.relation} {each.value:g}" for each in own)]
            )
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
    check_wedges(table)
    limits = parse_limits(where, list(table))
    draw_segments(
        ax,
        table,
        sorted_rows(table, find_name(sort, list(table)), False, meeting(limits, table)),
        limits,
    )
    return ax


def segments_figure(result: SegmentsResult) -> Figure:
    table, sort, limits = result.columns, result.sort, result.limits
    descending, zoom = result.settings.descending, result.settings.zoom
    feasible = meeting(limits, table)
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
    figure, axes = panels(
        len(views),
        3,
        (3.6, 3.6),
        (2.3, 0.55),
        top=margin,
        left=-1.1,
        right=-1.1,
        bottom=margin + 0.4,
    )
    key = figure.add_axes(
        (0.5 - 1.2 / figure.get_figwidth(), 0.055, 2.4 / figure.get_figwidth(), 0.018)
    )
    figure.colorbar(ScalarMappable(cmap="viridis"), key, orientation="horizontal").set_ticks(
        [0, 1], labels=["lowest", "highest"]
    )
    if limits:
        marks = [Patch(color=_MET, label="limit met"), Patch(color=_NOT_MET, label="not met")]
        key.legend(handles=marks, ncols=2, loc="center left", bbox_to_anchor=(1.15, 0.5))
    for ax, (title, rows, own_limits) in zip(axes, views, strict=True):
        draw_segments(ax, table, rows, own_limits)
        ax.set_title(title, pad=75 if table.shape[1] > 12 else 36, fontweight="bold")
    return figure


def contour_figure(table: pd.DataFrame, factors: list[str], limits: list[Limit]) -> Figure:
    """Responses are interpolated between the rows, so the region is as exact as they are dense."""
    from scipy.interpolate import LinearNDInterpolator

    known = table.dropna()
    known = known.iloc[:: len(known) // 20_000 + 1]
    low, span = known[factors].min().to_numpy(), np.ptp(known[factors].to_numpy(), axis=0)
    x, y = np.meshgrid(*np.linspace(low, low + span, _CONTOUR_POINTS).T)
    # Each triangle is a tiny LAPACK call, whose threads would only wait for each other.
    with threadpool_limits(1):
        values = LinearNDInterpolator(known[factors].to_numpy(), known.to_numpy(), rescale=True)(
            x, y
        )
    surface = pd.DataFrame(values.reshape(x.size, -1), columns=known.columns)

    figure, (ax,) = panels(1, 1, (4.8, 4), (0.8, 0.5), right=1.9)
    ax.contourf(x, y, meeting(limits, surface).reshape(x.shape), [0.5, 1.5], colors=["#CFE6C9"])
    handles: list[Patch | Line2D] = [Patch(color="#CFE6C9")]
    for index, limit in enumerate(limits):
        style: dict[str, Any] = {
            "color": COLOURS[index % len(COLOURS)],
            "linestyle": ("-", "--", "-.", ":")[index % 4],
        }
        heights = surface[limit.column].to_numpy().reshape(x.shape)
        ax.contour(
            x, y, heights, [limit.value], colors=[style["color"]], linestyles=[style["linestyle"]]
        )
        handles.append(Line2D([], [], color=style["color"], linestyle=style["linestyle"]))
    if len(known) <= 2000:
        met = meeting(limits, known)
        ax.plot(*known[factors][met].to_numpy().T, "o", color=INK, markersize=3.5, clip_on=False)
        ax.plot(
            *known[factors][~met].to_numpy().T, ".", color="#AAAAAA", markersize=3, clip_on=False
        )
    legend_beside(
        ax, zip(["feasible", *(text(limit, 34) for limit in limits)], handles, strict=True)
    )
    ax.set(xlabel=text(factors[0]), ylabel=text(factors[1]), title="Where all the limits hold")
    return figure
