"""Curves with inflections, for two sides that interlock but do not mix.

The edges of a Delaunay triangulation that join the two sides are gates that the curve must pass.
A string pulled taut through them changes its direction of turn as seldom as any such curve can.
A ring of ghost points surrounds the cloud; giving an arc of it to each side decides where the
curve leaves the picture, and joins up pieces of boundary outside the cloud.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import Delaunay

from neuroplane.jit import compiled
from neuroplane_reference.formats import Floats, Indices

from .curve import FAR, Curve
from .plane import TOUCHING, Mask, turn

_GHOSTS = 24
_GHOST_RADIUS = 4.0
_NEIGHBOURS = 12
# The shares of each gate's width kept clear at its ends; the last one decides the count.
_CLEARANCES = (0.45, 0.35, 0.25, 0.15, 0.05, 0.001)
_LAPS = 3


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


@compiled
def has_island(points: Floats, in_class: Mask, suspects: Indices) -> bool:
    """Whether a suspect is ringed by nearer points of the other side. It spares most meshes."""
    distances, nearest = np.empty(_NEIGHBOURS), np.empty(_NEIGHBOURS, np.int64)
    for suspect in suspects:
        x, y, count = points[suspect, 0], points[suspect, 1], 0
        reach = np.inf
        for index in range(len(points)):
            if in_class[index] == in_class[suspect] and index != suspect:
                reach = min(reach, (points[index, 0] - x) ** 2 + (points[index, 1] - y) ** 2)
        for index in range(len(points)):
            distance = (points[index, 0] - x) ** 2 + (points[index, 1] - y) ** 2
            if distance < reach and index != suspect:
                slot = count if count < _NEIGHBOURS else distances.argmax()
                if count < _NEIGHBOURS or distance < distances[slot]:
                    distances[slot], nearest[slot] = distance, index
                    count = min(count + 1, _NEIGHBOURS)
        # Ringed: beyond each neighbour, another follows within a third of a turn.
        ringed = count >= 3
        for one in nearest[:count]:
            angle, followed = np.arctan2(points[one, 1] - y, points[one, 0] - x), False
            for other in nearest[:count]:
                step = (np.arctan2(points[other, 1] - y, points[other, 0] - x) - angle) % (
                    2 * np.pi
                )
                followed |= 1e-6 < step < 2 * np.pi / 3
            ringed &= followed
        if ringed:
            return True
    return False


@compiled
def _gates(triangles: Indices, neighbours: Indices, candidates: Indices, sides: Mask) -> Indices:
    """(left, right) points of each gate, with the class on the left; none unless one curve does."""
    start, entry, mixed = -1, -1, 0
    for triangle in candidates:
        for corner in range(3):
            left, right = (
                triangles[triangle, (corner + 1) % 3],
                triangles[triangle, (corner + 2) % 3],
            )
            if sides[left] and not sides[right]:
                mixed += 1
                if start < 0 or neighbours[triangle, corner] < 0:
                    start, entry = triangle, corner
    gates = np.empty((mixed + 1, 2), np.int64)
    if start < 0:
        return gates[:0]
    left, right = triangles[start, (entry + 1) % 3], triangles[start, (entry + 2) % 3]
    gates[0, 0], gates[0, 1] = left, right
    triangle, count = start, 1
    while count == 1 or (triangle >= 0 and triangle != start):
        third = triangles[triangle].sum() - left - right
        dropped = left if sides[third] else right
        left, right = (third, right) if sides[third] else (left, third)
        gates[count, 0], gates[count, 1] = left, right
        count += 1
        corner = (
            0
            if triangles[triangle, 0] == dropped
            else 1
            if triangles[triangle, 1] == dropped
            else 2
        )
        triangle = neighbours[triangle, corner]
    return gates if count == mixed + 1 else gates[:0]


@compiled
def _taut(points: Floats, gates: Indices, clearance: float) -> tuple[Floats, bool]:
    """The bends of the shortest path through the gates (funnel algorithm), and if it loops."""
    closed = gates[0, 0] == gates[-1, 0] and gates[0, 1] == gates[-1, 1]
    lap = len(gates) - 1
    last = lap * _LAPS if closed else lap
    ends = np.empty((last + 1, 2, 2))
    for index in range(last + 1):
        gate = index % lap if closed else index
        share = 0.5 if index in (0, last) else clearance
        for side in range(2):
            for axis in range(2):
                near, far = points[gates[gate, side], axis], points[gates[gate, 1 - side], axis]
                ends[index, side, axis] = near + share * (far - near)

    path, count = np.empty((last + 2, 2)), 0
    apex, apex_side = 0, 0
    while True:
        x, y = ends[apex, apex_side, 0], ends[apex, apex_side, 1]
        # A loop settles in its first lap, so the second is the one to keep.
        if not closed or lap <= apex < 2 * lap:
            path[count, 0], path[count, 1] = x, y
            count += 1
        if apex == last:
            return path[:count].copy(), closed
        left = right = apex + 1
        apex, apex_side = last, 0
        for index in range(left + 1, last + 1):
            lx, ly, rx, ry = (
                ends[left, 0, 0],
                ends[left, 0, 1],
                ends[right, 1, 0],
                ends[right, 1, 1],
            )
            if turn(x, y, lx, ly, ends[index, 1, 0], ends[index, 1, 1]) > 0:
                apex, apex_side = left, 0
                break
            if turn(x, y, rx, ry, ends[index, 0, 0], ends[index, 0, 1]) < 0:
                apex, apex_side = right, 1
                break
            if turn(x, y, lx, ly, ends[index, 0, 0], ends[index, 0, 1]) <= 0:
                left = index
            if turn(x, y, rx, ry, ends[index, 1, 0], ends[index, 1, 1]) >= 0:
                right = index


@compiled
def _inflections(path: Floats, closed: bool) -> int:
    changes, first, previous = 0, 0.0, 0.0
    for at in range(0 if closed else 2, len(path)):
        a, b, c = path[(at - 2) % len(path)], path[at - 1], path[at]
        bend = turn(a[0], a[1], b[0], b[1], c[0], c[1])
        if abs(bend) > TOUCHING * np.hypot(c[0] - a[0], c[1] - a[1]):
            changes += bend * previous < 0
            first, previous = first or bend, bend
    return changes + (closed and first * previous < 0)


@compiled
def _grade(points: Floats, gates: Indices, most: int) -> tuple[int, int, float]:
    """The fewest inflections, the first clearance that keeps to them, and that path's length."""
    path, closed = _taut(points, gates, _CLEARANCES[-1])
    fewest = _inflections(path, closed)
    if fewest <= most:
        for level in range(len(_CLEARANCES)):
            path, closed = _taut(points, gates, _CLEARANCES[level])
            if _inflections(path, closed) <= fewest:
                length = 0.0
                for at in range(1, len(path)):
                    length += np.hypot(path[at, 0] - path[at - 1, 0], path[at, 1] - path[at - 1, 1])
                return fewest, level, length
    return most + 1, len(_CLEARANCES), np.inf


