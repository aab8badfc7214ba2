"""Open a table, see how it was read, give its columns roles, and edit it."""

from collections.abc import Callable
from typing import Any

from nicegui import run, ui

from neuroplane.data.examples import EXAMPLES
from neuroplane.data.options import ReadOptions
from neuroplane.errors import InputError
from neuroplane.options import options_of

from .draft import ROLES, Draft
from .form import add_fields, filled_in
from .session import Session
from .widgets import Banner, button, upload

_PAGE_ROWS, _PAGE_COLUMNS = 100, 60


class DataTab:
    def __init__(self, session: Session, banner: Banner, go_on: Callable[[], object]) -> None:
        self._session, self._banner, self._go_on = session, banner, go_on
        self._page = 1
        self._reading: dict[str, Any] = {}
        with ui.row().classes("items-center"):
            upload("Open a file", "table-upload", banner, self._uploaded)
            ui.select(
                list(EXAMPLES), label="or an example", on_change=banner.guarding(self._example)
            ).props("dense outlined").classes("w-44 example")
            button(
                "Generate 3-sigma data",
                banner.guarding(lambda: self._open("example:distributions")),
            )
            with (
                ui.dropdown_button("How to read files").props("no-caps flat"),
                ui.column(align_items="stretch").classes("p-4 w-72"),
            ):
                self._reading_options()
        self._body = ui.column().classes("w-full")
        self._refresh()

    def _reading_options(self) -> None:
        add_fields(options_of(ReadOptions), self._reading)
        button(
            "Read the file again", self._banner.guarding(lambda: self._open(self._session.source))
        )

    async def _uploaded(self, name: str, content: bytes) -> None:
        await self._open(str(self._session.keep_upload(name, content)))

    async def _example(self, event: Any) -> None:
        await self._open(f"example:{event.value}")

    async def _open(self, source: str | None) -> None:
        if source is None:
            raise InputError("open a file first")
        options = filled_in(ReadOptions, self._reading)
        await run.io_bound(
            self._session.open, source, None if source.startswith("example:") else options
        )
        self._page = 1
        self._refresh()

    def _refresh(self) -> None:
        self._body.clear()
        draft = self._session.draft
        with self._body:
            if draft is None:
                ui.label("Open a table to begin: CSV, text, xlsx, ARFF, Parquet or npy.").classes(
                    "text-gray-600"
                )
                return
            self._summary = ui.column().classes("summary gap-0")
            with ui.row().classes("w-full no-wrap items-start"):
                with ui.column().classes("w-64 shrink-0 gap-1"):
                    ui.label("Roles of the columns").classes("font-medium")
                    self._roles = ui.column().classes(
                        "w-full gap-1 max-h-[400px] overflow-auto no-wrap"
                    )
                with ui.column().classes("grow min-w-0 gap-1"):
                    ui.label("Rows: double-click a cell to edit it").classes("font-medium")
                    self._rows(draft)
            self._draw_roles(draft)
            self._summarise(draft)

    def _summarise(self, draft: Draft) -> None:
        self._summary.clear()
        try:
            lines = draft.table().summary()
        except InputError as error:
            self._banner.show(str(error))
            lines = []
        with self._summary:
            for line in lines:
                ui.label(line)

    def _draw_roles(self, draft: Draft) -> None:
        def chosen(name: str, role: str) -> None:
            draft.set_role(name, role)
            self._summarise(draft)
            self._draw_roles(draft)

        self._roles.clear()
        with self._roles:
            # The columns with a role first, since a wide table does not show them all.
            for name in sorted(
                _ends(draft.names), key=lambda name: draft.roles[name] == "automatic"
            ):
                change = self._banner.guarding(lambda event, name=name: chosen(name, event.value))
                ui.select(list(ROLES), label=name, value=draft.roles[name], on_change=change).props(
                    "dense outlined options-dense"
                ).classes("w-full")

    def _rows(self, draft: Draft) -> None:
        first = (self._page - 1) * _PAGE_ROWS
        shown = [draft.names.index(name) for name in _ends(draft.names)]
        rows = [
            {"row": first + n + 1, **{f"c{c}": cells[c] for c in shown}}
            for n, cells in enumerate(draft.cells[first : first + _PAGE_ROWS].tolist())
        ]
        columns = [
            {"headerName": draft.names[c], "field": f"c{c}", "editable": True, "minWidth": 120}
            for c in shown
        ]
        grid = ui.aggrid(
            {
                "columnDefs": [{"field": "row", "pinned": "left", "width": 80}, *columns],
                "defaultColDef": {"sortable": False, "cellDataType": False},
                "rowData": rows,
                "rowSelection": {"mode": "multiRow", "headerCheckbox": False},
                "selectionColumnDef": {"pinned": "left"},
                "rowHeight": 28,
                "stopEditingWhenCellsLoseFocus": True,
            },
            theme="balham",
        ).classes("w-full h-[360px]")

        def edited(event: Any) -> None:
            draft.edit(
                event.args["data"]["row"] - 1,
                int(event.args["colId"][1:]),
                event.args.get("newValue") or "",
            )
            rows[event.args["data"]["row"] - 1 - first][event.args["colId"]] = event.args.get(
                "newValue"
            )
            self._summarise(draft)

        async def delete() -> None:
            if not (selected := await grid.get_selected_rows()):
                raise InputError("tick the rows to delete first")
            draft.delete_rows([row["row"] - 1 for row in selected])
            turn_to(self._page)

        def add() -> None:
            draft.add_row()
            turn_to(len(draft.cells))

        def turn_to(page: int) -> None:
            self._page = max(1, min(page, -(-len(draft.cells) // _PAGE_ROWS)))
            self._refresh()

        grid.on("cellValueChanged", self._banner.guarding(edited))
        if rows and not any(draft.cells[first + len(rows) - 1]):
            grid.on(
                "firstDataRendered",
                lambda: grid.run_grid_method("ensureIndexVisible", len(rows) - 1),
            )
        with ui.row().classes("w-full items-center"):
            button("Add a row", self._banner.guarding(add))
            button("Delete ticked rows", self._banner.guarding(delete))
            button("Save the table", lambda: ui.download.content(draft.csv(), draft.file_name))
            pages = -(-len(draft.cells) // _PAGE_ROWS)
            ui.pagination(
                1,
                max(pages, 1),
                direction_links=True,
                value=self._page,
                on_change=lambda event: turn_to(event.value or 1),
            ).props("input")
            ui.space()
            button("Next: train", self._go_on, main=True)
        if len(shown) < len(draft.names):
            ui.label(
                f"Showing the first and last {_PAGE_COLUMNS // 2} of {len(draft.names):,} columns."
            )


def _ends(names: list[str]) -> list[str]:
    return (
        names
        if len(names) <= _PAGE_COLUMNS
        else names[: _PAGE_COLUMNS // 2] + names[-_PAGE_COLUMNS // 2 :]
    )
