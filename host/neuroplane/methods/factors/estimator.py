"""Factor mining as a scikit-learn estimator."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.validation import check_is_fitted

from neuroplane.data.classes import Classes
from neuroplane.data.scaling import Scaling, filled
from neuroplane.data.splitting import holdout_mask, row_groups, subsample
from neuroplane.devices import Device
from neuroplane.errors import InputError
from neuroplane.methods.estimator import Estimator, with_parameters
from neuroplane.methods.evaluation import activations
from neuroplane.methods.models.estimators import NetworkClassifier
from neuroplane_reference.formats import Floats, Indices, Words, to_float

from .importance import boundary, permutation_importance
from .nnsom import BINS, factor_map
from .settings import FactorsSettings

FEWEST_CASES = 10

_HELD_OUT = 0.35
_STEPS = 300_000
_JUDGED_CELLS, _PROFILE_ROWS, _PROFILE_POINTS = 40_000, 500, 101
_FEW_VALUES = 12


@with_parameters
class FactorMiner(Estimator, FactorsSettings):
    """Finds the factors that matter to one class, and the most favourable value of the first.

    After `fit`: `ranking_` (empty if no factor matters, or without `enough_cases_` to tell),
    `best_value_`, `importances_`, `profile_`, `map_` and `classifier_`.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=self.target_class is not None)
        return tags

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows that share a value of `groups`, such as a specimen, are held out together."""
        values, names = self._begin_fit(X), self._feature_names
        if y is None:
            raise InputError(
                "FactorMiner requires y to be passed, but the target y is None. "
                "Name the outcome's column with --label"
            )
        outcome, labelled = self._outcome(Classes.of(y, len(values)))
        groups = row_groups(values, groups)
        held = holdout_mask(groups, outcome + 2 * ~labelled, _HELD_OUT, self.seed_) & labelled
        self.enough_cases_ = bool(
            min(outcome.sum(), (labelled & ~outcome).sum()) >= FEWEST_CASES
            and min(outcome[held].sum(), (~outcome[held]).sum()) >= 2
        )
        trained = np.flatnonzero(labelled & ~held)

        with self._trainer() as trainer:
            self._fit_classifier(trainer.device, values, outcome, trained, groups)
            trainer.record(self.classifier_.ensemble_)
            inputs, order = self.classifier_.scaled(values), self.classifier_.scaling_.order
            table = self._importances(inputs, outcome, held)
            if self.linear_:
                table["weight"] = to_float(self.classifier_.ensemble_[:, :-1]).mean(axis=0)
            strength = table["weight"].abs() if self.linear_ else table["importance"]
            self.importances_ = table.set_index(
                pd.Index(np.array(names)[order], name="factor")
            ).iloc[np.argsort(-strength.to_numpy(), kind="stable")]
            self.ranking_ = self.importances_.index[self.importances_["matters"]].tolist()
            self.factor_ = (self.ranking_ or self.importances_.index)[0]
            top = names.index(self.factor_)

            sample = subsample(5000, trained)
            self.boundary_ = float(
                np.mean([boundary(run, outcome[sample]) for run in self._levels(inputs[sample])])
            )
            self.scaling_ = Scaling.fit(values, (0, 1))
            self.levels_ = self._level(inputs)
            place = self.scaling_.order.tolist().index(top)
            self.map_ = factor_map(
                trainer,
                self.scaling_.words(values),
                self.levels_,
                self.boundary_,
                place,
                self.epochs,
                self.seed_,
            )
        self._describe(filled(values, self.scaling_.fill)[labelled], outcome[labelled], top)
        return self

    def plot(self, ax: Any = None) -> Any:
        """Draws the response to the top factor beside the observed rate. Returns the axes."""
        from neuroplane.output.pictures.factors import draw_profile

        check_is_fitted(self)
        return draw_profile(self, ax)

    def clipped_cells(self, X: Any) -> np.ndarray:
        return self.classifier_.clipped_cells(X)

    def save(self, path: str | Path) -> None:
        """Writes `classifier_`, which predicts the outcome, as a model file."""
        check_is_fitted(self)
        self.classifier_.save(path)

    @property
    def linear_(self) -> bool:
        """The NNSOM paper's method: the largest weight names the factor, and the map its value."""
        return len(self.classifier_.sizes_) == 2

    def _importances(self, inputs: Words, outcome: np.ndarray, held: np.ndarray) -> pd.DataFrame:
        if not self.enough_cases_:
            unknown = {"importance": np.nan, "standard_error": np.nan, "matters": False}
            return pd.DataFrame(unknown, range(inputs.shape[1]))
        most = max(500, _JUDGED_CELLS // inputs.shape[1])
        judged = np.concatenate(
            [subsample(most, np.flatnonzero(held & side)) for side in (outcome, ~outcome)]
        )
        return permutation_importance(self._level, inputs[judged], outcome[judged], self.seed_)

    def _outcome(self, classes: Classes) -> tuple[np.ndarray, np.ndarray]:
        labelled = classes.codes >= 0
        if self.target_class is None and len(classes.names) != 2:
            raise InputError(
                f"the labels have {len(classes.names)} classes; name their column with "
                "--label and the outcome with --class"
            )
        code = (
            np.bincount(classes.codes[labelled]).argmin()
            if self.target_class is None
            else classes.find(self.target_class)
        )
        self.class_, outcome = classes.names[code], classes.codes == code
        if outcome[labelled].all():
            raise InputError(f"every labelled row is {self.class_!r}, so there is only one class")
        return outcome, labelled

    def _fit_classifier(
        self, device: Device, values: Floats, outcome: np.ndarray, trained: Indices, groups: Indices
    ) -> None:
        """The rarer side is repeated until it weighs as much as the other."""
        sides = trained[outcome[trained]], trained[~outcome[trained]]
        longest = max(map(len, sides))
        rows = np.concatenate([np.resize(side, longest) for side in sides])
        self._prior_odds = len(sides[0]) / len(sides[1])
        epochs = int(np.clip(_STEPS // len(rows), 2, 300)) if self.epochs is None else self.epochs
        self.classifier_ = NetworkClassifier.of(self, device).set_params(
            epochs=epochs,
            normalise=self.normalisation_,
            random_state=self.seed_,
            verbose=self.verbose,
        )
        # The outcome is the second class, so that its neuron is high for it.
        labels = np.where(outcome[rows], str(self.class_), f"not {self.class_}")
        self.classifier_.fit(
            values[rows[::-1]], labels[::-1], groups=groups[rows[::-1]]
        ).set_params(device=self.device)
        if hasattr(self, "feature_names_in_"):
            self.classifier_.feature_names_in_ = self.feature_names_in_

    def _levels(self, inputs: Words) -> Floats:
        """Each restart's output, near 1 for the outcome and near 0 otherwise."""
        model = self.classifier_
        output = model.outputs_[0]
        levels = activations(model.network_, model.ensemble_, inputs)[..., 0]
        return np.asarray((levels - output.low) / (output.high - output.low))

    def _level(self, inputs: Words) -> Floats:
        return np.concatenate(
            [
                self._levels(inputs[at : at + 50_000]).mean(axis=0)
                for at in range(0, len(inputs), 50_000)
            ]
        )

    def _describe(self, values: Floats, outcome: np.ndarray, top: int) -> None:
        """The chance of the outcome as the top factor alone is moved, and as it was observed."""
        low, high = self.scaling_.low[top], self.scaling_.high[top]
        self.factor_range_ = low, high
        distinct = np.unique(values[:, top])
        few = len(distinct) <= _FEW_VALUES
        points = distinct if few else np.linspace(low, high, _PROFILE_POINTS)
        rows = values[subsample(_PROFILE_ROWS, np.arange(len(values)))]
        probabilities = []
        for point in points:
            rows = np.where(np.arange(values.shape[1]) == top, point, rows)
            balanced = np.clip(self._level(self.classifier_.scaled(rows)), 1e-3, 1 - 1e-3)
            probabilities.append(
                np.mean(self._prior_odds * balanced / (self._prior_odds * balanced + 1 - balanced))
            )
        self.profile_ = pd.DataFrame({"value": points, "chance": probabilities})

        bins = (
            values[:, top]
            if few
            else np.clip((values[:, top] - low) / (high - low) * 20, 0, 19.5) // 1
        )
        grouped = pd.DataFrame({"value": values[:, top], "outcome": outcome}).groupby(bins)
        self.observed_ = grouped.agg(
            value=("value", "mean"), rate=("outcome", "mean"), rows=("outcome", "size")
        )
        best = points[np.argmax(probabilities)]
        if self.linear_ and (above := self.map_.centre_counts()[0]).any() and not few:
            best = low + (above.argmax() + 0.5) / BINS * (high - low)
        self.best_value_ = float(best) if self.ranking_ else None
