"""Any result, as its report shows it. Rows that are selected in its plot can be taken away."""

import json
from typing import Any

import pandas as pd
from fastapi.responses import Response
from nicegui import app, run, ui

from neuroplane.methods.result import Result, numbered
from neuroplane.output.folder import Folder
from neuroplane.output.page.rendering import plot_script, render, style_sheet
from neuroplane.output.plots.packing import packed_frames
from neuroplane.output.plots.plot import Plot
from neuroplane.wording import count
from neuroplane.workbench.language import on_page
from neuroplane.workbench.widgets import copy_button

from .rows import rows_export, rows_table

_SCRIPT = "/plot.js"
_LOAD_ONCE = (
    "window.plotScript ??= document.head.appendChild("
    f"Object.assign(document.createElement('script'), {{src: '{_SCRIPT}'}})); undefined"
)


@app.get(_SCRIPT)
def _script() -> Response:
    # Stating an encoding keeps NiceGUI from compressing megabytes for the loopback.
    headers = {"content-encoding": "identity"}
    return Response(plot_script(), media_type="text/javascript", headers=headers)


def _follow(plot: Plot, opening: ui.html) -> None:
    listing = ui.column().classes("w-full")
    latest: Any = None

    async def list_rows(event: Any) -> None:
        nonlocal latest
        latest = event
        listing.clear()
        rows = await run.io_bound(plot.selected, event.args["highlighted"], event.args["outlines"])
        if event is not latest or rows is None or not len(rows):
            return
        columns = plot.table.columns
        cells = pd.DataFrame(columns.layout.body.cells[rows].astype(object), columns=columns.names)
        cells = numbered(cells, None).assign(row=rows + 1)
        with listing:
            rows_export(cells, "selected row", "selected.csv")
            if (undrawn := len(rows) - len(event.args["highlighted"])) > 0:
                more = count(undrawn, "row")
                ui.label(f"That includes {more} within the outline that the sample leaves out.")
            rows_table(cells)

    async def show_restart(event: Any) -> None:
        track, restart = event.args["track"], event.args["restart"]
        frames = await run.io_bound(packed_frames, plot, track, restart)
        opening.client.run_javascript(
            f"getHtmlElement({opening.id}).querySelector('neuroplane-plot')"
            f".takeFrames(...{json.dumps([track, restart, frames])})"
        )

    for name, handler in (("plotrows", list_rows), ("plotrestart", show_restart)):
        opening.on(name, handler, js_handler="(event) => emit(event.detail)")


def show_answer(result: Result, folder: Folder) -> None:
    """`folder` is where the result was written."""

    def part(template: str) -> ui.html:
        # The templates escape users' text themselves.
        page = render(template, result, folder, on_page, served=True)
        return ui.html(page, sanitize=False).classes("report w-full")

    with ui.column().classes("result w-full max-w-[1200px] gap-2"):
        ui.html(style_sheet(), tag="style", sanitize=False)
        opening = part("opening.html")
        if (plot := folder.report.plot) is not None:
            ui.run_javascript(_LOAD_ONCE)
            _follow(plot, opening)
        part("sections.html")
        copy_button(result.command)
