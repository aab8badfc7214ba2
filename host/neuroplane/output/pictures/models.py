"""Pictures of networks that predict."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuroplane.methods.models.estimators import NetworkModel
from neuroplane.methods.models.scores import ClassScores, Scores

from .scatter import Group, draw_points, shown_rows
from .style import COLOURS, MUTED, given_or_current, log_axis, panels, text

MOST_TARGETS = 12
_MOST_CLASSES = 30


def draw_errors(model: NetworkModel, ax: Axes | None = None) -> Axes:
    ax, history = given_or_current(ax), model.history_
    epochs = np.array(history["epochs"])
    for (name, errors), colour in zip(list(history.items())[1:], COLOURS, strict=False):
        errors = np.maximum(errors, 1e-8)
        ax.fill_between(
            epochs, errors.min(axis=1), errors.max(axis=1), color=colour, alpha=0.15, linewidth=0
        )
        ax.plot(epochs, errors.mean(axis=1), ".-", color=colour, label=name)
    ax.axvline(model.epoch_, color=MUTED, linestyle=":", label="kept")
    log_axis(ax)
    ax.set(xlabel="passes over the training rows", ylabel="mean squared error, scaled")
    ax.set_title("The mean of the folds, in the band of them all")
    ax.legend()
    return ax


def errors_figure(model: NetworkModel) -> Figure:
    figure, (ax,) = panels(1, 1, (4.6, 3), (0.8, 0.5), right=-0.5)
    draw_errors(model, ax)
    return figure


def _draw_parity(ax: Axes, actual: np.ndarray, predicted: np.ndarray) -> None:
    groups = [Group("rows", COLOURS[0], "o", ~np.isnan(actual))]
    rows = shown_rows(groups, 5000)
    rows = rows[~np.isnan(actual[rows])]
    points = np.column_stack([actual[rows], predicted[rows]])
    draw_points(ax, points, groups, rows)
    ends = min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1])
    ax.plot(ends, ends, color=MUTED, linewidth=0.7, zorder=1)
    ax.locator_params(nbins=5)
    ax.set(xlim=ends, ylim=ends, xlabel="actual", ylabel="predicted")


def _draw_confusion(ax: Axes, counts: pd.DataFrame) -> None:
    cells = counts.to_numpy()
    ax.imshow(cells, cmap="Blues", vmin=0, interpolation="none")
    if len(cells) <= _MOST_CLASSES:
        size = min(9, 100 / len(cells))
        for (row, column), count in np.ndenumerate(cells):
            if count:
                ax.text(
                    column,
                    row,
                    str(count),
                    ha="center",
                    va="center",
                    fontsize=size,
                    color="white" if count > 0.6 * cells.max() else "black",
                )
        names = [text(name, 10) for name in counts.index]
        ax.set_xticks(
            range(len(names)),
            names,
            fontsize=size,
            rotation=25 if len(names) * max(map(len, names)) > 36 else 0,
        )
        ax.set_yticks(range(len(names)), names, fontsize=size)
    ax.set(xlabel="predicted", ylabel="actual")


def fit_figure(actual: pd.DataFrame, predicted: pd.DataFrame, scores: dict[str, Scores]) -> Figure:
    names = list(scores)[:MOST_TARGETS]
    figure, axes = panels(len(names), 3, (3.2, 3.2), (1.0, 0.9), top=-0.3, right=-0.6, bottom=0.25)
    for ax, name in zip(axes, names, strict=True):
        if isinstance(own := scores[name], ClassScores):
            _draw_confusion(ax, own.confusion)
        else:
            _draw_parity(ax, actual[name].to_numpy(), predicted[name].to_numpy())
        ax.set_title(f"{text(name)}\n{own.headline or ''}")
    return figure


def predictions_figure(predicted: pd.DataFrame) -> Figure:
    names = list(predicted.columns)[:MOST_TARGETS]
    figure, axes = panels(len(names), 3, (3.2, 2.6), (1.1, 0.7), right=-0.7)
    for ax, name in zip(axes, names, strict=True):
        if predicted[name].dtype.kind == "f":
            ax.hist(predicted[name], 20, color=COLOURS[0])
            ax.set(ylabel="rows")
            ax.locator_params(axis="x", nbins=4)
        else:
            counts = predicted[name].value_counts().head(20)[::-1]
            ax.barh(
                range(len(counts)),
                counts,
                tick_label=[text(label, 14) for label in counts.index],
                color=COLOURS[0],
            )
            ax.set(xlabel="rows")
        ax.set_title(f"Predicted {text(name)}")
    return figure
