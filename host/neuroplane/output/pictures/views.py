"""Pictures of bottleneck views."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.ticker import FixedLocator, PercentFormatter

from neuroplane.data.classes import Classes
from neuroplane.data.principal import principal_plane
from neuroplane.data.tables import Table
from neuroplane.methods.views.estimator import BottleneckView
from neuroplane.methods.views.view import View
from neuroplane.wording import count, isolated
from neuroplane_reference.formats import Floats, Indices

from .key import Entry, Key, mark, some_of, stroke
from .labels import fitted, name_rows, row_height, short_name, short_names, titled, widest
from .scatter import (
    BESIDE,
    MOST_RINGED,
    Group,
    against_rest,
    class_groups,
    class_key,
    draw_points,
    draw_rings,
    frame,
    label_groups,
    name_in_place,
    name_points,
    shown_rows,
)
from .sheet import Sheet
from .style import ACCENT, COLOURS, INK, MUTED, NORMAL, SMALL, bare, given_or_current, log_axis

_PANEL_POINTS = 2500
_MOST_BARS = _MOST_NAMED = 6
MOST_CLASS_PANELS = 36
MOST_BAR_PANELS = 12
_MAIN_SIZE = 5.4, 5.4
_AXES = "bottleneck x", "bottleneck y"
_SQUARE = np.array([[-1.0, -1], [1, 1]])
_BEYOND = 3 * np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])
_LEVELS = {
    "high": ("high in the class", ACCENT),
    "low": ("low in the class", COLOURS[0]),
    "": ("neither high nor low", MUTED),
}
_HELD_OUT = "held-out row", mark("o", MUTED, filled=False)


def groups_of(model: BottleneckView) -> list[Group]:
    if model.target_class is None:
        return class_groups(model.classes_seen_)
    return against_rest(model.classes_seen_, model.views_[0].class_name)


def _class_of(model: BottleneckView, view: View, most: int = 60) -> str:
    return short_name(view.class_name, most, model.classes_seen_.names)


def _draw_curve(ax: Axes, view: View, name: str = "the class") -> list[Entry]:
    """The class's own side is shaded."""
    if view.curve is None or not len(view.curve.corners):
        return []
    look: Any = {"facecolor": to_rgba(MUTED, 0.12), "edgecolor": INK, "linewidth": 1}
    corners = view.curve.near_view()
    outlines = [corners]
    if not view.curve.class_inside:
        # Within an outline that runs the other way round, the curve's is a hole.
        (x, y), (next_x, next_y) = corners.T, np.roll(corners, -1, axis=0).T
        outlines.append(_BEYOND if (x * next_y - y * next_x).sum() < 0 else _BEYOND[::-1])
    closed = (Path(np.vstack([each, each[:1]]), closed=True) for each in outlines if len(each))
    ax.add_artist(PathPatch(Path.make_compound_path(*closed), zorder=2.5, **look))
    return [(f"side of {name}", Patch(**look))]


def _draw_view(ax: Axes, model: BottleneckView, view: View, points: Floats) -> Key:
    groups, strays = groups_of(model), model.stray_rows(view)
    ringed = strays if len(strays) <= MOST_RINGED else strays[:0]
    rows = np.union1d(shown_rows(groups), ringed)
    draw_points(ax, points[rows], groups, rows, model.held_out_)
    titled(ax, "", *_AXES)
    key = class_key(groups, rows)
    key.entries += [_HELD_OUT] * bool(model.held_out_.any())
    key.entries += _draw_curve(ax, view, _class_of(model, view, 24))
    key.entries += draw_rings(ax, points[ringed], "stray")
    if len(ringed) < len(strays):
        key.notes.append(f"The {len(strays):,} strays are too many to ring.")
    key.notes.append(f"Criterion {view.criterion}, restart {view.restart}, epoch {view.epoch:,}.")
    return key


def draw_view(model: BottleneckView, view: View, ax: Axes | None = None) -> Axes:
    ax, points = given_or_current(ax), view.place(model.inputs_)
    judged = f"{_class_of(model, view, 40)}: {view.verdict}, {view.readability}"
    _draw_view(ax, model, view, points).on(ax, judged if view.verdict else "The best view")
    name_in_place(ax, points, groups_of(model))
    return ax


def view_figure(model: BottleneckView) -> Figure:
    sheet, view = Sheet("The best view", [_MAIN_SIZE]), model.views_[0]
    (ax,), points = sheet.axes, view.place(model.inputs_)
    sheet.key = _draw_view(ax, model, view, points)
    name_in_place(ax, points, groups_of(model))
    sheet.subtitle = replace(view, class_name=_class_of(model, view, 90)).sentence()
    return sheet.finished()


def _draw_new_rows(ax: Axes, view: View, points: Floats, groups: list[Group]) -> Key:
    """All of the view is shown, so that even one row is seen against the curve."""
    key = Key()
    if len(points):
        rows = shown_rows(groups)
        draw_points(ax, points[rows], groups, rows)
        key = class_key(groups, rows)
    frame(ax, np.vstack([points, _SQUARE]))
    key.entries += _draw_curve(ax, view, short_name(view.class_name, 40, (g.name for g in groups)))
    titled(ax, "", *_AXES)
    return key


