"""A finished run: what it was, what it found, and what can be taken away."""

from collections.abc import Callable
from functools import partial

from nicegui import run, ui

from neuroplane.errors import InputError
from neuroplane.wording import isolated, listing
from neuroplane.workbench.language import on_page
from neuroplane.workbench.running.history import Finished
from neuroplane.workbench.session import Session
from neuroplane.workbench.widgets import Banner, button, command_box, copy_button

from .answer import show_answer
from .segments import SegmentsView, findings_list

_FOLLOW_SECONDS = 0.25
_BUTTONS = {
    "report.html": "Download the report",
    "model.npz": "Save the model",
    "points.csv": "Download points.csv",
    "predictions.csv": "Download the tested predictions",
}


def _name(finished: Finished) -> str:
    return isolated(f"{finished.order.name}, on {finished.order.table}")


def _details(finished: Finished) -> list[str]:
    order, seconds = finished.order, (finished.ended - finished.order.began).total_seconds()
    # The settings of circle segments go on changing, and stand in their controls.
    settings = " Default settings." if finished.exploration is None else ""
    if finished.settings:
        settings = f" Settings: {listing(finished.settings, 30)}."
    return [
        f"{finished.table_line}.",
        *([f"Searches the model {order.searched.title}."] if order.searched else []),
        f"Started at {order.began:%H:%M:%S} on {order.device}; took {seconds:,.1f} s.{settings}",
        *finished.warnings,
    ]


class ResultsTab:
    def __init__(self, session: Session, banner: Banner, tabs: ui.tabs) -> None:
        self._session, self._banner, self._tabs = session, banner, tabs
        self._shown: Finished | None = None
        self._listed: list[Finished] = []
        self._empty = ui.label("Nothing yet. Start a run under Train.").classes("text-gray-600")
        with ui.column().classes("run-head w-full gap-2") as self._head:
            with ui.row().classes("w-full items-start justify-between gap-2"):
                self._about = ui.column().classes("run gap-0 min-w-0 flex-[1_1_24rem]")
                self._list = ui.select({}, label="Show run", on_change=self._chosen)
                self._list.props("dense outlined options-dense").classes("w-full sm:w-80 no-print")
            self._changed = ui.label("The table under Data has changed since this run.")
            self._changed.classes("table-changed outdated w-full")
            self._newer = ui.label().classes("newer-run no-print outdated w-full")
            self._buttons = ui.row().classes("items-center gap-2 no-print")
        self._head.set_visibility(False)
        self._body = ui.column().classes("w-full")
        self._use: ui.button | None = None
        tabs.on_value_change(lambda: self._follow(arriving=True))
        ui.timer(_FOLLOW_SECONDS, self._follow)

    def _follow(self, arriving: bool = False) -> None:
        """A run that finishes does not push aside the one that is being read."""
        session, finished = self._session, self._session.runs.finished
        if self._tabs.value != "Results" or not finished:
            return
        if finished is not self._listed:
            self._listed = finished
            self._list.set_options({each.order.number: _name(each) for each in finished[::-1]})
            self._list.set_visibility(len(finished) > 1)
            if arriving or self._shown is None:
                self._show(finished[-1])
            else:
                number = finished[-1].order.number
                self._newer.set_text(f"Run {number} has finished. Choose it under “Show run”.")
                self._newer.set_visibility(True)
        assert self._shown is not None
        revision = session.draft.revision if session.draft is not None else None
        self._changed.set_visibility(revision != self._shown.order.revision)
        if self._use is not None and self._shown.model is not None:
            in_use = session.model == self._shown.model.path
            self._use.set_text("Predict uses this model" if in_use else "Use this model")
            self._use.set_enabled(not in_use)

    def _chosen(self) -> None:
        for finished in self._listed:
            if finished.order.number == self._list.value and finished is not self._shown:
                self._show(finished)
                self._follow()

    def _show(self, finished: Finished) -> None:
        self._shown = finished
        self._list.set_value(finished.order.number)
        for element in (self._empty, self._newer, self._head):
            element.set_visibility(element is self._head)
        with self._about.clear():
            ui.label(finished.order.name).classes("text-lg font-medium")
            for line in _details(finished):
                ui.label(on_page(line)).classes("text-gray-700")
        with self._buttons.clear():
            self._add_buttons(finished)
        with self._body.clear():
            if finished.exploration is not None:
                SegmentsView(finished.exploration, self._banner)
            elif finished.result is not None and finished.folder is not None:
                show_answer(finished.result, finished.folder)
            else:
                findings_list(finished.findings)
                ui.label(
                    "To save memory, only the latest runs keep their plots. "
                    "The report has all of this one, as it was when it finished."
                ).classes("released text-gray-600")
                command_box(finished.command)
                copy_button(finished.command)

    def _add_buttons(self, finished: Finished) -> None:
        def fetch(name: str) -> Callable[[], object]:
            return partial(self._banner.guarding(self._download), finished, name)

        names = {path.name for path in finished.path.glob("[!.]*")}
        # A model's points.csv is of rows that it has learnt, and is not what the page draws.
        offered = names - {"points.csv"} if "predictions.csv" in names else names
        for name, label in _BUTTONS.items():
            if name in offered:
                button(label, fetch(name), main=name == "report.html")
        if finished.exploration is not None:
            names |= {"contour.png", "contour.svg"}
        files = ui.dropdown_button("All files", auto_close=True)
        with files.props('no-caps outline toggle-aria-label="All files"'):
            for name in sorted(names, key=lambda name: (name.rpartition(".")[2], name)):
                ui.item(name, on_click=fetch(name)).props("dense")
        self._use = None
        if model := finished.model:
            self._use = button("", lambda: self._session.use_model(model.path, model.title))

    async def _download(self, finished: Finished, name: str) -> None:
        exploration = finished.exploration
        path = ((await exploration.folder()).path if exploration else finished.path) / name
        if exploration and not path.exists():
            raise InputError("there is no such picture for these limits")
        if (content := await run.io_bound(path.read_bytes)) is not None:
            ui.download.content(content, name)
