"""Curves with inflections, for two sides that interlock but do not mix.

The edges of a Delaunay triangulation that join the two sides are gates that the curve must pass.
A string pulled taut through them changes its direction of turn as seldom as any such curve can.
A ring of ghost points surrounds the cloud; giving an arc of it to each side decides where the
curve leaves the picture, and joins up pieces of boundary outside the cloud.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import Delaunay

from neuroplane.jit import compiled, inlined
from neuroplane_reference.formats import Floats, Indices

from .curve import FAR, Curve
from .plane import TOUCHING, Mask, turn

_GHOSTS = 24
_GHOST_RADIUS = 4.0
_SECTORS = 30
# The shares of each gate's width kept clear at its ends; the last one decides the count.
_CLEARANCES = (0.45, 0.35, 0.25, 0.15, 0.05, 0.001)
_LAPS = 3
# None of the ghosts, each length from each start, and all of them.
_ARCS = _GHOSTS * (_GHOSTS - 1) + 2


@dataclass(frozen=True, eq=False)
class Mesh:
    points: Floats
    """The cloud's, then the ghosts."""
    triangles: Indices
    neighbours: Indices

    @classmethod
    def around(cls, points: Floats) -> "Mesh":
        angles = (np.arange(_GHOSTS) + 0.5) * 2 * np.pi / _GHOSTS
        ghosts = _GHOST_RADIUS * np.column_stack([np.cos(angles), np.sin(angles)])
        mesh = Delaunay(np.vstack([points, ghosts]))
        return cls(mesh.points, mesh.simplices.astype(np.int64), mesh.neighbors.astype(np.int64))


class _Room(NamedTuple):
    """What the search for a path works in."""

    gates: Indices
    path: Floats
    best: Floats


