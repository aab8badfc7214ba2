"""Multi-layer networks as scikit-learn estimators."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from neuroplane.data.classes import natural_key
from neuroplane.data.scaling import Scaling
from neuroplane.data.sentinels import sentinel_cells
from neuroplane.data.splitting import fold_numbers, row_groups, subsample
from neuroplane.devices import using
from neuroplane.errors import InputError
from neuroplane.methods.estimator import Estimator, with_parameters
from neuroplane.methods.progress import in_parts
from neuroplane.methods.settings import LAYERS
from neuroplane.methods.training import Trainer, falling_rates, saturation_notes
from neuroplane.wording import count
from neuroplane_reference.formats import MAX_STAGES, Floats, Indices, Words, quantise, to_float
from neuroplane_reference.jobs import Network
from neuroplane_reference.tables import ACTIVATIONS

from . import defaults, trainers
from .cross_validation import CrossValidation, strata
from .outputs import Output
from .scores import Score
from .settings import NetworkParameters
from .trainers import Rows
from .weighting import class_weights, weighted_rows

_INPUT_LIMIT = 0.9
_CHECKPOINTS, _CHECKPOINTS_FOR_A_STOP = 8, 60
_CALIBRATING_ROWS = 5000


@with_parameters
class NetworkModel(Estimator, NetworkParameters):
    """Predicts a frame of targets: numbers for numeric columns, and labels for the others.

    Each of its networks leaves out one fold, and they predict together. After `fit`: `ensemble_`,
    `member_folds_`, `row_folds_`, `groups_`, `held_out_` (each row's outputs from networks that
    left it out), `epoch_` and `history_`; and of the most typical network, `restart_` and `coefs_`.
    """

    clip_margin = 0.9
    saved_attributes = (
        *("scaling_", "outputs_", "sizes_", "activation_", "ensemble_", "restart_", "epoch_"),
        *("steps_", "single_", "scores_"),
    )

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Rows that share a value of `groups` share a fold, and so do duplicates."""
        values = self._begin_fit(X)
        if self.epochs == 0:
            raise InputError("epochs must be at least 1, or the network would be untrained")
        targets = self._targets(y, values)
        numbers = targets.select_dtypes(float).to_numpy()
        usable = ~sentinel_cells(numbers).any(axis=1)
        order, shares = weighted_rows(values, targets, sample_weight, usable)
        self._set_up(values[order], targets.iloc[np.sort(order)])
        # Equal settings of a few levels are replicates, unless their measurements are equal too.
        if numbers.size:
            groups = row_groups(np.hstack([values, numbers]), groups)
        self.groups_ = row_groups(values, groups)
        self._deal(order, targets)
        repeats = self._weigh_classes(targets.iloc[order], shares)
        words = self._rows(values[order], targets.iloc[order])
        rows = Rows(words, shares, self.row_folds_[order])[np.arange(len(order)).repeat(repeats)]
        with self._trainer() as trainer:
            search = self._train(trainer, rows)
        if not usable.all():
            self.notes_.append(
                f"Left out {count(int((~usable).sum()), 'row')} with a sentinel as target."
            )
        self.held_out_: Floats | None = None
        if self.member_folds_.any():
            self.held_out_ = search.held_out(self.scaled(values), self.row_folds_)
            sample = subsample(_CALIBRATING_ROWS, np.arange(len(order)))
            self.outputs_ = [
                output.calibrated(levels, targets[output.name].iloc[order[sample]], shares[sample])
                for output, levels in self.by_target(self.held_out_[order[sample]])
            ]
        return self

    @available_if(lambda self: self.trainer == "backprop")
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """One epoch at a constant rate. The first call makes one network, and fixes the scaling."""
        first = not hasattr(self, "ensemble_")
        values = self._begin_fit(X, reset=first, fewest=1)
        targets = self._targets(y, values)
        if first:
            known = targets if classes is None else self._as_frame(classes)
            self._set_up(values, known.set_axis(targets.columns, axis=1))
            self.ensemble_ = self._initial_weights(1)
            self.restart_ = self.epoch_ = self.steps_ = 0
        rates = np.array([self.steady_rate_])
        rows = Rows(self._rows(values, targets), np.ones(len(values)), np.zeros(len(values), int))
        rows = rows[np.arange(len(rows)).repeat(self._repeats(targets))]
        unfolded, seed = np.zeros(len(self.ensemble_), int), self.seed_ + self.steps_
        with self._trainer() as trainer:
            run = rows, self.ensemble_, unfolded, seed, [1], rates
            ((_, self.ensemble_),) = trainers.backpropagation(trainer, self.network_, *run)
            trainer.record(self.ensemble_)
        self.epoch_, self.steps_ = self.epoch_ + 1, self.steps_ + len(rows)
        return self

    def predict_frame(self, X: Any) -> pd.DataFrame:
        """One column for each target, in its own units or labels."""
        return self.decoded(self.levels(X))

    def predict(self, X: Any) -> np.ndarray:
        predicted = [output.decode(levels) for output, levels in self.by_target(self.levels(X))]
        return predicted[0] if self.single_ else np.column_stack(predicted)

    def levels(self, X: Any) -> Floats:
        """The mean of the networks' outputs, shaped (rows, neurons)."""
        inputs, last = self.scaled(self._new_values(X)), len(self.sizes_) - 1
        total = np.zeros((len(inputs), self.sizes_[-1]), np.int32)
        with using(self.device) as device:
            for member in self.ensemble_:
                total += device.forward(self.network_, member, inputs, last)
        return to_float(total) / len(self.ensemble_)

    def by_target(self, levels: Floats) -> list[tuple[Output, Floats]]:
        ends = np.cumsum([output.width for output in self.outputs_])[:-1]
        return list(zip(self.outputs_, np.split(levels, ends, axis=1), strict=True))

    def decoded(self, levels: Floats) -> pd.DataFrame:
        return pd.DataFrame({each.name: each.decode(own) for each, own in self.by_target(levels)})

    def probability_frame(self, levels: Floats) -> pd.DataFrame:
        """A column for each class. It names the target too, if several have classes."""
        labelled = [pair for pair in self.by_target(levels) if pair[0].classes is not None]
        columns = {}
        for output, own in labelled:
            prefix = "probability_" + f"{output.name}=" * (len(labelled) > 1)
            by_class = zip(np.asarray(output.classes), output.probabilities(own).T, strict=True)
            for name, column in sorted(by_class, key=lambda pair: natural_key(pair[0])):
                columns[f"{prefix}{name}"] = column
        return pd.DataFrame(columns, index=range(len(levels)))

    @property
    def ranges_(self) -> dict[str, tuple[float, float]]:
        """Of the numeric targets, in their own units."""
        return {output.name: output.range for output in self.outputs_ if output.classes is None}

    @property
    def targets_(self) -> list[str]:
        return [output.name for output in self.outputs_]

    def plot(self, ax: Any = None) -> Any:
        """Draws the error curves of the last `fit`. Returns the axes."""
        from neuroplane.output.pictures.models import draw_errors

        check_is_fitted(self)
        if not hasattr(self, "history_"):
            raise InputError("only `fit` records error curves, and a saved model keeps none")
        return draw_errors(self, ax)

    def scaled(self, values: Floats) -> Words:
        """The rows as the device sees them."""
        return self.scaling_.words(values, self.clip_margin)

    @property
    def network_(self) -> Network:
        linear = any(output.classes is None for output in self.outputs_)
        activation = ACTIVATIONS[self.activation_]
        return Network(self.sizes_, activation, linear, activation.rectified and not linear)

    @property
    def steady_rate_(self) -> float:
        """For learning that goes on after `fit`."""
        return self.rate or defaults.rate(self.network_, self.activation_) / 2

    @property
    def weights_(self) -> Words:
        return np.asarray(self.ensemble_[self.restart_])

    @property
    def coefs_(self) -> list[Floats]:
        """Each layer's (neurons, inputs + 1), with the bias last, for the scaled inputs."""
        first, *others = self.network_.layers(to_float(self.weights_))
        return [first[:, [*np.argsort(self.scaling_.order), -1]], *others]

    def _targets(self, y: Any, values: Floats) -> pd.DataFrame:
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        targets = self._as_frame(y).rename(columns=str).reset_index(drop=True)
        check_consistent_length(values, targets)
        if targets.isna().any(axis=None):
            raise InputError("a target has missing values (NaN); leave those rows out")
        self._given_single = np.asarray(y).ndim == 1
        return targets

    def _as_frame(self, y: Any) -> pd.DataFrame:
        return pd.DataFrame(y)

    def _set_up(self, values: Floats, targets: pd.DataFrame) -> None:
        self.scaling_ = Scaling.fit(values, (-_INPUT_LIMIT, _INPUT_LIMIT), standardise=True)
        self.single_, self.scores_ = self._given_single, dict[str, Score]()
        numeric = any(column.dtype.kind == "f" for _, column in targets.items())
        self.activation_ = self.activation or defaults.activation(self.trainer)
        # Cross-entropy gives probabilities that mean something even when they are small.
        floor = 1e-4 if self.activation_ == "relu" and not numeric else Output.floor
        coding = defaults.CLASS_LEVELS[self.activation_], floor
        self.outputs_ = [
            Output.of_numbers(str(name), column.to_numpy())
            if column.dtype.kind == "f"
            else Output.of_classes(str(name), column.to_numpy(), *coding)
            for name, column in targets.items()
        ]
        outputs = sum(output.width for output in self.outputs_)
        default = defaults.hidden(outputs, self.trainer)
        hidden = default if self.hidden is None else LAYERS.normalised(self.hidden)
        self.sizes_ = (values.shape[1], *hidden, outputs)

    def _deal(self, order: Indices, targets: pd.DataFrame) -> None:
        """Gives the rows their folds, and each network the fold that it leaves out."""
        groups = pd.factorize(self.groups_[order])[0]
        folds, restarts = defaults.folds_and_restarts(self.network_, len(order), groups.max() + 1)
        folds = min(self.folds or folds, groups.max() + 1)
        self.row_folds_ = np.zeros(len(targets), np.int64)
        self.row_folds_[order] = fold_numbers(
            groups, strata(targets.iloc[order]), folds, self.seed_
        )
        default = min(restarts, defaults.SEARCHERS) if self.trainer == "drs" else restarts
        self.member_folds_ = np.arange(max(folds, self.restarts or default)) % folds

    def _weigh_classes(self, targets: pd.DataFrame, shares: Floats) -> Indices:
        """A row's weight counts for all its targets, so only a lone target's classes get any."""
        output, *others = self.outputs_
        if output.classes is not None and not others:
            totals = np.bincount(output.codes(targets.iloc[:, 0]), shares, len(output.classes))
            self.outputs_ = [replace(output, class_weights=class_weights(totals))]
        return self._repeats(targets)

    def _repeats(self, targets: pd.DataFrame) -> Indices:
        output = self.outputs_[0]
        if output.class_weights is None:
            return np.ones(len(targets), np.int64)
        return np.asarray(output.class_weights[output.codes(targets.iloc[:, 0])])

    def _rows(self, values: Floats, targets: pd.DataFrame) -> Words:
        if targets.shape[1] != len(self.outputs_):
            raise InputError(f"the model has {len(self.outputs_)} targets, got {targets.shape[1]}")
        levels = [
            quantise(output.encode(targets.iloc[:, n].to_numpy()))
            for n, output in enumerate(self.outputs_)
        ]
        return np.hstack([self.scaled(values), *levels])

    def _initial_weights(self, restarts: int) -> Words:
        limit = defaults.first_weight_limit(self.network_, self.activation_)
        return self.network_.initial_weights(self.seed_, restarts, limit)

    def _runs(self, trainer: Trainer, rows: Rows) -> Iterator[trainers.Checkpoints]:
        network, skipped, searching = self.network_, self.member_folds_, self.trainer == "drs"
        lengths = (
            [defaults.SEARCH_PASSES]
            if searching
            else defaults.run_lengths(network, len(rows), len(skipped))
        )
        if self.epochs or self.max_error is not None:
            lengths = [self.epochs or lengths[-1]]
        checkpoints = _CHECKPOINTS if self.max_error is None else _CHECKPOINTS_FOR_A_STOP
        first = self._initial_weights(len(skipped))
        rate = self.rate or defaults.rate(network, self.activation_)
        for epochs in in_parts(lengths, lengths):
            stops = trainers.checkpoint_passes(epochs, checkpoints)
            run = trainer, network, rows, first, skipped, self.seed_, stops
            rates = falling_rates(rate, min(MAX_STAGES, epochs * len(rows)))
            yield (
                trainers.random_search(*run) if searching else trainers.backpropagation(*run, rates)
            )

    def _train(self, trainer: Trainer, rows: Rows) -> CrossValidation:
        search = CrossValidation(self.network_, rows, self.member_folds_)
        search.search(self._runs(trainer, rows), self.max_error)
        trainer.record(search.last.weights)
        if self.max_error is not None and not search.reached_error:
            self.notes_.append(f"The training error never fell to {self.max_error:g}.")
        self.ensemble_, self.epoch_ = search.best.weights, search.best.passes
        self.restart_, self.history_ = search.most_typical(), search.history
        self.steps_ = self.epoch_ * len(rows)
        self.notes_ += saturation_notes(self.ensemble_)
        return search


