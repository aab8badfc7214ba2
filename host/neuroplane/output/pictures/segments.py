"""Circle segments."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuroplane.data.names import find_name
from neuroplane.errors import InputError
from neuroplane.methods.segments.analysis import SegmentsResult
from neuroplane.methods.segments.limits import Limit, meeting, parse_limits
from neuroplane.wording import count

from .circle import MOST_LEVEL, MOST_ON_SMALL, Circle, circle_key, draw_circle
from .key import mark, some_of
from .labels import short_name
from .sheet import Sheet
from .style import INK, given_or_current

MOST_WEDGES = 60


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
    draw_circle(ax, circle := Circle(_order(table, sort, False, limits), table, rows, limits))
    return circle_key(ax, circle).on(ax)


def _wedges(result: SegmentsResult) -> pd.DataFrame:
    """Of too many columns: the sorted one, the limited ones, the responses, and then the first."""
    table, limited = result.found.columns, [limit.column for limit in result.found.aim.limits]
    wanted = list(dict.fromkeys([result.sort, *limited, *result.found.responses, *table]))
    return table.loc[:, table.columns.isin(wanted[:MOST_WEDGES])]


def _circles(result: SegmentsResult) -> list[Circle]:
    """The first is the answer."""
    found, sort, descending, zoom = (
        result.found,
        result.sort,
        result.descending,
        result.settings.zoom,
    )
    table, limits = _wedges(result), found.aim.limits
    rows = sorted_rows(table, sort, descending, found.feasible)
    levels = {
        factor.columns[0]: [factor.labels[at] for at in factor.coded[:, 0].argsort()]
        for factor in found.factors
        if len(factor.labels) == 2 and len(factor.columns) == 1
    }
    chosen = found.choice[1] if found.choice else None
    circles = [
        first := Circle(
            _order(table, sort, descending, limits), table, rows, limits, chosen, levels
        )
    ]
    if limits:
        unlimited = sorted_rows(table, sort, descending)
        circles.append(replace(first, title="Without the limits", rows=unlimited, limits=()))
    central = round(zoom * len(table)) if zoom else int(found.feasible.sum()) if limits else 0
    if central:
        title = f"Zoom: the {count(central, 'row')} at the centre"
        circles.append(replace(first, title=title, rows=rows[:central], limits=()))
    return circles


def segments_figure(result: SegmentsResult) -> Figure:
    found, circles = result.found, _circles(result)
    rows, wedges = circles[0].table.shape
    large = (5.9, 5.9) if wedges > MOST_LEVEL else (5.9, max(3.6, 0.33 * wedges + 0.4))
    small = (3.3, max(2.1, 0.3 * wedges)) if wedges <= MOST_ON_SMALL else (2.4, 2.0)
    noun = "row" if result.estimator is None else "setting"
    title = count(rows, noun)
    if found.aim.limits:
        title = f"{found.feasible.sum():,} of {title} within the limits"
    sheet = Sheet(f"Circle segments: {title}", [large] + [small] * (len(circles) - 1), 2, lead=1)
    for n, (ax, circle) in enumerate(zip(sheet.axes, circles, strict=True)):
        draw_circle(ax, circle, small=n > 0)
    key = sheet.key = circle_key(sheet.axes[0], circles[0])
    if found.choice:
        key.entries.append((f"the {found.choice[0]} {noun}", mark("*", INK, False, 10)))
    key.notes += some_of(wedges, found.columns.shape[1], "columns")
    if len(circles) > 1 and wedges > MOST_ON_SMALL:
        key.notes.append("All circles have the same wedges.")
    return sheet.finished()
