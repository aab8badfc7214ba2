"""The `project` analysis: one projection, with the others beside it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from neuroplane.data.tables import Table
from neuroplane.devices import Device
from neuroplane.methods.outliers.reasons import odd_rows_finding, ranked
from neuroplane.methods.progress import part
from neuroplane.methods.result import Result, numbered
from neuroplane.methods.storage import Model
from neuroplane.methods.training import Trainer
from neuroplane.wording import column_title, count, listing
from neuroplane_reference.formats import Floats

from .estimator import Projection
from .neighbours import UNPROJECTED, Neighbours, neighbour_findings
from .settings import METHODS, ProjectSettings


@dataclass(eq=False)
class ProjectionResult(Result):
    projected: dict[str, Floats]
    """The rows under each method. The first is the result's own."""
    neighbours: dict[str, Neighbours]
    variance_kept: dict[str, float]
    verdicts: pd.DataFrame


def _variance_kept(points: Floats, whole: Floats) -> float:
    """The share of the rows' variance that a linear function of `points` gives back."""
    centred, whole = points - points.mean(axis=0), whole - whole.mean(axis=0)
    restored = centred @ (np.linalg.pinv(centred) @ whole)
    return float((restored**2).sum() / max((whole**2).sum(), 1e-300))


def run(table: Table, settings: ProjectSettings, device: Device) -> ProjectionResult:
    with part(0, first := 1 if settings.method else 0.5):
        model = Projection.of(settings, device).fit(table.features, groups=table.specimens)
    rows, names = model.normalised(table.features), list(table.features.columns)
    points = model.project(rows)
    projected = {model.method: points}
    for method in ("pca",) if settings.method else METHODS:
        if method not in projected:
            other, trainer = clone(model).set_params(method=method), Trainer(device, model.verbose)
            with part(first, 1):
                other.fit_with(trainer, rows, model.normalisation_, model.seed_)
            projected[method] = other.project(rows)
    whole = model.unprojected(rows)
    spaces = {**{name.upper(): each for name, each in projected.items()}, UNPROJECTED: whole}
    neighbours = {name: Neighbours.of(table, each) for name, each in spaces.items()}
    kept = {name: _variance_kept(each, whole) for name, each in projected.items()}

    leading = [names[column] for column in np.argsort(-np.abs(model.loadings_[0]), kind="stable")]
    verdicts = model.outliers(table.features)
    findings = [
        f"{model.method.upper()} found {count(points.shape[1], 'direction')}, with "
        f"{kept[model.method]:.0%} of the variance of the "
        f"{'normalised spectra' if model.spectra_ else 'standardised columns'}. The first follows "
        f"{listing([*map(column_title, leading[:3])])} most.",
        *neighbour_findings(neighbours),
        odd_rows_finding(verdicts, table),
    ]
    loadings = pd.DataFrame(
        model.loadings_.T, pd.Index(names, name="column"), model.direction_names_
    )
    frames = {
        "points": numbered(pd.DataFrame(points, columns=model.direction_names_), table),
        "loadings": loadings.reset_index(),
        "odd_rows": ranked(verdicts, table),
    }
    values: dict[str, Any] = {
        "method": model.method,
        "dims": points.shape[1],
        "variance_kept": kept,
        "odd_rows": frames["odd_rows"]["row"].tolist(),
    }
    if table.specimens is not None:
        values["nearest_is_replicate"] = {
            name.lower(): each.replicate for name, each in neighbours.items()
        }
    saved = Model.trained_on(table, model)
    return ProjectionResult(
        table,
        settings,
        findings,
        values,
        frames,
        model,
        saved,
        projected,
        neighbours,
        kept,
        verdicts,
    )
