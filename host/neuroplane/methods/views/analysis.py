"""The `view` analysis."""

import pandas as pd

from neuroplane.data.tables import Table
from neuroplane.devices import Device
from neuroplane.methods.result import Result, numbered
from neuroplane.methods.storage import Model
from neuroplane.wording import listing

from .estimator import BottleneckView
from .settings import ViewSettings

_MOST_SENTENCES = 4


def run(table: Table, settings: ViewSettings, device: Device) -> Result:
    model = BottleneckView.of(settings, device)
    model.fit(table.features, table.labels, groups=table.specimens)
    x, y = model.embedding_.T
    frames = {"points": numbered({"x": x, "y": y, "held_out": model.held_out_.astype(int)}, table)}
    if table.labels is not None:
        wrong = model.wrong_side(model.views_[0])
        frames["strays"] = pd.DataFrame(
            {
                "row": wrong + 1,
                "name": "" if table.row_names is None else table.row_names[wrong].tolist(),
                "class": table.labels[wrong],
                "held_out": model.held_out_[wrong].astype(int),
            }
        )
    values = {"views": [view.record() for view in model.views_]}
    saved = Model.trained_on(table, model)
    return Result(table, settings, _findings(model), values, frames, model, saved)


def _findings(model: BottleneckView) -> list[str]:
    views = model.views_
    several = len(model.histories_) > 1
    if len(views) <= _MOST_SENTENCES or views[0].verdict is None:
        return [
            f"{view.criterion}: {view.sentence()}" if several else view.sentence() for view in views
        ]
    by_verdict: dict[str | None, list[str]] = {}
    for view in views:
        by_verdict.setdefault(view.verdict, []).append(
            f"{view.class_name} ({view.criterion})" if several else view.class_name
        )
    lines = [
        views[0].sentence(),
        *(f"{verdict}: {listing(names, 30)}." for verdict, names in by_verdict.items()),
    ]
    if any(view.strays for view in views):
        lines.append("A class often separates better when it is trained alone, with --class.")
    return lines
