"""The data behind the report's interactive scatter plot."""

import base64
import html
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroplane.data.tables import Table
from neuroplane.output.pictures.scatter import Group
from neuroplane_reference.formats import Floats, Indices

# Drawn as SVG, which needs no graphics card; a browser moves this many points with ease.
MOST_ROWS = 5000
_MOST_VALUES = 600_000

_SYMBOLS = {
    **{"o": "circle", "s": "square", "^": "triangle-up", "D": "diamond", "v": "triangle-down"},
    **{"P": "cross", "X": "x", "<": "triangle-left", "*": "star", ">": "triangle-right"},
    "d": "diamond-tall",
}


@dataclass(frozen=True)
class Frame:
    caption: str
    points: Floats
    outline: Floats | None = None


@dataclass(frozen=True)
class Track:
    """A choice in the menu. The slider moves through its frames."""

    name: str
    frames: list[Frame]
    start: int = 0


def affordable_rows(table: Table, frames: int) -> int:
    return int(np.clip(_MOST_VALUES // (table.features.shape[1] + 2 * frames), 500, MOST_ROWS))


def _packed(values: Floats) -> str:
    with np.errstate(over="ignore"):
        return base64.b64encode(np.ascontiguousarray(values, "<f4").tobytes()).decode()


def point_traces(
    table: Table, rows: Indices, groups: list[Group], hollow: np.ndarray | None = None
) -> list[dict[str, Any]]:
    """Plotly's traces, still without x and y. `customdata` is each point's place in `rows`."""
    ends = np.where(False if hollow is None else hollow[rows], "-open", np.full(len(rows), ""))
    traces = []
    for group in groups:
        places = np.flatnonzero(group.rows[rows])
        marker = {
            "color": group.colour,
            "opacity": 0.8,
            "size": 5 if len(rows) > 1500 else 8,
            "symbol": [_SYMBOLS[group.marker] + end for end in ends[places]],
        }
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                # Plotly reads some tags in its labels.
                "name": html.escape(group.name, quote=False),
                "text": [html.escape(table.name_of(row), quote=False) for row in rows[places]],
                "hoverinfo": "text+name",
                "customdata": places.tolist(),
                "marker": marker,
            }
        )
    return traces


def describe(
    table: Table,
    rows: Indices,
    groups: list[Group],
    tracks: list[Track],
    held_out: np.ndarray | None = None,
) -> dict[str, Any]:
    """Each frame has one point for each of `rows`."""
    return {
        "total": len(table),
        "names": [table.name_of(row) for row in rows],
        "labels": None if table.labels is None else table.labels[rows].tolist(),
        "heldOut": [False] * len(rows) if held_out is None else held_out[rows].tolist(),
        "columns": list(table.features.columns),
        "values": _packed(table.features.to_numpy()[rows]),
        "traces": point_traces(table, rows, groups, held_out),
        "tracks": [
            {
                "name": track.name,
                "start": track.start,
                "frames": [
                    {
                        "caption": frame.caption,
                        "points": _packed(frame.points),
                        "outline": [] if frame.outline is None else frame.outline.tolist(),
                    }
                    for frame in track.frames
                ],
            }
            for track in tracks
        ],
    }
