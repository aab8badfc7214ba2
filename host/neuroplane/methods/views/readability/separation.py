"""Scores one view for one class: inflections, strays, margin, and the curve that achieves them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuroplane_reference.formats import Floats

from .convex import Side, enclose, fence, gap
from .curve import Curve
from .plane import Mask, within
from .winding import Mesh, has_island, wind

MAX_INFLECTIONS = 6
_SUSPECTS = 100


@dataclass(frozen=True)
class Separation:
    inflections: int | None
    """0 is exact. A larger count is an upper bound; None means no curve within the cap."""
    strays: int
    """Rows on the wrong side of the best curve without inflections."""
    margin: float
    """With no strays: the width of the gap, over the cloud's root-mean-square radius."""
    curve: Callable[[], Curve]
    """Makes the curve that separates or, if none does, the one that leaves those strays."""

    @property
    def rank(self) -> tuple[int, int]:
        """Lower is more readable."""
        return MAX_INFLECTIONS + 1 if self.inflections is None else self.inflections, self.strays


class Cloud:
    """The points of a view, prepared once for all of its classes."""

    def __init__(self, points: Floats) -> None:
        points = np.asarray(points, float)
        self._centre = points.mean(axis=0)
        radii = np.hypot(*(points - self._centre).T)
        self._radius = radii.max() or 1.0
        self._spread = np.sqrt((radii**2).mean()) / self._radius
        # As complex numbers, points sort by x and then by y, as the hull needs them.
        scaled = np.ascontiguousarray((points - self._centre) / self._radius).view(complex)[:, 0]
        distinct, self._point_of_row, self._rows = np.unique(
            scaled, return_inverse=True, return_counts=True
        )
        self._points = distinct.view(float).reshape(-1, 2)

    @cached_property
    def _mesh(self) -> Mesh:
        return Mesh.around(self._points)

    def _in_view_units(self, corners: Floats, class_inside: bool) -> Curve:
        return Curve(corners * self._radius + self._centre, class_inside)

    def separate(self, in_class: Mask) -> Separation:
        """`in_class` marks some rows, but not all."""
        own = np.bincount(self._point_of_row[in_class], minlength=len(self._rows))
        rest = self._rows - own
        sides = {
            True: Side(self._points, own).part(own > 0),
            False: Side(self._points, rest).part(rest > 0),
        }
        enclosures = {inside: enclose(sides[inside], sides[not inside]) for inside in sides}
        gaps = {
            inside: 0.0 if enclosure.strays else gap(enclosure.hull, sides[not inside].points)
            for inside, enclosure in enclosures.items()
        }
        inside = min(sides, key=lambda side: (enclosures[side].strays, -gaps[side]))
        hull, strays = enclosures[inside]

        def convex() -> Curve:
            return self._in_view_units(fence(hull, sides[not inside].points), inside)

        if not strays:
            return Separation(0, 0, gaps[inside] / self._spread, convex)
        if not ((own > 0) & (rest > 0)).any():
            wrong = np.flatnonzero((within(hull, self._points) == inside) != (own > 0))
            suspects = np.ascontiguousarray(wrong[:: len(wrong) // _SUSPECTS + 1])
            if not has_island(self._points, own > 0, suspects) and (
                wound := wind(self._mesh, own > 0, MAX_INFLECTIONS)
            ):
                count, curve = wound
                # A spiral never changes its direction of turn, but 0 is kept for convex curves.
                return Separation(
                    max(count, 1),
                    strays,
                    0.0,
                    lambda: self._in_view_units(curve.corners, curve.class_inside),
                )
        return Separation(None, strays, 0.0, convex)
