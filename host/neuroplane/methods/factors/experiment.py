"""Analysis of variance. It finds what is lost among the other factors when each is tested alone."""

from collections.abc import Iterator

import numpy as np
from scipy.special import betaincc

from neuroplane_reference.formats import Floats, Indices

from .association import scores
from .study import Study

_MOST_ROWS, _MOST_QUADRATIC_ROWS, _MOST_TERMS = 20_000, 200, 80
_SPARE_ROWS, _DESIGN_LEVELS = 5, 5


def _span(terms: Floats) -> Floats:
    axes, sizes, _ = np.linalg.svd(terms, full_matrices=False)
    return np.asarray(axes[:, sizes > 1e-7 * sizes.max(initial=0)])


class Surface:
    """A least-squares fit of `terms`. `features` has the two that each is made of."""

    def __init__(self, study: Study, terms: Floats, features: Indices) -> None:
        terms = terms - terms.mean(axis=0)
        self.features, self._owners, axes = features, study.owners[features], _span(terms)
        self._rank, self.spare = axes.shape[1], len(study) - 1 - axes.shape[1]
        # Only a balanced design keeps an F-test true for an outcome that is far from normal.
        designed = (axes**2).sum(axis=1).max() <= 2 * self._rank / len(study) and all(
            len(np.unique(each)) <= _DESIGN_LEVELS for each in study.features.T
        )
        values = study.outcome - study.outcome.mean() if designed else scores(study, study.outcome)
        # In the fit's own axes, a test takes no longer for more rows.
        self._terms, self._fitted, total = axes.T @ terms, values @ axes, float(values @ values)
        self._left = max(total - float(self._fitted @ self._fitted), 1e-9 * total, 1e-30)

    def test(self, dropped: np.ndarray) -> float:
        """The p-value of the marked terms together, given the others."""
        others = _span(self._terms[:, ~dropped])
        lost = ((self._fitted - others @ (self._fitted @ others)) ** 2).sum()
        terms = self._rank - others.shape[1]
        return (
            float(betaincc(terms / 2, self.spare / 2, lost / (lost + self._left))) if terms else 1
        )

    @property
    def p_value(self) -> float:
        return self.test(np.ones(len(self.features), bool))

    def test_factor(self, factor: int) -> float:
        return self.test((self._owners == factor).any(axis=1))

    def products(self, level: float) -> Iterator[tuple[float, tuple[int, int]]]:
        """The pairs of features that act together, each after its p-value."""
        crossed = np.flatnonzero(self._owners[:, 0] != self._owners[:, 1])
        for term in crossed:
            p_value = self.test(np.arange(len(self.features)) == term) * len(crossed)
            if p_value < level:
                yield p_value, (int(self.features[term, 0]), int(self.features[term, 1]))


def surfaces(study: Study) -> list[Surface]:
    """A linear and a quadratic one, as far as the rows allow and need them."""
    rows, width = study.features.shape
    # An outcome that is mostly one value, as a class is, lies too far from normal.
    varied = np.unique(study.outcome, return_counts=True)[1].max() <= rows / 3
    independent = study.specimens == rows or study.inflation(study.outcome).max() < 1.1
    if not (varied and independent and width < min(rows, _MOST_TERMS) and rows <= _MOST_ROWS):
        return []
    linear = np.nan_to_num(study.features - np.nan_to_num(study.features).mean(axis=0))
    singles, pairs = np.indices((width, 2))[0], np.transpose(np.triu_indices(width))
    fits = [Surface(study, linear, singles)]
    if len(pairs) <= min(2 * rows, _MOST_TERMS) and rows <= _MOST_QUADRATIC_ROWS:
        terms = np.hstack([linear, linear[:, pairs].prod(axis=2)])
        fits.append(Surface(study, terms, np.vstack([singles, pairs])))
    return [fit for fit in fits if fit.spare >= _SPARE_ROWS]
