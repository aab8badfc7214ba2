"""neuroplane view"""

from argparse import Namespace
from functools import partial

import pandas as pd

from neuroplane.methods.storage import Model
from neuroplane.methods.views.estimator import BottleneckView
from neuroplane.output.pictures import views as pictures
from neuroplane.output.report.views import view_report

from . import common


def run(arguments: Namespace) -> common.Finished:
    table = common.read(arguments)
    settings = ("criterion", "target_class", "hidden", "rate", "restarts", "holdout")
    model = BottleneckView(**common.parameters(arguments, *settings))
    with common.results(arguments) as folder:
        model.fit(table.features, table.labels, groups=table.specimens)
        Model(model, table.encoding, table.label).save(folder.folder / "model.npz")

        x, y = model.embedding_.T
        folder.csv(
            "points", common.numbered({"x": x, "y": y, "held_out": model.held_out_.astype(int)})
        )
        if table.labels is not None:
            wrong = model.wrong_side(model.views_[0])
            names = "" if table.row_names is None else table.row_names[wrong].tolist()
            strays = {
                "name": names,
                "class": table.labels[wrong],
                "held_out": model.held_out_[wrong].astype(int),
            }
            folder.csv("strays", pd.DataFrame({"row": wrong + 1, **strays}))

        figures = {
            "view": pictures.view_figure,
            **({"classes": pictures.classes_figure} if len(model.judged_) > 2 else {}),
            "criteria": pictures.criteria_figure,
            "checkpoints": pictures.checkpoints_figure,
            "errors": pictures.errors_figure,
        }
        drawn = folder.pictures({name: partial(make, model) for name, make in figures.items()})
        result = common.describe(arguments, table, model) | {
            "views": [view.record() for view in model.views_]
        }
        common.finish(folder, arguments, result, view_report(model, table, drawn), table.summary())
    return common.Finished(folder, table, model)
