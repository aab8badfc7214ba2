"""Which classes are taken for which: a matrix or, of too many for one, the worst as bars."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from neuroplane.methods.models.scores import ClassScores
from neuroplane.wording import printable

from .key import Key, some_of
from .labels import extent, fitted, name_columns, name_rows, titled, widest
from .sheet import Size
from .style import ACCENT, COLOURS, INK, SMALL, TINY, colour_bar, inches_of

_MOST_CLASSES, _MOST_BARS = 30, 20
_LARGEST, _NAME_INCHES, _UPRIGHT_INCHES = 6.6, 1.75, 1.1
_PARTS = {"found": COLOURS[0], "taken for the class on the right": ACCENT, "for another": "#C4CAD0"}


def _worst(scores: ClassScores) -> pd.DataFrame:
    """The rows of the matrix for the classes that are found least often."""
    order = sorted(scores.recalls, key=lambda name: scores.recalls[name].value)
    return scores.confusion.loc[order[:_MOST_BARS]]


def _cell(counts: pd.DataFrame) -> float:
    """The inches that the longest count takes."""
    return max(extent(str(counts.to_numpy().max()), TINY)[0] + 0.03, 0.19)


def size(scores: ClassScores) -> Size:
    classes = len(scores.confusion)
    if classes > _MOST_CLASSES:
        return 4.6, 0.22 * len(_worst(scores))
    side = min(max(classes * _cell(scores.confusion), min(1.2 + 0.55 * classes, 4.2)), _LARGEST)
    return side, side


def _name_classes(ax: Axes, names: list[object], cell: float) -> list[str]:
    """Long names are written once, with numbers that the columns go by."""
    lines, whole = int(np.clip((cell - 0.04) / 0.145, 1, 4)), list(map(printable, names))
    if cell > 0.9 or widest(whole, SMALL) <= _UPRIGHT_INCHES:
        name_rows(ax, fitted(names, _NAME_INCHES, lines))
        name_columns(ax, names)
        return []
    labels = fitted(names, _NAME_INCHES, lines)
    name_rows(ax, [f"{label}  ({n})" for n, label in enumerate(labels, 1)])
    ax.set_xticks(range(len(names)), [str(n + 1) for n in range(len(names))])
    return ["Columns are numbered as the rows are."]


def _draw_matrix(ax: Axes, counts: pd.DataFrame) -> Key:
    cells, cell = counts.to_numpy(), inches_of(ax)[0] / len(counts)
    shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    counted = _cell(counts) <= cell + 1e-9
    numbers = cells if counted else np.rint(100 * shares).astype(int)
    points = SMALL if cell > 1.3 * _cell(counts) else TINY
    for row, column in np.argwhere(numbers):
        words, colour = str(numbers[row, column]), "white" if shares[row, column] > 0.55 else INK
        ax.text(column, row, words, ha="center", va="center", fontsize=points, color=colour)
    notes = _name_classes(ax, list(counts.index), cell)
    ax.tick_params(length=0)
    titled(ax, x="predicted", y="actual")
    colour_bar(ax, image, "share of the actual class").ax.yaxis.set_major_formatter("{x:.0%}")
    meaning = "counts of rows" if counted else "percentages of the actual class"
    return Key([], [f"The numbers are {meaning}.", *notes])


def _draw_worst(ax: Axes, scores: ClassScores) -> Key:
    worst, names = _worst(scores), scores.confusion.columns
    shares, places = worst.to_numpy() / worst.to_numpy().sum(axis=1)[:, None], np.arange(len(worst))
    own = names.get_indexer(worst.index)
    found, shares[places, own] = shares[places, own], 0
    mistaken, left = shares.max(axis=1), np.zeros(len(worst))
    for part, colour in zip((found, mistaken, 1 - found - mistaken), _PARTS.values(), strict=True):
        ax.barh(places, part, 0.75, left, color=colour)
        left = left + part
    labels = np.array(fitted(names, _NAME_INCHES), object)
    name_rows(ax, list(labels[own]))
    for place in np.flatnonzero(mistaken).tolist():
        ax.text(1.02, place, labels[shares[place].argmax()], va="center", fontsize=SMALL)
    ax.set_xlim(0, 1 / (1 - (widest(labels, SMALL) + 0.1) / inches_of(ax)[0]))
    ax.set_xticks(np.linspace(0, 1, 5), [f"{share:.0%}" for share in np.linspace(0, 1, 5)])
    ax.set_frame_on(False)
    titled(ax, x="share of the class's rows", y="actual class")
    notes = some_of(len(worst), len(scores.recalls), "classes", ": those found least often")
    return Key([(meaning, Patch(color=colour)) for meaning, colour in _PARTS.items()], notes)


def draw(ax: Axes, scores: ClassScores) -> Key:
    """On axes of `size`."""
    if len(scores.confusion) > _MOST_CLASSES:
        return _draw_worst(ax, scores)
    return _draw_matrix(ax, scores.confusion)
