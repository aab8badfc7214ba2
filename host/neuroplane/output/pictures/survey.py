"""The survey as a coloured table."""

from typing import Any

from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from neuroplane.methods.views.survey import Outcome
from neuroplane.methods.views.view import readability

from .style import COLOURS, panels, text

_MOST_ROWS = 100


def cell_text(record: dict[str, Any]) -> str:
    return readability(record["inflections"], record["strays"])


def survey_figure(outcomes: list[Outcome], criteria: list[str]) -> Figure:
    outcomes = outcomes[:_MOST_ROWS]
    figure, (ax,) = panels(
        1, 1, (1.35 * len(criteria), 0.38 * len(outcomes)), (3.6, 0.4), right=-3.4
    )
    shades: list[list[Any]] = []
    for row, outcome in enumerate(outcomes):
        shades.append([])
        for column, criterion in enumerate(criteria):
            record = outcome.views.get(criterion)
            inflections = record and record["inflections"]
            colour = "white" if inflections is None else COLOURS[1] if inflections else COLOURS[4]
            shades[-1].append(to_rgba(colour, 0.55))
            words = "failed" if record is None else f"{cell_text(record)}\n{record['verdict']}"
            ax.text(column, row, words, ha="center", va="center", fontsize=8)
    ax.imshow(shades, aspect="auto", interpolation="none")
    ax.set_xticks(range(len(criteria)), criteria)
    ax.set_yticks(
        range(len(outcomes)),
        [f"{text(o.entry.file, 32)}: {text(o.entry.target_class, 18)}" for o in outcomes],
    )
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    return figure
