"""Pictures of bottleneck views."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from neuroplane.data.classes import Classes
from neuroplane.data.principal import principal_plane
from neuroplane.methods.views.estimator import BottleneckView
from neuroplane.methods.views.readability import Curve
from neuroplane.methods.views.view import View
from neuroplane_reference.formats import Floats, Indices

from .scatter import (
    Group,
    add_legend,
    against_rest,
    class_groups,
    draw_points,
    legend_width,
    mark,
    name_in_place,
    shown_rows,
)
from .style import (
    ACCENT,
    COLOURS,
    INK,
    MUTED,
    bare,
    given_or_current,
    log_axis,
    panels,
    paragraph,
    text,
)

_PANEL_POINTS = 2500
_MOST_RINGED = 40
_MOST_BARS = 6
MOST_CLASS_PANELS = 36
MOST_BAR_PANELS = 12


def groups_of(model: BottleneckView) -> list[Group]:
    if model.target_class is None:
        return class_groups(model.classes_seen_)
    return against_rest(model.classes_seen_, model.views_[0].class_name)


def draw_curve(ax: Axes, curve: Curve | None) -> None:
    if curve is not None and len(curve.corners):
        ax.fill(*curve.near_view().T, facecolor="none", edgecolor=INK, linewidth=1, zorder=3)


def _panel(
    ax: Axes, model: BottleneckView, view: View, groups: list[Group], rows: Indices, title: str
) -> None:
    draw_points(ax, view.place(model.inputs_[rows]), groups, rows, model.held_out_)
    draw_curve(ax, view.curve)
    ax.set_title(title)
    bare(ax)


def _draw_placed(
    ax: Axes, view: View, points: Floats, groups: list[Group], held_out: np.ndarray, strays: Indices
) -> None:
    rows = shown_rows(groups)
    ringed = strays if len(strays) <= _MOST_RINGED else strays[:0]
    rows = np.union1d(rows, ringed)
    draw_points(ax, points[rows], groups, rows, held_out)
    draw_curve(ax, view.curve)
    name_in_place(ax, points, groups)
    extras = {}
    if held_out.any():
        extras["held out"] = mark("o", MUTED, filled=False)
    if view.curve is not None and len(view.curve.corners):
        extras["curve"] = Line2D([], [], color=INK, linewidth=1)
    if len(ringed):
        ax.plot(
            *points[ringed].T,
            "o",
            markersize=11,
            markerfacecolor="none",
            color=INK,
            markeredgewidth=0.6,
        )
        extras["stray"] = mark("o", INK, filled=False, size=10)
    add_legend(ax, groups, extras)
    origin = f"{view.criterion}, restart {view.restart}, epoch {view.epoch:,}"
    if len(rows) < len(points):
        origin += f"; {len(rows):,} of {len(points):,} rows drawn"
    ax.set(xlabel=f"x  ({origin})", ylabel="y")


def draw_new_rows(view: View, points: Floats, labels: Any, ax: Axes | None = None) -> Axes:
    ax = given_or_current(ax)
    if len(points):
        groups = class_groups(Classes.of(labels, len(points)))
        _draw_placed(ax, view, points, groups, np.zeros(len(points), bool), np.empty(0, int))
    else:
        draw_curve(ax, view.curve)
        ax.set(xlim=(-1.1, 1.1), ylim=(-1.1, 1.1), xlabel="x", ylabel="y")
    return ax


def draw_view(model: BottleneckView, view: View, ax: Axes | None = None) -> Axes:
    ax = given_or_current(ax)
    _draw_placed(
        ax,
        view,
        view.place(model.inputs_),
        groups_of(model),
        model.held_out_,
        model.stray_rows(view),
    )
    if view.verdict is not None:
        ax.set_title(f"{text(view.class_name)}: {view.verdict}, {view.readability}")
    return ax


def main_page(groups: list[Group], heading: str) -> tuple[Figure, Axes]:
    figure, (ax,) = panels(
        1, 1, (5.4, 5.4), (0.75, 0.55), top=0.3, right=legend_width(groups) - 0.6
    )
    figure.text(
        0.75 / figure.get_figwidth(),
        0.98,
        paragraph(heading, int(figure.get_figwidth() * 13.2) - 12),
        va="top",
    )
    return figure, ax


def view_figure(model: BottleneckView) -> Figure:
    figure, ax = main_page(groups_of(model), model.views_[0].sentence())
    draw_view(model, model.views_[0], ax).set_title("")
    return figure


def criteria_figure(model: BottleneckView) -> Figure:
    """Each criterion's best view of the first view's class, and PCA."""
    name, groups = model.views_[0].class_name, groups_of(model)
    views = [
        v
        for c in model.histories_
        for v in model.views_
        if (v.criterion, v.class_name) == (c, name)
    ]
    rows = shown_rows(groups, _PANEL_POINTS)
    figure, axes = panels(len(views) + 1, 5, right=legend_width(groups) if len(groups) <= 12 else 0)
    for ax, view in zip(axes, views, strict=False):
        outcome = f"\n{view.verdict}, {view.readability}" if view.verdict else ""
        _panel(ax, model, view, groups, rows, f"{view.criterion}, epoch {view.epoch:,}{outcome}")
    draw_points(
        axes[-1], principal_plane(model.inputs_[rows].astype(float)), groups, rows, model.held_out_
    )
    axes[-1].set_title("PCA, for comparison")
    bare(axes[-1])
    if len(groups) <= 12:
        add_legend(axes[-1], groups)
    return figure


def classes_figure(model: BottleneckView) -> Figure:
    """Each class in its own best view."""
    views = model.class_views()[:MOST_CLASS_PANELS]
    figure, axes = panels(len(views), 4 if len(views) <= 12 else 6, (2.2, 2.2))
    for ax, view in zip(axes, views, strict=True):
        groups = against_rest(model.classes_seen_, view.class_name)
        title = f"{text(view.class_name, 26)}\n{view.verdict}, {view.readability}"
        _panel(ax, model, view, groups, shown_rows(groups, _PANEL_POINTS // 2), title)
    return figure


def columns_figure(views: list[View]) -> Figure:
    """Each view's leading columns, as bars."""
    views = views[:MOST_BAR_PANELS]
    most = min(_MOST_BARS, max(len(view.column_shares) for view in views))
    figure, axes = panels(len(views), 3, (1.5, 0.22 * most + 0.1), (2.5, 0.6), right=-2.2)
    for ax, view in zip(axes, views, strict=True):
        shown = view.column_shares[:most]
        ax.barh(range(len(shown)), [column.share for column in shown], color=COLOURS[0])
        ax.set_yticks(range(len(shown)), [text(column, 34) for column in shown])
        ax.set(title=text(view.class_name, 26), xlim=(0, None), ylim=(most - 0.4, -0.6))
        ax.xaxis.set_major_formatter("{x:.0%}")
        ax.locator_params(axis="x", nbins=3)
    return figure


