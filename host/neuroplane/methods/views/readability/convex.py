"""Curves without inflections: the convex region that leaves the fewest rows on the wrong side."""

from typing import NamedTuple

import numpy as np

from neuroplane.jit import compiled, inlined
from neuroplane_reference.formats import Floats, Indices

from .curve import FAR, clip
from .plane import Mask, hull_of, offsets_from, within

_AXES = 24
_BINS = 128
_MOST_CUTS = 8
_SAMPLE = 500
# Corner-by-corner polishing pays only in a near miss.
_POLISH_BELOW = 25
# A line is simpler than a closed curve, so it wins while its gap is at least this share.
_LINE_SHARE = 0.5


class Side(NamedTuple):
    """Distinct points in sorted order, and how many rows each stands for."""

    points: Floats
    rows: Indices

    def part(self, kept: Mask | slice) -> "Side":
        return Side(np.ascontiguousarray(self.points[kept]), np.ascontiguousarray(self.rows[kept]))


class Enclosure(NamedTuple):
    hull: Floats
    strays: int


@compiled
def _recut(bins: np.ndarray, gains: Floats, cuts: Indices, excluded: Indices, slot: int) -> bool:
    """Replaces one cut by the best there is, given the others. Says whether it changed.

    A cut is (direction, bin): it excludes the points from that bin on.
    """
    old_direction, old_bin = cuts[slot, 0], cuts[slot, 1]
    for point in range(len(gains)):
        excluded[point] -= bins[point, old_direction] >= old_bin
    counts = np.zeros((_AXES, _BINS))
    for point in range(len(gains)):
        if excluded[point] == 0:
            for axis in range(_AXES):
                counts[axis, bins[point, axis]] += gains[point]
    best, best_direction, best_bin = 1e-9, 0, _BINS
    for axis in range(_AXES):
        from_top = from_bottom = 0.0
        for depth in range(_BINS):
            from_top += counts[axis, _BINS - 1 - depth]
            from_bottom += counts[axis, depth]
            if from_top > best:
                best, best_direction, best_bin = from_top + 1e-9, axis, _BINS - 1 - depth
            if from_bottom > best:
                best, best_direction, best_bin = from_bottom + 1e-9, _AXES + axis, _BINS - 1 - depth
    cuts[slot, 0], cuts[slot, 1] = best_direction, best_bin
    for point in range(len(gains)):
        excluded[point] += bins[point, best_direction] >= best_bin
    return best_direction != old_direction or best_bin != old_bin


@compiled
def _cut(bins: np.ndarray, gains: Floats, cuts: Indices, excluded: Indices) -> None:
    for _ in range(3):
        changed = False
        for slot in range(len(cuts)):
            changed |= _recut(bins, gains, cuts, excluded, slot)
            if cuts[slot, 1] == _BINS and (slot + 1 == len(cuts) or cuts[slot + 1, 1] == _BINS):
                break
        if not changed:
            break


@inlined
def _scale(values: Floats, factor: float) -> None:
    """Numba takes two seconds to compile `values[:] *= factor`."""
    for index in range(len(values)):
        values[index] *= factor


