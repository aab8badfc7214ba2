"""The report of a model that predicts."""

from collections.abc import Iterator

from neuroplane.methods.models.analysis import TrainResult
from neuroplane.methods.models.scores import ClassScores, Scores
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures.models import errors_figure, fit_figure, predictions_figure


def recall_tables(scores: dict[str, Scores]) -> Iterator[Section]:
    for name, own in scores.items():
        if isinstance(own, ClassScores):
            counts = own.confusion
            rows = [
                [
                    *(label, counts.loc[label].sum(), counts.loc[label, label]),
                    *(f"{recall.value:.1%}", f"{recall.low:.1%} to {recall.high:.1%}"),
                    counts[label].sum() - counts.loc[label, label],
                ]
                for label, recall in own.recalls.items()
            ]
            columns = "class", "rows", "found", "recall", "95% interval", "other rows taken for it"
            yield Section(f"The classes of {name}", columns=columns, rows=rows)


def _terms(result: TrainResult) -> Iterator[Section]:
    terms = result.values.get("terms", {})
    rows = [[name, term, f"{size:.4g}"] for name in terms for term, size in terms[name].items()]
    if rows:
        text = "Each column is scaled to run from -1 to 1."
        columns = "target", "term", "coefficient"
        yield Section("The response surface", text=text, columns=columns, rows=rows)


def report(result: TrainResult) -> Report:
    if result.scores:
        figure = fit_figure(result.actual, result.predicted, result.scores)
        main = Section("Predicted out of fold, against actual", "train", figure)
    else:
        main = Section("Predictions", "train", predictions_figure(result.predicted))
    errors = Section("The networks' error curves", "errors", errors_figure(result.networks))
    return Report("Model", [main, *recall_tables(result.scores), *_terms(result), errors])
