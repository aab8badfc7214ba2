"""The parts of a result that can be handled: points and units to select, and limits to move."""

import html
import shlex
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from nicegui import run, ui

from neuroplane_reference.formats import Floats, Indices

from ..cli.commands.common import Finished, numbered
from ..data.classes import Classes
from ..data.tables import Table
from ..methods.segments.limits import meeting, parse_limits
from ..methods.views.readability import Curve
from ..output.pictures.scatter import Group, class_groups, shown_rows
from ..output.pictures.segments import segments_figure
from ..output.pictures.views import groups_of
from ..output.report.explorer import MOST_ROWS, SYMBOLS
from .widgets import command_box, picture, rendered, rows_table, show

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
    shown, traces = shown_rows(groups, MOST_ROWS), []
    for group in groups:
        rows = shown[group.rows[shown]]
        symbols = np.where(False if hollow is None else hollow[rows], "-open", "").tolist() or ""
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                # Plotly reads some tags in its labels.
                "name": html.escape(group.name, quote=False),
                "text": [html.escape(table.name_of(row), quote=False) for row in rows],
                "hoverinfo": "text+name",
                "x": points[rows, 0].tolist(),
                "y": points[rows, 1].tolist(),
                "customdata": rows.tolist(),
                "marker": {
                    "color": group.colour,
                    "symbol": [
                        SYMBOLS[group.marker] + end for end in np.broadcast_to(symbols, len(rows))
                    ],
                },
            }
        )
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


def view_explorer(finished: Finished) -> None:
    model, table = finished.estimator, finished.table
    chosen, groups = model.views_[0], groups_of(model)
    history = model.histories_[chosen.criterion]
    points = model.embedding_.copy()

    def figure() -> dict[str, Any]:
        view = model.view_at(
            chosen.criterion, int(checkpoint.value), int(restart.value), chosen.class_name
        )
        is_chosen = (view.epoch, view.restart) == (chosen.epoch, chosen.restart)
        caption.set_text(
            f"Epoch {view.epoch:,}, restart {view.restart}: {view.readability}"
            + " (chosen)" * is_chosen
        )
        points[:] = view.place(model.inputs_)
        outline = chosen.curve.near_view() if is_chosen and chosen.curve else []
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


def projection_explorer(finished: Finished) -> None:
    table = finished.table
    projected = finished.estimator.transform(table.features)
    points = projected[:, [0, 1 % projected.shape[1]]]
    traces = _point_traces(table, points, class_groups(Classes.of(table.labels, len(table))))
    _selectable(
        _figure(traces), table, _POINTS_HINT, lambda selection: _enclosed(points, selection)
    )


def map_explorer(finished: Finished) -> None:
    model = finished.estimator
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
        finished.table,
        hint,
        lambda selection: np.flatnonzero(np.isin(model.winners_, selection["ids"])),
    )


def segments_explorer(finished: Finished, words: list[str]) -> None:
    table = finished.table
    values, responses = pd.concat([table.features, table.targets], axis=1), list(table.targets)
    sliders: dict[str, Any] = {}

    def wanted() -> list[str]:
        texts = []
        for name, slider in sliders.items():
            low, high = slider.value["min"], slider.value["max"]
            step = slider.props["step"]
            texts += [f"{name}>={low:.6g}"] * (low > slider.props["min"] + step / 2)
            texts += [f"{name}<={high:.6g}"] * (high < slider.props["max"] - step / 2)
        return texts

    async def update() -> None:
        texts = wanted()
        limits = parse_limits(texts, list(values))
        below.clear()
        with below:
            rows_table(numbered(values)[meeting(limits, values)], "feasible row", "feasible.csv")
            command_box(shlex.join(["neuroplane", *words, *(f"--where={text}" for text in texts)]))
        source = await run.io_bound(
            rendered, lambda: segments_figure(values, responses[0], False, limits, None)
        )
        if source and texts == wanted():
            show(circles, source)

    with ui.row().classes("w-full gap-x-10"):
        for name in responses:
            low, high = float(values[name].min()), float(values[name].max())
            with ui.column().classes("w-64 gap-0"):
                ui.label(f"Limits on {name}")
                slider = ui.range(
                    min=low, max=high, step=(high - low) / 200 or 1, value={"min": low, "max": high}
                )
                sliders[name] = (
                    slider.props("label switch-label-side").classes("limit").on("change", update)
                )
    circles = picture("data:,", "segments max-h-[400px]")
    below = ui.column().classes("w-full")
    ui.timer(0, update, once=True)
