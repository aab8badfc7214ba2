"""Draws in a column's heavy tails, so that they leave its bulk some of a word's resolution."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from neuroplane_reference.formats import Floats

_FEWEST_VALUES = 20
_LEVELS = np.linspace(0, 1, 41)
_NORMAL_SCORES = np.array([NormalDist().inv_cdf(p) for p in np.clip(_LEVELS, 0.005, 0.995)])


def _bend(column: Floats, heaviness: float) -> tuple[float, float]:
    """The centre and spread that make the column most nearly normal, if its tails are heavy."""
    levels, counts = np.unique(column, return_counts=True)
    # A column that is mostly zeros has its shape in the other values.
    counts[counts.argmax()] = np.partition(np.append(counts, 1), -2)[-2]
    if len(levels) < 5 or counts.sum() < _FEWEST_VALUES:
        return 0.0, 0.0
    quantiles = levels[np.searchsorted(counts.cumsum(), _LEVELS * counts.sum())]
    low, high, bulk = quantiles[0], quantiles[-1], quantiles[-5] - quantiles[4]
    if not high - low > heaviness * bulk > 0:
        return 0.0, 0.0
    # About the median for far rows and for two tails; from an end, as a logarithm, for one tail.
    bends = [(quantiles[20], bulk / 2), (quantiles[20], bulk / 4)]
    bends += [(end, abs(at - end)) for end in (low, high) for at in quantiles[2:-2:2] if at != end]
    centres, spreads = np.array(bends).T[..., None]
    fits = np.corrcoef(_NORMAL_SCORES, np.arcsinh((quantiles - centres) / spreads))[0, 1:]
    return bends[np.nan_to_num(fits).argmax()]


@dataclass(frozen=True, eq=False)
class Warp:
    """asinh((x - centre) / spread): straight near the centre, and a logarithm far from it.

    A column whose spread is 0 stays as it is.
    """

    centre: Floats
    spread: Floats

    @classmethod
    def fit(cls, values: Floats, heaviness: float) -> "Warp | None":
        """For columns whose range is over `heaviness` times that of their middle 80%, if any."""
        centre, spread = np.array([_bend(column, heaviness) for column in values.T]).T
        return cls(centre, spread) if spread.any() else None

    def __call__(self, values: Floats) -> Floats:
        bent, warped = self.spread > 0, np.array(values, float)
        warped[..., bent] = np.arcsinh((warped[..., bent] - self.centre[bent]) / self.spread[bent])
        return warped

    def inverse(self, warped: Floats) -> Floats:
        bent, values = self.spread > 0, np.array(warped, float)
        values[..., bent] = self.centre[bent] + self.spread[bent] * np.sinh(values[..., bent])
        return values
