"""The cross-validated network of an outcome, on all the features or on those that were chosen."""

from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from neuroplane.data.scaling import Scaling
from neuroplane.methods.evaluation import activations
from neuroplane.methods.models.cross_validation import mean_outputs
from neuroplane.methods.models.estimators import NetworkModel
from neuroplane_reference.formats import Floats, Indices, Words, to_float


@dataclass(frozen=True, eq=False)
class OutcomeNetwork:
    """`model` was fitted on `features` only. Methods take rows with all the features."""

    model: NetworkModel
    features: Indices

    @classmethod
    def fit(
        cls,
        model: NetworkModel,
        values: Floats,
        features: Indices,
        targets: pd.Series,
        groups: Indices,
    ) -> "OutcomeNetwork":
        return cls(model.fit(values[:, features], targets, groups=groups), features)

    def inputs(self, values: Floats) -> Words:
        return self.model.scaled(values[:, self.features])

    @property
    def input_features(self) -> Indices:
        """For each input, its feature."""
        return np.asarray(self.features[self.model.scaling_.order])

    def outputs(self, inputs: Words, fold: int | None = None) -> Floats:
        """Of all the networks together, or of those that left out a fold.

        They are probabilities, or numbers as the networks learnt them.
        """
        model = self.model
        members = model.ensemble_ if fold is None else model.ensemble_[model.member_folds_ == fold]
        return self._as_outcome(mean_outputs(model.network_, members, inputs))

    @property
    def held_out(self) -> Floats | None:
        """The same for each row, out of fold."""
        return None if self.model.held_out_ is None else self._as_outcome(self.model.held_out_)

    def _as_outcome(self, levels: Floats) -> Floats:
        return levels[:, 0] if self.model.outputs_[0].classes is None else self.expected(levels)

    def expected(self, levels: Floats) -> Floats:
        """The outcome's probability, or its value."""
        output = self.model.outputs_[0]
        return (
            output.decode(levels) if output.classes is None else output.probabilities(levels)[:, 1]
        )

    def levels(self, values: Floats) -> Floats:
        """The mean of the networks' output neurons, shaped (rows, 1)."""
        return mean_outputs(self.model.network_, self.model.ensemble_, self.inputs(values))

    def boundary(self, values: Floats, cases: np.ndarray) -> float:
        """The level that parts the cases from the rest best, as a mean over the networks."""
        levels = activations(self.model.network_, self.model.ensemble_, self.inputs(values))[..., 0]
        order = np.argsort(levels, kind="stable")
        gains = np.where(cases, -1 / cases.sum(), 1 / (~cases).sum())[order].cumsum(axis=1)
        return float(np.sort(levels)[np.arange(len(levels)), gains.argmax(axis=1)].mean())

    def range_weights(self) -> Floats:
        """Of a network with no hidden layer: each feature's weight, were it scaled to 0..1."""
        scaling, weights = self.model.scaling_, np.empty(len(self.features))
        widths = np.ptp(scaling.scaled(np.array([scaling.low, scaling.high])), axis=0)
        mean = to_float(self.model.ensemble_[:, :-1]).mean(axis=0)
        weights[scaling.order] = mean * widths
        return weights

    def widened(self, values: Floats) -> Any:
        """A copy of the model that takes all the features, and gives no weight to the others."""
        narrow, wide = self.model, copy(self.model)
        if len(self.features) == values.shape[1]:
            return wide
        wide.scaling_ = Scaling.fit(values, narrow.scaling_.span, standardise=True)
        wide.n_features_in_ = values.shape[1]
        wide.sizes_ = (values.shape[1], *narrow.sizes_[1:])
        wide.ensemble_ = np.zeros((len(narrow.ensemble_), wide.network_.weight_count), np.int16)
        first, *later = wide.network_.layers(wide.ensemble_)
        places = [*np.argsort(wide.scaling_.order)[self.input_features], -1]
        first[..., places], *trained = narrow.network_.layers(narrow.ensemble_)
        for layer, weights in zip(later, trained, strict=True):
            layer[:] = weights
        return wide
