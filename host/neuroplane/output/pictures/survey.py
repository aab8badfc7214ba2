"""The survey as a coloured table."""

from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from neuroplane.methods.survey.analysis import Entry
from neuroplane.methods.views.view import View

from .key import some_of
from .labels import fitted, name_rows, row_height, titled
from .sheet import Sheet
from .style import COLOURS, SMALL

_MOST_ROWS = 100
_SHADES = {
    "separated, no inflections": to_rgba(COLOURS[4], 0.65),
    "separated, with inflections": to_rgba(COLOURS[1], 0.55),
    "mostly separated": to_rgba(COLOURS[4], 0.22),
    "not separated": to_rgba("white"),
    "failed": to_rgba("#DDDDDD"),
}


def _outcome(view: View | None) -> str:
    """A key of `_SHADES`."""
    simple, inflected, mostly, not_separated, failed = _SHADES
    if view is None:
        return failed
    if view.separated:
        return inflected if view.inflections else simple
    return mostly if view.confirmed else not_separated


def survey_figure(entries: list[Entry], criteria: list[str]) -> Figure:
    shown = entries[:_MOST_ROWS]
    files = fitted([entry.file for entry in shown], 2.2)
    classes = fitted([entry.target_class for entry in shown], 1.8)
    labels = [f"{file}\nclass {name}" for file, name in zip(files, classes, strict=True)]
    size = max(1.25 * len(criteria), 2), row_height(labels) * len(shown)
    sheet = Sheet("Each table's best view of its class", [size])
    (ax,), views = sheet.axes, [[entry.views.get(name) for name in criteria] for entry in shown]
    outcomes = [[_outcome(view) for view in own] for own in views]
    for row, own in enumerate(views):
        for column, view in enumerate(own):
            words = "failed" if view is None else f"{view.verdict}\n{view.readability}"
            ax.text(column, row, words, ha="center", va="center", fontsize=SMALL)
    shades = [[_SHADES[outcome] for outcome in own] for own in outcomes]
    ax.imshow(shades, aspect="auto", interpolation="none")
    ax.hlines(
        [row + 0.5 for row in range(len(shown))], -0.5, len(criteria) - 0.5, "#BBBBBB", lw=0.4
    )
    ax.set_xticks(range(len(criteria)), criteria)
    name_rows(ax, labels)
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.xaxis.set_label_position("top")
    titled(ax, x="criterion", y="table")
    sheet.key.entries = [
        (outcome, Patch(facecolor=shade, edgecolor="#777777", linewidth=0.5))
        for outcome, shade in _SHADES.items()
        if any(outcome in own for own in outcomes)
    ]
    sheet.key.notes += some_of(len(shown), len(entries), "tables", "; survey.csv has them all")
    return sheet.finished()
