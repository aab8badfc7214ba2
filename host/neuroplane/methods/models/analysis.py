"""The `train` analysis: networks, scored out of fold beside plain models."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from neuroplane.data.sentinels import without_sentinels
from neuroplane.data.tables import Table
from neuroplane.devices import Device
from neuroplane.errors import InputError
from neuroplane.methods.result import Result, numbered
from neuroplane.methods.storage import Model
from neuroplane.wording import count
from neuroplane_reference.formats import Indices

from . import findings
from .baselines import MODELS, choose_model, logistic_regression
from .estimators import NetworkModel
from .scores import ClassScores, Scores, by_key, r_squared, score
from .settings import TrainSettings
from .surface import ResponseSurface


@dataclass(eq=False)
class TrainResult(Result):
    networks: NetworkModel
    """The estimator too, unless a response surface has taken its place."""
    known: Indices
    """The rows with targets."""
    actual: pd.DataFrame
    predicted: pd.DataFrame
    """For those rows; out of fold, where there are folds."""
    scores: dict[str, Scores]
    baselines: dict[str, dict[str, float | None]]
    """For each target, the balanced accuracy or R² of each model that was not saved."""


def _targets(table: Table) -> pd.DataFrame:
    if table.targets.empty and table.label is None:
        raise InputError("name the columns to predict with --target")
    if table.targets.empty:
        return pd.DataFrame({table.label: table.labels})
    targets, numeric = table.targets.copy(), list(table.targets.select_dtypes(float))
    targets[numeric] = without_sentinels(targets[numeric].to_numpy())
    return targets


class _Contest:
    """The networks' out-of-fold predictions beside the plain models', and the model that wins."""

    def __init__(
        self, networks: NetworkModel, features: pd.DataFrame, actual: pd.DataFrame
    ) -> None:
        self._networks, self._features, self._actual = networks, features, actual
        self.model: NetworkModel | ResponseSurface = networks
        self.predicted = networks.decoded(np.asarray(networks.held_out_))
        self.baselines: dict[str, dict[str, float | None]] = {}
        self.records: dict[str, dict[str, Any]] = {}

    def classes(self) -> None:
        networks = self._networks
        for output in networks.outputs_:
            if output.classes is not None:
                scaled = networks.scaling_.scaled(networks.normalised(self._features))
                labels = self._actual[output.name].to_numpy()
                guesses = logistic_regression(output, scaled, labels, networks.row_folds_)
                value = ClassScores.of(labels, guesses, networks.groups_).balanced_accuracy.value
                self.baselines[output.name] = {"logistic regression": value}
                self.records[output.name] = {"baseline_balanced_accuracy": value}

    def numbers(self, replaceable: bool) -> None:
        numbers, folds = self._actual.select_dtypes(float), self._networks.row_folds_
        if numbers.empty:
            return
        surfaces = [
            ResponseSurface.of(self._networks, "cpu").set_params(degree=degree)
            for degree in MODELS[1:]
        ]
        held_out = np.stack(
            [self.predicted[list(numbers)].to_numpy()]
            + [surface.fit(self._features, numbers).held_out(folds) for surface in surfaces]
        )
        saved = 0
        if replaceable and numbers.shape == self._actual.shape:
            saved, self.predicted[list(numbers)] = choose_model(numbers.to_numpy(), held_out, folds)
            self.model = surfaces[saved - 1] if saved else self.model
        for (name, actual), each in zip(numbers.items(), held_out.transpose(2, 0, 1), strict=True):
            r2 = {kind: r_squared(actual, own) for kind, own in zip(MODELS, each, strict=True)}
            self.baselines[name] = {kind: r2[kind] for kind in MODELS if kind != MODELS[saved]}
            self.records[name] = {
                "network_r2": r2["network"],
                "linear_r2": r2["linear"],
                "baseline_r2": r2["quadratic"],
                "baseline_mse": float(((actual - each[-1]) ** 2).mean()),
            }


def run(table: Table, settings: TrainSettings, device: Device) -> TrainResult:
    targets = _targets(table)
    known = np.flatnonzero(targets.notna().all(axis=1))
    if len(known) < 2:
        raise InputError(
            f"{table.columns.source}: fewer than two rows have a value for every target"
        )
    features, actual = table.features.iloc[known], targets.iloc[known].reset_index(drop=True)
    specimens = None if table.specimens is None else table.specimens[known]
    networks = NetworkModel.of(settings, device).fit(features, actual, specimens)

    model: NetworkModel | ResponseSurface = networks
    scores, baselines, records = {}, {}, {}
    if networks.held_out_ is None:
        predicted = networks.predict_frame(features)
    else:
        contest = _Contest(networks, features, actual)
        contest.classes()
        contest.numbers(replaceable=not settings.asks_for_a_network)
        model, predicted, baselines = contest.model, contest.predicted, contest.baselines
        for name, column in actual.items():
            scores[name] = own = score(
                column.to_numpy(), predicted[name].to_numpy(), networks.groups_
            )
            records[name] = own.record | contest.records[name]
            if own.headline:
                model.scores_[name] = own.headline
    if len(known) < len(table):
        model.notes_.append(
            f"{count(len(table) - len(known), 'row')} without a target, only predicted."
        )

    said = list(findings.verdicts(scores, baselines, lambda row: table.name_of(known[row])))
    if isinstance(model, ResponseSurface):
        said += findings.surface_saved(model)
    else:
        said += findings.networks_saved(model)
    values: dict[str, Any] = {
        "model": getattr(model, "degree", "network"),
        "weights_sha256": networks.weights_sha256_,
        "r2": {},
        "baseline_r2": {},
        **by_key(records),
        "folds": int(networks.member_folds_.max()) + 1,
        "sizes": networks.sizes_,
        "epoch": networks.epoch_,
        "passes": networks.history_["epochs"][-1],
    }
    if isinstance(model, ResponseSurface):
        values["terms"] = {name: model.effects(name).to_dict() for name in model.targets_}
    tested = predicted.add_prefix("predicted ").assign(fold=pd.array(networks.row_folds_ + 1))
    sides = pd.concat([targets.add_prefix("actual "), tested.set_axis(known)], axis=1)
    frames = {
        "points": numbered(model.predict_frame(table.features), table),
        "predictions": numbered(sides, table),
    }
    common = table, settings, [*said, findings.testing(networks)], values, frames, model
    saved = Model.trained_on(table, model)
    return TrainResult(*common, saved, networks, known, actual, predicted, scores, baselines)
