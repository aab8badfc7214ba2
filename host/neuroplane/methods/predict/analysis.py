"""The `predict` analysis."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from neuroplane.data.options import ReadOptions, Roles
from neuroplane.data.splitting import row_groups
from neuroplane.data.tables import Table
from neuroplane.devices import Device
from neuroplane.methods.models.estimators import NetworkModel
from neuroplane.methods.models.findings import headlines, recalls, scored
from neuroplane.methods.models.scores import ClassScores, Scores, by_key, score
from neuroplane.methods.result import Detail, Result, numbered
from neuroplane.wording import column_title, count
from neuroplane_reference.formats import Floats

from .settings import PredictSettings
from .truth import true_values


@dataclass(eq=False)
class PredictResult(Result):
    predicted: pd.DataFrame
    probabilities: dict[str, pd.Series]
    """For each target with classes, of the class that is predicted."""
    outside: np.ndarray
    actual: pd.DataFrame
    """The targets that the file has true values of."""
    scores: dict[str, Scores]


def read(settings: PredictSettings, source: str, options: ReadOptions, roles: Roles) -> Table:
    return settings.saved.read(source, options)


def _scored(table: Table, predicted: pd.DataFrame, actual: pd.DataFrame) -> dict[str, Scores]:
    scores = {}
    for name, column in actual.items():
        known = column.notna().to_numpy()
        groups = row_groups(table.features.to_numpy()[known])
        guesses = predicted[name] if column.dtype.kind == "f" else predicted[name].astype(str)
        scores[name] = score(
            column.to_numpy()[known], guesses.to_numpy()[known], groups, out_of_fold=False
        )
    return scores


def _of_predicted(
    model: NetworkModel, levels: Floats, predicted: pd.DataFrame
) -> dict[str, pd.Series]:
    found = {}
    for output, own in model.by_target(levels):
        if output.classes is not None:
            codes = pd.Index(output.classes).get_indexer(predicted[output.name])
            found[output.name] = pd.Series(output.probabilities(own)[np.arange(len(own)), codes])
    return found


def run(table: Table, settings: PredictSettings, device: Device) -> PredictResult:
    table, model = settings.saved.table(table), settings.saved.estimator.set_params(device=device)
    features = model.as_fitted(table.features)
    if isinstance(model, NetworkModel):
        levels = model.levels(features)
        predicted, probabilities = model.decoded(levels), model.probability_frame(levels)
        of_predicted = _of_predicted(model, levels, predicted)
    else:
        predicted, probabilities, of_predicted = model.predict_frame(features), None, {}
    outside = model.outside_range(features)
    findings = [model.describe_predictions(predicted)]

    actual, cautions = true_values(model, table)
    scores = _scored(table, predicted, actual)
    if several := len(scores) > 1:
        findings.append(f"Against the file's true values: {headlines(scores)}.")
    for name, own in scores.items():
        rows = count(actual[name].count(), "true value")
        trained = model.scores_.get(name)
        before = f" In training it had {trained}." if trained else ""
        sentence = f"{column_title(name)}, against the file's {rows}: {scored(own)}.{before}"
        findings.append(Detail(sentence) if several else sentence)
        if isinstance(own, ClassScores):
            findings.append(recalls(own))
    if scores:
        findings.append("If the model learnt from any of these rows, they flatter it.")
    findings += cautions
    if outside.any():
        findings.append(
            f"{count(int(outside.sum()), 'row')} outside the training range, marked in points.csv."
        )
    flags = pd.Series(outside.astype(int), name="outside_range")
    frames = {"points": numbered(pd.concat([predicted, flags, probabilities], axis=1), table)}
    values = {
        "outside_range": (np.flatnonzero(outside) + 1).tolist(),
        **by_key({name: own.record for name, own in scores.items()}),
    }
    common = table, settings, findings, values, frames, model, None
    return PredictResult(*common, predicted, of_predicted, outside, actual, scores)
