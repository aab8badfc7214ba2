"""The report of a bottleneck view."""

import numpy as np

from neuroplane.data.principal import principal_plane
from neuroplane.data.tables import Table
from neuroplane.methods.views.estimator import BottleneckView
from neuroplane.methods.views.view import View
from neuroplane.wording import count, listing
from neuroplane_reference.formats import Indices

from ..pictures.scatter import shown_rows
from ..pictures.views import groups_of
from .explorer import Frame, Track, affordable_rows, describe
from .page import Report, Section

_MOST_TRACKS = 32
_MOST_STRAYS = 300
_MOST_SENTENCES = 4


def findings(model: BottleneckView) -> list[str]:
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


def _track(model: BottleneckView, chosen: View, rows: Indices) -> Track:
    epochs = model.histories_[chosen.criterion].epochs
    frames = []
    for checkpoint, epoch in enumerate(epochs):
        view = model.view_at(chosen.criterion, checkpoint, chosen.restart, chosen.class_name)
        view = chosen if epoch == chosen.epoch else view
        caption = f"epoch {epoch:,}: {view.readability}" + (" (chosen)" if view is chosen else "")
        frames.append(
            Frame(
                caption,
                view.place(model.inputs_[rows]),
                view.curve.near_view() if view.curve else None,
            )
        )
    name = (
        f"{chosen.class_name}, {chosen.criterion}: {chosen.verdict}"
        if chosen.verdict
        else chosen.criterion
    )
    return Track(name, frames, epochs.index(chosen.epoch))


def _verdict_row(view: View) -> list[object]:
    trial, accuracy = view.trial, view.trial and view.trial.balanced_accuracy
    return [
        *(view.class_name, view.criterion, view.verdict),
        *("no curve" if view.inflections is None else view.inflections, view.strays),
        *(
            (
                f"{trial.class_right} of {trial.class_rows}",
                f"{trial.rest_right} of {trial.rest_rows}",
            )
            if trial
            else ("–", "–")
        ),
        "–" if accuracy is None else f"{accuracy:.3f}",
        *(view.restart, view.epoch),
    ]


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
    return Section("Stray rows", text, columns=("row", "class", "used as"), rows=rows)


def view_report(model: BottleneckView, table: Table, pictures: list[str]) -> Report:
    views, groups = model.views_[:_MOST_TRACKS], groups_of(model)
    wrong = model.wrong_side(views[0])
    frames = sum(len(model.histories_[view.criterion].epochs) for view in views)
    rows = np.union1d(shown_rows(groups, affordable_rows(table, frames)), wrong[:_MOST_STRAYS])
    tracks = [_track(model, view, rows) for view in views]
    tracks.append(
        Track(
            "PCA, for comparison", [Frame("", principal_plane(model.inputs_[rows].astype(float)))]
        )
    )

    sections = []
    if views[0].verdict is not None:
        columns = (
            *("class", "criterion", "verdict", "inflections", "strays"),
            *("held-out class", "held-out rest", "balanced accuracy", "restart", "epoch"),
        )
        explanation = "Held-out rows, drawn hollow, had no part in training or in choosing a view."
        sections += [
            Section(
                "Verdicts",
                explanation,
                columns=columns,
                rows=[_verdict_row(v) for v in model.views_],
            ),
            _strays_section(model, table, wrong),
        ]
    headings = {
        "view": "The best view",
        "classes": "Each class in its own best view",
        "criteria": "Beside PCA",
        "checkpoints": "The chosen restart as it learns",
        "errors": "Error curves",
    }
    sections += [Section(headings[name], picture=name) for name in pictures]
    explorer = describe(table, rows, groups, tracks, model.held_out_)
    return Report(f"Views of {table.columns.title}", findings(model), sections, explorer)
