"""The report of new rows under a saved model."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from neuroplane.methods.maps.estimator import SelfOrganizingMap
from neuroplane.methods.predict.analysis import PredictResult
from neuroplane.methods.projections.estimator import Projection
from neuroplane.methods.views.estimator import BottleneckView
from neuroplane.output.page.listing import MOST_ROWS, Listing
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures.maps import map_figure
from neuroplane.output.pictures.models import fit_figure, predictions_figure
from neuroplane.output.pictures.projections import matrices_figure
from neuroplane.output.pictures.scatter import label_groups
from neuroplane.output.pictures.views import new_rows_figure
from neuroplane.output.plots.maps import map_plot
from neuroplane.output.plots.parity import parity_plot
from neuroplane.output.plots.plot import Plot
from neuroplane.output.plots.projections import projections_plot
from neuroplane.output.plots.views import new_rows_plot

from .odd_rows import odd_rows_sections
from .scores import recall_sections, scores_section

# Fewer rows say more as a list than as a picture.
_FEWEST_DRAWN = 20
_FLAGS = {"on_class_side": "on the class's side", "outlier": "odd"}
_HEADINGS = {"unit_row": "unit row", "unit_col": "unit column", "reason": "why"} | _FLAGS


def _drawn(result: PredictResult) -> tuple[Figure, Plot | None]:
    table, predicted, groups = result.table, result.predicted, label_groups(result.table)
    match model := result.estimator:
        case BottleneckView():
            view, outside = model.views_[0], np.flatnonzero(result.outside)
            figure = new_rows_figure(view, predicted, table)
            return figure, new_rows_plot(view, table, predicted, outside)
        case SelfOrganizingMap():
            figure = map_figure(model, predicted, groups, new=True)
            return figure, map_plot(model, table, predicted)
        case Projection():
            projected = {model.method: predicted[model.direction_names_].to_numpy()}
            figure = matrices_figure(projected, groups, predicted, new=True)
            return figure, projections_plot(projected, table, predicted)
    plot = parity_plot(table, result.actual, predicted, result.scores, "predicted")
    return predictions_figure(predicted), plot


def _rows(result: PredictResult) -> Section:
    columns = {}
    for name, column in result.predicted.items():
        if name not in getattr(result.estimator, "targets_", ()):
            flag = name in _FLAGS
            columns[_HEADINGS.get(name, name)] = column.map({0: "no", 1: "yes"}) if flag else column
            continue
        columns[f"predicted {name}"] = column
        if name in result.probabilities:
            heading = "probability" + f" ({name})" * (result.predicted.shape[1] > 1)
            columns[heading] = result.probabilities[name].head(MOST_ROWS).map("{:.1%}".format)
        if name in result.actual:
            columns[f"actual {name}"] = result.actual[name]
    columns["outside the training range"] = pd.Series(result.outside[:MOST_ROWS]).map({True: "yes"})
    frame = pd.DataFrame(columns)
    return Section("Each row", listing=Listing.by_row(frame, result.table, "points.csv"))


def report(result: PredictResult) -> Report:
    figure, plot = _drawn(result)
    pictures, diagnostics = [Section("The new rows", "predict", figure)], []
    if isinstance(result.estimator, SelfOrganizingMap | Projection):
        diagnostics += odd_rows_sections(result.predicted, result.table, "points.csv")
    if result.scores:
        figure = fit_figure(result.actual, result.predicted, result.scores)
        pictures.insert(0, Section("Against the true values", "fit", figure))
        diagnostics += [scores_section(result.scores, {}), *recall_sections(result.scores)]
    answer = [_rows(result)]
    if plot is None and len(result.table) >= _FEWEST_DRAWN:
        answer.insert(0, pictures.pop(0))
    return Report("Predictions for", answer, [*diagnostics, *pictures], plot)
