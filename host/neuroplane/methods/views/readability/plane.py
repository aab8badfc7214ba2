"""Convex hulls and distances in the plane. Point arrays are C-contiguous float64, (count, 2)."""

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


@compiled
def hull_of(points: Floats, kept: Mask) -> Floats:
    """The corners, anticlockwise, round those of the distinct, sorted `points` that are kept."""
    corners = np.empty((len(points) + 1, 2))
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
            return corners[:count].copy()
        count -= 1
        floor = count
    return corners[:count].copy()


@compiled
def within(hull: Floats, points: Floats) -> Mask:
    """Which points lie in the hull or touch it. It may be a segment, a point or empty."""
    inside = np.zeros(len(points), np.bool_)
    if not len(hull):
        return inside
    left, right, bottom, top = np.inf, -np.inf, np.inf, -np.inf
    edges = np.empty((len(hull), 3))
    for corner in range(len(hull)):
        x, y, after = hull[corner, 0], hull[corner, 1], (corner + 1) % len(hull)
        left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
        dx, dy = hull[after, 0] - x, hull[after, 1] - y
        edges[corner, 0], edges[corner, 1] = dy, -dx
        edges[corner, 2] = dy * x - dx * y + TOUCHING * np.hypot(dx, dy)
    for index in range(len(points)):
        x, y = points[index, 0], points[index, 1]
        if left - TOUCHING <= x <= right + TOUCHING and bottom - TOUCHING <= y <= top + TOUCHING:
            inside[index] = True
            for edge in range(len(edges)):
                if edges[edge, 0] * x + edges[edge, 1] * y > edges[edge, 2]:
                    inside[index] = False
                    break
    return inside


@compiled
def offsets_from(hull: Floats, points: Floats) -> Floats:
    """For each point outside the hull, the vector to it from the hull's nearest point."""
    offsets = np.empty_like(points)
    for index in range(len(points)):
        least = np.inf
        for corner in range(len(hull)):
            after = corner + 1 if corner + 1 < len(hull) else 0
            dx, dy = hull[after, 0] - hull[corner, 0], hull[after, 1] - hull[corner, 1]
            x, y = points[index, 0] - hull[corner, 0], points[index, 1] - hull[corner, 1]
            along = min(1.0, max(0.0, (x * dx + y * dy) / max(dx * dx + dy * dy, 1e-300)))
            x, y = x - along * dx, y - along * dy
            if x * x + y * y < least:
                least = x * x + y * y
                offsets[index, 0], offsets[index, 1] = x, y
    return offsets


@compiled
def in_polygon(corners: Floats, points: Floats) -> Mask:
    """By the even-odd rule."""
    inside = np.zeros(len(points), np.bool_)
    for corner in range(len(corners)):
        ax, ay, bx, by = (
            corners[corner - 1, 0],
            corners[corner - 1, 1],
            corners[corner, 0],
            corners[corner, 1],
        )
        for index in range(len(points)):
            x, y = points[index, 0], points[index, 1]
            if (ay > y) != (by > y) and (turn(ax, ay, bx, by, x, y) > 0) == (by > ay):
                inside[index] = not inside[index]
    return inside