@compiled(allocates=False)
def has_island(points: Floats, in_class: Mask, suspects: Indices) -> bool:
    """Whether a suspect is ringed by nearer points of the other side. It spares most meshes."""
    for suspect in suspects:
        x, y, reach = points[suspect, 0], points[suspect, 1], np.inf
        for index in range(len(points)):
            dx, dy = points[index, 0] - x, points[index, 1] - y
            if in_class[index] == in_class[suspect] and index != suspect:
                reach = min(reach, dx * dx + dy * dy)
        # One bit for each sector that holds a nearer point.
        sectors = 0
        for index in range(len(points)):
            dx, dy = points[index, 0] - x, points[index, 1] - y
            if 0 < dx * dx + dy * dy < reach:
                sectors |= (
                    1 << math.floor((math.atan2(dy, dx) / math.tau + 1) * _SECTORS) % _SECTORS
                )
        sectors |= sectors << _SECTORS
        # Ringed: no third of a turn is empty.
        ringed = True
        for first in range(_SECTORS):
            ringed &= sectors >> first & (1 << _SECTORS // 3) - 1 != 0
        if ringed:
            return True
    return False


@inlined
def _find_gates(
    triangles: Indices, neighbours: Indices, candidates: Indices, sides: Mask, gates: Indices
) -> int:
    """Fills in (left, right) points, with the class on the left. Gives 0 unless one curve does."""
    start, entry, mixed = -1, -1, 0
    for triangle in candidates:
        for corner in range(3):
            if sides[triangles[triangle, corner - 2]] > sides[triangles[triangle, corner - 1]]:
                mixed += 1
                if start < 0 or neighbours[triangle, corner] < 0:
                    start, entry = triangle, corner
    if start < 0:
        return 0
    left, right = triangles[start, entry - 2], triangles[start, entry - 1]
    gates[0, 0], gates[0, 1] = left, right
    triangle, count = start, 1
    while count == 1 or (triangle >= 0 and triangle != start):
        a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
        third = a + b + c - left - right
        if sides[third]:
            dropped, left = left, third
        else:
            dropped, right = right, third
        gates[count, 0], gates[count, 1] = left, right
        count += 1
        triangle = neighbours[triangle, (b == dropped) + 2 * (c == dropped)]
    return count * (count == mixed + 1)


@inlined
def _pull(points: Floats, gates: Indices, clearance: float, laps: int, path: Floats) -> int:
    """The funnel algorithm. Gives the number of bends; the rest of `path` holds the gates' ends."""
    lap = len(gates) - 1
    last = lap * laps
    # Gate n has its left end at 2 n and its right end at 2 n + 1.
    ends = path[last + 2 :]
    for end in range(2 * last + 2):
        index, side = end >> 1, end & 1
        gate = index % lap if laps > 1 else index
        share = clearance if 0 < index < last else 0.5
        for axis in range(2):
            near, far = points[gates[gate, side], axis], points[gates[gate, 1 - side], axis]
            ends[end, axis] = near + share * (far - near)

    apex = count = 0
    while True:
        x, y = ends[apex, 0], ends[apex, 1]
        # A loop settles in its first lap, so the second is the one to keep.
        if laps == 1 or 2 * lap <= apex < 4 * lap:
            path[count, 0], path[count, 1] = x, y
            count += 1
        if apex >> 1 == last:
            return count
        right = (apex | 1) + 2
        left, apex = right - 1, 2 * last
        for end in range(left + 2, 2 * last + 1, 2):
            lx, ly, rx, ry = ends[left, 0], ends[left, 1], ends[right, 0], ends[right, 1]
            ax, ay, bx, by = ends[end, 0], ends[end, 1], ends[end + 1, 0], ends[end + 1, 1]
            if turn(x, y, lx, ly, bx, by) > 0:
                apex = left
                break
            if turn(x, y, rx, ry, ax, ay) < 0:
                apex = right
                break
            if turn(x, y, lx, ly, ax, ay) <= 0:
                left = end
            if turn(x, y, rx, ry, bx, by) >= 0:
                right = end + 1


@inlined
def _inflections(path: Floats, closed: bool) -> int:
    changes, first, previous = 0, 0.0, 0.0
    for c in range(0 if closed else 2, len(path)):
        a, b = (c - 2) % len(path), c - 1
        ax, ay, cx, cy = path[a, 0], path[a, 1], path[c, 0], path[c, 1]
        bend = turn(ax, ay, path[b, 0], path[b, 1], cx, cy)
        if abs(bend) > TOUCHING * math.hypot(cx - ax, cy - ay):
            changes += bend * previous < 0
            first, previous = first or bend, bend
    return changes + (closed and first * previous < 0)


@compiled(allocates=False)
def _best_path(
    points: Floats,
    triangles: Indices,
    neighbours: Indices,
    candidates: Indices,
    sides: Mask,
    most: int,
    room: _Room,
) -> tuple[int, int, bool]:
    """Tries every arc of ghosts as the class's. Gives the inflections, the bends, and if it loops.

    The best has the fewest inflections, then the widest clearance, then the least length.
    """
    fewest, best_level, shortest, best_bends, best_closed = most, len(_CLEARANCES), 0.0, 0, False
    gates, path = room.gates, room.path
    for arc in range(_ARCS):
        for ghost in range(_GHOSTS):
            sides[ghost - _GHOSTS] = (ghost - arc) % _GHOSTS < (arc + _GHOSTS - 1) // _GHOSTS
        count = _find_gates(triangles, neighbours, candidates, sides, gates)
        closed = gates[0, 0] == gates[count - 1, 0] and gates[0, 1] == gates[count - 1, 1]
        least = 0
        # The narrowest clearance goes first, and says how few inflections the others must keep to.
        for level in range(-1, len(_CLEARANCES) if count else -1):
            if least > fewest or (least == fewest and level > best_level):
                break
            bends = _pull(points, gates[:count], _CLEARANCES[level], _LAPS if closed else 1, path)
            inflections = _inflections(path[:bends], closed)
            if level < 0:
                least = inflections
            elif inflections <= least:
                length = 0.0
                for at in range(1, bends):
                    dx, dy = path[at, 0] - path[at - 1, 0], path[at, 1] - path[at - 1, 1]
                    length += math.hypot(dx, dy)
                if least < fewest or level < best_level or length < shortest:
                    fewest, best_level, shortest = least, level, length
                    best_bends, best_closed = bends, closed
                    for at in range(bends):
                        room.best[at, 0], room.best[at, 1] = path[at, 0], path[at, 1]
                break
    return fewest, best_bends, best_closed


def _outline(path: Floats, closed: bool) -> Floats:
    """An open path goes on outwards from both ends, and is closed by a distant arc."""
    if closed:
        return path
    start, end = np.arctan2(*path[0, ::-1]), np.arctan2(*path[-1, ::-1])
    angles = np.linspace(end, end + (start - end) % (2 * np.pi), 9)
    return np.vstack([path, FAR * np.column_stack([np.cos(angles), np.sin(angles)])])


def wind(mesh: Mesh, in_class: Mask, most: int) -> tuple[int, Curve] | None:
    """The fewest inflections found, and a curve as near mid-gap as they allow; None past `most`."""
    sides = np.concatenate([in_class, np.zeros(_GHOSTS, bool)])
    mixed = sides[mesh.triangles].sum(axis=1) % 3 > 0
    candidates = np.flatnonzero(mixed | (mesh.triangles.max(axis=1) >= len(in_class)))
    gates = np.zeros((len(candidates) + 1, 2), np.int64)
    room = _Room(gates, np.empty((3 * _LAPS * len(gates), 2)), np.empty((len(gates) + 2, 2)))
    fewest, bends, closed = _best_path(
        mesh.points, mesh.triangles, mesh.neighbours, candidates, sides, most, room
    )
    if not bends:
        return None
    outline = _outline(room.best[:bends], closed)
    agrees = Curve(outline, True).on_class_side(mesh.points[: len(in_class)]) == in_class
    # Only a curve that is seen to separate counts: the mesh omits points that nearly coincide.
    return (fewest, Curve(outline, bool(agrees[0]))) if agrees.all() or not agrees.any() else None
