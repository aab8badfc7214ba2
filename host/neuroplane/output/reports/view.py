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
from neuroplane_reference.formats import Indices

_MOST_TRACKS = 32
_MOST_STRAYS, _STRAYS_OF_A_CLASS = 300, 20
_USES = "training", "held out"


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
    judged = view.class_name, view.criterion, view.verdict, ", ".join(view.columns[:3]) or "–"
    return [*judged, *found, *held, view.restart, view.epoch]


def _strays_section(model: BottleneckView, table: Table) -> Section:
    assert table.labels is not None
    strays = {view.class_name: model.stray_rows(view) for view in model.class_views()}
    most = max(_MOST_STRAYS // len(strays), _STRAYS_OF_A_CLASS)
    rows = [
        (name, table.name_of(row), table.labels[row], _USES[int(model.held_out_[row])])
        for name, wrong in strays.items()
        for row in wrong[:most]
    ]
    text = "The rows on the wrong side of each class's curve." if rows else "There are none."
    if len(rows) < sum(map(len, strays.values())):
        text += f" These are the first {most} of each; strays.csv has them all."
    columns = "in the view of", "row", "class", "used as"
    return Section("Stray rows", text=text, columns=columns, rows=rows)


def _columns_section(views: list[View]) -> Section:
    text = (
        "Each column's share in carrying other rows across the class's curve. "
        "Columns that say the same thing share the credit."
    )
    if len(views) > pictures.MOST_BAR_PANELS:
        text += f" These are the first {pictures.MOST_BAR_PANELS}; result.json has them all."
    return Section("What sets each class apart", "columns", pictures.columns_figure(views), text)


def report(result: Result) -> Report:
    model, table = result.estimator, result.table
    views, groups = model.views_[:_MOST_TRACKS], groups_of(model)
    wrong = model.stray_rows(views[0])
    frames = sum(len(model.histories_[view.criterion].epochs) for view in views)
    rows = np.union1d(shown_rows(groups, affordable_rows(table, frames)), wrong[:_MOST_STRAYS])
    tracks = [_track(model, view, rows) for view in views]
    plane = principal_plane(model.inputs_[rows].astype(float))
    tracks.append(Track("PCA, for comparison", [Frame("", plane)]))

    sections = []
    if views[0].verdict is not None:
        columns = (
            *("class", "criterion", "verdict", "leading columns", "inflections", "strays"),
            *("held-out class", "held-out rest", "balanced accuracy", "restart", "epoch"),
        )
        explanation = "Held-out rows, drawn hollow, had no part in training or in choosing a view."
        verdicts = [_verdict_row(view) for view in model.views_]
        sections.append(Section("Verdicts", text=explanation, columns=columns, rows=verdicts))
    sections.append(Section("The best view", "view", pictures.view_figure(model)))
    if len(model.judged_) > 2:
        figure = pictures.classes_figure(model)
        sections.append(Section("Each class in its own best view", "classes", figure))
    if explained := [view for view in model.class_views() if view.column_shares]:
        sections.append(_columns_section(explained))
    if views[0].verdict is not None:
        sections.append(_strays_section(model, table))
    sections += [
        Section("Beside PCA", "criteria", pictures.criteria_figure(model)),
        Section(
            "The chosen restart as it learns", "checkpoints", pictures.checkpoints_figure(model)
        ),
        Section("Error curves", "errors", pictures.errors_figure(model)),
    ]
    return Report("Views", sections, describe(table, rows, groups, tracks, model.held_out_))
