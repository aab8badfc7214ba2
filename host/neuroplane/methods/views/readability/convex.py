"""Curves without inflections: the convex region that leaves the fewest rows on the wrong side."""

import math
from typing import NamedTuple

import numpy as np

from neuroplane.jit import compiled, inlined
from neuroplane_reference.formats import Floats, Indices

from .curve import FAR, clip
from .plane import Mask, hull_of, mark_within, offsets_from, within, wrap

_AXES = 24
_BINS = 128
_NO_CUTS = np.array([[0, _BINS]] * 8)
_SAMPLE = 500
# Corner-by-corner polishing pays only in a near miss.
_POLISH_BELOW = 25
# A line is simpler than a closed curve, so it wins while its gap is at least this share.
_LINE_SHARE = 0.5


class Side(NamedTuple):
    """Distinct points in sorted order, and how many rows each stands for."""

    points: Floats
    rows: Indices

    def part(self, kept: Mask) -> "Side":
        return Side(self.points.compress(kept, axis=0), self.rows.compress(kept))


class Enclosure(NamedTuple):
    hull: Floats
    strays: int


@inlined
def _recut(
    bins: np.ndarray, gains: Floats, cut: Indices, excluded: Indices, counts: Floats
) -> bool:
    """Replaces one cut by the best there is, given the others. Says whether it changed.

    A cut is (direction, bin): it excludes the points from that bin on.
    """
    old_direction, old_bin = cut[0], cut[1]
    for axis in range(_AXES):
        for depth in range(_BINS):
            counts[axis, depth] = 0
    for point in range(len(gains)):
        excluded[point] -= bins[point, old_direction] >= old_bin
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
    cut[0], cut[1] = best_direction, best_bin
    for point in range(len(gains)):
        excluded[point] += bins[point, best_direction] >= best_bin
    return bool(best_direction != old_direction or best_bin != old_bin)


@compiled(allocates=False)
def _cut(bins: np.ndarray, gains: Floats, cuts: Indices, excluded: Indices, counts: Floats) -> None:
    for _ in range(3):
        changed = False
        for slot in range(len(cuts)):
            changed |= _recut(bins, gains, cuts[slot], excluded, counts)
            if cuts[slot, 1] == _BINS and (slot + 1 == len(cuts) or cuts[slot + 1, 1] == _BINS):
                break
        if not changed:
            break


