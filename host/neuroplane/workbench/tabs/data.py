"""Open a table, see how it was read, give its columns roles, and edit it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from nicegui import run, ui

from neuroplane.data.examples import EXAMPLES
from neuroplane.workbench.editing.draft import Draft
from neuroplane.workbench.editing.source import Source
from neuroplane.workbench.language import on_page
from neuroplane.workbench.session import Session
from neuroplane.workbench.widgets import Banner, button, sentences, upload

from .grid import Grid
from .opener import Opener
from .roles import RoleList

_FOLLOWING_SECONDS = 0.1


class DataTab:
    """Every window follows the session's draft, whichever of them changed it."""

    def __init__(self, session: Session, banner: Banner, go_on: Callable[[], object]) -> None:
        self._session, self._banner = session, banner
        self._shown: Draft | None = None
        self._summarised: Draft | None = None
        self._uses: dict[str, str] = {}
        with ui.row().classes("toolbar no-print"):
            upload("Open a file", "table-upload", banner, lambda *file: self._opener.upload(*file))
            self._examples = ui.select(list(EXAMPLES), label="or an example")
            self._examples.props("dense outlined options-dense").classes("w-44 example")
            self._examples.on_value_change(banner.guarding(lambda e: self._example(e.value)))
            button("Generate 3-sigma data", banner.guarding(lambda: self._example("distributions")))
        self._opener = Opener(session.store, banner, self._use)
        self._welcome = ui.label(
            "Open a table to begin: CSV, text, a workbook, ARFF, Parquet or npy, with one sample "
            "in each row. Nothing leaves this computer."
        ).classes("muted")
        with ui.column().classes("w-full gap-3") as self._body:
            with ui.column().classes("card"):
                with ui.row().classes("w-full items-start no-wrap"):
                    with ui.column().classes("grow min-w-0 gap-1"):
                        self._title = ui.label().classes("heading table-title")
                        self._summary = ui.column().classes("summary gap-0")
                    button("Next: train", go_on, main=True).classes("shrink-0 no-print")
                self._opener.place_options()
            self._editor = ui.element().classes("editor")
        self._body.set_visibility(False)
        self._dialog = ui.dialog()
        self._follow()
        ui.timer(_FOLLOWING_SECONDS, self._follow)
        ui.timer(_FOLLOWING_SECONDS, self._summarise)

    # Opening

    async def _example(self, name: str | None) -> None:
        if name:
            # Emptied, so that it never names a table that is not the open one.
            self._examples.set_value(None)
            await self._opener.open(Source(f"example:{name}"))

    async def _use(self, source: Source) -> None:
        new, agreed = await run.io_bound(Draft.of, source), None
        while new and self._opener.is_latest(source):
            # Another window may have edited more while this one was asking.
            if (losses := self._session.losses(new)) in ([], agreed):
                self._session.adopt(new)
                return self._follow()
            if (answer := await self._ask(source, losses)) is None:
                return None
            if answer == "save":
                await self._save()
            agreed = self._session.losses(new) if answer == "save" else losses

    async def _ask(self, source: Source, losses: list[str]) -> Any:
        draft, dialog = self._session.draft, self._dialog
        assert draft is not None
        again = source.path == draft.source.path
        dialog.clear()
        with dialog, ui.card().classes("question"):
            asked = f"Read {source.title} in this way?" if again else f"Open {source.title}?"
            ui.label(on_page(asked)).classes("heading")
            ui.label(on_page(f"{draft.title} would lose {', '.join(losses)}."))
            with ui.row().classes("w-full justify-end gap-2"):
                button("Cancel", lambda: dialog.submit(None))
                button("Discard and go on", lambda: dialog.submit("discard"))
                if draft.edited:
                    button("Save the table first", lambda: dialog.submit("save"), main=True)
        return await dialog

    # Showing

    def _build(self, draft: Draft) -> None:
        guarding = self._banner.guarding
        with self._editor:
            with ui.column().classes("card"):
                ui.label("Columns").classes("heading")
                self._roles = RoleList().on("assign", guarding(self._assign))
                ui.label(
                    "Features are learnt from. The label holds the classes, and targets are "
                    "predicted. Replicates share a specimen."
                ).classes("muted text-xs")
            with ui.column().classes("card"):
                with ui.row().classes("toolbar"):
                    ui.label("Rows").classes("heading grow")
                    with ui.row().classes("gap-2 no-print"):
                        self._undo = button("Undo", guarding(lambda: self._change(Draft.undo)))
                        self._redo = button("Redo", guarding(lambda: self._change(Draft.redo)))
                        button("Add a row", guarding(self._add))
                        self._delete = button("Delete ticked rows", guarding(self._delete_ticked))
                        self._saver = button("Save the table", guarding(self._save))
                self._grid = Grid(draft, self._count).classes("rows")
                self._grid.on("edit", guarding(self._edit))
                self._grid.on(
                    "undo", guarding(lambda e: self._change(Draft.redo if e.args else Draft.undo))
                )
                with ui.row().classes("toolbar"):
                    self._status = ui.label().classes("listed")
                    self._changes = ui.label().classes("changes grow")
                    with ui.row().classes("gap-1 no-print"):
                        button("Tick all shown", self._grid.tick_listed, flat=True)
                        button("Untick all", lambda: self._grid.set_ticks(set()), flat=True)
                ui.label(
                    "Double-click a cell to edit it. Click a name to sort. Under a name, filter "
                    "by a word, by >5 or 2..7, or by = alone for empty cells. Sorting and "
                    "filtering change only what you see, and not what trains or is saved."
                ).classes("muted text-xs no-print")
                ui.label("Only the rows and columns in view are printed.").classes("print-only")

    def _follow(self) -> None:
        if (draft := self._session.draft) is None or draft is self._shown:
            return
        if self._shown is None:
            self._build(draft)
            self._welcome.set_visibility(False)
            self._body.set_visibility(True)
        if self._shown is None or self._shown.opening != draft.opening:
            self._uses = {}
            self._summary.clear()
            with self._summary:
                ui.label("Looking at the columns…")
        self._shown = draft
        self._opener.show(draft.source)
        self._title.set_text(on_page(draft.title + " (edited)" * draft.edited))
        self._summary.classes("stale")
        self._roles.show(draft, self._uses, stale=True)
        self._grid.show(draft)
        self._changes.set_text(f"Changed: {', '.join(draft.changes)}." * draft.edited)
        for control, steps in ((self._undo, draft.steps), (self._redo, draft.undone)):
            control.set_enabled(bool(steps))
            control.props["title"] = f"{control.text} {steps[-1]}" if steps else ""
            control.update()
        self._count()

    def _count(self) -> None:
        self._status.set_text(self._grid.status())
        self._delete.set_enabled(bool(self._grid.ticked))

    async def _summarise(self) -> None:
        """In the background, and only for the latest of several quick changes."""
        if (draft := self._shown) is None or draft is self._summarised:
            return
        self._summarised = draft
        overview = await run.io_bound(lambda: draft.overview)
        if overview and draft is self._shown:
            self._uses = overview.uses
            self._roles.show(draft, overview.uses, stale=False)
            self._summary.classes(remove="stale").clear()
            with self._summary:
                sentences(overview.lines)
                if overview.problem:
                    ui.label(on_page(overview.problem)).classes("problem").props("role=alert")

    # Changing

    def _change(self, how: Callable[[Draft], Draft], opening: int | None = None) -> None:
        try:
            self._session.change(how, opening or self._grid.draft.opening)
        finally:
            self._follow()

    def _edit(self, event: Any) -> None:
        cell = event.args
        self._change(lambda d: d.edit(cell["row"], cell["column"], cell["text"]), cell["opening"])

    def _assign(self, event: Any) -> None:
        given = event.args
        self._change(lambda d: d.assign(given["columns"], given["role"]), given["opening"])

    def _add(self) -> None:
        self._change(Draft.add_row)
        self._grid.reveal_last()

    def _delete_ticked(self) -> None:
        self._change(lambda draft: draft.delete(self._grid.ticked))
        self._grid.set_ticks(set())

    async def _save(self) -> None:
        assert self._session.draft is not None
        self._saver.props("loading")
        try:
            copy = await run.io_bound(self._session.save, self._session.draft)
        finally:
            self._saver.props(remove="loading")
        if copy:
            with self._editor:
                ui.download.file(Path(copy.read.source))
                if copy.note:
                    ui.notify(on_page(f"Saved {copy.read.title}. {copy.note}"), multi_line=True)
