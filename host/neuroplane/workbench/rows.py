"""A list of rows that can be taken away."""

import pandas as pd
from nicegui import ui

from neuroplane.output.folder import csv_text
from neuroplane.wording import count

from .widgets import button

_LISTED_ROWS, _LISTED_COLUMNS = 500, 40


def rows_table(rows: pd.DataFrame, noun: str, file_name: str) -> None:
    """Lists the first rows, and offers them all for download."""
    with ui.row().classes("items-center"):
        ui.label(count(len(rows), noun)).classes("font-medium row-count")
        if len(rows):
            button("Export these rows", lambda: ui.download.content(csv_text(rows), file_name))
    if len(rows):
        shown = rows.iloc[:_LISTED_ROWS, :_LISTED_COLUMNS].map(
            lambda cell: f"{cell:.6g}" if isinstance(cell, float) else str(cell)
        )
        ui.table(
            columns=[
                {"name": f"c{n}", "field": f"c{n}", "label": name, "align": "left"}
                for n, name in enumerate(shown)
            ],
            rows=[
                {f"c{n}": cell for n, cell in enumerate(row)} for row in shown.to_numpy().tolist()
            ],
            row_key="c0",
            pagination=10,
        ).props("dense flat bordered").classes("w-full")
        if shown.shape != rows.shape:
            ui.label(
                f"Listed: the first {count(len(shown), 'row')} and "
                f"{count(shown.shape[1], 'column')}. The export has them all."
            ).classes("text-gray-600")
