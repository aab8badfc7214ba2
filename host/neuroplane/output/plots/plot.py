"""Rows as points that can be zoomed into, found and selected. page/plot.js draws them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.path import Path

from neuroplane.data.splitting import fair_sample
from neuroplane.data.tables import Table
from neuroplane.output.pictures.scatter import Group, group_codes
from neuroplane.output.pictures.style import MUTED
from neuroplane_reference.formats import Floats, Indices

# Drawn as SVG, which needs no graphics card; a browser moves this many points with ease.
_MOST_DRAWN, _MOST_HELD = 5000, 50_000
_MOST_POSITIONS = 700_000
# More would make their part of a sample look more crowded than it is.
_MOST_ADDED = 100
_MOST_GROUPS, _MOST_NOTED = 100, 500


@dataclass(frozen=True)
class Frame:
    """One place of the epoch slider."""

    place: Callable[[Indices], Floats]
    """The positions of these rows of the table; NaN for a row that has none."""
    caption: str = ""
    line: Floats | None = None
    ringed: Indices = field(default_factory=lambda: np.arange(0))


@dataclass(frozen=True)
class Restarts:
    count: int
    chosen: int
    frames: Callable[[int], list[Frame]]


@dataclass(frozen=True)
class Track:
    """A choice in the menu."""

    title: str
    axes: tuple[str, str]
    frames: list[Frame]
    start: int = 0
    focus: str | None = None
    """The group that it is about."""
    restarts: Restarts | None = None
    reach: float = 0
    """The axes go at least this far from zero, so that a few rows are seen in their setting."""


@dataclass(frozen=True)
class Backdrop:
    """Cells behind the points. A row is placed at its cell's centre, and drawn anywhere in it."""

    cell: Floats
    layout: dict[str, Any]
    """Plotly's."""
    note: str


@dataclass(frozen=True, eq=False)
class Plot:
    table: Table
    classes: list[Group]
    tracks: list[Track]
    line_name: str = ""
    ring_name: str = ""
    held_out: np.ndarray | None = None
    notes: Mapping[int, str] = field(default_factory=dict)
    """Said of a row when it is pointed at. The first are drawn, whatever the sample."""
    leading: Sequence[str] = ()
    """The columns to list first."""
    backdrop: Backdrop | None = None

    @cached_property
    def groups(self) -> list[Group]:
        if len(self.classes) <= _MOST_GROUPS:
            return self.classes
        focused = {track.focus for track in self.tracks}
        named = sorted(self.classes, key=lambda group: group.name not in focused)[
            : _MOST_GROUPS - 1
        ]
        others = ~np.any([group.rows for group in named], axis=0)
        return [*named, Group(f"{len(self.classes) - len(named):,} others", MUTED, "d", others)]

    @cached_property
    def codes(self) -> Indices:
        return group_codes(self.groups)

    @cached_property
    def drawn(self) -> Indices:
        frames = sum(len(track.frames) for track in self.tracks)
        rows = fair_sample(int(np.clip(_MOST_POSITIONS // frames, 1000, _MOST_DRAWN)), self.codes)
        rings = (track.frames[track.start].ringed for track in self.tracks)
        few = [ringed for ringed in rings if len(ringed) <= _MOST_ADDED]
        noted = np.array(list(self.notes)[:_MOST_NOTED], np.int64)
        return np.unique(np.concatenate([rows, noted, *few]))

    @cached_property
    def _undrawn(self) -> Indices:
        return np.setdiff1d(np.arange(len(self.table)), self.drawn, assume_unique=True)

    @cached_property
    def held(self) -> Indices:
        """The rows that can be found by name: those drawn, then as many as a page can afford."""
        most = min(_MOST_HELD, _MOST_POSITIONS // len(self.tracks))
        return np.concatenate([self.drawn, self._undrawn[: max(most - len(self.drawn), 0)]])

    def frames(self, track: int, restart: int | None) -> list[Frame]:
        restarts = self.tracks[track].restarts
        if restarts is None or restart in (None, restarts.chosen):
            return self.tracks[track].frames
        return restarts.frames(restart)

    def selected(self, highlighted: Sequence[int], outlines: Sequence[Any]) -> Indices:
        """The rows that the page has highlighted, and those in its outlines that it never drew."""
        chosen = [np.array(highlighted, np.int64)]
        for outline in outlines:
            rows = self._undrawn[~np.isin(self.codes[self._undrawn], outline["hidden"])]
            if len(rows):
                frame = self.frames(outline["track"], outline["restart"])[outline["frame"]]
                chosen.append(rows[Path(outline["corners"]).contains_points(frame.place(rows))])
        return np.unique(np.concatenate(chosen))


def still(points: Floats, ringed: Sequence[int] = (), line: Floats | None = None) -> list[Frame]:
    """The frames of a track without epochs."""
    return [Frame(points.__getitem__, line=line, ringed=np.array(ringed, np.int64))]