def checkpoints_figure(model: BottleneckView) -> Figure:
    """The chosen restart at each checkpoint."""
    chosen, groups = model.views_[0], groups_of(model)
    views, rows = model.checkpoint_views(chosen), shown_rows(groups, _PANEL_POINTS // 2)
    figure, axes = panels(len(views), 6 + (len(views) > 12), (1.7, 1.7), (0.12, 0.5))
    for view, ax in zip(views, axes, strict=True):
        title = f"epoch {view.epoch:,}" + (f"\n{view.readability}" if chosen.verdict else "")
        _panel(ax, model, view, groups, rows, title)
        for spine in ax.spines.values() if view is chosen else ():
            spine.set(color=ACCENT, linewidth=2)
    return figure


def draw_restarts(ax: Axes, epochs: list[int], values: np.ndarray, chosen: int, label: str) -> None:
    """One line for each restart, from `values` shaped (checkpoints, restarts)."""
    places = np.arange(len(epochs))
    gaps = np.full((1, values.shape[1]), np.nan)
    # One broken line draws far faster than one line for each restart.
    ax.plot(
        np.tile([*places, np.nan], values.shape[1]),
        np.vstack([values, gaps]).T.ravel(),
        color=MUTED,
        linewidth=0.5,
        label="other restarts",
    )
    ax.plot(
        places, values[:, chosen], "o-", color=COLOURS[0], markersize=3.5, label=f"restart {chosen}"
    )
    _epoch_axis(ax, epochs, label)


def _epoch_axis(ax: Axes, epochs: list[int], label: str) -> None:
    stride = len(epochs) // 7 + 1
    ax.set_xticks(range(len(epochs))[::-stride], [f"{epoch:,}" for epoch in epochs[::-stride]])
    ax.set(xlabel="epoch", ylabel=label)


def _draw_validation(ax: Axes, epochs: list[int], errors: Floats, chosen: View) -> None:
    for values, name, colour in zip(errors.T, ("fitted", "validation"), COLOURS, strict=False):
        ax.plot(values, "o-", color=colour, markersize=3.5, label=f"{name} rows")
    ax.axvline(epochs.index(chosen.epoch), color=MUTED, linewidth=1, label="chosen", zorder=0)
    _epoch_axis(ax, epochs, "mean squared error")
    ax.set_title(f"Error for {text(chosen.class_name)}, over all restarts")
    log_axis(ax)
    ax.legend()


def errors_figure(model: BottleneckView) -> Figure:
    chosen = model.views_[0]
    history = model.histories_[chosen.criterion]
    figure, axes = panels(2 if chosen.verdict else 1, 2, (3.8, 2.6), (0.75, 0.5))
    draw_restarts(
        axes[0], history.epochs, np.array(history.errors), chosen.restart, "mean squared error"
    )
    axes[0].set_title(f"Training error ({chosen.criterion})")
    log_axis(axes[0])
    axes[0].legend()
    if history.class_errors:
        errors = np.array(history.class_errors)[..., model.judged_.index(chosen.class_name)]
        _draw_validation(axes[1], history.epochs, errors, chosen)
    elif history.strays:
        strays = np.array(history.strays)[..., model.judged_.index(chosen.class_name)]
        draw_restarts(axes[1], history.epochs, strays, chosen.restart, "rows")
        axes[1].set_title(f"Strays of {text(chosen.class_name)}")
        axes[1].set_yscale("symlog", linthresh=10)
        axes[1].yaxis.set_major_formatter("{x:g}")
        axes[1].set_ylim(bottom=0)
    return figure
