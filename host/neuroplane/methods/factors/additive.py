"""A sum of one curve for each chosen factor, by least squares: what those factors explain."""

from collections.abc import Collection

import numpy as np
from scipy.interpolate import BSpline

from neuroplane_reference.formats import Floats

from .study import Study

_KNOTS = {
    0: [0.5],
    60: [1 / 3, 2 / 3],
    150: [0.1, 0.3, 0.5, 0.7, 0.9],
    500: [0.02, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9, 0.98],
}
"""The quantiles at which a curve may bend, from so many specimens on."""
_SPLINE_PIECES, _STIFFNESSES = 40, np.geomspace(1e-2, 1e8, 31)

Term = tuple[int, ...]
"""One factor, or two that act together."""


def curve_basis(study: Study, factor: int, every: int = 1) -> Floats:
    """A text's levels, or a broken line. Gaps are one more level. Each column's mean is 0."""
    # Worked out with one row for each column, which is several times quicker on long tables.
    basis = study.features[::every].T[study.blocks[factor]]
    known = ~np.isnan(basis[0])
    if len(basis) == 1 and known.any():
        knots = _KNOTS[max(rows for rows in _KNOTS if rows <= study.specimens)]
        ordered = np.sort(basis[0][known])
        bends = np.unique(ordered[(np.array([0, *knots]) * len(ordered)).astype(int)])
        basis = basis - bends[bends < ordered[-1], None]
        np.maximum(basis, 0, out=basis)
    gaps = np.flatnonzero(~known)
    basis[:, gaps] = 0
    basis -= basis.sum(axis=1, keepdims=True) / max(known.sum(), 1)
    basis[:, gaps] = 0
    return (np.vstack([basis, known - known.mean()]) if len(gaps) else basis).T


def _solved(gram: Floats, moments: Floats) -> tuple[Floats, int]:
    coefficients, _, rank, _ = np.linalg.lstsq(gram, moments, rcond=1e-10)
    return coefficients, int(rank)


def share_explained(basis: Floats, values: Floats) -> float:
    """The adjusted R² of `values`, whose mean is 0."""
    coefficients, rank = _solved(basis.T @ basis, moments := basis.T @ values)
    left = 1 - coefficients @ moments / (values @ values or 1)
    return float(1 - left * (len(values) - 1) / max(len(values) - 1 - rank, 1))


class Additive:
    def __init__(self, study: Study) -> None:
        self._study = study
        self.centred = study.outcome - study.outcome.mean()
        self.residuals, self.rank = self.centred, 0
        self._bases, self._gram = [np.empty((len(study), 0))], np.empty((0, 0))
        self._coefficients = self._moments = np.empty(0)
        self.terms: list[Term] = []
        """For each column of the bases."""
        self.products: set[tuple[int, int]] = set()

    @property
    def factors(self) -> list[int]:
        """In the order in which they came."""
        return list(dict.fromkeys(factor for term in self.terms for factor in term))

    def add(self, factor: int) -> None:
        if (factor,) not in self.terms:
            self._extend((factor,), curve_basis(self._study, factor))

    def add_product(self, features: tuple[int, int]) -> None:
        self.products |= {features, features[::-1]}
        for factor in (term := tuple(self._study.owners[list(features)].tolist())):
            self.add(factor)
        pair = self._study.features[:, features]
        values = np.nan_to_num(pair - np.nanmean(pair, axis=0))
        products = np.column_stack(
            [values.prod(axis=1), self._study.ranks[:, features].prod(axis=1)]
        )
        self._extend(term, products - products.mean(axis=0))

    def _extend(self, term: Term, basis: Floats) -> None:
        across = np.vstack([each.T @ basis for each in self._bases])
        self._gram = np.block([[self._gram, across], [across.T, basis.T @ basis]])
        self._moments = np.concatenate([self._moments, basis.T @ self.centred])
        self._bases.append(basis)
        self.terms += [term] * basis.shape[1]
        self._coefficients, self.rank = _solved(self._gram, self._moments)
        self.residuals = self.centred - self._sum(self._coefficients)

    def _sum(self, coefficients: Floats) -> Floats:
        parts = np.split(coefficients, np.cumsum([basis.shape[1] for basis in self._bases])[:-1])
        return np.asarray(sum(basis @ part for basis, part in zip(self._bases, parts, strict=True)))

    def loss_without(self, factors: Collection[int]) -> tuple[float, int]:
        """The share of the variance that only these explain, and with how many terms."""
        kept = np.array([not set(term) & set(factors) for term in self.terms], bool)
        if kept.all():
            return 0.0, 0
        coefficients, rank = _solved(self._gram[np.ix_(kept, kept)], self._moments[kept])
        lost = self._coefficients @ self._moments - coefficients @ self._moments[kept]
        return float(lost / (self.centred @ self.centred)), self.rank - rank

    def partial(self, factors: Collection[int]) -> Floats:
        """The outcome, less all that the other factors and the products explain."""
        others = [len(term) > 1 or term[0] not in factors for term in self.terms]
        return np.asarray(self._study.outcome - self._sum(self._coefficients * others))


def smoothed(places: Floats, values: Floats, wanted: Floats) -> Floats:
    """A penalised spline through `values`, at the `wanted` places, as stiff as is likeliest (REML).

    Places run from 0 to 1.
    """
    knots = np.arange(-3, _SPLINE_PIECES + 4) / _SPLINE_PIECES
    basis = BSpline.design_matrix(places, knots, 3)
    gram, moments = (basis.T @ basis).toarray(), basis.T @ values
    bends = np.diff(np.eye(len(gram)), 2, axis=0)
    systems = gram + _STIFFNESSES[:, None, None] * (bends.T @ bends) + 1e-9 * np.eye(len(gram))
    fits = np.linalg.solve(systems, moments)
    left = np.maximum(values @ values - fits @ moments, 1e-30)
    unlikeliness = (len(values) - 2) * np.log(left) + np.linalg.slogdet(systems)[1]
    unlikeliness -= len(bends) * np.log(_STIFFNESSES)
    return np.asarray(BSpline(knots, fits[unlikeliness.argmin()], 3)(wanted))