@compiled
def _best_gates(
    points: Floats,
    triangles: Indices,
    neighbours: Indices,
    candidates: Indices,
    sides: Mask,
    most: int,
) -> tuple[Indices, int, int]:
    """Tries every arc of ghosts as the class's. Gives the gates, inflections and clearance."""
    first_ghost = len(sides) - _GHOSTS
    best_gates, fewest, best_level, shortest = np.empty((0, 2), np.int64), most + 1, 0, 0.0
    for length in range(_GHOSTS + 1):
        for start in range(_GHOSTS if length % _GHOSTS else 1):
            for ghost in range(_GHOSTS):
                sides[first_ghost + ghost] = (ghost - start) % _GHOSTS < length
            gates = _gates(triangles, neighbours, candidates, sides)
            if not len(gates):
                continue
            count, level, distance = _grade(points, gates, min(most, fewest))
            if count <= most and (count, level, distance) < (fewest, best_level, shortest):
                best_gates, fewest, best_level, shortest = gates, count, level, distance
    return best_gates, fewest, best_level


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
    gates, fewest, level = _best_gates(
        mesh.points, mesh.triangles, mesh.neighbours, candidates, sides, most
    )
    if not len(gates):
        return None
    outline = _outline(*_taut(mesh.points, gates, _CLEARANCES[level]))
    agrees = Curve(outline, True).on_class_side(mesh.points[: len(in_class)]) == in_class
    # Only a curve that is seen to separate counts: the mesh omits points that nearly coincide.
    return (fewest, Curve(outline, bool(agrees[0]))) if agrees.all() or not agrees.any() else None
