"""neuroplane project"""

from argparse import Namespace
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.base import clone

from neuroplane.data.classes import Classes
from neuroplane.methods.maps.replicates import nearest_is_replicate
from neuroplane.methods.projections.estimator import METHODS, Projection
from neuroplane.methods.storage import Model
from neuroplane.output.pictures.projections import MOST_DIMS, loadings_figure, matrices_figure
from neuroplane.output.pictures.scatter import class_groups, shown_rows
from neuroplane.output.report.explorer import Frame, Track, affordable_rows, describe
from neuroplane.output.report.page import Report, Section
from neuroplane.wording import count, listing
from neuroplane_reference.formats import Floats

from . import common


def direction_columns(method: str, points: Floats) -> dict[str, Floats]:
    return {f"{method}{dim + 1}": column for dim, column in enumerate(points.T)}


def _tracks(projected: dict[str, Floats], rows: np.ndarray) -> list[Track]:
    return [
        Track(f"{method.upper()} {a + 1} and {b + 1}", [Frame("", points[rows][:, [a, b]])])
        for method, points in projected.items()
        for a, b in list(combinations(range(min(points.shape[1], MOST_DIMS)), 2)) or [(0, 0)]
    ]


def run(arguments: Namespace) -> common.Finished:
    table = common.read(arguments)
    settings = ("method", "dims", "power", "sphere", "normalise", "rate", "restarts")
    model = Projection(**common.parameters(arguments, *settings))
    with common.results(arguments) as folder:
        projected = {model.method: model.fit_transform(table.features)}
        for method in ("pca",) if arguments.method else METHODS:
            if method not in projected:
                projected[method] = (
                    clone(model).set_params(method=method).fit_transform(table.features)
                )
        Model(model, table.encoding, table.label).save(folder.folder / "model.npz")
        names, points = list(table.features.columns), projected[model.method]
        folder.csv("points", common.numbered(direction_columns(model.method, points)))
        folder.csv(
            "loadings",
            pd.DataFrame({"column": names, **direction_columns(model.method, model.loadings_.T)}),
        )

        leading = [
            names[column] for column in np.argsort(-np.abs(model.loadings_[0]), kind="stable")[:3]
        ]
        findings = [
            f"{model.method.upper()} found {count(points.shape[1], 'direction')}, with "
            f"{'each spectrum' if model.spectra_ else 'each column'} normalised. The first follows "
            f"{listing(leading)} most."
        ]
        result = common.describe(arguments, table, model) | {
            "method": model.method,
            "dims": points.shape[1],
        }
        if table.specimens is not None:
            shares = {
                name: nearest_is_replicate(table.specimens, each)
                for name, each in projected.items()
            }
            result["nearest_is_replicate"] = shares
            if known := [
                f"{name.upper()} {share:.0%}" for name, share in shares.items() if share is not None
            ]:
                findings.append(
                    f"Rows whose nearest neighbour is their own replicate: {listing(known)}."
                )

        groups = class_groups(Classes.of(table.labels, len(table)))
        folder.pictures(
            {
                "project": lambda: matrices_figure(projected, groups),
                "loadings": lambda: loadings_figure(
                    model.loadings_, names, model.spectra_, model.method
                ),
            }
        )
        rows = shown_rows(groups, affordable_rows(table, 30))
        sections = [
            Section("Scatter matrices", picture="project"),
            Section("Loadings", picture="loadings"),
        ]
        explorer = describe(table, rows, groups, _tracks(projected, rows))
        report = Report(f"Projections of {table.columns.title}", findings, sections, explorer)
        common.finish(folder, arguments, result, report, table.summary())
    return common.Finished(folder, table, model)
