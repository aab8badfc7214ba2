"""The report of a projection."""

from itertools import combinations

from neuroplane.methods.projections.analysis import ProjectionResult
from neuroplane.output.page.explorer import Frame, Track, affordable_rows, describe
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures.projections import MOST_DIMS, loadings_figure, matrices_figure
from neuroplane.output.pictures.scatter import label_groups, shown_rows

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
    rows = shown_rows(groups, affordable_rows(table, 30))
    tracks = [
        Track(f"{method.upper()} {a + 1} and {b + 1}", [Frame("", points[rows][:, [a, b]])])
        for method, points in result.projected.items()
        for a, b in list(combinations(range(min(points.shape[1], MOST_DIMS)), 2)) or [(0, 0)]
    ]
    loadings = loadings_figure(model.loadings_, list(table.features), model.spectra_, model.method)
    sections = [
        Section(
            "Scatter matrices",
            "project",
            matrices_figure(result.projected, groups, result.verdicts),
        ),
        _comparison(result),
        *odd_rows_sections(result.verdicts, table),
        Section("Loadings", "loadings", loadings),
    ]
    return Report("Projections", sections, describe(table, rows, groups, tracks))
