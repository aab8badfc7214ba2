"""The report of a self-organising map."""

from neuroplane.data.tables import Table
from neuroplane.methods.maps.analysis import Mapped, MapResult
from neuroplane.output.page.listing import Listing
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures import maps as pictures
from neuroplane.output.pictures.projections import matrices_figure
from neuroplane.output.pictures.scatter import label_groups
from neuroplane.output.plots.maps import map_plot
from neuroplane.wording import count

from .comparison import comparison_section, neighbour_figures, share
from .odd_rows import odd_rows_sections


def _clusters_section(result: MapResult) -> Section:
    clusters = result.frames["clusters"].rename(columns={"sets_it_apart": "sets it apart"})
    clusters["rows"] = clusters["rows"].map("{:,}".format)
    return Section(
        "Clusters",
        text="In brackets, a column's mean in the cluster against its mean in the other rows.",
        listing=Listing.of(
            clusters.iloc[:, : 3 + (result.table.labels is not None)], "clusters.csv"
        ),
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
    headings = ["specimen", "replicates", "cluster", "in that cluster"]
    specimens = Listing.of(agreement.table.set_axis(headings, axis=1), "replicates.csv")
    apart = clusters[agreement.outliers].to_frame("falls in cluster")
    return [
        Section("Replicates in each specimen's cluster", listing=specimens),
        Section(
            "Replicates that disagree",
            text=f"{count(len(apart), 'row')} outside the cluster of their specimen.",
            listing=Listing.by_row(apart, table, "result.json"),
        ),
    ]


def report(result: MapResult) -> Report:
    model, table, groups = result.estimator, result.table, label_groups(result.table)
    own, maps = next(iter(result.maps.values())), result.maps
    errors = pictures.errors_figure(
        {name: each.model for name, each in maps.items()}, [each.spread for each in maps.values()]
    )
    tables = [
        *([_clusters_section(result)] if result.profiles else []),
        *odd_rows_sections(own.points, table, "odd_rows.csv"),
        *([_comparison(maps)] if len(maps) > 1 else []),
        *_replicate_sections(own, table),
    ]
    own_units = model.projection_ is None and model.normalisation_ == "columns"
    planes = "Component planes" + ", in the columns' own units" * own_units
    grid = pictures.grid_figure(model, own.rows, groups, own.points)
    sections = [
        Section("The map, as a picture", "som", pictures.map_figure(model, own.points, groups)),
        Section("Hits and clusters", "clusters", pictures.clusters_figure(model)),
        Section(planes, "planes", pictures.planes_figure(model)),
        Section("The grid over the data", "grid", grid),
        Section("Convergence", "errors", errors),
    ]
    if (projection := model.projection_) is not None:
        projected = {projection.method: projection.project(model.normalised(table.features))}
        matrices = matrices_figure(projected, groups, own.points)
        sections.append(Section("The projection", "projection", matrices))
    return Report(
        "Map of", tables[:1], [*tables[1:], *sections], map_plot(model, table, own.points)
    )
