"""The report of a bottleneck view."""

from dataclasses import replace

import numpy as np
import pandas as pd

from neuroplane.methods.result import Result
from neuroplane.methods.views.estimator import BottleneckView
from neuroplane.methods.views.view import View
from neuroplane.output.page.listing import MOST_ROWS, Listing
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures import views as pictures
from neuroplane.output.plots.views import MOST_TRACKS, views_plot
from neuroplane.wording import abbreviated

_LEADING_COLUMNS = 3


def _verdicts(model: BottleneckView) -> Section:
    columns = list(dict.fromkeys(name for view in model.views_ for name in view.columns))
    short = dict(zip(columns, abbreviated(columns, 40), strict=True))
    rows = []
    for view in model.views_:
        row = {"class": view.class_name, "criterion": view.criterion, "verdict": view.verdict}
        if score := view.holdout_score:
            row["held out: class right"] = f"{score.class_right:,} of {score.class_rows:,}"
            row["held out: others right"] = f"{score.rest_right:,} of {score.rest_rows:,}"
        leading = view.column_shares[:_LEADING_COLUMNS]
        bent = (view.strays or 0) if view.inflections else 0
        row["strays"] = f"{len(model.stray_rows(view)) - bent:,}"
        row["bent round"] = f"{bent:,}" if bent else ""
        row["set apart by"] = ", ".join(each.described(short[each.name]) for each in leading)
        if len(model.histories_) == 1:
            del row["criterion"]
        rows.append(row)
    text = "A stray lies on the wrong side of the class's curve."
    if any(row["bent round"] for row in rows):
        text += " A training row that the curve has to bend round is ringed and listed as one too."
    if model.held_out_.any():
        text += " Held-out rows had no part in training or in choosing a view."
    links = [f"track={index}" for index in range(MOST_TRACKS)]
    return Section("Verdicts", text=text, listing=Listing.of(rows, links=links))


def _origins(views: list[View]) -> Section:
    rows = [
        {
            "class": view.class_name,
            "criterion": view.criterion,
            "restart": view.restart,
            "epoch": view.epoch,
            "in training": view.readability,
            "held-out balanced accuracy": view.record()["heldout_balanced_accuracy"],
        }
        for view in views
    ]
    return Section("Where each view comes from", listing=Listing.of(rows))


def _strays(result: Result) -> Section:
    strays = result.frames["strays"]
    # Where the list is cut, each class keeps its share of it.
    share = MOST_ROWS // max(strays["view_class"].nunique(), 1)
    later = strays.groupby("view_class").cumcount() >= share
    if len(strays) > MOST_ROWS:
        strays = strays.iloc[np.argsort(later, kind="stable")]
    said = pd.DataFrame(
        {
            "class": strays["class"],
            "in the view of": strays["view_class"],
            "used as": np.where(strays["held_out"], "held out", "training"),
        }
    ).set_axis(strays["row"] - 1)
    text = "Each lies on the wrong side of the class's curve, or makes it bend."
    text = text if len(said) else "There are none."
    listing, views = Listing.by_row(said, result.table, "strays.csv"), result.estimator.views_
    tracks = {view.class_name: views.index(view) for view in result.estimator.class_views()}
    links = [
        f"track={tracks[name]}&{link}"
        for name, link in zip(strays["view_class"], listing.links, strict=False)
    ]
    return Section("Strays", text=text, listing=replace(listing, links=links))


def _columns(views: list[View]) -> Section:
    text = (
        "Each column's share in carrying other rows across the class's curve. "
        "Columns that say the same thing share the credit."
    )
    return Section("What sets each class apart", "columns", pictures.columns_figure(views), text)


def report(result: Result) -> Report:
    model = result.estimator
    answer, sections = [], []
    if explained := [view for view in model.class_views() if view.column_shares]:
        sections.append(_columns(explained))
    if model.views_[0].verdict is not None:
        answer.append(_verdicts(model))
        sections += [_strays(result), _origins(model.views_)]
    sections.append(Section("The best view, as a picture", "view", pictures.view_figure(model)))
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
    return Report("Views of", answer, sections, views_plot(model, result.table))
