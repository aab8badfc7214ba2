"""neuroplane predict"""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

import numpy as np

from neuroplane.data.classes import Classes
from neuroplane.data.tables import Table
from neuroplane.data.tables.table import Columns, encode_like
from neuroplane.methods.maps.measures import distances_to
from neuroplane.methods.storage import Model, model_file
from neuroplane.output.folder import Results
from neuroplane.output.pictures.maps import map_figure
from neuroplane.output.pictures.models import predictions_figure
from neuroplane.output.pictures.projections import matrices_figure
from neuroplane.output.pictures.scatter import Group, class_groups
from neuroplane.output.pictures.views import draw_placed, main_page
from neuroplane.output.report.page import Report, Section
from neuroplane.wording import count, listing

from . import common
from .project import direction_columns

# Draws predict.png, and gives the columns of points.csv and a sentence about them.
Placer = Callable[[Any, Any, Table, Results], tuple[dict[str, Any], str]]


def _groups(table: Table) -> list[Group]:
    return class_groups(Classes.of(table.labels, len(table)))


def _in_view(
    model: Any, features: Any, table: Table, folder: Results
) -> tuple[dict[str, Any], str]:
    points, view = model.transform(features), model.views_[0]
    columns = {"x": points[:, 0], "y": points[:, 1]}
    finding = f"Placed {count(len(table), 'row')} in the view."
    if view.curve is not None:
        columns["on_class_side"] = view.curve.on_class_side(points).astype(int)
        finding += (
            f" {columns['on_class_side'].sum():,} fall on the side of class “{view.class_name}”."
        )

    def figure() -> Any:
        groups = _groups(table)
        page, ax = main_page(groups, finding)
        draw_placed(ax, view, points, groups, np.zeros(len(table), bool), np.empty(0, int))
        return page

    folder.pictures({"predict": figure})
    return columns, finding


def _on_map(model: Any, features: Any, table: Table, folder: Results) -> tuple[dict[str, Any], str]:
    winners = model.predict(features)
    unit_row, unit_col = np.divmod(winners, model.grid_.columns)
    distances = distances_to(model.words_, model.words_of(features), winners)
    folder.pictures({"predict": lambda: map_figure(model, winners, _groups(table))})
    columns = {
        "unit_row": unit_row,
        "unit_col": unit_col,
        "cluster": model.clusters_.ravel()[winners],
        "distance": distances,
    }
    return columns, f"Mapped {count(len(table), 'row')}; quantisation error {distances.mean():.4f}."


def _projected(
    model: Any, features: Any, table: Table, folder: Results
) -> tuple[dict[str, Any], str]:
    points = model.transform(features)
    folder.pictures({"predict": lambda: matrices_figure({model.method: points}, _groups(table))})
    return direction_columns(model.method, points), f"Projected {count(len(table), 'row')}."


def _predicted(
    model: Any, features: Any, table: Table, folder: Results
) -> tuple[dict[str, Any], str]:
    predicted = model.predict_frame(features)
    folder.pictures({"predict": lambda: predictions_figure(predicted)})
    return dict(
        predicted.items()
    ), f"Predicted {listing(list(predicted))} for {count(len(table), 'row')}."


_PLACERS: dict[str, Placer] = {
    **dict.fromkeys(("NetworkModel", "NetworkRegressor", "NetworkClassifier"), _predicted),
    "BottleneckView": _in_view,
    "SelfOrganizingMap": _on_map,
    "Projection": _projected,
}


def run(arguments: Namespace) -> common.Finished:
    saved = Model.load(arguments.model)
    model = saved.estimator.set_params(device=arguments.attachment.device)
    table = encode_like(
        Columns.read(arguments.data, common.read_options(arguments)), saved.encoding, saved.label
    )
    common.say(*table.summary())
    features = saved.features(table.features)
    # The results of training sit beside its model, and would be replaced.
    with common.results(
        arguments, str(model_file(arguments.model).with_name("points.csv"))
    ) as folder:
        columns, finding = _PLACERS[type(model).__name__](model, features, table, folder)
        outside = model.outside_range(features)
        folder.csv("points", common.numbered({**columns, "outside_range": outside.astype(int)}))
        findings = [finding]
        if outside.any():
            findings.append(
                f"{count(int(outside.sum()), 'row')} outside the training range, marked "
                "in points.csv."
            )
        result = common.describe(arguments, table, model) | {
            "outside_range": (np.flatnonzero(outside) + 1).tolist()
        }
        report = Report(
            f"New rows of {table.columns.title}",
            findings,
            [Section("The new rows", picture="predict")],
        )
        common.finish(folder, arguments, result, report, table.summary())
    return common.Finished(folder, table, model)
