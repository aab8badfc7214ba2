"""The report of a self-organising map."""

import numpy as np

from neuroplane.data.tables import Table
from neuroplane.methods.maps.analysis import MapResult
from neuroplane.methods.maps.estimator import SelfOrganizingMap
from neuroplane.methods.maps.replicates import Agreement
from neuroplane.output.page.explorer import Frame, Track, affordable_rows, describe
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures import maps as pictures
from neuroplane.output.pictures.projections import matrices_figure
from neuroplane.output.pictures.scatter import label_groups, shown_rows
from neuroplane.wording import count

_MOST_LISTED = 500


def _replicate_sections(
    agreement: Agreement, model: SelfOrganizingMap, table: Table
) -> list[Section]:
    clusters = model.clusters_.ravel()[model.winners_]
    outliers = [(table.name_of(row), clusters[row]) for row in agreement.outliers[:_MOST_LISTED]]
    return [
        Section(
            "Replicates in each specimen's cluster",
            text="replicates.csv has the same table.",
            columns=("specimen", "replicates", "cluster", "in that cluster"),
            rows=agreement.table.head(_MOST_LISTED).to_numpy().tolist(),
        ),
        Section(
            "Outliers",
            text=f"{count(len(agreement.outliers), 'row')} outside the cluster of their specimen.",
            columns=("row", "falls in cluster"),
            rows=outliers,
        ),
    ]


def report(result: MapResult) -> Report:
    model, table, groups = result.estimator, result.table, label_groups(result.table)
    sections = [Section("The map", "som", pictures.map_figure(model, model.winners_, groups))]
    if result.agreement is not None:
        sections += _replicate_sections(result.agreement, model, table)
    words = next(iter(result.rows.values()))
    sections += [
        Section("Hits and clusters", "clusters", pictures.clusters_figure(model)),
        Section(
            "Component planes, in the columns' own units", "planes", pictures.planes_figure(model)
        ),
        Section("The grid over the data", "grid", pictures.grid_figure(model, words, groups)),
        Section("Convergence", "errors", pictures.errors_figure(result.maps, result.rows)),
    ]
    if (projection := model.projection_) is not None:
        projected = {projection.method: projection.project(model.normalised(table.features))}
        sections.append(Section("The projection", "projection", matrices_figure(projected, groups)))

    rows = shown_rows(groups, affordable_rows(table, 1))
    # Scattered within its unit, each row can be pointed at. Row 0 goes on top, as in the pictures.
    scatter = np.random.default_rng(0).uniform(-0.3, 0.3, (len(rows), 2))
    points = (model.grid_.coordinates[model.winners_[rows]] + scatter) * [1, -1]
    explorer = describe(table, rows, groups, [Track("Each row in its unit", [Frame("", points)])])
    return Report("Map", sections, explorer)
