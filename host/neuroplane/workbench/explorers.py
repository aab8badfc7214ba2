"""The parts of a result that can be handled: points and units to select."""

from collections.abc import Callable
from functools import singledispatch
from typing import Any

import numpy as np
import pandas as pd
from nicegui import ui

from neuroplane.data.tables import Table
from neuroplane.methods.maps.estimator import SelfOrganizingMap
from neuroplane.methods.projections.estimator import Projection
from neuroplane.methods.views.estimator import BottleneckView
from neuroplane.methods.views.readability import Curve
from neuroplane.output.page.explorer import MOST_ROWS, point_traces
from neuroplane.output.pictures.scatter import Group, label_groups, shown_rows
from neuroplane.output.pictures.views import groups_of
from neuroplane_reference.formats import Floats, Indices

from .rows import rows_table

_LAYOUT = {
    "margin": {"t": 25, "r": 10, "b": 30, "l": 45},
    "dragmode": "select",
    "hovermode": "closest",
}
_CONFIG = {
    "displaylogo": False,
    "modeBarButtonsToRemove": ["sendDataToCloud", "sendChartToCloud", "autoScale2d"],
    # A responsive plot raises an error when its tab is hidden.
    "responsive": False,
}


def _figure(traces: list[dict[str, Any]], **layout: Any) -> dict[str, Any]:
    return {"data": traces, "layout": _LAYOUT | layout, "config": _CONFIG}


def _selectable(
    figure: dict[str, Any], table: Table, hint: str, rows_of: Callable[[Any], Indices]
) -> Any:
    """A plot, with the rows of whatever is selected in it listed beside it."""

    def selected(event: Any) -> None:
        rows = rows_of(event.args)
        source = pd.DataFrame(
            table.columns.layout.body.cells[rows].astype(object), columns=table.columns.names
        )
        source.insert(0, "row", rows + 1, allow_duplicates=True)
        listing.clear()
        with listing:
            rows_table(source, "selected row", "selected.csv")

    with ui.row().classes("w-full no-wrap items-start"):
        plot = ui.plotly(figure).classes("w-3/5 h-[430px] shrink-0")
        with ui.column().classes("grow min-w-0") as listing:
            ui.label(hint).classes("text-gray-600")
    # Only the outline and the ids: Plotly's own event holds every point's whole trace.
    summary = (
        "(e) => e && "
        "emit({ids: e.points.map((p) => p.customdata), box: e.range, lasso: e.lassoPoints})"
    )
    for event in ("plotly_selected", "plotly_click"):
        plot.on(event, selected, js_handler=summary)
    return plot


def _point_traces(
    table: Table, points: Floats, groups: list[Group], hollow: np.ndarray | None = None
) -> list[dict[str, Any]]:
    rows = shown_rows(groups, MOST_ROWS)
    traces = point_traces(table, rows, groups, hollow)
    for trace in traces:
        own = rows[trace["customdata"]]
        trace |= {
            "x": points[own, 0].tolist(),
            "y": points[own, 1].tolist(),
            "customdata": own.tolist(),
        }
    return traces


def _enclosed(points: Floats, selection: dict[str, Any]) -> Indices:
    """By the outline, since a large table is only partly drawn."""
    if box := selection.get("box"):
        low, high = np.sort([box["x"], box["y"]]).T
        return np.flatnonzero(((points >= low) & (points <= high)).all(axis=1))
    if lasso := selection.get("lasso"):
        return np.flatnonzero(
            Curve(np.column_stack([lasso["x"], lasso["y"]]), True).on_class_side(points)
        )
    return np.array(selection["ids"], np.int64)


_POINTS_HINT = "Drag over points, or click one, to list their rows."


@singledispatch
def explore(model: Any, table: Table) -> None:
    """Adds the estimator's interactive plot, if it has one."""


@explore.register
def _view(model: BottleneckView, table: Table) -> None:
    chosen, groups = model.views_[0], groups_of(model)
    history = model.histories_[chosen.criterion]
    points = model.embedding_.copy()

    def figure() -> dict[str, Any]:
        view = model.checkpoint_views(chosen, int(restart.value))[int(checkpoint.value)]
        caption.set_text(
            f"Epoch {view.epoch:,}, restart {view.restart}: {view.readability}"
            + " (chosen)" * (view is chosen)
        )
        points[:] = view.place(model.inputs_)
        outline = view.curve.near_view() if view.curve else np.empty((0, 2))
        shapes = (
            [{"type": "path", "path": "M" + "L".join(f"{x},{y}" for x, y in outline) + "Z"}]
            if len(outline)
            else []
        )
        low, high = points.min(axis=0) - 0.05, points.max(axis=0) + 0.05
        axes = {
            f"{name}axis": {"range": [low[n], high[n]], "zeroline": False}
            for n, name in enumerate("xy")
        }
        return _figure(_point_traces(table, points, groups, model.held_out_), shapes=shapes, **axes)

    with ui.row().classes("w-full items-center"):
        ui.label("Epoch")
        checkpoint = ui.slider(
            min=0, max=len(history.epochs) - 1, value=history.epochs.index(chosen.epoch)
        ).classes("w-52 epoch")
        ui.label("Restart")
        restart = ui.slider(min=0, max=len(history.weights[0]) - 1, value=chosen.restart).classes(
            "w-52 restart"
        )
        caption = ui.label().classes("caption")
    plot = _selectable(
        figure(), table, _POINTS_HINT, lambda selection: _enclosed(points, selection)
    )
    for slider in (checkpoint, restart):
        slider.on_value_change(lambda: plot.update_figure(figure()))


@explore.register
def _projection(model: Projection, table: Table) -> None:
    projected = model.transform(table.features)
    points = projected[:, [0, 1 % projected.shape[1]]]
    traces = _point_traces(table, points, label_groups(table))
    _selectable(
        _figure(traces), table, _POINTS_HINT, lambda selection: _enclosed(points, selection)
    )


@explore.register
def _map(model: SelfOrganizingMap, table: Table) -> None:
    grid, (x, y) = model.grid_, model.grid_.coordinates.T
    marker = {
        "symbol": "hexagon" if grid.hexagonal else "square",
        "size": 330 / max(grid.rows, grid.columns / 1.6),
        "color": model.u_matrix_.ravel().tolist(),
        "colorscale": [[0, "#F4F6F8"], [1, "#222222"]],
        "colorbar": {"title": {"text": "U-matrix"}, "thickness": 12},
        "line": {"width": 0.5, "color": "#BBBBBB"},
    }
    texts = [
        f"unit {row}, {column}: {hits} rows" for (row, column), hits in np.ndenumerate(model.hits_)
    ]
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": x.tolist(),
        "y": y.tolist(),
        "marker": marker,
    }
    trace |= {"text": texts, "hoverinfo": "text", "customdata": list(range(grid.units))}
    axes = {
        "xaxis": {"visible": False},
        "yaxis": {"visible": False, "autorange": "reversed", "scaleanchor": "x"},
    }
    hint = "Drag over units, or click one, to list their rows."
    _selectable(
        _figure([trace], **axes),
        table,
        hint,
        lambda selection: np.flatnonzero(np.isin(model.winners_, selection["ids"])),
    )
