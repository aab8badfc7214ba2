"""Scores one view for one class: inflections, strays, margin, and the curve that achieves them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from neuroplane_reference.formats import Floats, Indices

from .convex import Enclosure, Side, enclose, fence, gap
from .curve import Curve
from .plane import Mask, within
from .winding import Mesh, has_island, wind

MAX_INFLECTIONS = 6
_SUSPECTS = 100
_NEIGHBOURS = 7
# A gap, over the cloud's radius.
_WIDE = 0.2
# A side's recall; then a balanced accuracy, and a gain in it.
_GIVEN_UP_BELOW = 0.9
_WORTH_KEEPING, _WORTH_MORE_STRAYS = 0.8, 0.02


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
    bypassed: Callable[[], Mask] | None = None
    """Marks the strays, where the curve may be one that has them all on their own side."""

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

    @cached_property
    def _neighbours(self) -> Indices:
        return np.asarray(KDTree(self._points).query(self._points, _NEIGHBOURS + 1)[1][:, 1:])

    def _in_view_units(self, corners: Floats, class_inside: bool) -> Curve:
        return Curve(corners * self._radius + self._centre, class_inside)

    def _fence(self, inside: bool, hull: Floats, own: Indices, rest: Indices) -> Curve:
        outer = self._points[(rest if inside else own) > 0]
        return self._in_view_units(fence(hull, outer), inside)

    def _enclosure(self, own: Indices, rest: Indices) -> tuple[bool, Enclosure, float]:
        """Whether the class is the inside, its enclosure, and the gap if there are no strays."""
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
        return inside, enclosures[inside], gaps[inside]

    def _claimed(self, inside: bool, hull: Floats) -> Mask:
        """Which points lie on the class's side."""
        return np.asarray(within(hull, self._points) == inside)

    def _fairest(
        self, own: Indices, rest: Indices, inside: bool, plain: Enclosure
    ) -> tuple[bool, Enclosure]:
        """The fewest strays may come of giving up a small class. Then both sides weigh alike."""

        def recalls(claimed: Mask) -> Floats:
            return np.array([own[claimed].sum() / own.sum(), rest[~claimed].sum() / rest.sum()])

        before = recalls(self._claimed(inside, plain.hull))
        if before.min() < _GIVEN_UP_BELOW:
            fair_inside, (hull, _), _ = self._enclosure(own * rest.sum(), rest * own.sum())
            claimed = self._claimed(fair_inside, hull)
            if recalls(claimed).mean() > max(_WORTH_KEEPING, before.mean() + _WORTH_MORE_STRAYS):
                return fair_inside, Enclosure(hull, int(np.where(claimed, rest, own).sum()))
        return inside, plain

    def _without_loners(self, own: Indices, rest: Indices, width: float) -> Separation | None:
        """A wide gap, if one opens once the rows that lie among the other side are given up."""
        fewest = min(np.count_nonzero(own), np.count_nonzero(rest))
        if width >= _WIDE * self._spread or fewest <= 2 * _NEIGHBOURS:
            return None
        # One companion is allowed, since wrong labels can lie side by side.
        kept_own, kept_rest = (
            side * ((side > 0)[self._neighbours].sum(axis=1) > 1) for side in (own, rest)
        )
        kept = np.array([kept_own.sum() / own.sum(), kept_rest.sum() / rest.sum()])
        if not _GIVEN_UP_BELOW <= kept.min() < 1:
            return None
        inside, (hull, _), wider = self._enclosure(kept_own, kept_rest)
        if wider < max(_WIDE * self._spread, 4 * width):
            return None
        curve = self._fence(inside, hull, kept_own, kept_rest)
        claimed = curve.on_class_side(self._points * self._radius + self._centre)
        strays = int(np.where(claimed, rest, own).sum())
        return Separation(None, strays, 0.0, lambda: curve) if strays else None

    def separate(
        self, in_class: Mask, for_new_rows: bool = False, most: int = MAX_INFLECTIONS
    ) -> Separation:
        """`in_class` marks some rows, but not all. No curve with over `most` inflections is sought.

        A curve `for_new_rows` neither reaches out for a lone row nor gives up a small side.
        """
        own = np.bincount(self._point_of_row[in_class], minlength=len(self._rows))
        rest = self._rows - own
        inside, enclosure, width = self._enclosure(own, rest)
        if for_new_rows:
            nearly = enclosure.strays <= (1 - _GIVEN_UP_BELOW) * min(own.sum(), rest.sum())
            if nearly and (wide := self._without_loners(own, rest, width)):
                return wide
            inside, enclosure = self._fairest(own, rest, inside, enclosure)
        hull, strays = enclosure

        def convex() -> Curve:
            return self._fence(inside, hull, own, rest)

        def stray_rows() -> Mask:
            return np.asarray(self._claimed(inside, hull)[self._point_of_row] != in_class)

        if not strays:
            return Separation(0, 0, width / self._spread, convex)
        if most and not ((own > 0) & (rest > 0)).any():
            wrong = np.flatnonzero(self._claimed(inside, hull) != (own > 0))
            suspects = np.ascontiguousarray(wrong[:: len(wrong) // _SUSPECTS + 1])
            if not has_island(self._points, own > 0, suspects) and (
                wound := wind(self._mesh, own > 0, most)
            ):
                count, curve = wound
                # A spiral never changes its direction of turn, but 0 is kept for convex curves.
                return Separation(
                    max(count, 1),
                    strays,
                    0.0,
                    lambda: self._in_view_units(curve.corners, curve.class_inside),
                    stray_rows,
                )
        return Separation(None, strays, 0.0, convex, stray_rows)