def draw_new_rows(view: View, points: Floats, labels: Any, ax: Axes | None = None) -> Axes:
    ax, groups = given_or_current(ax), class_groups(Classes.of(labels, len(points)))
    title = f"{count(len(points), 'row')} in the view" if len(points) else "The view's curve"
    _draw_new_rows(ax, view, points, groups).on(ax, title)
    name_in_place(ax, points, groups)
    return ax


def new_rows_figure(view: View, predicted: pd.DataFrame, table: Table) -> Figure:
    points, groups = predicted[["x", "y"]].to_numpy(), label_groups(table)
    sheet = Sheet(f"{count(len(points), 'new row')} in the saved view", [_MAIN_SIZE])
    (ax,) = sheet.axes
    sheet.key = _draw_new_rows(ax, view, points, groups)
    if len(points) <= _MOST_NAMED:
        name_points(
            ax, points, [isolated(table.name_of(row)) for row in range(len(points))], BESIDE
        )
    else:
        name_in_place(ax, points, groups)
    return sheet.finished()


def _small_panels(title: str, panels: int, columns: int) -> Sheet:
    side = min(3.2, 9.5 / min(columns, panels) - 0.24)
    sheet = Sheet(title, [(side, side)] * panels, columns)
    for ax in sheet.axes:
        bare(ax)
    sheet.name_outer_axes(*_AXES)
    return sheet


def _draw_panels(
    sheet: Sheet, model: BottleneckView, views: list[View], rows: Indices, titles: list[str]
) -> None:
    """Several views of one class."""
    groups, name, curve = groups_of(model), _class_of(model, views[0], 24), list[Entry]()
    for ax, view, title in zip(sheet.axes, views, titles, strict=False):
        draw_points(ax, view.place(model.inputs_[rows]), groups, rows, model.held_out_)
        curve = _draw_curve(ax, view, name) or curve
        titled(ax, title)
    sheet.key = class_key(groups, rows)
    sheet.key.entries += [_HELD_OUT] * bool(model.held_out_.any()) + curve


def criteria_figure(model: BottleneckView) -> Figure:
    """Each criterion's best view of the first view's class, and PCA."""
    first, groups = model.views_[0], groups_of(model)
    views = [
        v
        for c in model.histories_
        for v in model.views_
        if (v.criterion, v.class_name) == (c, first.class_name)
    ]
    rows, whose = shown_rows(groups, _PANEL_POINTS), f" of {_class_of(model, first)}"
    title = f"Each criterion's best view{whose * bool(first.verdict)}, beside PCA"
    sheet = _small_panels(title, len(views) + 1, 4 if len(views) < 4 else 3)
    titles = [
        f"{v.criterion}, epoch {v.epoch:,}" + f"\n{v.verdict}, {v.readability}" * bool(v.verdict)
        for v in views
    ]
    _draw_panels(sheet, model, views, rows, titles)
    plane = principal_plane(model.inputs_[rows].astype(float))
    draw_points(sheet.axes[-1], plane, groups, rows, model.held_out_)
    titled(sheet.axes[-1], "PCA, for comparison", "first component", "second component")
    return sheet.finished()


