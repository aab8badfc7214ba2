"""neuroplane predict"""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..classes import Classes
from ..pictures.scatter import class_groups
from ..pictures.views import draw_placed, main_page
from ..report.page import Report, Section
from ..results import Results
from ..storage import Model
from ..tables import Table
from ..tables.table import Columns, encode_like
from ..wording import count
from . import common

# Draws predict.png, and gives the columns of points.csv and a sentence about them.
Placer = Callable[[Any, Any, Table, Results], tuple[dict[str, Any], str]]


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
        groups = class_groups(Classes.of(table.labels, len(table)))
        page, ax = main_page(groups, finding)
        draw_placed(ax, view, points, groups, np.zeros(len(table), bool), np.empty(0, int))
        return page

    folder.pictures({"predict": figure})
    return columns, finding


_PLACERS: dict[str, Placer] = {"BottleneckView": _in_view}


def run(arguments: Namespace) -> None:
    saved = Model.load(arguments.model)
    model = saved.estimator.set_params(device=arguments.attachment.device)
    table = encode_like(
        Columns.read(arguments.data, common.read_options(arguments)), saved.encoding, saved.label
    )
    common.say(*table.summary())
    features = table.features if hasattr(model, "feature_names_in_") else table.features.to_numpy()
    # The results of training sit beside its model, and would be replaced.
    model_file = (
        Path(arguments.model) / "model.npz"
        if Path(arguments.model).is_dir()
        else Path(arguments.model)
    )
    with common.results(arguments, str(model_file.with_name("points.csv"))) as folder:
        columns, finding = _PLACERS[type(model).__name__](model, features, table, folder)
        outside = model.outside_range(features)
        folder.csv("points", common.numbered({**columns, "outside_range": outside.astype(int)}))
        findings = [finding]
        if outside.any():
            findings.append(
                f"{count(int(outside.sum()), 'row')} outside the training range, marked in points.csv."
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
