"""The report of a self-organising map."""

import numpy as np

from neuroplane.data.tables import Table
from neuroplane.methods.maps.estimator import SelfOrganizingMap
from neuroplane.methods.maps.replicates import Agreement
from neuroplane.wording import count

from ..pictures.scatter import Group, shown_rows
from .explorer import Frame, Track, affordable_rows, describe
from .page import Report, Section

_MOST_LISTED = 500
_HEADINGS = {
    "som": "The map",
    "clusters": "Hits and clusters",
    "planes": "Component planes, in the columns' own units",
    "grid": "The grid over the data",
    "projection": "The projection",
    "errors": "Convergence",
}


def _findings(model: SelfOrganizingMap) -> list[str]:
    grid = model.grid_
    kind = ("hexagonal" if grid.hexagonal else "rectangular") + (
        " toroidal" if grid.toroidal else ""
    )
    source = (
        ""
        if model.projection_ is None
        else f" of the {model.projection_.method.upper()} projection"
    )
    return [
        f"A {grid.rows}x{grid.columns} {kind} map{source}, with "
        f"{count(int(model.clusters_.max()), 'cluster')} "
        f"of units. Quantisation error {model.quantization_error_:.4f}, topographic error "
        f"{model.topographic_error_:.3f}, at radius {model.radius_:.2f}."
    ]


def _replicate_sections(
    agreement: Agreement, model: SelfOrganizingMap, table: Table
) -> list[Section]:
    clusters = model.clusters_.ravel()[model.winners_]
    outliers = [(table.name_of(row), clusters[row]) for row in agreement.outliers[:_MOST_LISTED]]
    return [
        Section(
            "Replicates in each specimen's cluster",
            "replicates.csv has the same table.",
            columns=("specimen", "replicates", "cluster", "in that cluster"),
            rows=agreement.table.head(_MOST_LISTED).to_numpy().tolist(),
        ),
        Section(
            "Outliers",
            f"{count(len(agreement.outliers), 'row')} outside the cluster of their specimen.",
            columns=("row", "falls in cluster"),
            rows=outliers,
        ),
    ]


def map_report(
    model: SelfOrganizingMap,
    table: Table,
    groups: list[Group],
    pictures: list[str],
    agreement: Agreement | None,
) -> Report:
    findings = _findings(model)
    sections = [Section(_HEADINGS[name], picture=name) for name in pictures]
    if agreement is not None:
        findings.append(
            f"{agreement.together:.0%} of pairs of replicates share a cluster, against "
            f"{agreement.by_chance:.0%} of any two rows; "
            f"{count(len(agreement.outliers), 'outlier')}."
        )
        sections[1:1] = _replicate_sections(agreement, model, table)

    rows = shown_rows(groups, affordable_rows(table, 1))
    # Scattered within its unit, each row can be pointed at. Row 0 goes on top, as in the pictures.
    scatter = np.random.default_rng(0).uniform(-0.3, 0.3, (len(rows), 2))
    points = (model.grid_.coordinates[model.winners_[rows]] + scatter) * [1, -1]
    explorer = describe(table, rows, groups, [Track("Each row in its unit", [Frame("", points)])])
    return Report(f"Map of {table.columns.title}", findings, sections, explorer)
