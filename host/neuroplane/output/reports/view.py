"""The report of a bottleneck view."""

import numpy as np

from neuroplane.data.principal import principal_plane
from neuroplane.data.tables import Table
from neuroplane.methods.result import Result
from neuroplane.methods.views.estimator import BottleneckView
from neuroplane.methods.views.view import View
from neuroplane.output.page.explorer import Frame, Track, affordable_rows, describe
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures import views as pictures
from neuroplane.output.pictures.scatter import shown_rows
from neuroplane.output.pictures.views import groups_of
from neuroplane.wording import count
from neuroplane_reference.formats import Indices

_MOST_TRACKS = 32
_MOST_STRAYS = 300


def _track(model: BottleneckView, chosen: View, rows: Indices) -> Track:
    views = model.checkpoint_views(chosen)
    frames = [
        Frame(
            f"epoch {view.epoch:,}: {view.readability}" + " (chosen)" * (view is chosen),
            view.place(model.inputs_[rows]),
            view.curve.near_view() if view.curve else None,
        )
        for view in views
    ]
    judged = f"{chosen.class_name}, {chosen.criterion}: {chosen.verdict}"
    return Track(judged if chosen.verdict else chosen.criterion, frames, views.index(chosen))


def _verdict_row(view: View) -> list[object]:
    held = ["–"] * 3
    if score := view.holdout_score:
        held[0] = f"{score.class_right} of {score.class_rows}"
        held[1] = f"{score.rest_right} of {score.rest_rows}"
        held[2] = "–" if score.balanced_accuracy is None else f"{score.balanced_accuracy:.3f}"
    found = "no curve" if view.inflections is None else view.inflections, view.strays
    return [view.class_name, view.criterion, view.verdict, *found, *held, view.restart, view.epoch]


def _strays_section(model: BottleneckView, table: Table, wrong: Indices) -> Section:
    assert table.labels is not None
    text = (
        f"{count(len(wrong), 'row')} on the wrong side of the curve for class "
        f"“{model.views_[0].class_name}”."
    )
    if len(wrong) > _MOST_STRAYS:
        text += f" These are the first {_MOST_STRAYS}; strays.csv has them all."
    rows = [
        (table.name_of(row), table.labels[row], "held out" if model.held_out_[row] else "training")
        for row in wrong[:_MOST_STRAYS]
    ]
    return Section("Stray rows", text=text, columns=("row", "class", "used as"), rows=rows)


def report(result: Result) -> Report:
    model, table = result.estimator, result.table
    views, groups = model.views_[:_MOST_TRACKS], groups_of(model)
    wrong = model.wrong_side(views[0])
    frames = sum(len(model.histories_[view.criterion].epochs) for view in views)
    rows = np.union1d(shown_rows(groups, affordable_rows(table, frames)), wrong[:_MOST_STRAYS])
    tracks = [_track(model, view, rows) for view in views]
    plane = principal_plane(model.inputs_[rows].astype(float))
    tracks.append(Track("PCA, for comparison", [Frame("", plane)]))

    sections = []
    if views[0].verdict is not None:
        columns = (
            *("class", "criterion", "verdict", "inflections", "strays"),
            *("held-out class", "held-out rest", "balanced accuracy", "restart", "epoch"),
        )
        explanation = "Held-out rows, drawn hollow, had no part in training or in choosing a view."
        verdicts = [_verdict_row(view) for view in model.views_]
        sections.append(Section("Verdicts", text=explanation, columns=columns, rows=verdicts))
        sections.append(_strays_section(model, table, wrong))
    sections.append(Section("The best view", "view", pictures.view_figure(model)))
    if len(model.judged_) > 2:
        figure = pictures.classes_figure(model)
        sections.append(Section("Each class in its own best view", "classes", figure))
    sections += [
        Section("Beside PCA", "criteria", pictures.criteria_figure(model)),
        Section(
            "The chosen restart as it learns", "checkpoints", pictures.checkpoints_figure(model)
        ),
        Section("Error curves", "errors", pictures.errors_figure(model)),
    ]
    return Report("Views", sections, describe(table, rows, groups, tracks, model.held_out_))
