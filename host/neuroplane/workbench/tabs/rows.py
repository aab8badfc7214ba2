"""A list of rows, and the button that takes them away."""

import pandas as pd
from nicegui import run, ui

from neuroplane.output.folder import csv_text
from neuroplane.output.page.listing import column_texts
from neuroplane.wording import count, isolated_name
from neuroplane.workbench.widgets import button

EXPORT = "Export these rows"
_LISTED_ROWS, _LISTED_COLUMNS = 500, 40


async def export(rows: pd.DataFrame, file_name: str) -> None:
    ui.download.content(await run.io_bound(csv_text, rows) or "", file_name)


def rows_export(rows: pd.DataFrame, noun: str, file_name: str, label: str = EXPORT) -> None:
    with ui.row().classes("items-center"):
        ui.label(count(len(rows), noun)).classes("font-medium row-count")
        button(label, lambda: export(rows, file_name))


def rows_table(rows: pd.DataFrame) -> None:
    shown = rows.iloc[:_LISTED_ROWS, :_LISTED_COLUMNS]
    cells = {f"c{n}": column_texts(column) for n, (_, column) in enumerate(shown.items())}
    ui.table(
        columns=[
            {"name": field, "field": field, "label": isolated_name(name), "align": "left"}
            for field, name in zip(cells, shown, strict=True)
        ],
        rows=pd.DataFrame(cells).map(isolated_name).to_dict("records"),
        row_key="c0",
        pagination=10,
    ).props("dense flat bordered").classes("w-full")
    if shown.shape != rows.shape:
        ui.label(
            f"Listed: the first {count(len(shown), 'row')} and "
            f"{count(shown.shape[1], 'column')}. The export has them all."
        ).classes("text-gray-600")
