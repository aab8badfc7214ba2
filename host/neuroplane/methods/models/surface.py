"""Response surfaces: the baseline for numbers, and at times the better model."""

from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd

from neuroplane.data.scaling import Scaling
from neuroplane.data.splitting import subsample
from neuroplane.methods.estimator import Estimator, with_parameters
from neuroplane.methods.settings import Training
from neuroplane.options import Choice, Option
from neuroplane_reference.formats import Floats, Indices

from .scores import Score

# Up to the first number, terms are chosen one by one. Beyond the second, products are left out.
_FEW_TERMS, _MOST_TERMS = 70, 400
_MOST_WORK, _CELLS_AT_A_TIME = 1_000_000_000, 4_000_000


def _terms(scaled: Floats, quadratic: bool) -> Indices:
    """Each is the product of two columns, where -1 stands for a column of ones."""
    columns = range(scaled.shape[1])
    terms = [(column, -1) for column in columns]
    if quadratic and len(columns) * (len(columns) + 3) // 2 <= _MOST_TERMS:
        terms += combinations(columns, 2)
    if quadratic:
        terms += [(column, column) for column in columns if len(pd.unique(scaled[:, column])) > 2]
    return np.array(terms)


def _design(scaled: Floats, terms: Indices) -> Floats:
    padded = np.column_stack([scaled, np.ones(len(scaled))])
    return np.asarray(padded[:, terms[:, 0]] * padded[:, terms[:, 1]])


def _stepwise(gram: Floats, rows: int) -> Floats:
    """Least squares on the best terms of a forward selection, by a small-sample form of BIC.

    `gram` is of the centred terms, with the response last.
    """
    left, total, path = gram.copy(), gram[-1, -1], list[int]()
    criteria = [0.0]
    while len(path) < rows - 3 and left[-1, -1] > 1e-20 * total:
        free = np.flatnonzero(np.diag(left)[:-1] > 1e-9 * np.diag(gram)[:-1] + 1e-18)
        if not len(free):
            break
        path.append(best := free[(left[free, -1] ** 2 / left[free, free]).argmax()])
        left -= np.outer(left[best], left[best] / left[best, best])
        penalty = np.log(rows) * len(path) / (rows - len(path) - 2)
        criteria.append(np.log(max(left[-1, -1] / total, 1e-14)) + penalty)
    kept, coefficients = path[: np.argmin(criteria)], np.zeros(len(gram) - 1)
    coefficients[kept] = np.linalg.solve(gram[np.ix_(kept, kept)], gram[kept, -1])
    return coefficients


def _regress(design: Floats, responses: Floats) -> tuple[Floats, Floats]:
    """Coefficients shaped (terms, responses), and intercepts."""
    means = design.mean(axis=0)
    centred, offsets = design - means, responses - responses.mean(axis=0)
    if design.shape[1] <= _FEW_TERMS:
        tables = (np.column_stack([centred, response]) for response in offsets.T)
        coefficients = np.array([_stepwise(each.T @ each, len(each)) for each in tables]).T
    else:
        from sklearn.linear_model import RidgeCV

        ridge = RidgeCV(np.logspace(-5, 3, 9), alpha_per_target=True).fit(design, responses)
        coefficients = ridge.coef_.reshape(responses.shape[1], -1).T
    return coefficients, responses.mean(axis=0) - means @ coefficients


@dataclass(eq=False)
class _Parameters(Training):
    degree: Annotated[str, Option("of the polynomial", Choice("linear", "quadratic"))] = "quadratic"


@with_parameters
class ResponseSurface(Estimator, _Parameters):
    """A polynomial for each target, in floating point on the host.

    `coefficients_` has a row for each of `terms_`, in columns scaled to ±1.
    """

    saved_attributes = "scaling_", "ranges_", "terms_", "coefficients_", "intercepts_", "scores_"

    def fit(self, X: Any, y: pd.DataFrame) -> Self:
        values = self._begin_fit(X)
        self.scaling_ = Scaling.fit(values, (-1, 1), warp=False)
        self.ranges_ = {name: (column.min(), column.max()) for name, column in y.items()}
        self.scores_, self.notes_ = dict[str, Score](), []
        self._scaled, self._responses = self.scaling_.scaled(values), y.to_numpy()
        self.terms_ = _terms(self._scaled, self.degree == "quadratic")
        self.coefficients_, self.intercepts_ = self._fitted_to(np.arange(len(values)))
        return self

    @property
    def targets_(self) -> list[str]:
        return list(self.ranges_)

    def _fitted_to(self, rows: Indices) -> tuple[Floats, Floats]:
        terms = len(self.terms_)
        most = int(max(_MOST_WORK / terms**2, (_MOST_WORK / terms) ** 0.5))
        rows = subsample(min(most, _CELLS_AT_A_TIME * 2 // terms), rows)
        return _regress(_design(self._scaled[rows], self.terms_), self._responses[rows])

    def _at(self, scaled: Floats, coefficients: Floats, intercepts: Floats) -> Floats:
        parts = np.array_split(scaled, len(scaled) * len(self.terms_) // _CELLS_AT_A_TIME + 1)
        return np.vstack([_design(part, self.terms_) @ coefficients + intercepts for part in parts])

    def held_out(self, folds: Indices) -> Floats:
        """For each row of the last `fit`, the prediction of a surface fitted without its fold."""
        predicted = np.empty(self._responses.shape)
        for fold in np.unique(folds):
            own = folds == fold
            predicted[own] = self._at(self._scaled[own], *self._fitted_to(np.flatnonzero(~own)))
        return predicted

    def predict_frame(self, X: Any) -> pd.DataFrame:
        scaled = self.scaling_.scaled(self._new_values(X))
        return pd.DataFrame(
            self._at(scaled, self.coefficients_, self.intercepts_), columns=self.targets_
        )

    def predict(self, X: Any) -> Floats:
        predicted = self.predict_frame(X).to_numpy()
        return np.asarray(predicted[:, 0] if len(self.targets_) == 1 else predicted)

    def clipped_cells(self, X: Any) -> np.ndarray:
        return np.zeros(self._new_values(X).shape, bool)

    def effects(self, target: str) -> pd.Series:
        """The coefficients of the terms that it kept, by name and largest first."""
        names = np.array(self._feature_names)[self.scaling_.order]
        terms = [
            f"{names[a]}²" if a == b else " × ".join(names[sorted({a, b} - {-1}, key=self._place)])
            for a, b in self.terms_.tolist()
        ]
        effects = pd.Series(self.coefficients_[:, self.targets_.index(target)], terms)
        return effects[effects != 0].sort_values(key=np.abs, ascending=False)

    def _place(self, column: int) -> int:
        return int(self.scaling_.order[column])
