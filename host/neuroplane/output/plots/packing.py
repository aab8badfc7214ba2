"""A plot as the JSON that page/plot.js reads. A point is a place in `Plot.held`."""

import base64
from typing import Any

import numpy as np

from neuroplane_reference.formats import Indices

from .plot import Frame, Plot

_ABSENT = 0xFFFF
_MOST_COLUMNS, _MOST_CELLS = 60, 150_000
# For each of Matplotlib's markers, Plotly's name and the sign in the key.
SYMBOLS = {
    "o": ("circle", "●"),
    "s": ("square", "■"),
    "^": ("triangle-up", "▲"),
    "D": ("diamond", "◆"),
    "v": ("triangle-down", "▼"),
    "P": ("cross", "✚"),
    "X": ("x", "✖"),
    "<": ("triangle-left", "◀"),
    "*": ("star", "★"),
    ">": ("triangle-right", "▶"),
    "d": ("diamond-tall", "⧫"),
}


def _frame(frame: Frame, rows: Indices) -> dict[str, Any]:
    """A coordinate takes 16 bits, between the least and the greatest."""
    points = frame.place(rows)
    present = np.isfinite(points).all(axis=1)
    known = points[present] if present.any() else np.zeros((1, 2))
    low, span = known.min(axis=0), np.ptp(known, axis=0)
    steps = np.rint((points - low) / np.where(span > 0, span, 1) * (_ABSENT - 1))
    packed = np.where(present[:, None], steps, _ABSENT).astype("<u2")
    return {
        "caption": frame.caption,
        "low": low.tolist(),
        "span": span.tolist(),
        "points": base64.b64encode(packed.tobytes()).decode(),
        "line": None if frame.line is None else frame.line.T.tolist(),
        "ringed": np.flatnonzero(np.isin(rows, frame.ringed)).tolist(),
        "ringedRows": len(frame.ringed),
    }


def packed_frames(plot: Plot, track: int, restart: int | None = None) -> list[dict[str, Any]]:
    start = plot.tracks[track].start
    return [
        _frame(frame, plot.held if index == start else plot.drawn)
        for index, frame in enumerate(plot.frames(track, restart))
    ]


def _cells(plot: Plot) -> dict[str, Any]:
    """As the file has them. A column that was set aside stays out: a report gets passed on."""
    table = plot.table
    features = (feature.column for feature in table.encoding)
    used = list(
        filter(None, dict.fromkeys([table.label, *table.targets, *plot.leading, *features]))
    )
    names = used[: min(_MOST_COLUMNS, max(_MOST_CELLS // len(plot.drawn), 12))]
    return {
        "columns": names,
        "otherColumns": len(used) - len(names),
        "cells": [table.columns[name].cells[plot.drawn].tolist() for name in names],
    }


def packed(plot: Plot) -> dict[str, Any]:
    table, held, backdrop = plot.table, plot.held, plot.backdrop
    groups = [group.name for group in plot.groups]
    noted = np.flatnonzero(np.isin(held, list(plot.notes))).tolist()
    return {
        "total": len(table),
        "drawn": len(plot.drawn),
        "rows": held.tolist(),
        "names": None if table.row_names is None else table.row_names[held].tolist(),
        "codes": plot.codes[held].tolist(),
        "heldOut": [] if plot.held_out is None else np.flatnonzero(plot.held_out[held]).tolist(),
        "notes": {point: plot.notes[held[point]] for point in noted},
        **_cells(plot),
        "groups": [
            {"name": group.name, "colour": group.colour, "symbol": SYMBOLS[group.marker][0]}
            for group in plot.groups
        ],
        "ringName": plot.ring_name,
        "cell": backdrop and backdrop.cell.tolist(),
        "layout": backdrop.layout if backdrop else {},
        "tracks": [
            {
                "axes": track.axes,
                "start": track.start,
                "reach": track.reach,
                "focus": groups.index(track.focus) if track.focus in groups else None,
                "restarts": track.restarts and track.restarts.count,
                "restart": track.restarts and track.restarts.chosen,
                "frames": packed_frames(plot, index),
            }
            for index, track in enumerate(plot.tracks)
        ],
    }
