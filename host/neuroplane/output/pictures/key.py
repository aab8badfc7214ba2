"""What a plot's marks mean, and what it leaves out."""

from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from .fonts import give_fonts
from .labels import extent, fitted, texts_of, titled, widest, wrapped, write
from .style import INK, NOTE, SMALL, inches_of

Entry = tuple[str, Any]
"""A meaning, and the artist or container that has it."""

# In ems.
_HANDLE, _HANDLE_PAD, _COLUMN_GAP, _ROW_GAP = 1.6, 0.4, 1.4, 0.45
_BESIDE_NAME = (_HANDLE + _HANDLE_PAD + _COLUMN_GAP) * SMALL / 72
_MOST_INSIDE = 10


def mark(marker: str, colour: str, filled: bool = True, size: float = 6) -> Line2D:
    face = colour if filled else "none"
    return Line2D([], [], linestyle="", marker=marker, markersize=size, mfc=face, mec=colour)


def stroke(colour: str = INK, width: float = 1, dashes: Any = "-") -> Line2D:
    return Line2D([], [], color=colour, linewidth=width, linestyle=dashes)


def some_of(shown: int, total: int, things: str, which: str = "") -> list[str]:
    """The note that a plot of `shown` things needs, if there are more."""
    return [f"{shown:,} of the {total:,} {things} are drawn{which}."] * (shown < total)


@dataclass
class Key:
    entries: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, other: "Key") -> None:
        """What several panels share is said once."""
        known = {name for name, _ in self.entries}
        self.entries += [entry for entry in other.entries if entry[0] not in known]
        self.notes = list(dict.fromkeys([*self.notes, *other.notes]))

    def _legend(self, owner: Axes | Figure, labels: list[str], **place: Any) -> Legend:
        legend = owner.legend(
            [handle for _, handle in self.entries],
            ["·"] * len(labels),
            fontsize=SMALL,
            handlelength=_HANDLE,
            handletextpad=_HANDLE_PAD,
            columnspacing=_COLUMN_GAP,
            labelspacing=_ROW_GAP,
            **place,
        )
        # Set afterwards, because Matplotlib drops a label that starts with an underscore.
        for shown, label in zip(legend.get_texts(), labels, strict=True):
            shown.set_text(label)
        give_fonts(legend.get_texts())
        return legend

    def below(self, figure: Figure, inches: float, corner: tuple[float, float]) -> float:
        """`inches` wide, and up from `corner`. Gives the height."""
        (left, level), notes = corner, wrapped(" ".join(self.notes), inches, SMALL)
        if notes:
            give_fonts([write(figure, left, level, notes, SMALL, NOTE)])
            level += extent(notes, SMALL)[1] + 0.1
        if self.entries:
            level += self._in_columns(figure, inches, (left, level)) + 0.06
        return level - corner[1]

    def _in_columns(self, figure: Figure, inches: float, corner: tuple[float, float]) -> float:
        count = len(self.entries)
        room = inches / (1 if count <= 8 else 2 if count <= 16 else 3) - _BESIDE_NAME
        labels = fitted([name for name, _ in self.entries], room, 1 + (count <= 8))
        for rows in range(1, count + 1):
            columns = np.array_split(np.array(labels, object), -(-count // rows))
            if sum(widest(column, SMALL) + _BESIDE_NAME for column in columns) <= inches + 0.1:
                break
        self._legend(
            figure,
            labels,
            ncols=len(columns),
            loc="lower left",
            bbox_to_anchor=corner,
            bbox_transform=figure.dpi_scale_trans,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
        )
        gap = _ROW_GAP * SMALL / 72
        return max(sum(extent(label, SMALL)[1] + gap for label in column) for column in columns)

    def on(self, ax: Axes, title: str = "") -> Axes:
        """Finishes a plot on axes that are the caller's own."""
        names, (across, up) = [name for name, _ in self.entries], inches_of(ax)
        figure = cast(Figure, ax.get_figure(root=True))
        # Unless the figure lays itself out, text takes room from the axes, as a colour bar does.
        by_hand = figure.get_layout_engine() is None
        if len(names) > _MOST_INSIDE:
            columns = int(len(names) * 0.19 / up) + 1
            labels = fitted(names, max(0.4 * across / columns - _BESIDE_NAME, 0.7))
            beside: Any = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
            self._legend(ax, labels, ncols=columns, **beside)
            share = min(columns * (widest(labels, SMALL) + _BESIDE_NAME) / across, 0.6)
            if by_hand:
                ax.set_position(ax.get_position(original=True).shrunk(1 - share, 1))
        elif names:
            self._legend(ax, fitted(names, max(0.45 * across, 1.2)), loc="best", framealpha=0.8)
        titled(ax, title)
        if notes := wrapped(" ".join(self.notes), inches_of(ax)[0], SMALL):
            look: Any = {"ha": "center", "va": "top", "size": SMALL, "color": NOTE}
            ax.annotate(notes, (0.5, 0), (0, -3), ax.xaxis.label, "offset points", **look)
        give_fonts(texts_of(ax))
        if by_hand:
            _keep_within(figure, ax)
        return ax


def _keep_within(figure: Figure, ax: Axes) -> None:
    outer, page = cast(Bbox, ax.get_tightbbox()).padded(3), figure.bbox
    beyond = (outer.get_points() - page.get_points()) * [[-1], [1]]
    inward = np.maximum(beyond, 0) / ax.figure.bbox.size
    if inward.any():
        corners = ax.get_position(original=True).get_points()
        ax.set_position(Bbox(corners + np.minimum(inward, 0.25) * [[1], [-1]]))
