"""The look that all pictures share."""

import textwrap
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from neuroplane import stopping
from neuroplane.wording import shortened

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#333333")
# Ten markers and seven colours repeat together only after 70 classes.
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", "*", ">")
ACCENT, MUTED, INK = "#D55E00", "#8C96A0", "#222222"
DPI = 150

# Matplotlib's settings are global, so threads take turns.
_DRAWING = threading.RLock()

_SETTINGS: Any = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.edgecolor": "#777777",
    "axes.linewidth": 0.6,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "neuroplane",
}


def text(value: object, most: int = 32) -> str:
    """A user's text, kept from being read as a formula."""
    return shortened(value, most).replace("$", r"\$")


def paragraph(value: str, width: int) -> str:
    return textwrap.fill(text(value, 400), width)


@contextmanager
def styled() -> Iterator[None]:
    with _DRAWING, matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        # A letter that the font lacks is a box in the PNG, and right in the SVG.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def given_or_current(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.gca()


def panels(
    count: int,
    columns: int,
    size: tuple[float, float] = (2.6, 2.6),
    gaps: tuple[float, float] = (0.2, 0.55),
    top: float = 0.0,
    right: float = 0.0,
    left: float = 0.0,
    bottom: float = 0.0,
) -> tuple[Figure, list[Axes]]:
    """A grid of axes, measured in inches. Automatic layout would double the drawing time."""
    stopping.check()
    columns = max(1, min(columns, count))
    rows = -(-count // columns)
    (width, height), (across, down) = size, gaps
    page = (
        left + across + columns * (width + across) + right,
        top + rows * (height + down) + min(down, 0.55) + bottom,
    )
    figure = Figure(figsize=page, dpi=DPI)
    boxes = [
        (
            (left + across + index % columns * (width + across)) / page[0],
            1 - (top + (index // columns + 1) * (height + down)) / page[1],
            width / page[0],
            height / page[1],
        )
        for index in range(count)
    ]
    return figure, [figure.add_axes(box) for box in boxes]


def legend_beside(ax: Axes, entries: Iterable[tuple[str, Artist]], columns: int = 1) -> None:
    names, handles = zip(*entries, strict=True)
    legend = ax.legend(
        handles,
        ["·"] * len(names),
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        ncols=columns,
        handletextpad=0.3,
        columnspacing=0.8,
        frameon=False,
    )
    # Set afterwards, because Matplotlib drops a label that starts with an underscore.
    for shown, name in zip(legend.get_texts(), names, strict=True):
        shown.set_text(name)


def bare(ax: Axes) -> None:
    ax.set(xticks=[], yticks=[])


def log_axis(ax: Axes) -> None:
    """With plain numbers: the usual powers of ten would start Matplotlib's slow formula parser."""
    ax.set_yscale("log")
    low, high = ax.get_ylim()
    ax.yaxis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5)))
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_minor_locator(NullLocator())
