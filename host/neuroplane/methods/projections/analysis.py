"""The `project` analysis: one projection, with the others beside it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from neuroplane.data.tables import Table
from neuroplane.devices import Device
from neuroplane.methods.maps.replicates import nearest_is_replicate
from neuroplane.methods.result import Result, numbered
from neuroplane.methods.storage import Model
from neuroplane.wording import count, listing
from neuroplane_reference.formats import Floats

from .estimator import Projection
from .settings import METHODS, ProjectSettings


@dataclass(eq=False)
class ProjectionResult(Result):
    projected: dict[str, Floats]
    """The rows under each method. The first is the result's own."""


def run(table: Table, settings: ProjectSettings, device: Device) -> ProjectionResult:
    model, names = Projection.of(settings, device), list(table.features.columns)
    points = model.fit_transform(table.features)
    projected = {model.method: points}
    for method in ("pca",) if settings.method else METHODS:
        if method not in projected:
            projected[method] = clone(model).set_params(method=method).fit_transform(table.features)

    leading = [names[column] for column in np.argsort(-np.abs(model.loadings_[0]), kind="stable")]
    findings = [
        f"{model.method.upper()} found {count(points.shape[1], 'direction')}, with "
        f"{'each spectrum' if model.spectra_ else 'each column'} normalised. The first follows "
        f"{listing(leading[:3])} most."
    ]
    values: dict[str, Any] = {"method": model.method, "dims": points.shape[1]}
    if table.specimens is not None:
        shares = values["nearest_is_replicate"] = {
            name: nearest_is_replicate(table.specimens, each) for name, each in projected.items()
        }
        if known := [
            f"{n.upper()} {share:.0%}" for n, share in shares.items() if share is not None
        ]:
            findings.append(
                f"Rows whose nearest neighbour is their own replicate: {listing(known)}."
            )
    loadings = pd.DataFrame(
        model.loadings_.T, pd.Index(names, name="column"), model.direction_names_
    )
    frames = {
        "points": numbered(pd.DataFrame(points, columns=model.direction_names_), table),
        "loadings": loadings.reset_index(),
    }
    saved = Model.trained_on(table, model)
    return ProjectionResult(table, settings, findings, values, frames, model, saved, projected)
