"""Factor mining as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd

from neuroplane.data.classes import Classes
from neuroplane.data.scaling import Scaling, filled
from neuroplane.data.splitting import holdout_mask, row_groups, subsample
from neuroplane.devices import Device
from neuroplane.devices.cpu import backprop
from neuroplane.errors import InputError
from neuroplane_reference.formats import Floats, Indices, Words, to_float

from ..estimator import Estimator
from ..models.estimators import NetworkClassifier
from .importance import boundary, permutation_importance
from .nnsom import BINS, factor_map

FEWEST_CASES = 10

_HELD_OUT = 0.35
_STEPS = 300_000
_JUDGED_CELLS, _PROFILE_ROWS, _PROFILE_POINTS = 40_000, 500, 101
_FEW_VALUES = 12


class FactorMiner(Estimator):
    """Finds the factors that matter to one class, and the most favourable value of the first.

    hidden: the network's hidden layers. With (), the method is the NNSOM paper's: the largest
        weight names the factor, and the map's cluster centres its value. That cannot see a peak.

    After `fit`: `ranking_` (empty if no factor matters), `best_value_`, `importances_`,
    `profile_`, `map_` and `classifier_`.
    """

    def __init__(
        self,
        target_class: Any = None,
        hidden: tuple[int, ...] = (8,),
        *,
        epochs: int | None = None,
        rate: float | None = None,
        restarts: int | None = None,
        random_state: int | None = 0,
        device: str | Device = "cpu",
        verbose: bool = False,
    ) -> None:
        self.target_class = target_class
        self.hidden = hidden
        self.epochs = epochs
        self.rate = rate
        self.restarts = restarts
        self.random_state = random_state
        self.device = device
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        values, names = self._training_values(X), self._feature_names
        outcome, labelled = self._outcome(Classes.of(y, len(values)))
        kin = row_groups(values)
        held = holdout_mask(kin, outcome + 2 * ~labelled, _HELD_OUT, self._seed) & labelled
        if min(outcome[held].sum(), (~outcome[held]).sum()) < 2:
            raise InputError(
                "too few different rows have the outcome, or lack it, to test a factor on"
            )
        trained = np.flatnonzero(labelled & ~held)

        with self._trainer() as trainer:
            self._fit_classifier(trainer.device, values, outcome, trained, kin)
            trainer.record(self.classifier_.ensemble_)
            inputs, order = self.classifier_.inputs_of(values), self.classifier_.scaling_.order
            most = max(500, _JUDGED_CELLS // values.shape[1])
            judged = np.concatenate(
                [subsample(most, np.flatnonzero(held & side)) for side in (outcome, ~outcome)]
            )
            table = permutation_importance(self._level, inputs[judged], outcome[judged], self._seed)
            if not self.hidden:
                table["weight"] = to_float(self.classifier_.ensemble_[:, :-1]).mean(axis=0)
            strength = table["importance"] if self.hidden else table["weight"].abs()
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
                self._seed,
            )
        self._describe(filled(values, self.scaling_.fill)[labelled], outcome[labelled], top)
        return self

    def plot(self, ax: Any = None) -> Any:
        """Draws the response to the top factor beside the observed rate. Returns the axes."""
        from neuroplane.output.pictures.factors import draw_profile

        return draw_profile(self, ax)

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
        if min(outcome.sum(), (labelled & ~outcome).sum()) < FEWEST_CASES:
            raise InputError(
                f"{outcome.sum():,} of {labelled.sum():,} rows are {self.class_!r}; at least "
                f"{FEWEST_CASES} with the outcome and {FEWEST_CASES} without are needed"
            )
        return outcome, labelled

    def _fit_classifier(
        self, device: Device, values: Floats, outcome: np.ndarray, trained: Indices, kin: Indices
    ) -> None:
        """The rarer side is repeated until it weighs as much as the other."""
        sides = trained[outcome[trained]], trained[~outcome[trained]]
        longest = max(map(len, sides))
        rows = np.concatenate([np.resize(side, longest) for side in sides])
        self._prior_odds = len(sides[0]) / len(sides[1])
        epochs = int(np.clip(_STEPS // len(rows), 2, 300)) if self.epochs is None else self.epochs
        self.classifier_ = NetworkClassifier(
            self.hidden,
            epochs=epochs,
            rate=self.rate,
            restarts=self.restarts,
            random_state=self._seed,
            device=device,
            verbose=self.verbose,
        )
        # The outcome is the second class, so that its neuron is high for it.
        labels = np.where(outcome[rows], str(self.class_), f"not {self.class_}")
        self.classifier_.fit(values[rows[::-1]], labels[::-1], groups=kin[rows[::-1]]).set_params(
            device=self.device
        )

    def _levels(self, inputs: Words) -> Floats:
        """Each restart's output, near 1 for the outcome and near 0 otherwise."""
        model = self.classifier_
        output = model.outputs_[0]
        levels = to_float(backprop.forward(model.network_, model.ensemble_, inputs))[..., 0]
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
            balanced = np.clip(self._level(self.classifier_.inputs_of(rows)), 1e-3, 1 - 1e-3)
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
        if not self.hidden and (above := self.map_.centre_counts()[0]).any() and not few:
            best = low + (above.argmax() + 0.5) / BINS * (high - low)
        self.best_value_ = float(best) if self.ranking_ else None
