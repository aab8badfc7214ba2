"""The report of a network that predicts."""

from neuroplane.methods.models.analysis import TrainResult
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures.models import errors_figure, fit_figure


def report(result: TrainResult) -> Report:
    sections = [
        Section("Predicted against actual", "train", fit_figure(result)),
        Section("Error curves", "errors", errors_figure(result.estimator)),
    ]
    if "mse" in (scores := result.values):
        keys = ("r2", "baseline_r2", "mse", "baseline_mse")
        rows = [
            [name, *(f"{scores[key][name] or 0:.4g}" for key in keys)] for name in scores["mse"]
        ]
        columns = ("target", "R²", "quadratic's R²", "MSE", "quadratic's MSE")
        sections.insert(0, Section("On the test rows", columns=columns, rows=rows))
    return Report("Model", sections)
