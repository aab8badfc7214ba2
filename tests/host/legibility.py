"""What makes a picture hard to read, found by Matplotlib's own measure of each text."""

from itertools import combinations

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text


def tick_labels(axis):
    low, high = sorted(axis.get_view_interval())
    labels = zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=False)
    return [label for place, label in labels if low <= place <= high and label.get_text()]


def _with_colour_bars(figure):
    return [each for ax in figure.axes for each in (ax, *ax.child_axes)]


def texts_of(figure):
    """Those that are drawn."""
    found = [*figure.texts, *(text for key in figure.legends for text in key.get_texts())]
    for ax in _with_colour_bars(figure):
        found += [ax.title, *ax.texts, *(ax.get_legend().get_texts() if ax.get_legend() else ())]
        for axis in (ax.xaxis, ax.yaxis):
            found += [axis.label, axis.offsetText, *tick_labels(axis)]
    return [text for text in found if text.get_visible() and text.get_text().strip()]


def _overlap(first, second):
    """Slanted texts, such as those around a circle, are compared by their own rectangles."""
    if first.get_rotation() % 90 == second.get_rotation() % 90 == 0:
        return True
    outlines = []
    for text in (first, second):
        upright = Text(0, 0, text.get_text(), fontproperties=text.get_fontproperties())
        upright.set_figure(text.figure)
        angle, half = np.radians(text.get_rotation()), upright.get_window_extent().size / 2 - 1
        sides = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        outlines.append((text.get_window_extent().corners().mean(axis=0), sides, half))
    between = outlines[0][0] - outlines[1][0]
    return all(
        abs(between @ normal) < sum(np.abs(sides @ normal) @ half for _, sides, half in outlines)
        for _, own, _ in outlines
        for normal in own
    )


def faults(figure):
    """Of a figure that was last drawn at its own resolution."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    texts, inches = texts_of(figure), figure.get_figwidth()
    boxes = np.array([text.get_window_extent(renderer).extents for text in texts])
    for text, box in zip(texts, boxes, strict=True):
        if text.get_fontsize() < 7 or text.get_fontsize() / 72 / inches * 1000 < 10:
            yield f"{text.get_text()!r} is {text.get_fontsize()} pt in {inches:.1f} inches"
        if (box[:2] < 0).any() or (box[2:] > figure.bbox.size).any():
            yield f"{text.get_text()!r} is cut by the edge"
    meet = (boxes[:, None, :2] < boxes[:, 2:] - 1).all(axis=2)
    for first, second in np.argwhere(np.triu(meet & meet.T, 1)):
        if _overlap(texts[first], texts[second]):
            yield f"{texts[first].get_text()!r} overlaps {texts[second].get_text()!r}"
    for ax, other in combinations(figure.axes, 2):
        if ax.bbox.overlaps(other.bbox):
            yield "two panels overlap"
    axes = _with_colour_bars(figure)
    lists = [tick_labels(axis) for ax in axes for axis in (ax.xaxis, ax.yaxis)]
    lists += [key.get_texts() for key in figure.legends] + [[ax.title for ax in figure.axes]]
    for labels in lists:
        names = [label.get_text() for label in labels if label.get_text()]
        if len(set(names)) < len(names):
            yield f"labels repeat: {names}"
