"""Convex hulls and distances in the plane. Point arrays are C-contiguous float64, (count, 2).

Only the loops that every candidate view needs are compiled, and they are given their arrays: in
Numba, each way to make or reduce an array adds tenths of a second to a first run.
"""

import math

import numpy as np
from numpy.typing import NDArray

from neuroplane.jit import compiled, inlined
from neuroplane_reference.formats import Floats

Mask = NDArray[np.bool_]

# Clouds are scaled to a radius of one. Anything closer than this touches.
TOUCHING = 1e-9


@inlined
def turn(ax: float, ay: float, bx: float, by: float, cx: float, cy: float) -> float:
    """Positive if a, b, c turn left."""
    return (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)


@compiled(allocates=False)
def wrap(points: Floats, kept: Mask, corners: Floats) -> int:
    """Andrew's monotone chain. Gives the number of corners."""
    count = floor = 0
    for upper in range(2):
        for position in range(len(points)):
            index = len(points) - 1 - position if upper else position
            if not kept[index]:
                continue
            x, y = points[index, 0], points[index, 1]
            while count >= floor + 2:
                a, b = count - 2, count - 1
                if turn(corners[a, 0], corners[a, 1], corners[b, 0], corners[b, 1], x, y) > 0:
                    break
                count -= 1
            corners[count, 0], corners[count, 1] = x, y
            count += 1
        if count <= 1:
            break
        count -= 1
        floor = count
    return count


def hull_of(points: Floats, kept: Mask) -> Floats:
    """The corners, anticlockwise, round those of the distinct, sorted `points` that are kept."""
    # Rounding can put a point of a straight line on both chains.
    corners = np.empty((2 * len(points), 2))
    return corners[: wrap(points, kept, corners)].copy()


@compiled(allocates=False)
def mark_within(hull: Floats, points: Floats, edges: Floats, inside: Mask) -> None:
    left, right, bottom, top = np.inf, -np.inf, np.inf, -np.inf
    for corner in range(len(hull)):
        x, y = hull[corner, 0], hull[corner, 1]
        left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
        dx, dy = x - hull[corner - 1, 0], y - hull[corner - 1, 1]
        edges[corner, 0], edges[corner, 1] = dy, -dx
        edges[corner, 2] = dy * x - dx * y + TOUCHING * math.hypot(dx, dy)
    for index in range(len(points)):
        x, y = points[index, 0], points[index, 1]
        inside[index] = False
        if left - TOUCHING <= x <= right + TOUCHING and bottom - TOUCHING <= y <= top + TOUCHING:
            inside[index] = True
            for edge in range(len(hull)):
                if edges[edge, 0] * x + edges[edge, 1] * y > edges[edge, 2]:
                    inside[index] = False
                    break


def within(hull: Floats, points: Floats) -> Mask:
    """Which points lie in the hull or touch it. It may be a segment, a point or empty."""
    inside = np.empty(len(points), bool)
    mark_within(hull, points, np.empty((len(hull), 3)), inside)
    return inside


@compiled(allocates=False)
def _find_offsets(outline: Floats, points: Floats, offsets: Floats) -> None:
    for index in range(len(points)):
        least = np.inf
        for corner in range(len(outline)):
            ax, ay = outline[corner, 0], outline[corner, 1]
            dx, dy = outline[corner - 1, 0] - ax, outline[corner - 1, 1] - ay
            x, y = points[index, 0] - ax, points[index, 1] - ay
            along = min(1.0, max(0.0, (x * dx + y * dy) / max(dx * dx + dy * dy, 1e-300)))
            x, y = x - along * dx, y - along * dy
            if x * x + y * y < least:
                least = x * x + y * y
                offsets[index, 0], offsets[index, 1] = x, y


def offsets_from(outline: Floats, points: Floats) -> Floats:
    """For each point, the vector to it from the nearest point of a closed outline."""
    offsets = np.zeros_like(points)
    _find_offsets(outline, points, offsets)
    return offsets


def in_polygon(corners: Floats, points: Floats) -> Mask:
    """By the even-odd rule."""
    (x, y), inside = np.array(points.T), np.zeros(len(points), bool)
    for (ax, ay), (bx, by) in zip(np.roll(corners, 1, axis=0), corners, strict=True):
        left = turn.py_func(ax, ay, bx, by, x, y) > 0
        inside ^= ((ay > y) != (by > y)) & (left == (by > ay))
    return inside
