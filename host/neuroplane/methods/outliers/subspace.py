"""The leading components of the good rows, and how far a row may lie within and outside them.

A fault seldom follows the directions in which good rows vary, so a projection tends to drop it.
"""

from dataclasses import dataclass, replace

import numpy as np

from neuroplane.data.principal import principal_axes
from neuroplane.data.splitting import fold_numbers, subsample
from neuroplane_reference.formats import Floats, Indices

from .isolation import Neighbourhoods, bulk_words
from .limits import FEWEST_ROWS, SHARED_REACH, fence, limit

_COMPONENTS = 10
_FITTED_ROWS, _ROWS_AT_A_TIME = 1000, 1 << 13
_PASSES = 4
_CORE, _MENDED = 0.8, 0.3
# To be fitted, and to pass. A rare specimen has a residual of a few times the usual one, and a
# fault in the measurement one of many times.
_SPECTRA_REACHES = 10.0, 4.5
_NEGLIGIBLE = 1e-3
"""Of the first component's spread."""


@dataclass(frozen=True, eq=False)
class Subspace:
    mean: Floats
    gain: Floats
    axes: Floats
    spreads: Floats
    limits: Floats
    """Of Mahalanobis's distance within the components, and of the residual outside them.

    They are NaN if the rows were too few to set them by.
    """

    @classmethod
    def fit(cls, values: Floats, groups: Indices, spectra: bool) -> "Subspace":
        sample = subsample(_FITTED_ROWS, np.arange(len(values)))
        values, groups = values[sample], groups[sample]
        if len(values) < FEWEST_ROWS or not np.ptp(values, axis=0).any():
            return replace(cls._of(values, spectra), limits=np.full(2, np.nan))
        folds = fold_numbers(groups, np.zeros_like(groups), 5 if len(values) < 500 else 2, 0)
        admitting, reach = _SPECTRA_REACHES if spectra else (SHARED_REACH, SHARED_REACH)
        # A few faults of one kind would get a component of their own, so start without them.
        good, kin = cls._of(values, spectra)._core(values), np.zeros(len(values), bool)
        around = Neighbourhoods.of(bulk_words(values, shared=spectra), groups)
        for _ in range(_PASSES):
            distances = np.empty((len(values), 2))
            for held in folds == np.unique(folds)[:, None]:
                fitted = good & ~held if (good & ~held).any() else good
                distances[held] = cls._of(values[fitted], spectra).distances(values[held])
            floors = [0, _NEGLIGIBLE * cls._size(values[good], spectra)]
            fences = np.maximum([fence(each, admitting) for each in distances.T], floors)
            odd = (distances > fences).any(axis=1)
            kin |= around.kin(odd)
            before, good = good, kin | ~odd
            if (good == before).all():
                break
        subspace = cls._of(values[good], spectra)
        # Components that follow noise reach further along their own rows than along others.
        distances = np.maximum(distances, subspace.distances(values))
        limits = np.maximum([limit(each, good, reach) for each in distances.T], floors)
        return replace(subspace, limits=np.maximum(limits, 1e-9))

    @staticmethod
    def _size(values: Floats, spectra: bool) -> float:
        return float(np.sqrt(values.var(axis=0).sum())) if spectra else 1.0

    @classmethod
    def _of(cls, values: Floats, spectra: bool) -> "Subspace":
        mean, spread = values.mean(axis=0), values.std(axis=0)
        varies = np.ptp(values, axis=0) > 0
        gain = np.ones_like(spread) if spectra else 1 / np.where(varies, spread, np.inf)
        count = max(1, min(_COMPONENTS, len(values) // 5))
        _, axes, spreads = principal_axes((values - mean) * gain, count)
        kept = spreads > _NEGLIGIBLE * spreads[0]
        return cls(mean, gain, axes[kept], spreads[kept], np.ones(2))

    def _core(self, values: Floats) -> np.ndarray:
        scores, residuals = self._parts(values)
        parts = np.column_stack([scores, np.linalg.norm(residuals, axis=1).round(9)])
        offsets = np.abs(parts - np.median(parts, axis=0))
        farthest = (offsets / np.maximum(np.quantile(offsets, 0.75, axis=0), 1e-9)).max(axis=1)
        return np.asarray(farthest <= np.quantile(farthest, _CORE))

    def _parts(self, values: Floats) -> tuple[Floats, Floats]:
        centred = (values - self.mean) * self.gain
        scores = centred @ self.axes.T
        return scores / self.spreads, centred - scores @ self.axes

    def distances(self, values: Floats) -> Floats:
        """Shaped (rows, 2), like `limits`."""
        pieces = np.split(values, range(_ROWS_AT_A_TIME, len(values), _ROWS_AT_A_TIME))
        return np.hstack(
            [[np.linalg.norm(part, axis=1) for part in self._parts(each)] for each in pieces]
        ).T

    def oddness(self, values: Floats) -> Floats:
        return np.asarray((self.distances(values) / self.limits).max(axis=1))

    def blame(self, values: Floats) -> tuple[Floats, Floats]:
        """For each cell: the value that would suit its row best, and how much that would mend.

        Where no one cell would mend much, its column's mean and its square deviation from that.
        """
        deviations = 1 / np.where(self.gain > 0, self.gain, np.inf)
        values = np.clip(values, self.mean - 1000 * deviations, self.mean + 1000 * deviations)
        (scores, residuals), (within, outside) = self._parts(values), self.limits**2
        pulls = scores / self.spreads @ self.axes / within + residuals / outside
        shares = self.axes**2
        stiffness = self.spreads**-2 @ shares / within
        stiffness += np.maximum(1 - shares.sum(axis=0), 1e-18) / outside
        steps = pulls / stiffness
        mends = ((pulls * steps).max(axis=1) > _MENDED * self.oddness(values) ** 2)[:, None]
        return (
            np.where(mends, values - steps * deviations, self.mean),
            np.where(mends, pulls * steps, ((values - self.mean) * self.gain) ** 2),
        )

    def misfits(self, values: Floats) -> Floats:
        """What the components leave out of each row, or all of its offset if that is what's odd."""
        within, outside = (self.distances(values) / self.limits).T
        return np.where(
            (outside > np.minimum(within, 1))[:, None], self._parts(values)[1], values - self.mean
        )