@with_parameters
class NetworkRegressor(RegressorMixin, NetworkModel):
    """Predicts one or several numbers. `NetworkModel` lists what `fit` leaves."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _as_frame(self, y: Any) -> pd.DataFrame:
        numbers = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        names = pd.DataFrame(y).columns if isinstance(y, pd.Series | pd.DataFrame) else None
        return pd.DataFrame(numbers, columns=names)


@with_parameters
class NetworkClassifier(ClassifierMixin, NetworkModel):
    """Predicts a class. `NetworkModel` lists what `fit` leaves."""

    @property
    def classes_(self) -> np.ndarray:
        return np.sort(np.asarray(self.outputs_[0].classes))

    def predict(self, X: Any) -> np.ndarray:
        """A rare class keeps its weight, so it may be named at a probability well under a half."""
        levels, (output,) = self.levels(X), self.outputs_
        best = output.shares(levels)[:, np.argsort(np.asarray(output.classes))].argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_proba(self, X: Any) -> Floats:
        ((output, levels),) = self.by_target(self.levels(X))
        return output.probabilities(levels)[:, np.argsort(np.asarray(output.classes))]

    def _as_frame(self, y: Any) -> pd.DataFrame:
        labels = check_array(
            column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y"
        )
        check_classification_targets(labels)
        # Whole numbers stored as floats are labels here, so they must not look numeric.
        kind = np.int64 if labels.dtype.kind == "f" else labels.dtype
        return pd.DataFrame({getattr(y, "name", None) or "class": labels.astype(kind)})
