"""Tests of whether a factor goes with what is left of the outcome.

A factor's p-value allows for the shapes that were tried, but not for the other factors.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincc, chdtrc, logsumexp, ndtri, softmax

from neuroplane.data.splitting import subsample
from neuroplane_reference.formats import Floats, Indices

from .study import Study

# Of a number's cells, as quantiles. They are narrow at the ends, where rare causes lie.
EDGES = np.array([0.005, 0.02, 0.05, *np.arange(1, 10) / 10, 0.95, 0.98, 0.995])
_FIFTHS = [0, 5, 7, 9, 11]
_TILTS = np.geomspace(0.02, 50, 40)
_FOR_GAPS = 0.2
_PAIR_ROWS, _PAIR_PRODUCTS = 20_000, 10**9


def scores(study: Study, residuals: Floats) -> Floats:
    """With a mean of 0 and a deviation of 1. Numbers become normal scores, to tame outliers."""
    if not study.binary:
        residuals = ndtri((pd.Series(residuals.round(9)).rank().to_numpy() - 0.5) / len(residuals))
    return np.asarray((residuals - residuals.mean()) / max(residuals.std(), 1e-9))


def _p_values(study: Study, share: Floats, terms: Indices | int, rows: Floats | float) -> Floats:
    """That `terms` explain such a share of the variance of so many independent rows by chance."""
    share, terms = np.clip(share, 0, 1), np.maximum(terms, 1)
    if study.binary:
        return np.asarray(chdtrc(terms, np.maximum(rows - 1, 0) * share))
    spare = rows - 1 - terms
    return np.where(spare > 2, betaincc(terms / 2, np.maximum(spare, 1) / 2, share), 1)


def _signed_roots(values: Floats) -> tuple[Floats, Floats]:
    """For means of `values`: the deviates that would be as unlikely if the values were normal.

    These come from Cramér's rate function. For 0 and 1 they give the G-test, which holds for a rare
    flag and a rare outcome, where Pearson's test finds what is not there.
    """
    bins = np.rint((values - values.min()) / (np.ptp(values) or 1) * 200).astype(int)
    counts = np.bincount(bins)
    levels = np.bincount(bins, values)[counts > 0] / counts[counts > 0]
    tilts = np.concatenate([-_TILTS[::-1], [0], _TILTS])
    exponents = np.outer(tilts, levels) + np.log(counts[counts > 0] / len(values))
    means = softmax(exponents, axis=1) @ levels
    rates = np.maximum(tilts * means - logsumexp(exponents, axis=1), 0)
    return np.maximum.accumulate(means), np.sign(tilts) * np.sqrt(2 * rates)


class Tested(NamedTuple):
    """By factor."""

    values: Floats
    gaps: Floats
    """The p-values of its values and, if it has gaps, of where they fall."""
    shares: Floats
    """Of the variance, that the best test explains."""

    @property
    def p_values(self) -> Floats:
        both = np.minimum(self.values / (1 - _FOR_GAPS), self.gaps / _FOR_GAPS)
        return np.where(np.isnan(self.gaps), self.values, both)


class Cells:
    """Each factor's rows, parted by level or by quantile. Gaps are tested apart."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._text = np.array([len(block) > 1 for block in study.blocks])
        self._count = max(len(EDGES) + 1, *map(len, study.blocks))
        self._codes = [self._coded(block) for block in study.blocks]
        self._sizes = self._sums(np.ones(len(study)))
        places = np.diff(np.r_[0, EDGES, 1]) / 2 + np.r_[0, EDGES]
        self._places = np.resize(places, self._count)

    def _coded(self, block: Indices) -> np.ndarray:
        quantiles = self._study.quantiles[:, block]
        codes = (
            self._study.features[:, block].argmax(axis=1)
            if len(block) > 1
            else np.searchsorted(EDGES, quantiles[:, 0])
        )
        return np.where(np.isnan(quantiles[:, 0]), self._count, codes).astype(np.int16)

    def _sums(self, values: Floats) -> Floats:
        return np.array([np.bincount(each, values, self._count + 1)[:-1] for each in self._codes])

    def test(self, residuals: Floats, used: int = 0) -> Tested:
        """For a trend, for any pattern, and for one stretch that stands out.

        `used` counts the terms that were fitted to leave `residuals`.
        """
        study, sizes = self._study, self._sizes
        values = scores(study, residuals)
        roots, present = _signed_roots(values), np.maximum(sizes.sum(axis=1, keepdims=True), 1)
        sums = self._sums(values)
        totals, inflation = sums.sum(axis=1), study.inflation(values)
        sums -= sizes * totals[:, None] / present
        rows = present[:, 0] / inflation - used

        def explained(sums: Floats, sizes: Floats, axis: int) -> Floats:
            means = sums / np.maximum(sizes, 1)
            both = ((sizes * each**2).sum(axis) for each in (means, np.interp(means, *roots)))
            return np.asarray(np.minimum(*both))

        def pattern(sums: Floats, sizes: Floats) -> tuple[Floats, Indices]:
            return explained(sums, sizes, 1) / present[:, 0], (sizes > 0).sum(axis=1) - 1

        by_cell = pattern(sums, sizes)
        by_fifth = pattern(*(np.add.reduceat(each, _FIFTHS, axis=1) for each in (sums, sizes)))
        share, terms = (np.where(self._text, *each) for each in zip(by_cell, by_fifth, strict=True))

        places = self._places - (sizes * self._places).sum(axis=1, keepdims=True) / present
        trend = (sums * places).sum(axis=1) ** 2 / np.maximum((sizes * places**2).sum(axis=1), 1e-9)
        trend = np.minimum(trend / present[:, 0], by_cell[0]) * ~self._text

        # A stretch is any run of a number's cells, or one level of a text.
        first, last = np.triu_indices(len(EDGES) + 1, 1)
        running = np.cumsum([sums, sizes], axis=2)
        runs = running[..., last] - running[..., first] + np.array([sums, sizes])[..., first]
        runs *= (sizes[:, first] > 0) & (sizes[:, last] > 0) & ~self._text[:, None]
        inside, size = np.concatenate([runs, [sums, sizes]], axis=2)
        stretches = explained(np.array([inside, -inside]), np.array([size, present - size]), 0)
        stretch = stretches.max(axis=1) / present[:, 0]
        tried = np.maximum(((size > 0) & (size < present)).sum(axis=1) - 1, 1)

        found = np.array(
            [
                _p_values(study, trend, 1, rows),
                _p_values(study, share, terms, rows),
                _p_values(study, stretch, 1, rows) * tried,
            ]
        )
        # For two levels, all three are one test.
        kinds = np.where(by_cell[1] > 1, 3 - self._text, 1)
        gaps = len(study) - present[:, 0]
        apart = explained(np.array([totals, -totals]), np.array([present[:, 0], gaps]), 0) / len(
            study
        )
        return Tested(
            np.minimum(found.min(axis=0) * kinds, 1),
            np.where(gaps > 0, _p_values(study, apart, 1, len(study) / inflation - used), np.nan),
            np.max([trend, share - terms / present[:, 0], stretch, apart], axis=0),
        )


