"""The `view` analysis."""

import numpy as np
import pandas as pd

from neuroplane.data.tables import Table
from neuroplane.devices import Device
from neuroplane.methods.result import Detail, Result, numbered
from neuroplane.methods.storage import Model
from neuroplane.wording import count, listing

from .estimator import BottleneckView
from .settings import ViewSettings
from .verdicts import SUMMARIES, TOO_FEW_ROWS
from .view import View

_MOST_SENTENCES = 4
_MOST_EXPLAINED = 12
_COLUMNS_NAMED = 3
_CLASSES_NAMED = 2
_STRAYS_NAMED = 5


def source_columns(table: Table) -> list[str]:
    return [feature.column for feature in table.encoding for _ in feature.names]


def run(table: Table, settings: ViewSettings, device: Device) -> Result:
    model = BottleneckView.of(settings, device)
    model.fit(table.features, table.labels, table.specimens, source_columns(table))
    x, y = model.embedding_.T
    frames = {"points": numbered({"x": x, "y": y, "held_out": model.held_out_.astype(int)}, table)}
    if table.labels is not None:
        frames["strays"] = pd.concat(
            [_strays(model, view, table) for view in model.class_views()], ignore_index=True
        )
    values = {"views": [view.record() for view in model.views_]}
    saved = Model.trained_on(table, model)
    return Result(table, settings, _findings(model, table), values, frames, model, saved)


def _strays(model: BottleneckView, view: View, table: Table) -> pd.DataFrame:
    assert table.labels is not None
    rows = model.stray_rows(view)
    return pd.DataFrame(
        {
            "row": rows + 1,
            "name": "" if table.row_names is None else table.row_names[rows].tolist(),
            "class": table.labels[rows],
            "held_out": model.held_out_[rows].astype(int),
            "view_class": np.full(len(rows), view.class_name, object),
        }
    )


def _details(model: BottleneckView, view: View, table: Table) -> list[str]:
    """Its columns and, if the curve is worth anything, the rows that break it."""
    details, rows = [], model.stray_rows(view)
    if view.column_shares:
        named = ", ".join(map(str, view.column_shares[:_COLUMNS_NAMED]))
        degree = "most" if view.confirmed or view.separated else "in part"
        details.append(f"Set apart {degree} by {named}.")
    if len(rows) and (view.confirmed or len(rows) <= _STRAYS_NAMED):
        details.append(f"Strays: {listing([table.name_of(row) for row in rows], _STRAYS_NAMED)}.")
    return details


def _overview(views: list[View]) -> str:
    """The verdicts on several classes, in one sentence."""
    parts = []
    for verdict, (one, several) in SUMMARIES.items():
        names = [f"“{view.class_name}”" for view in views if view.verdict == verdict]
        if len(names) == len(views):
            return f"{'Both' if len(views) == 2 else f'All {len(views)}'} classes {several}."
        if names:
            named = len(names) <= _CLASSES_NAMED and sum(map(len, names)) <= 30 * _CLASSES_NAMED
            who = " and ".join(names) if named else str(len(names))
            parts.append(f"{who} {one if len(names) == 1 else several}")
    return f"Of {count(len(views), 'class', 'classes')}, {'; '.join(parts)}."


def _findings(model: BottleneckView, table: Table) -> list[str]:
    views = model.views_
    several = len(model.histories_) > 1

    def in_full(view: View) -> str:
        prefix = [f"{view.criterion}:"] if several else []
        return " ".join([*prefix, view.sentence(), *_details(model, view, table)])

    if len(views) <= _MOST_SENTENCES or views[0].verdict is None:
        lines = [in_full(view) for view in views]
    else:
        by_verdict: dict[str | None, list[str]] = {}
        for view in views:
            by_verdict.setdefault(view.verdict, []).append(
                f"{view.class_name} ({view.criterion})" if several else view.class_name
            )
        lines = [
            in_full(views[0]),
            *(f"{verdict}: {listing(names, 30)}." for verdict, names in by_verdict.items()),
            *(
                " ".join([f"Class “{view.class_name}”:", *_details(model, view, table)])
                for view in model.class_views()[1:_MOST_EXPLAINED]
                if view.confirmed and view.column_shares
            ),
        ]
    if len(model.judged_) > 1:
        lines = [*map(Detail, lines), _overview(model.class_views())]
    else:
        lines[1:] = map(Detail, lines[1:])
    doubtful = (v for v in model.class_views() if not v.confirmed and v.verdict != TOO_FEW_ROWS)
    if len(model.judged_) > _MOST_SENTENCES and any(view.strays for view in doubtful):
        lines.append("A class often separates better when it is trained alone, with --class.")
    return lines
