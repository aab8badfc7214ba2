"""The latest finished run: its findings, its pictures, and what can be taken away."""

from nicegui import ui

from neuroplane.methods.result import Result
from neuroplane.methods.segments.analysis import SegmentsResult
from neuroplane.output.folder import Folder

from .explorers import explore
from .limits import limits_explorer
from .session import Session
from .widgets import command_box, data_url, download, picture


def show_findings(result: Result) -> None:
    with ui.column().classes("findings gap-1"):
        for finding in result.findings:
            ui.label(finding)


def show_pictures(folder: Folder) -> None:
    with ui.row().classes("w-full items-start"):
        for name in folder.pictures:
            png = (folder.path / f"{name}.png").read_bytes()
            picture(data_url(png), "max-h-[520px] object-contain")


class ResultsTab:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._body = ui.column().classes("w-full")
        self.refresh()

    def refresh(self) -> None:
        self._body.clear()
        latest = self._session.finished
        with self._body:
            if latest is None or (result := latest.result) is None:
                ui.label("Nothing yet. Start a run under Train.").classes("text-gray-600")
                return
            if isinstance(result, SegmentsResult):
                limits_explorer(result)
                return
            show_findings(result)
            with ui.row():
                download("Download the report", latest.folder.path / "report.html")
                download("Save the model", latest.folder.path / "model.npz")
                download("Download points.csv", latest.folder.path / "points.csv")
            explore(result.estimator, result.table)
            command_box(result.command)
            ui.label(f"weights_sha256 {result.record['weights_sha256']}").classes(
                "digest text-xs text-gray-600"
            )
            show_pictures(latest.folder)