@compiled
def _sample(inner: Side, intruders: Side) -> tuple[Floats, Floats, int]:
    """Some points of both sides, the rows that each stands for, and how many are inner ones."""
    points, rows = np.empty((2 * _SAMPLE, 2)), np.empty(2 * _SAMPLE)
    count = first = 0
    for side in (inner, intruders):
        first, taken = count, 0
        for index in range(0, len(side.rows), -(-len(side.rows) // _SAMPLE)):
            points[count, 0], points[count, 1] = side.points[index, 0], side.points[index, 1]
            rows[count] = side.rows[index]
            taken += side.rows[index]
            count += 1
        _scale(rows[first:count], side.rows.sum() / taken)
    return points[:count], rows[:count], first


@compiled
def _rulers(points: Floats) -> Floats:
    """For each axis, (a, b, c) such that a x + b y + c runs over the bins for these points.

    Views are often thin streaks, so the axes are evenly spread in the whitened plane.
    """
    x, y = points[:, 0] - points[:, 0].mean(), points[:, 1] - points[:, 1].mean()
    xx, xy, yy = (x * x).sum(), (x * y).sum(), (y * y).sum()
    tilt, excess = np.arctan2(2 * xy, xx - yy) / 2, np.hypot(xx - yy, 2 * xy)
    stretch = np.sqrt((xx + yy + excess) / (abs(xx + yy - excess) + 1e-6 * (xx + yy) + 1e-300))
    rulers = np.empty((_AXES, 3))
    for axis in range(_AXES):
        along, across = np.cos(axis * np.pi / _AXES), np.sin(axis * np.pi / _AXES) * stretch
        a = along * np.cos(tilt) - across * np.sin(tilt)
        b = along * np.sin(tilt) + across * np.cos(tilt)
        low, high = np.inf, -np.inf
        for index in range(len(points)):
            position = a * points[index, 0] + b * points[index, 1]
            low, high = min(low, position), max(high, position)
        scale = (_BINS - 1) / (high - low + 1e-12)
        rulers[axis, 0], rulers[axis, 1], rulers[axis, 2] = a * scale, b * scale, 0.5 - low * scale
    return rulers


@inlined
def _depth(rulers: Floats, direction: int, points: Floats, index: int) -> float:
    """The second half of the directions are the axes reversed."""
    axis = direction - _AXES if direction >= _AXES else direction
    position = (
        rulers[axis, 0] * points[index, 0] + rulers[axis, 1] * points[index, 1] + rulers[axis, 2]
    )
    return float(position if direction < _AXES else _BINS - position)


@compiled
def _cut_away(inner: Side, intruders: Side) -> Mask:
    """Which inner points are left by the straight cuts that shed most intruders at least cost."""
    points, gains, own = _sample(inner, intruders)
    rulers = _rulers(points)
    bins = np.empty((len(points), 2 * _AXES), np.uint8)
    for index in range(len(points)):
        for axis in range(_AXES):
            bins[index, axis] = int(_depth(rulers, axis, points, index))
            bins[index, _AXES + axis] = _BINS - 1 - bins[index, axis]

    cuts = np.zeros((_MOST_CUTS, 2), np.int64)
    cuts[:, 1] = _BINS
    excluded = np.zeros(len(points), np.int64)
    # Outnumbered, the inner side would be cut away whole before any cut could close round it.
    balance = max(1.0, gains[own:].sum() / gains[:own].sum())
    _scale(gains[:own], -balance)
    _cut(bins, gains, cuts, excluded)
    if balance > 1:
        for index in range(own):
            gains[index] /= balance
        _cut(bins, gains, cuts, excluded)

    kept = np.ones(len(inner.rows), np.bool_)
    for slot in range(_MOST_CUTS):
        if cuts[slot, 1] < _BINS:
            for index in range(len(kept)):
                kept[index] &= _depth(rulers, cuts[slot, 0], inner.points, index) < cuts[slot, 1]
    return kept


@compiled
def _strays(inner: Side, intruders: Side, kept: Mask) -> int:
    held = within(hull_of(inner.points, kept), intruders.points)
    strays = 0
    for index in range(len(kept)):
        strays += 0 if kept[index] else inner.rows[index]
    for index in range(len(held)):
        strays += intruders.rows[index] if held[index] else 0
    return strays


@compiled
def _polish(inner: Side, intruders: Side, kept: Mask, strays: int) -> int:
    """Drops a corner, or takes back a dropped point, wherever that leaves fewer strays."""
    for _ in range(3):
        before, hull = strays, hull_of(inner.points, kept)
        for index in range(len(kept)):
            x, y = inner.points[index, 0], inner.points[index, 1]
            worth_trying = not kept[index]
            for corner in range(len(hull)):
                worth_trying |= hull[corner, 0] == x and hull[corner, 1] == y
            if worth_trying:
                kept[index] = not kept[index]
                tried = _strays(inner, intruders, kept)
                if tried < strays:
                    strays = tried
                else:
                    kept[index] = not kept[index]
        if strays == before:
            break
    return strays


def enclose(inner: Side, outer: Side) -> Enclosure:
    """No strays is decided exactly. Any other count is the least that the search found."""
    kept = np.ones(len(inner.rows), bool)
    hull = hull_of(inner.points, kept)
    intruders = outer.part(within(hull, outer.points))
    strays = int(intruders.rows.sum())
    if strays <= 1:
        return Enclosure(hull, strays)
    for candidate in (_cut_away(inner, intruders), ~kept):
        if (tried := _strays(inner, intruders, candidate)) < strays:
            kept, strays = candidate, tried
    if strays < _POLISH_BELOW:
        strays = _polish(inner, intruders, kept, strays)
    return Enclosure(hull_of(inner.points, kept), strays)


def gap(hull: Floats, outside: Floats) -> float:
    return float(np.hypot(*offsets_from(hull, outside).T).min())


def _dividing_line(hull: Floats, outside: Floats) -> tuple[Floats, float, float]:
    """The normal, limit and gap of the line midway between two hulls; no gap if they meet."""
    other = hull_of(outside, np.ones(len(outside), bool))
    offsets = np.vstack([offsets_from(hull, other), -offsets_from(other, hull)])
    shortest = offsets[np.hypot(*offsets.T).argmin()]
    normal = shortest / max(np.hypot(*shortest), 1e-300)
    near, far = (hull @ normal).max(), (other @ normal).min()
    return normal, (near + far) / 2, far - near


def fence(hull: Floats, outer: Floats) -> Floats:
    """A convex outline round `hull`, through the middle of its gap to the points beyond it."""
    corners = FAR * np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])
    outside = outer[~within(hull, outer)]
    if not len(hull) or not len(outside):
        return corners if len(hull) else hull
    offsets = offsets_from(hull, outside)
    gaps = np.hypot(*offsets.T)
    normal, limit, line_gap = _dividing_line(hull, outside)
    if line_gap >= _LINE_SHARE * gaps.min():
        return clip(corners, normal, limit)
    while len(outside):
        nearest = gaps.argmin()
        normal = offsets[nearest] / gaps[nearest]
        limit = outside[nearest] @ normal - gaps[nearest] / 2
        corners = clip(corners, normal, limit)
        unsettled = outside @ normal - limit < gaps[nearest] / 4
        outside, offsets, gaps = outside[unsettled], offsets[unsettled], gaps[unsettled]
    return corners
