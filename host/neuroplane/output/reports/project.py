"""The report of a projection."""

from neuroplane.methods.projections.analysis import ProjectionResult
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures.projections import loadings_figure, matrices_figure
from neuroplane.output.pictures.scatter import label_groups
from neuroplane.output.plots.projections import projections_plot

from .comparison import comparison_section, neighbour_figures, share
from .odd_rows import odd_rows_sections


def _comparison(result: ProjectionResult) -> Section:
    figures = {
        name: {
            "Variance kept": share(result.variance_kept.get(name.lower(), 1.0)),
            **neighbour_figures(each),
        }
        for name, each in result.neighbours.items()
    }
    return comparison_section(figures)


def report(result: ProjectionResult) -> Report:
    table, model, groups = result.table, result.estimator, label_groups(result.table)
    loadings = loadings_figure(model.loadings_, list(table.features), model.spectra_, model.method)
    matrices = matrices_figure(result.projected, groups, result.verdicts)
    diagnostics = [
        *odd_rows_sections(result.verdicts, table, "odd_rows.csv"),
        Section("Scatter matrices", "project", matrices),
        Section("Loadings", "loadings", loadings),
    ]
    plot = projections_plot(result.projected, table, result.verdicts)
    return Report("Projections of", [_comparison(result)], diagnostics, plot)