def checkpoints_figure(model: BottleneckView) -> Figure:
    """The chosen restart at each checkpoint."""
    chosen = model.views_[0]
    views, rows = model.checkpoint_views(chosen), shown_rows(groups_of(model), _PANEL_POINTS // 2)
    title = f"Restart {chosen.restart} as it learns, with the chosen view framed"
    sheet = _small_panels(title, len(views), math.ceil(len(views) / math.ceil(len(views) / 6)))
    titles = [f"epoch {v.epoch:,}" + f"\n{v.readability}" * bool(chosen.verdict) for v in views]
    _draw_panels(sheet, model, views, rows, titles)
    sheet.axes[views.index(chosen)].spines[:].set(color=ACCENT, linewidth=2)
    return sheet.finished()


def classes_figure(model: BottleneckView) -> Figure:
    """Each class in its own best view."""
    views = (every := model.class_views())[:MOST_CLASS_PANELS]
    columns = 3 if len(views) in (3, 5, 6, 9) else 4 if len(views) <= 12 else 6
    sheet = _small_panels("Each class in its own best view", len(views), columns)
    names = short_names([view.class_name for view in views], 132 // min(columns, len(views)) - 4)
    curve, most = list[Entry](), 0
    for ax, view, name in zip(sheet.axes, views, names, strict=True):
        groups = against_rest(model.classes_seen_, view.class_name)
        rows = shown_rows(groups, _PANEL_POINTS // 2)
        draw_points(ax, view.place(model.inputs_[rows]), groups, rows, model.held_out_)
        curve, most = _draw_curve(ax, view) or curve, max(most, len(rows))
        between = ", " if columns == 3 else "\n"
        titled(ax, f"{name}\n{view.verdict}{between}{view.readability}")
    sheet.key = class_key([replace(groups[0], name="the panel's class"), *groups[1:]])
    sheet.key.entries += [_HELD_OUT] * bool(model.held_out_.any()) + curve
    sheet.key.notes += some_of(len(views), len(every), "classes")
    sheet.key.notes += some_of(most, len(model.inputs_), "rows", ", a sample for each panel")
    return sheet.finished()


def columns_figure(views: list[View]) -> Figure:
    """Each view's leading columns, as bars."""
    shown = views[:MOST_BAR_PANELS]
    bars = [view.column_shares[:_MOST_BARS] for view in shown]
    names = list(dict.fromkeys(column.name for own in bars for column in own))
    short = dict(zip(names, fitted(names, 1.9, 2), strict=True))
    columns = 3 if widest(short.values(), SMALL) < 1.1 and len(shown) != 4 else 2
    most = max(map(len, bars))
    size = 1.7 if columns == 3 else 2.3, max(most, 3) * row_height(short.values())
    sheet = Sheet("The columns that set each class apart", [size] * len(shown), columns)
    titles = fitted([view.class_name for view in shown], size[0], 2, NORMAL)
    for ax, own, title in zip(sheet.axes, bars, titles, strict=True):
        colours = [_LEVELS[column.level][1] for column in own]
        ax.barh(range(len(own)), [column.share for column in own], color=colours)
        name_rows(ax, [short[column.name] for column in own])
        ax.set(title=title, xlim=(0, None), ylim=(most - 0.5, -0.5))
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.locator_params(axis="x", nbins=3, steps=[1, 2, 5, 10])
    sheet.name_outer_axes("share in the separation", "column")
    levels = {column.level for own in bars for column in own}
    sheet.key.entries = [
        (n, Patch(color=c)) for level, (n, c) in _LEVELS.items() if level in levels
    ]
    sheet.key.notes += some_of(len(shown), len(views), "classes")
    if any(len(view.column_shares) > _MOST_BARS for view in shown):
        sheet.key.notes.append(f"Each panel has its class's {_MOST_BARS} leading columns at most.")
    return sheet.finished()


def _draw_restarts(ax: Axes, values: np.ndarray, chosen: int) -> list[Entry]:
    """One line for each restart, from `values` shaped (checkpoints, restarts)."""
    places, gaps = np.arange(len(values)), np.full((1, values.shape[1]), np.nan)
    # One broken line draws far faster than one line for each restart.
    across, up = np.tile([*places, np.nan], values.shape[1]), np.vstack([values, gaps]).T.ravel()
    (others,) = ax.plot(across, up, color=MUTED, linewidth=0.5)
    (own,) = ax.plot(places, values[:, chosen], "o-", color=COLOURS[0], markersize=3.5)
    return [(f"restart {chosen}", own), ("other restarts", others)][: values.shape[1]]


def errors_figure(model: BottleneckView) -> Figure:
    chosen = model.views_[0]
    history, name = model.histories_[chosen.criterion], _class_of(model, chosen, 40)
    judged = bool(history.class_errors or history.strays)
    sheet = Sheet("The networks' errors as they learn", [(3.7, 2.5)] * (1 + judged), 2)
    training, ax, entries = sheet.axes[0], sheet.axes[-1], sheet.key.entries
    entries += _draw_restarts(training, np.array(history.errors), chosen.restart)
    titled(training, f"Training error, criterion {chosen.criterion}", y="mean squared error")
    log_axis(training)
    if history.class_errors:
        errors = np.array(history.class_errors)[..., model.judged_.index(chosen.class_name)]
        for values, rows, colour in zip(
            errors.T, ("fitted", "validation"), COLOURS[1:], strict=False
        ):
            entries += [(f"{rows} rows", ax.plot(values, "s-", color=colour, markersize=3.5)[0])]
        titled(ax, f"Error for {name}, over all restarts", y="mean squared error")
        log_axis(ax)
    elif history.strays:
        strays = np.array(history.strays)[..., model.judged_.index(chosen.class_name)]
        _draw_restarts(ax, strays, chosen.restart)
        titled(ax, f"Strays of {name}", y="rows")
        ax.set_yscale("symlog", linthresh=10)
        ax.yaxis.set_major_locator(
            FixedLocator([0, 1, 2, 5, *np.outer(10 ** np.arange(1, 8), [1, 3]).ravel()])
        )
        ax.yaxis.set_major_formatter("{x:,.0f}")
        ax.set_ylim(bottom=0)
    for ax in sheet.axes:
        ax.axvline(history.epochs.index(chosen.epoch), color=INK, linestyle=":", linewidth=1)
        ax.set_xticks(range(len(history.epochs)), [f"{epoch:,}" for epoch in history.epochs])
        titled(ax, x="epoch")
    entries.append(("chosen epoch", stroke(INK, 1, ":")))
    return sheet.finished()
