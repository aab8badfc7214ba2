"""Any result, as its report shows it."""

from nicegui import ui

from neuroplane.methods.result import Result
from neuroplane.output.folder import Folder

from .explorers import explore
from .widgets import command_box, data_url, picture


def show_answer(result: Result, folder: Folder) -> None:
    """`folder` is where the result was written."""
    with ui.column().classes("findings gap-1"):
        for finding in result.findings:
            ui.label(finding)
    if result.model is not None:
        explore(result.estimator, result.table)
    command_box(result.command)
    ui.label(f"weights_sha256 {result.record['weights_sha256']}").classes(
        "digest text-xs text-gray-600"
    )
    with ui.row().classes("w-full items-start"):
        for name in folder.pictures:
            png = (folder.path / f"{name}.png").read_bytes()
            picture(data_url(png), "max-h-[520px] object-contain")
