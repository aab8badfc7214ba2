"""The latest finished run: its findings, its pictures, and what can be taken away."""

from nicegui import ui

from neuroplane.methods.segments.analysis import SegmentsResult

from .answer import show_answer
from .limits import limits_explorer
from .session import Session
from .widgets import download


class ResultsTab:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._body = ui.column().classes("w-full")
        self.refresh()

    def refresh(self) -> None:
        self._body.clear()
        latest = self._session.runs.finished
        with self._body:
            if latest is None or (result := latest.result) is None:
                ui.label("Nothing yet. Start a run under Train.").classes("text-gray-600")
                return
            if isinstance(result, SegmentsResult):
                limits_explorer(result)
                return
            with ui.row():
                download("Download the report", latest.folder.path / "report.html")
                download("Save the model", latest.folder.path / "model.npz")
                download("Download points.csv", latest.folder.path / "points.csv")
            show_answer(result, latest.folder)
