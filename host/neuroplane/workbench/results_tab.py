"""The latest finished run: its findings, its pictures, and what can be taken away."""

import json

from nicegui import ui

from ..cli.commands.common import Finished
from . import explorers
from .session import Session
from .widgets import command_box, data_url, download, picture

_EXPLORERS = {
    "view": explorers.view_explorer,
    "som": explorers.map_explorer,
    "project": explorers.projection_explorer,
}


def show_findings(finished: Finished) -> dict[str, object]:
    result = json.loads((finished.folder.destination / "result.json").read_text("utf-8"))
    with ui.column().classes("findings gap-1"):
        for finding in result["findings"]:
            ui.label(finding)
    return dict(result)


def show_pictures(finished: Finished) -> None:
    with ui.row().classes("w-full items-start"):
        for name in finished.folder.picture_names:
            picture(
                data_url((finished.folder.destination / f"{name}.png").read_bytes()),
                "max-h-[520px] object-contain",
            )


class ResultsTab:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._body = ui.column().classes("w-full")
        self.refresh()

    def refresh(self) -> None:
        self._body.clear()
        latest = self._session.result
        with self._body:
            if latest is None or latest.finished is None:
                ui.label("Nothing yet. Start a run under Train.").classes("text-gray-600")
                return
            finished, folder = latest.finished, latest.finished.folder.destination
            if latest.method == "segments":
                explorers.segments_explorer(finished, latest.words)
                return
            result = show_findings(finished)
            with ui.row():
                download("Download the report", folder / "report.html")
                download("Save the model", folder / "model.npz")
                download("Download points.csv", folder / "points.csv")
            if latest.method in _EXPLORERS:
                _EXPLORERS[latest.method](finished)
            command_box(latest.command)
            ui.label(f"weights_sha256 {result['weights_sha256']}").classes(
                "digest text-xs text-gray-600"
            )
            show_pictures(finished)
