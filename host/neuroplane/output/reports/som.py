"""The report of a self-organising map."""

import numpy as np

from neuroplane.data.tables import Table
from neuroplane.methods.maps.analysis import Mapped, MapResult
from neuroplane.output.page.explorer import Frame, Track, affordable_rows, describe
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures import maps as pictures
from neuroplane.output.pictures.projections import matrices_figure
from neuroplane.output.pictures.scatter import label_groups, shown_rows
from neuroplane.wording import count

from .comparison import comparison_section, neighbour_figures, share
from .odd_rows import MOST_LISTED, odd_rows_sections


def _clusters_section(result: MapResult) -> Section:
    labelled = result.table.labels is not None
    return Section(
        "Clusters",
        text="Each with the columns that set it apart: its mean against that of the other rows.",
        columns=("cluster", "rows", "sets it apart", "classes")[: 3 + labelled],
        rows=result.frames["clusters"].iloc[:MOST_LISTED, : 3 + labelled].to_numpy().tolist(),
    )


def _comparison(maps: dict[str, Mapped]) -> Section:
    figures = {
        name: {
            "Clusters": str(each.model.clusters_.max()),
            "Odd rows": str(each.points["outlier"].sum()),
            "Quantisation error": f"{each.model.quantization_error_:.4f}",
            "In units where": each.model.distance_units_,
            "The same, over the rows' spread": share(each.model.quantization_error_ / each.spread),
            "Topographic error, as a share of rows": share(each.model.topographic_error_),
            **neighbour_figures(each.neighbours),
        }
        for name, each in maps.items()
    }
    return comparison_section(figures)


def _replicate_sections(own: Mapped, table: Table) -> list[Section]:
    agreement, clusters = own.agreement, own.points["cluster"]
    if agreement is None or agreement.together is None or clusters.max() == 1:
        return []
    return [
        Section(
            "Replicates in each specimen's cluster",
            text="replicates.csv has the same table.",
            columns=("specimen", "replicates", "cluster", "in that cluster"),
            rows=agreement.table.head(MOST_LISTED).to_numpy().tolist(),
        ),
        Section(
            "Replicates that disagree",
            text=f"{count(len(agreement.outliers), 'row')} outside the cluster of their specimen.",
            columns=("row", "falls in cluster"),
            rows=[(table.name_of(row), clusters[row]) for row in agreement.outliers[:MOST_LISTED]],
        ),
    ]


def report(result: MapResult) -> Report:
    model, table, groups = result.estimator, result.table, label_groups(result.table)
    own, maps = next(iter(result.maps.values())), result.maps
    errors = pictures.errors_figure(
        {name: each.model for name, each in maps.items()}, [each.spread for each in maps.values()]
    )
    sections = [
        Section("The map", "som", pictures.map_figure(model, own.points, groups)),
        *([_clusters_section(result)] if result.profiles else []),
        *odd_rows_sections(own.points, table),
        *([_comparison(maps)] if len(maps) > 1 else []),
        *_replicate_sections(own, table),
    ]
    own_units = model.projection_ is None and model.normalisation_ == "columns"
    planes = "Component planes" + ", in the columns' own units" * own_units
    sections += [
        Section("Hits and clusters", "clusters", pictures.clusters_figure(model)),
        Section(planes, "planes", pictures.planes_figure(model)),
        Section(
            "The grid over the data",
            "grid",
            pictures.grid_figure(model, own.rows, groups, own.points),
        ),
        Section("Convergence", "errors", errors),
    ]
    if (projection := model.projection_) is not None:
        projected = {projection.method: projection.project(model.normalised(table.features))}
        sections.append(
            Section("The projection", "projection", matrices_figure(projected, groups, own.points))
        )

    rows = shown_rows(groups, affordable_rows(table, 1))
    # Scattered within its unit, each row can be pointed at. Row 0 goes on top, as in the pictures.
    scatter = np.random.default_rng(0).uniform(-0.3, 0.3, (len(rows), 2))
    points = (model.grid_.coordinates[model.winners_[rows]] + scatter) * [1, -1]
    explorer = describe(table, rows, groups, [Track("Each row in its unit", [Frame("", points)])])
    return Report("Map", sections, explorer)