def _sample(side: Side) -> tuple[Floats, Floats]:
    """Some of its points, and the rows that each stands for."""
    stride = -(-len(side.rows) // _SAMPLE)
    rows = side.rows[::stride]
    factor = side.rows.sum() / rows.sum() if stride > 1 else 1
    return side.points[::stride], rows.astype(np.float64) * factor


@compiled(allocates=False)
def _bin(points: Floats, rulers: Floats, bins: np.ndarray) -> None:
    """For each direction, finds (a, b, c) such that a x + b y + c runs over the bins.

    Views are often thin streaks, so the axes are evenly spread in the whitened plane. The second
    half of the directions are the axes reversed.
    """
    sum_x = sum_y = xx = xy = yy = 0.0
    count = len(points)
    for index in range(count):
        x, y = points[index, 0] - points[0, 0], points[index, 1] - points[0, 1]
        sum_x, sum_y, xx, xy, yy = sum_x + x, sum_y + y, xx + x * x, xy + x * y, yy + y * y
    xx, xy, yy = xx - sum_x**2 / count, xy - sum_x * sum_y / count, yy - sum_y**2 / count
    tilt, excess = math.atan2(2 * xy, xx - yy) / 2, math.hypot(xx - yy, 2 * xy)
    stretch = math.sqrt((xx + yy + excess) / (abs(xx + yy - excess) + 1e-6 * (xx + yy) + 1e-300))
    for axis in range(_AXES):
        along, across = math.cos(axis * np.pi / _AXES), math.sin(axis * np.pi / _AXES) * stretch
        a = along * math.cos(tilt) - across * math.sin(tilt)
        b = along * math.sin(tilt) + across * math.cos(tilt)
        low, high = np.inf, -np.inf
        for index in range(count):
            position = a * points[index, 0] + b * points[index, 1]
            low, high = min(low, position), max(high, position)
        scale, back = (_BINS - 1) / (high - low + 1e-12), _AXES + axis
        a, b, c = a * scale, b * scale, 0.5 - low * scale
        rulers[axis, 0], rulers[axis, 1], rulers[axis, 2] = a, b, c
        rulers[back, 0], rulers[back, 1], rulers[back, 2] = -a, -b, _BINS - c
        for index in range(count):
            # Across points on one line, rounding alone could leave the bins.
            position = a * points[index, 0] + b * points[index, 1] + c
            bins[index, axis] = min(max(position, 0.0), _BINS - 1.0)
            bins[index, back] = _BINS - 1 - bins[index, axis]


def _cut_away(inner: Side, intruders: Side) -> Mask:
    """Which inner points are left by the straight cuts that shed most intruders at least cost."""
    (own_points, own), (other_points, others) = _sample(inner), _sample(intruders)
    points = np.concatenate([own_points, other_points])
    rulers, bins = np.empty((2 * _AXES, 3)), np.empty((len(points), 2 * _AXES), np.uint8)
    _bin(points, rulers, bins)

    cuts, excluded = _NO_CUTS.copy(), np.zeros(len(points), np.int64)
    # Outnumbered, the inner side would be cut away whole before any cut could close round it.
    balance = others.sum() / own.sum()
    for weight in (balance, 1) if balance > 1 else (1,):
        gains = np.concatenate([-weight * own, others])
        _cut(bins, gains, cuts, excluded, np.empty((_AXES, _BINS)))

    kept, (x, y) = np.ones(len(inner.rows), bool), inner.points.T
    for direction, limit in cuts.tolist():
        if limit < _BINS:
            a, b, c = rulers[direction].tolist()
            kept &= a * x + b * y < limit - c
    return kept


# Two sides, and room to work in. Numba would take far longer to recognise a named tuple.
_Contest = tuple[Floats, Indices, Floats, Indices, Floats, Floats, Mask]


@compiled(allocates=False)
def _strays(contest: _Contest, kept: Mask) -> int:
    points, rows, intruders, intruding_rows, corners, edges, held = contest
    mark_within(corners[: wrap(points, kept, corners)], intruders, edges, held)
    strays = 0
    for index in range(len(kept)):
        strays += 0 if kept[index] else rows[index]
    for index in range(len(held)):
        strays += intruding_rows[index] if held[index] else 0
    return strays


@compiled(allocates=False)
def _polish(contest: _Contest, kept: Mask, hull: Floats, strays: int) -> int:
    """Drops a corner, or takes back a dropped point, wherever that leaves fewer strays."""
    points = contest[0]
    for index in range(len(kept)):
        worth_trying = not kept[index]
        for at in range(len(hull)):
            worth_trying |= hull[at, 0] == points[index, 0] and hull[at, 1] == points[index, 1]
        if worth_trying:
            kept[index] = not kept[index]
            tried = _strays(contest, kept)
            if tried < strays:
                strays = tried
            else:
                kept[index] = not kept[index]
    return strays


def enclose(inner: Side, outer: Side) -> Enclosure:
    """No strays is decided exactly. Any other count is the least that the search found."""
    kept = np.ones(len(inner.rows), bool)
    hull = hull_of(inner.points, kept)
    intruders = outer.part(within(hull, outer.points))
    strays = int(intruders.rows.sum())
    if strays <= 1:
        return Enclosure(hull, strays)
    room = np.empty((2 * len(kept), 2)), np.empty((2 * len(kept), 3))
    contest = *inner, *intruders, *room, np.empty(len(intruders.rows), bool)
    for candidate in (_cut_away(inner, intruders), ~kept):
        if (tried := _strays(contest, candidate)) < strays:
            kept, strays = candidate, tried
    for _ in range(3 if strays < _POLISH_BELOW else 0):
        before = strays
        strays = _polish(contest, kept, hull_of(inner.points, kept), strays)
        if strays == before:
            break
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
