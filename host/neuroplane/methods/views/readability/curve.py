"""A separating curve, as the outline of a region."""

from dataclasses import dataclass

import numpy as np

from neuroplane_reference.formats import Floats

from .plane import Mask, in_polygon, offsets_from

# An open curve is closed this far away, in radii of its cloud, where no point ever lands.
FAR = 1e5


@dataclass(frozen=True, eq=False)
class Curve:
    corners: Floats
    class_inside: bool

    def on_class_side(self, points: Floats) -> Mask:
        inside = in_polygon(self.corners, np.asarray(points, float))
        return inside if self.class_inside else ~inside

    def directions_from(self, points: Floats) -> Floats:
        """For each point, the way to the nearest point of the curve."""
        return np.asarray(-offsets_from(np.ascontiguousarray(self.corners), points))

    def near_view(self) -> Floats:
        """The outline, cut off well outside the square that views lie in."""
        corners = self.corners
        for normal in np.vstack([np.eye(2), -np.eye(2)]):
            corners = clip(corners, normal, 2.0)
        return corners


def clip(corners: Floats, normal: Floats, limit: float) -> Floats:
    """The part of a polygon where normal . point <= limit."""
    excess = corners @ normal - limit
    kept = []
    for index in range(len(corners)):
        before, now = excess[index - 1], excess[index]
        if (before > 0) != (now > 0):
            share = before / (before - now)
            kept.append(corners[index - 1] + share * (corners[index] - corners[index - 1]))
        if now <= 0:
            kept.append(corners[index])
    return np.array(kept).reshape(-1, 2)
