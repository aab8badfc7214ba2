"""The look that all pictures share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from .fonts import DEFAULT_FAMILY

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#333333")
# Each further colour is the farthest, in Oklab, from all before it and from `MUTED`.
CLASS_COLOURS = (
    *COLOURS,
    *("#770099", "#77DD22", "#990033", "#9966FF", "#0022AA", "#776600", "#00DDBB", "#FF77FF"),
    *("#CC1188", "#005500", "#885577", "#CCBBFF", "#FFAAAA", "#FF4466", "#4455EE", "#BBCC99"),
    *("#443377", "#88AA22", "#006666", "#BB44CC"),
)
# Ten markers and 27 colours repeat together only after 270 classes.
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", "*", ">")
ACCENT, MUTED, INK, NOTE = "#D55E00", "#8C96A0", "#222222", "#50575E"
DPI = 150
# Points. The smallest is 10 px when the widest picture, of 10 inches, is shown 1,000 px wide.
TINY, SMALL, NORMAL, LARGE = 7.5, 8.5, 9.5, 11.5

# Matplotlib's settings are global, so threads take turns.
_DRAWING = threading.RLock()

_SETTINGS: Any = {
    "font.family": [DEFAULT_FAMILY, "sans-serif"],
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "font.size": NORMAL,
    "axes.titlesize": NORMAL,
    "axes.titlepad": 5,
    # A given place spares the search for a free one.
    "axes.titley": 1.0,
    "axes.labelsize": NORMAL,
    "axes.edgecolor": "#777777",
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 10),
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
    # Text is then as wide as it was measured, at any resolution and in SVG.
    "text.hinting": "no_hinting",
    "svg.fonttype": "none",
    "svg.hashsalt": "neuroplane",
}


@contextmanager
def styled() -> Iterator[None]:
    with _DRAWING, matplotlib.rc_context(_SETTINGS):
        yield


def given_or_current(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    if not pyplot.get_fignums():
        pyplot.figure(layout="constrained")
    return pyplot.gca()


def inches_of(ax: Axes) -> tuple[float, float]:
    box, page = ax.get_position(original=True), ax.figure.bbox
    return box.width * page.width / ax.figure.dpi, box.height * page.height / ax.figure.dpi


def bare(ax: Axes) -> None:
    ax.set(xticks=[], yticks=[])


def colour_bar(ax: Axes, colours: ScalarMappable, label: str = "", whole: bool = False) -> Colorbar:
    """On the right of `ax`. `whole` is for counts."""
    across, up = inches_of(ax)
    height = min(1, 2.4 / up)
    place = ax.inset_axes((1 + 0.08 / across, (1 - height) / 2, 0.1 / across, height))
    bar = ax.figure.colorbar(colours, cax=place, ticks=MaxNLocator(4, integer=whole))
    bar.set_label(label, fontsize=SMALL)
    place.tick_params(length=2, pad=2)
    return bar


def log_axis(ax: Axes) -> None:
    """With plain numbers: the usual powers of ten would start Matplotlib's slow formula parser."""
    ax.set_yscale("log")
    low, high = ax.get_ylim()
    steps = (1,) if high > 100 * low else (1, 2, 5)
    ax.yaxis.set_major_locator(LogLocator(subs=steps) if high > 4 * low else MaxNLocator(5))
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_minor_locator(NullLocator())
