"""The survey as a coloured table."""

from typing import Any

from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from neuroplane.methods.survey.analysis import Entry
from neuroplane.methods.views.view import View

from .style import COLOURS, panels, text

_MOST_ROWS = 100


def _shade(view: View | None) -> Any:
    if view and view.separated:
        return to_rgba(COLOURS[1] if view.inflections else COLOURS[4], 0.55)
    return to_rgba(COLOURS[4], 0.2 if view and view.confirmed else 0)


def survey_figure(entries: list[Entry], criteria: list[str]) -> Figure:
    entries = entries[:_MOST_ROWS]
    figure, (ax,) = panels(
        1, 1, (1.35 * len(criteria), 0.38 * len(entries)), (3.6, 0.4), right=-3.4
    )
    shades: list[list[Any]] = []
    for row, entry in enumerate(entries):
        shades.append([])
        for column, criterion in enumerate(criteria):
            view = entry.views.get(criterion)
            shades[-1].append(_shade(view))
            words = "failed" if view is None else f"{view.readability}\n{view.verdict}"
            ax.text(column, row, words, ha="center", va="center", fontsize=8)
    ax.imshow(shades, aspect="auto", interpolation="none")
    ax.set_xticks(range(len(criteria)), criteria)
    ax.set_yticks(
        range(len(entries)),
        [f"{text(o.file, 32)}: {text(o.target_class, 18)}" for o in entries],
    )
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    return figure
