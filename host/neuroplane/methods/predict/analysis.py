"""The `predict` analysis."""

import numpy as np

from neuroplane.data.options import ReadOptions, Roles
from neuroplane.data.tables import Columns, Table
from neuroplane.devices import Device
from neuroplane.methods.result import Result, numbered
from neuroplane.wording import count

from .settings import PredictSettings


def read(settings: PredictSettings, source: str, options: ReadOptions, roles: Roles) -> Table:
    return settings.saved.table(Columns.read(source, options))


def run(table: Table, settings: PredictSettings, device: Device) -> Result:
    table, model = settings.saved.table(table), settings.saved.estimator.set_params(device=device)
    features = settings.saved.features(table.features)
    predicted, outside = model.predict_frame(features), model.outside_range(features)
    findings = [model.describe_predictions(predicted)]
    if outside.any():
        findings.append(
            f"{count(int(outside.sum()), 'row')} outside the training range, marked in points.csv."
        )
    points = numbered(predicted)
    points.insert(points.shape[1], "outside_range", outside.astype(int), allow_duplicates=True)
    values = {"outside_range": (np.flatnonzero(outside) + 1).tolist()}
    return Result(table, settings, findings, values, {"points": points}, model, None)
