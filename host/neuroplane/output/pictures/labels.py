"""Text measured, wrapped and abbreviated to fit. Lengths are in inches, and sizes in points."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from neuroplane.wording import abbreviated, isolated, isolated_name, printable, width, words

from .fonts import DEFAULT_FAMILY, fallback_families
from .style import SMALL, inches_of

_OPEN, _CLOSE = "\u2068", "\u2069"
# Of the default font, in ems. No line is lower than that.
_ASCENT, _DESCENT, _LINE_GAP = 0.76, 0.24, 0.2
_FEWEST_LETTERS, _NARROWEST = 7, 1.4


@lru_cache(maxsize=8192)
def _ems(line: str) -> tuple[float, float]:
    font = FontProperties(family=[DEFAULT_FAMILY, *fallback_families(line)], size=1)
    across, height, descent = text_to_path.get_text_width_height_descent(line, font, False)
    return across, max(height - descent, _ASCENT) + max(descent, _DESCENT)


def extent(text: str, size: float) -> tuple[float, float]:
    """Its width and height."""
    if not text:
        return 0.0, 0.0
    widths, heights = zip(*map(_ems, text.replace(r"\$", "$").split("\n")), strict=True)
    gaps = _LINE_GAP * len(heights) * (len(heights) > 1)
    return max(widths) * size / 72, (sum(heights) + gaps) * size / 72


def widest(texts: Iterable[str], size: float) -> float:
    return max((extent(text, size)[0] for text in texts), default=0.0)


def _pieces(text: str, inches: float, size: float) -> Iterator[str]:
    """Words, but the parts or the letters of one that is longer than a line."""
    for word in re.findall(r"[^ ]+ *| +", text):
        for part in (
            [word] if extent(word.rstrip(), size)[0] <= inches else words(word, len(text) * 2)
        ):
            yield from [part] if extent(part.rstrip(), size)[0] <= inches else words(part, 1)


def _lines(text: str, inches: float, size: float) -> Iterator[str]:
    line = ""
    for piece in [text] if extent(text, size)[0] <= inches else _pieces(text, inches, size):
        if line and extent(line + piece.rstrip(" "), size)[0] > inches:
            yield line.rstrip(" ")
            line = ""
        line += piece
    yield line


def wrapped(sentence: str, inches: float, size: float) -> str:
    """Ready to draw: no name in it reorders its line, or is read as a formula."""
    lines, carried = [], ""
    for paragraph in isolated(sentence).split("\n"):
        for line in _lines(printable(paragraph), inches, size):
            # Each line is laid out by itself, so a name that spans two is isolated in both.
            line = carried + line
            carried = _OPEN * (line.count(_OPEN) > line.count(_CLOSE))
            lines.append(line + _CLOSE * bool(carried))
    return "\n".join(lines).replace("$", r"\$")


def short_names(names: Iterable[object], most: int) -> list[str]:
    """To be put in sentences. A phrase whose names are isolated already keeps its own order."""
    short = abbreviated([str(each) for each in names], most)
    return [each if _OPEN in each else isolated_name(each) for each in short]


def short_name(name: object, most: int = 90, among: Iterable[object] = ()) -> str:
    return short_names([name, *among], most)[0]


def fitted(
    names: Iterable[object], inches: float, lines: int = 1, size: float = SMALL
) -> list[str]:
    """Ready to draw, and distinct: whole where `lines` hold them, and otherwise abbreviated."""
    texts = [str(name) for name in names]
    # No letter is much narrower than half an em, on average.
    most = min(
        max((width(printable(text)) for text in texts), default=0), 150 * inches * lines / size
    )
    labels: dict[str, str] = {}
    while waiting := set(texts) - labels.keys():
        short = dict(zip(texts, short_names(texts, max(int(most), _FEWEST_LETTERS)), strict=True))
        taken = set(labels.values())
        for text in waiting:
            label = wrapped(short[text], inches, size)
            if label in taken and most > _FEWEST_LETTERS:
                # Alike only by chance of two lengths, so all go on from this one.
                labels = {}
                break
            if label.count("\n") < lines or most <= _FEWEST_LETTERS:
                labels[text] = label
        most *= 0.9
    return [labels[text] for text in texts]


def titled(ax: Axes, title: str = "", x: str = "", y: str = "") -> None:
    across, up = inches_of(ax)
    if title:
        ax.set_title(wrapped(title, max(across + 0.1, _NARROWEST), float(ax.title.get_fontsize())))
    for axis, name, room in ((ax.xaxis, x, across), (ax.yaxis, y, up)):
        if name:
            axis.set_label_text(
                wrapped(name, max(room + 0.1, _NARROWEST), float(axis.label.get_fontsize()))
            )


def texts_of(ax: Axes) -> list[Text]:
    """Those that may hold names. `findobj` would make and visit every tick's parts."""
    ticks = *ax.xaxis.get_major_ticks(), *ax.yaxis.get_major_ticks()
    return [ax.title, ax.xaxis.label, ax.yaxis.label, *ax.texts, *(tick.label1 for tick in ticks)]


def write(figure: Figure, left: float, bottom: float, text: str, size: float, colour: str) -> Text:
    place = figure.dpi_scale_trans
    return figure.text(left, bottom, text, transform=place, va="bottom", size=size, color=colour)


def name_rows(ax: Axes, labels: list[str]) -> None:
    """Ticks for things listed from the top down."""
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def name_columns(ax: Axes, names: Sequence[object]) -> None:
    """Ticks for things side by side. They stand upright if their words have no room."""
    room = inches_of(ax)[0] / len(names) - 0.06
    level = room > 0.75 or widest(" ".join(map(printable, names)).split(), SMALL) <= room
    labels = fitted(names, room, 3) if level else fitted(names, 1.3, 1 + (room > 0.28))
    ax.set_xticks(range(len(labels)), labels, rotation=0 if level else 90)
    ax.set_xlim(-0.5, len(labels) - 0.5)


def row_height(labels: Iterable[str]) -> float:
    return max(0.2, *(extent(label, SMALL)[1] + 0.05 for label in labels))
