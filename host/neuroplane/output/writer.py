"""Turns any result into a folder of files."""

from contextlib import AbstractContextManager
from importlib import import_module
from pathlib import Path

from neuroplane.methods.result import Result

from .folder import Folder, file_stem, results_folder
from .page.rendering import render
from .pictures.style import styled


def folder_for(command: str, source: str, out: str | Path | None) -> AbstractContextManager[Folder]:
    """Opens the folder of a result, which may be yet to come."""
    return results_folder(out, f"{command}-{file_stem(source)}")


def fill(folder: Folder, result: Result) -> None:
    folder.inputs = result.inputs
    with styled():
        report = import_module(f".reports.{result.method.command}", __package__).report(result)
        for section in (*report.answer, *report.diagnostics):
            if section.figure is not None:
                folder.picture(section.name, section.figure)
                # The workbench keeps the report, and a figure takes megabytes.
                section.figure = None
    if result.model is not None:
        result.model.save(folder.path / "model.npz")
    for name, frame in result.frames.items():
        folder.csv(name, frame)
    folder.json(result.record)
    folder.report = report
    folder.text("report.html", render("report.html", result, folder))


def write_results(result: Result, out: str | Path | None = None) -> Folder:
    """Writes what the command would, to `out` or to a new folder. Gives that, as its `path`."""
    source = result.table.columns.source
    with folder_for(result.method.command, source, out) as folder:
        fill(folder, result)
    return folder
