"""A picture: a title, panels of given sizes, a key and notes, with the room that their text takes.

Matplotlib's automatic layout would double the drawing time. This one measures each label once,
and then fixes its place, which spares Matplotlib the search in every format that is saved.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, YAxis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter, FixedLocator
from matplotlib.transforms import offset_copy

from neuroplane import stopping
from neuroplane_reference.formats import Floats

from .fonts import give_fonts
from .key import Key
from .labels import extent, texts_of, titled, wrapped, write
from .style import DPI, LARGE, NORMAL, NOTE, inches_of

Size = tuple[float, float]

_EDGE, _GAP, _PAD, _NARROWEST = 0.14, 0.2, 0.06, 4.6
_NUMBER = re.compile(r"[-−+\d.,e%]+")


def _ticks(axis: Axis, length: float) -> tuple[Floats, Floats]:
    """Fixes the ticks. Gives their places, and their labels' sizes along the axis and across it."""
    ends = axis.get_transform().transform(np.array(axis.get_view_interval()))
    values = np.asarray(axis.get_majorticklocs(), float)
    places = length * (axis.get_transform().transform(values) - ends[0]) / (ends[1] - ends[0])
    seen = np.abs(places - length / 2) <= length / 2 + 1e-9
    if not seen.any():
        return np.zeros(0), np.zeros((0, 2))
    values, places, formatter = values[seen], places[seen], axis.get_major_formatter()
    labels = formatter.format_ticks(list(values))
    if formatter.get_offset():
        labels = [f"{value * (abs(value) > 1e-9 * np.ptp(values)):.12g}" for value in values]
    sample = axis.get_major_ticks(1)[0].label1
    sizes = np.array([extent(label, float(sample.get_fontsize())) for label in labels])
    if isinstance(axis, YAxis) != (sample.get_rotation() == 90):
        sizes = sizes[:, ::-1]
    kept = np.arange(len(labels))
    for stride in range(1, len(labels) + 1) if all(map(_NUMBER.fullmatch, labels)) else ():
        kept = np.arange(0, len(labels), stride)
        room = np.abs(np.diff(places[kept])) - (sizes[kept[1:], 0] + sizes[kept[:-1], 0]) / 2
        if (room > 0.02).all():
            break
    axis.set_major_locator(FixedLocator(list(values[kept])))
    axis.set_major_formatter(FixedFormatter([labels[n] for n in kept]))
    return places[kept], sizes[kept]


def _extent(text: Text) -> Size:
    return extent(text.get_text(), float(text.get_fontsize()))


def _side(ax: Axes, axis: Axis, length: float, outward: int = -1) -> tuple[float, float, float]:
    """How far the ticks and the name reach from an axis, and past its low and its high end."""
    places, sizes = _ticks(axis, length)
    depth = 0.0
    if len(places):
        tick: Any = axis.get_major_ticks(1)[0]
        depth = sizes[:, 1].max() + (tick.get_tick_padding() + tick.get_pad()) / 72
    shift, edge = outward * (depth + _PAD), (outward + 1) / 2
    figure = ax.get_figure(root=True)
    if axis is ax.xaxis:
        axis.set_label_coords(0.5, edge, offset_copy(ax.transAxes, figure, y=shift))
    else:
        axis.set_label_coords(edge, 0.5, offset_copy(ax.transAxes, figure, x=shift))
    long, high = _extent(axis.label)
    places, halves = np.append(places, length / 2), np.append(sizes[:, 0], long) / 2
    past = max((halves - places).max(), 0), max((places + halves).max() - length, 0)
    return depth + (high and high + _PAD), *past


def _margins(ax: Axes) -> tuple[float, float, float, float]:
    """Left, right, top and bottom."""
    across, up = inches_of(ax)
    on_top = ax.xaxis.get_label_position() == "top"
    x, before, after = _side(ax, ax.xaxis, across, 1 if on_top else -1)
    y, under, over = _side(ax, ax.yaxis, up)
    for bar in cast(list[Axes], ax.child_axes):
        depth, low, high = _side(bar, bar.yaxis, min(up, inches_of(bar)[1]), 1)
        after, under, over = max(after, 0.2 + depth), max(under, low), max(over, high)
    long, high = _extent(ax.title)
    wings, top = (long - across) / 2, max(x * on_top, over, high and high + 0.08)
    return max(y, before, wings), max(after, wings), top, max(x * (not on_top), under)


class Sheet:
    """`sizes` are the panels' in inches. The first `lead` of them stand above the others."""

    def __init__(self, title: str, sizes: Sequence[Size], columns: int = 1, lead: int = 0) -> None:
        stopping.check()
        self.title, self.subtitle, self.key = title, "", Key()
        self.figure = Figure(figsize=(1, 1), dpi=DPI)
        self.axes = [self.figure.add_axes((0, 0, *size)) for size in sizes]
        self._sizes, self._columns, self._lead = (
            np.array(sizes, float),
            min(columns, len(sizes)),
            lead,
        )

    def name_outer_axes(self, x: str, y: str) -> None:
        for n, ax in enumerate(self.axes):
            lowest, leftmost = n + self._columns >= len(self.axes), n % self._columns == 0
            titled(ax, x=x * lowest, y=y * leftmost)

    def _grid(self, part: slice, columns: int) -> tuple[Floats, Size]:
        """Each panel's top left corner, measured from the grid's, and the grid's size."""
        sizes, margins = self._sizes[part], np.array([*map(_margins, self.axes[part])])
        corners, whole = np.zeros_like(sizes), []
        for side, lines in enumerate(np.divmod(np.arange(len(sizes)), columns)[::-1]):
            end = -_GAP
            for line in range(lines.max() + 1):
                own = lines == line
                corners[own, side] = end + _GAP + margins[own, 2 * side].max()
                end = (corners[own, side] + sizes[own, side] + margins[own, 2 * side + 1]).max()
            whole.append(float(end))
        return corners, (whole[0], whole[1])

    def _blocks(self) -> Iterator[tuple[Floats, Size]]:
        if self._lead:
            yield self._grid(slice(self._lead), self._lead)
        if self._lead < len(self.axes):
            yield self._grid(slice(self._lead, None), self._columns)

    def finished(self) -> Figure:
        """Built from the bottom up."""
        figure, blocks, level = self.figure, list(self._blocks()), _EDGE
        inches = max(_NARROWEST, *(size[0] for _, size in blocks))
        level += self.key.below(figure, inches, (_EDGE, level))
        corners = np.zeros((0, 2))
        for own, (across, up) in blocks[::-1]:
            placed = [_EDGE + (inches - across) / 2, level + up] + own * [1, -1]
            corners, level = np.vstack([placed, corners]), level + up + 2 * _PAD
        for words, size, colour in ((self.subtitle, NORMAL, NOTE), (self.title, LARGE, "black")):
            if lines := wrapped(words, inches, size):
                level += _extent(write(figure, _EDGE, level, lines, size, colour))[1] + _PAD
        page = np.array([inches + 2 * _EDGE, level + _EDGE - _PAD])
        figure.set_size_inches(*page)
        for ax, (left, top), (across, up) in zip(self.axes, corners, self._sizes, strict=True):
            ax.set_position(tuple(np.array([left, top - up, across, up]) / np.tile(page, 2)))
        give_fonts([*figure.texts, *(text for ax in self.axes for text in texts_of(ax))])
        return figure
