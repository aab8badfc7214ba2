"""Pictures of networks that predict."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuroplane.methods.models.estimators import NetworkModel
from neuroplane.methods.models.scores import ClassScores, Scores
from neuroplane.wording import count

from . import confusion
from .key import Key, some_of
from .labels import fitted, name_rows, row_height, short_names, titled
from .scatter import Group, class_key, draw_points, shown_rows
from .sheet import Sheet
from .style import COLOURS, MUTED, SMALL, given_or_current, log_axis

MOST_TARGETS = 12
_MOST_POINTS, _MOST_BARS = 5000, 30
_ERRORS = "The networks' errors as they learn"


def _draw_errors(model: NetworkModel, ax: Axes) -> Key:
    history, key = model.history_, Key()
    epochs = np.array(history["epochs"])
    for (name, errors), colour in zip(list(history.items())[1:], COLOURS, strict=False):
        errors = np.maximum(errors, 1e-8)
        ax.fill_between(
            epochs, errors.min(axis=1), errors.max(axis=1), color=colour, alpha=0.15, linewidth=0
        )
        key.entries += [(name, ax.plot(epochs, errors.mean(axis=1), ".-", color=colour)[0])]
    key.entries.append(("the pass that is kept", ax.axvline(model.epoch_, color=MUTED, ls=":")))
    log_axis(ax)
    ax.locator_params(axis="x", integer=True)
    titled(ax, x="passes over the training rows", y="mean squared error, scaled")
    key.notes.append("Lines are the mean of the folds, and bands their range.")
    return key


def draw_errors(model: NetworkModel, ax: Axes | None = None) -> Axes:
    ax = given_or_current(ax)
    return _draw_errors(model, ax).on(ax, _ERRORS)


def errors_figure(model: NetworkModel) -> Figure:
    sheet = Sheet(_ERRORS, [(4.8, 3)])
    sheet.key = _draw_errors(model, sheet.axes[0])
    return sheet.finished()


def _draw_parity(ax: Axes, actual: np.ndarray, predicted: np.ndarray) -> Key:
    points = np.column_stack([actual, predicted])[~np.isnan(actual)]
    groups = [Group("row", COLOURS[0], "o", np.ones(len(points), bool))]
    rows = shown_rows(groups, _MOST_POINTS)
    draw_points(ax, points[rows], groups, rows)
    ends = min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1])
    key = class_key(groups, rows)
    key.entries += [("a perfect prediction", ax.plot(ends, ends, color=MUTED, lw=0.8, zorder=1)[0])]
    ax.locator_params(nbins=5)
    ax.set(xlim=ends, ylim=ends)
    titled(ax, x="actual", y="predicted")
    return key


def _side(targets: int) -> float:
    return 4 if targets == 1 else 2.6 if targets in (2, 4) else 2.2


def fit_figure(actual: pd.DataFrame, predicted: pd.DataFrame, scores: dict[str, Scores]) -> Figure:
    shown, side = dict(list(scores.items())[:MOST_TARGETS]), _side(len(scores))
    classed = {name: own for name, own in shown.items() if isinstance(own, ClassScores)}
    sizes = [confusion.size(classed[name]) if name in classed else (side, side) for name in shown]
    sheet = Sheet("Predicted against actual", sizes, 1 if classed else 2 if len(sizes) == 4 else 3)
    sheet.key.notes += some_of(len(shown), len(scores), "targets")
    titles = short_names(shown, int(22 * side))
    for ax, (name, own), title in zip(sheet.axes, shown.items(), titles, strict=True):
        if name in classed:
            sheet.key.add(confusion.draw(ax, classed[name]))
        else:
            sheet.key.add(_draw_parity(ax, actual[name].to_numpy(), predicted[name].to_numpy()))
        if len(shown) > 1:
            score = str(own.headline or "").replace(" (", "\n(" if name in classed else " (")
            titled(ax, f"{title}\n{score}".strip())
        else:
            sheet.title, sheet.subtitle = (
                f"{title}: predicted against actual",
                str(own.headline or ""),
            )
    return sheet.finished()


def predictions_figure(predicted: pd.DataFrame) -> Figure:
    names = list(predicted.columns)[:MOST_TARGETS]
    counts = {n: predicted[n].value_counts() for n in names if predicted[n].dtype.kind != "f"}
    labels = {name: fitted(own.index[:_MOST_BARS], 2, 2) for name, own in counts.items()}
    heights = {name: max(1.0, 1.1 * row_height(own) * len(own)) for name, own in labels.items()}
    columns = 1 if counts or len(names) <= 3 else 2
    across, up = (2.6, 1.5) if columns == 2 else (4.2, 1.4 if len(names) > 1 else 2.6)
    sizes = [(across, heights.get(name, up)) for name in names]
    sheet = Sheet(f"The predictions for {count(len(predicted), 'row')}", sizes, columns)
    sheet.key.notes += some_of(len(names), predicted.shape[1], "targets")
    for ax, name, short in zip(
        sheet.axes, names, short_names(names, int(22 * across)), strict=True
    ):
        if name in counts:
            shown = counts[name].head(_MOST_BARS)
            bars = ax.barh(range(len(shown)), shown, 0.7, color=COLOURS[0])
            ax.bar_label(bars, fmt="{:,.0f}", padding=3, fontsize=SMALL)
            name_rows(ax, labels[name])
            ax.margins(x=0.17)
            titled(ax, short, "rows", "predicted class")
            sheet.key.notes += some_of(len(shown), len(counts[name]), "classes", ": the commonest")
        else:
            ax.hist(predicted[name], 20, color=COLOURS[0], edgecolor="white", linewidth=0.4)
            titled(ax, short, "predicted value", "rows")
        ax.locator_params(axis="x" if name in counts else "y", integer=True, nbins=5)
    return sheet.finished()
