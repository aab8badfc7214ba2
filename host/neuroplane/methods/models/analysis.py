"""The `train` analysis: a network, scored on test rows beside a quadratic response surface."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from neuroplane.data.classes import natural_key
from neuroplane.data.splitting import holdout_mask, row_groups
from neuroplane.data.tables import Table
from neuroplane.devices import Device
from neuroplane.errors import InputError
from neuroplane.methods.result import Result, numbered
from neuroplane.methods.storage import Model
from neuroplane.wording import count

from .estimators import NetworkModel, strata
from .scores import confusion, quadratic_surface, r_squared
from .settings import TrainSettings


@dataclass(eq=False)
class TrainResult(Result):
    actual: pd.DataFrame
    predicted: pd.DataFrame
    used_as: np.ndarray
    confusions: dict[str, pd.DataFrame]
    captions: dict[str, str]


def _targets(table: Table) -> pd.DataFrame:
    if table.targets.empty and table.label is None:
        raise InputError("name the columns to predict with --target")
    return pd.DataFrame({table.label: table.labels}) if table.targets.empty else table.targets


def _fit(model: NetworkModel, table: Table, targets: pd.DataFrame, test: float) -> np.ndarray:
    """Says what each row was used as."""
    known = np.flatnonzero(targets.notna().all(axis=1))
    if len(known) < 2:
        raise InputError(
            f"{table.columns.source}: fewer than two rows have a value for every target"
        )
    groups = row_groups(table.features.to_numpy(), table.specimens)
    tested = holdout_mask(
        groups[known], strata(targets.iloc[known]), test, model.random_state, "test"
    )
    seen = known[~tested]
    model.fit(table.features.iloc[seen], targets.iloc[seen], groups=groups[seen])
    used_as = np.full(len(table), "no target", object)
    used_as[known[tested]] = "test"
    used_as[seen] = np.where(model.validating_, "validation", "training")
    if len(known) < len(table):
        model.notes_.append(
            f"{count(len(table) - len(known), 'row')} without a target, only predicted."
        )
    return used_as


def _scores(
    model: NetworkModel,
    table: Table,
    targets: pd.DataFrame,
    predicted: pd.DataFrame,
    used_as: np.ndarray,
) -> dict[str, dict[str, Any]]:
    tested, seen = used_as == "test", np.isin(used_as, ["training", "validation"])
    scores: dict[str, dict[str, Any]] = defaultdict(dict, r2={}, baseline_r2={})
    numeric = [output.name for output in model.outputs_ if output.classes is None]
    if numeric and tested.any():
        scaled = model.scaling_.scaled(model.normalised(table.features))
        surface = quadratic_surface(scaled[seen], targets[numeric].to_numpy()[seen], scaled[tested])
    for output in model.outputs_ if tested.any() else ():
        name = output.name
        actual, ours = targets[name].to_numpy()[tested], predicted[name].to_numpy()[tested]
        if output.classes is None:
            for prefix, guesses in (("", ours), ("baseline_", surface[:, numeric.index(name)])):
                scores[f"{prefix}r2"][name] = r_squared(actual, guesses)
                scores[f"{prefix}mse"][name] = float(((actual - guesses) ** 2).mean())
        else:
            scores["accuracy"][name] = float((actual == ours).mean())
    return dict(scores)


def _caption(name: str, scores: dict[str, dict[str, Any]]) -> str:
    if name in scores.get("accuracy", {}):
        return f"test accuracy {scores['accuracy'][name]:.1%}"
    if scores["r2"].get(name) is None:
        return "no test score"
    return f"test R² {scores['r2'][name]:.3f}; quadratic {scores['baseline_r2'][name]:.3f}"


def run(table: Table, settings: TrainSettings, device: Device) -> TrainResult:
    model, actual = NetworkModel.of(settings, device), _targets(table)
    used_as = _fit(model, table, actual, settings.test)
    predicted = model.predict_frame(table.features)
    scores = _scores(model, table, actual, predicted, used_as)
    counted = used_as == ("test" if (used_as == "test").any() else "training")
    confusions = {
        output.name: confusion(
            actual[output.name].to_numpy()[counted],
            predicted[output.name].to_numpy()[counted],
            sorted(output.classes, key=natural_key),
        )
        for output in model.outputs_
        if output.classes is not None
    }
    captions = {name: _caption(name, scores) for name in predicted}
    split = {use: int((used_as == use).sum()) for use in ("training", "validation", "test")}
    findings = [
        *(f"{name}: {caption}." for name, caption in captions.items()),
        f"A {'-'.join(map(str, model.sizes_))} {model.activation} network: restart "
        f"{model.restart_}, after {count(model.epoch_, 'pass', 'passes')}. Rows: "
        f"{', '.join(f'{rows:,} {use}' for use, rows in split.items())}.",
    ]
    values: dict[str, Any] = {
        **scores,
        "sizes": model.sizes_,
        "restart": model.restart_,
        "epoch": model.epoch_,
        "split": split,
        "passes": model.history_["epochs"][-1],
    }
    if confusions:
        values["confusion"] = {
            name: {"classes": list(counts.index), "counts": counts.to_numpy()}
            for name, counts in confusions.items()
        }
    sides = pd.concat([actual.add_prefix("actual "), predicted.add_prefix("predicted ")], axis=1)
    frames = {
        "points": numbered(predicted, table),
        "predictions": numbered(sides.assign(used_as=used_as), table),
    }
    common = table, settings, findings, values, frames, model, Model.trained_on(table, model)
    return TrainResult(*common, actual, predicted, used_as, confusions, captions)
