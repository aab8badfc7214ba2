"""The `predict` analysis."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from neuroplane.data.options import ReadOptions, Roles
from neuroplane.data.tables import Table
from neuroplane.devices import Device
from neuroplane.methods.result import Result, numbered
from neuroplane.wording import count

from .settings import PredictSettings


@dataclass(eq=False)
class PredictResult(Result):
    predicted: pd.DataFrame


def read(settings: PredictSettings, source: str, options: ReadOptions, roles: Roles) -> Table:
    return settings.saved.read(source, options)


def run(table: Table, settings: PredictSettings, device: Device) -> PredictResult:
    table, model = settings.saved.table(table), settings.saved.estimator.set_params(device=device)
    features = model.as_fitted(table.features)
    predicted, outside = model.predict_frame(features), model.outside_range(features)
    findings = [model.describe_predictions(predicted)]
    if outside.any():
        findings.append(
            f"{count(int(outside.sum()), 'row')} outside the training range, marked in points.csv."
        )
    flags = pd.Series(outside.astype(int), name="outside_range")
    points = numbered(pd.concat([predicted, flags], axis=1), table)
    values = {"outside_range": (np.flatnonzero(outside) + 1).tolist()}
    return PredictResult(
        table, settings, findings, values, {"points": points}, model, None, predicted
    )
