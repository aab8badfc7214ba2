"""The report of a model that predicts."""

from collections.abc import Iterator

from neuroplane.methods.models.analysis import TrainResult
from neuroplane.output.page.listing import Listing
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures.models import errors_figure, fit_figure, predictions_figure
from neuroplane.output.plots.parity import parity_plot

from .scores import recall_sections, scores_section


def _terms(result: TrainResult) -> Iterator[Section]:
    rows = [
        {"target": name, "term": term, "coefficient": size}
        for name, terms in result.values.get("terms", {}).items()
        for term, size in terms.items()
    ]
    if rows:
        text = "Each column is scaled to run from -1 to 1."
        yield Section("The response surface", text=text, listing=Listing.of(rows))


def report(result: TrainResult) -> Report:
    errors = Section("The networks' error curves", "errors", errors_figure(result.networks))
    if not (scores := result.scores):
        figure = predictions_figure(result.predicted)
        return Report("Model of", [Section("Predictions", "train", figure)], [errors])
    figure = fit_figure(result.actual, result.predicted, scores)
    fit = Section("Predicted out of fold, against actual", "train", figure)
    table, *tables = [scores_section(scores, result.baselines), *recall_sections(scores)]
    if len(scores) == len(tables) == 1:
        table, tables = tables[0], [table]
    actual, predicted = (each.set_axis(result.known) for each in (result.actual, result.predicted))
    if plot := parity_plot(result.table, actual, predicted, scores, "predicted out of fold"):
        return Report("Model of", [table], [*_terms(result), fit, errors], plot)
    return Report("Model of", [fit, table], [*tables, errors])
