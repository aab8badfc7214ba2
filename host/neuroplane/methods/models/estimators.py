"""Multi-layer networks as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from neuroplane.data.scaling import Scaling
from neuroplane.data.splitting import holdout_mask, row_groups, subsample
from neuroplane.devices import using
from neuroplane.errors import InputError
from neuroplane.methods.estimator import Estimator, with_parameters
from neuroplane.methods.evaluation import mean_squared_errors
from neuroplane.methods.settings import LAYERS
from neuroplane.methods.training import Trainer, falling_rates, saturation_notes
from neuroplane_reference.formats import MAX_STAGES, Floats, Words, quantise, to_float
from neuroplane_reference.jobs import Network
from neuroplane_reference.tables import ACTIVATIONS

from . import trainers
from .outputs import Output
from .settings import NetworkParameters

_INPUT_LIMIT = 0.9
_CLASS_LEVELS = {"tanh": (-0.9, 0.9), "logistic": (0.05, 0.95)}
_FIRST_WEIGHTS = {"tanh": 0.5, "logistic": 0.3}
_RATES = {"tanh": 0.05, "logistic": 0.4}
_MOST_STEPS, _MOST_UPDATES, _MOST_EPOCHS = 2_000_000, 1_000_000_000, 10_000
_SEARCH_PASSES = 3000
_CHECKPOINTS, _CHECKPOINTS_FOR_A_STOP = 20, 60
_SCORED_ROWS = 10_000


@with_parameters
class NetworkModel(Estimator, NetworkParameters):
    """Predicts a frame of targets: numbers for numeric columns, and labels for the others.

    After `fit`: `restart_`, `epoch_`, `validating_` (which rows), `history_` and `coefs_`.
    """

    clip_margin = 0.9
    saved_attributes = (
        *("scaling_", "outputs_", "sizes_", "weights_", "restart_", "epoch_", "steps_", "single_"),
    )

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows that share a value of `groups` validate together, and so do identical rows."""
        values = self._begin_fit(X)
        targets = self._targets(y, values)
        self.validating_ = holdout_mask(
            row_groups(values, groups), strata(targets), self.validation, self.seed_, "validation"
        )
        self._set_up(values[~self.validating_], targets)
        rows = self._rows(values, targets)
        with self._trainer() as trainer:
            self._train(trainer, rows[~self.validating_], rows[self.validating_])
        return self

    @available_if(lambda self: self.trainer == "backprop")
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """One epoch of one network at a constant rate. The first call fixes the scaling."""
        first = not hasattr(self, "weights_")
        values = self._begin_fit(X, reset=first, fewest=1)
        targets = self._targets(y, values)
        if first:
            known = targets if classes is None else self._as_frame(classes)
            self._set_up(values, known.set_axis(targets.columns, axis=1))
            self.weights_ = self._initial_weights(1)[0]
            self.restart_ = self.epoch_ = self.steps_ = 0
        rates = np.array([self.rate or self._default_rate() / 2])
        with self._trainer() as trainer:
            run = self._rows(values, targets), self.weights_[None], self.seed_ + self.steps_
            ((_, weights),) = trainers.backpropagation(trainer, self.network_, *run, [1], rates)
            trainer.record(weights)
        self.weights_, self.epoch_ = weights[0], self.epoch_ + 1
        self.steps_ += len(values)
        return self

    def predict_frame(self, X: Any) -> pd.DataFrame:
        """One column for each target, in its own units or labels."""
        return pd.DataFrame(
            {output.name: output.decode(levels) for output, levels in self._levels(X)}
        )

    def predict(self, X: Any) -> np.ndarray:
        predicted = [output.decode(levels) for output, levels in self._levels(X)]
        return predicted[0] if self.single_ else np.column_stack(predicted)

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
        return Network(self.sizes_, ACTIVATIONS[self.activation], linear)

    @property
    def coefs_(self) -> list[Floats]:
        """Each layer's (neurons, inputs + 1), with the bias last, for inputs scaled to ±0.9."""
        first, *others = self.network_.layers(to_float(self.weights_))
        return [first[:, [*np.argsort(self.scaling_.order), -1]], *others]

    def _levels(self, X: Any) -> list[tuple[Output, Floats]]:
        inputs = self.scaled(self._new_values(X))
        with using(self.device) as device:
            levels = to_float(
                device.forward(self.network_, self.weights_, inputs, len(self.sizes_) - 1)
            )
        ends = np.cumsum([output.width for output in self.outputs_])[:-1]
        return list(zip(self.outputs_, np.split(levels, ends, axis=1), strict=True))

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
        self.scaling_ = Scaling.fit(values, (-_INPUT_LIMIT, _INPUT_LIMIT))
        self.single_ = self._given_single
        self.outputs_ = [
            Output.of_numbers(str(name), column.to_numpy())
            if column.dtype.kind == "f"
            else Output.of_classes(str(name), column.to_numpy(), _CLASS_LEVELS[self.activation])
            for name, column in targets.items()
        ]
        outputs = sum(output.width for output in self.outputs_)
        small = len(values) < 300 or self.trainer == "drs"
        default = (12 if small else max(24, min(2 * outputs, 96)),)
        hidden = default if self.hidden is None else LAYERS.normalised(self.hidden)
        self.sizes_ = (values.shape[1], *hidden, outputs)

    def _rows(self, values: Floats, targets: pd.DataFrame) -> Words:
        if targets.shape[1] != len(self.outputs_):
            raise InputError(f"the model has {len(self.outputs_)} targets, got {targets.shape[1]}")
        levels = [
            quantise(output.encode(targets.iloc[:, n].to_numpy()))
            for n, output in enumerate(self.outputs_)
        ]
        return np.hstack([self.scaled(values), *levels])

    def _initial_weights(self, restarts: int) -> Words:
        limit = _FIRST_WEIGHTS[self.activation] * min(1, 32 / max(self.sizes_[:-1])) ** 0.5
        return self.network_.initial_weights(self.seed_, restarts, limit)

    def _default_rate(self) -> float:
        """A linear output layer diverges once the rate times its inputs' energy passes 2."""
        rate = _RATES[self.activation] * min(1, 32 / self.sizes_[0]) ** 0.5
        return float(min(rate, 1 / (self.sizes_[-2] + 1)) if self.network_.linear_output else rate)

    def _checkpoints(self, trainer: Trainer, rows: Words) -> trainers.Checkpoints:
        network, searching = self.network_, self.trainer == "drs"
        steps = min(_MOST_STEPS, _MOST_UPDATES // network.weight_count)
        default = _SEARCH_PASSES if searching else int(np.clip(steps // len(rows), 2, _MOST_EPOCHS))
        epochs = default if self.epochs is None else self.epochs
        stops = trainers.checkpoint_passes(
            epochs, _CHECKPOINTS if self.max_error is None else _CHECKPOINTS_FOR_A_STOP
        )
        weights = self._initial_weights(self.restarts or (8 if searching else 16))
        run = network, rows, weights, self.seed_
        if searching:
            return trainers.random_search(trainer, *run, stops)
        rates = falling_rates(
            self.rate or self._default_rate(), max(1, min(MAX_STAGES, epochs * len(rows)))
        )
        return trainers.backpropagation(trainer, *run, stops, rates)

    def _train(self, trainer: Trainer, training: Words, validating: Words) -> None:
        samples = [
            rows[subsample(_SCORED_ROWS, np.arange(len(rows)))] for rows in (training, validating)
        ]
        stops, errors, kept = [], [], []
        for passes, weights in self._checkpoints(trainer, training):
            stops.append(passes)
            kept.append(weights)
            errors.append(
                [mean_squared_errors(self.network_, weights, rows) for rows in samples if len(rows)]
            )
            if self.max_error is not None and errors[-1][0].min() <= self.max_error:
                break
        else:
            if self.max_error is not None:
                self.notes_.append(f"The training error never fell to {self.max_error:g}.")
        trainer.record(kept[-1])
        trained, choosing = np.array(errors)[:, 0], np.array(errors)[:, -1]
        self.history_: dict[str, Any] = {"epochs": stops, "training": trained} | (
            {"validation": choosing} if len(validating) else {}
        )
        if self.max_error is not None and trained.min() <= self.max_error:
            choosing = np.where(trained <= self.max_error, choosing, np.inf)

        best = choosing.argmin(axis=0)
        self.ensemble_ = np.stack([kept[at][restart] for restart, at in enumerate(best)])
        self.restart_ = int(choosing.min(axis=0).argmin())
        self.epoch_, self.weights_ = stops[best[self.restart_]], self.ensemble_[self.restart_]
        self.steps_ = stops[-1] * len(training)
        self.notes_ += saturation_notes(self.weights_)


def strata(targets: pd.DataFrame) -> np.ndarray:
    """What a split keeps in proportion: a target's classes or, failing that, its thirds."""
    labelled = [column for _, column in targets.items() if column.dtype.kind != "f"]
    if labelled:
        return np.asarray(pd.factorize(labelled[0])[0])
    parts = 3 if len(targets) >= 60 else 1
    return np.asarray(
        (targets.iloc[:, 0].rank(method="first") - 1) * parts // len(targets), np.int64
    )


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
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_proba(self, X: Any) -> Floats:
        ((output, levels),) = self._levels(X)
        return output.probabilities(levels)[:, np.argsort(np.asarray(output.classes))]

    def _as_frame(self, y: Any) -> pd.DataFrame:
        labels = check_array(
            column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y"
        )
        check_classification_targets(labels)
        # Whole numbers stored as floats are labels here, so they must not look numeric.
        kind = np.int64 if labels.dtype.kind == "f" else labels.dtype
        return pd.DataFrame({getattr(y, "name", None) or "class": labels.astype(kind)})