def best_pair(
    study: Study, residuals: Floats, used: int, preferred: Indices
) -> tuple[float, tuple[int, int]]:
    """The two features whose product does most, and a p-value that allows for all pairs tried.

    In a wide table, one of the two is among the first of the `preferred` features.
    """
    rows = subsample(_PAIR_ROWS, np.arange(len(study)))
    values, ranks = scores(study, residuals), study.ranks[rows]
    left = preferred[: max(4, _PAIR_PRODUCTS // ranks.size)]
    weights, squares = values[rows, None].astype(np.float32), ranks**2
    # The larger variance of two: the pooled one misses uneven residuals, the other skewed ones.
    variances = np.maximum(
        squares[:, left].T @ squares, (squares[:, left] * weights**2).T @ squares
    )
    shares = ((ranks[:, left] * weights).T @ ranks) ** 2 / np.maximum(variances, 1e-9) / len(rows)
    shares *= study.owners[left, None] != study.owners
    row, second = np.unravel_index(shares.argmax(), shares.shape)
    pair = int(left[row]), int(second)
    inflation = study.inflation(values)[study.owners[list(pair)]].max()
    p_value = _p_values(study, shares.max().astype(float), 1, len(rows) / inflation - used)
    return float(p_value * len(left) * (ranks.shape[1] - len(left) / 2)), pair
