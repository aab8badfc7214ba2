"""Where a file has rows. Elsewhere a model only guesses, and a search seeks its guesses out."""

import numpy as np
from scipy.spatial import KDTree

from neuroplane.data.splitting import subsample
from neuroplane_reference.formats import Floats

from .space import Space

_MOST_ROWS, _MOST_CELLS = 5000, 60_000
_ELLIPSOID_SLACK, _NEIGHBOUR_SLACK = 1.15, 1.25
# As shares of a factor's range.
_ALWAYS_NEAR, _ROUNDING = 0.15, 2e-4


class Support:
    """A setting passes two tests.

    Moved to the file's nearest levels, it is about as near to a row as rows are to each other,
    which finds holes and yet leaves a grid's cells whole. And its Mahalanobis distance is little
    more than that row's, or than most rows', which keeps to their correlations and sums.
    """

    def __init__(self, space: Space) -> None:
        self._space, self._numeric = space, ~space.text
        self._levels = [factor.levels for factor in space.factors]
        self._origin = space.rows.mean(axis=0)
        self._spans = np.array([factor.span or 1 for factor in space.factors])
        numbers = self._shares(space.rows)[:, self._numeric]
        _, spreads, axes = np.linalg.svd(numbers / len(numbers) ** 0.5, full_matrices=False)
        self._whitening = axes.T / np.hypot(spreads, _ROUNDING)

        most = min(_MOST_ROWS, max(200, _MOST_CELLS // len(space.factors)))
        rows = space.rows[subsample(most, np.arange(len(space.rows)))]
        self._neighbours = KDTree(places := self._places(rows))
        distances = self._mahalanobis(rows)
        self._farthest = _ELLIPSOID_SLACK * np.maximum(distances, np.quantile(distances, 0.95))
        usual = np.quantile(self._neighbours.query(places, [2])[0], 0.95)
        self._radius = max(_NEIGHBOUR_SLACK * usual, _ALWAYS_NEAR)

    @classmethod
    def of(cls, space: Space) -> "Support | None":
        """None for a file with too few rows to span its factors: it only gives their ranges."""
        varying = sum(factor.span > 0 for factor in space.factors)
        return cls(space) if len(space.rows) > max(varying, 2) else None

    def holds(self, settings: Floats) -> np.ndarray:
        distances = self._mahalanobis(settings)
        held = distances <= self._farthest.max()
        if held.any():
            gaps, nearest = self._neighbours.query(self._places(settings[held]))
            inside = distances[held] <= self._farthest[nearest]
            held[held] = inside & (gaps <= self._radius)
        return np.asarray(held)

    def _shares(self, settings: Floats) -> Floats:
        return np.asarray((settings - self._origin) / self._spans)

    def _mahalanobis(self, settings: Floats) -> Floats:
        whitened = self._shares(settings)[:, self._numeric] @ self._whitening
        return np.asarray(np.linalg.norm(whitened, axis=1))

    def _places(self, settings: Floats) -> Floats:
        """A change of category is as far as from one end of a range to the other."""
        places = []
        for at, (factor, levels) in enumerate(zip(self._space.factors, self._levels, strict=True)):
            nearest = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, settings[:, at])]
            if factor.labels:
                places.append(factor.features(nearest) / min(2, len(factor.columns)) ** 0.5)
            else:
                places.append((nearest[:, None] - self._origin[at]) / self._spans[at])
        return np.hstack(places)
