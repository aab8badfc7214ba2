"""The report of new rows under a saved model."""

from matplotlib.figure import Figure

from neuroplane.methods.maps.estimator import SelfOrganizingMap
from neuroplane.methods.predict.analysis import PredictResult
from neuroplane.methods.projections.estimator import Projection
from neuroplane.methods.views.estimator import BottleneckView
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures.maps import map_figure
from neuroplane.output.pictures.models import fit_figure, predictions_figure
from neuroplane.output.pictures.projections import matrices_figure
from neuroplane.output.pictures.scatter import label_groups
from neuroplane.output.pictures.views import new_rows_figure

from .odd_rows import odd_rows_sections
from .train import recall_tables


def _figure(result: PredictResult) -> Figure:
    predicted, groups = result.predicted, label_groups(result.table)
    match model := result.estimator:
        case BottleneckView():
            return new_rows_figure(model.views_[0], predicted, result.table)
        case SelfOrganizingMap():
            return map_figure(model, predicted, groups, new=True)
        case Projection():
            return matrices_figure(
                {model.method: predicted[model.direction_names_].to_numpy()},
                groups,
                predicted,
                new=True,
            )
    return predictions_figure(predicted)


def report(result: PredictResult) -> Report:
    sections = [Section("The new rows", "predict", _figure(result))]
    if isinstance(result.estimator, SelfOrganizingMap | Projection):
        sections += odd_rows_sections(result.predicted, result.table)
    if result.scores:
        figure = fit_figure(result.actual, result.predicted, result.scores)
        sections += [
            Section("Against the true values", "fit", figure),
            *recall_tables(result.scores),
        ]
    return Report("New rows", sections)
