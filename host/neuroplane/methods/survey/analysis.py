"""The `survey` analysis: the paper's table, for a list of files."""

import hashlib
import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from neuroplane.data.names import loosely
from neuroplane.data.options import ReadOptions, Roles
from neuroplane.data.tables import Columns, Table, naming, read_table
from neuroplane.data.tables.sources import EXAMPLE_PREFIX
from neuroplane.devices import Device
from neuroplane.devices.workers import LocalWorkers
from neuroplane.errors import InputError
from neuroplane.methods.result import Detail, Result
from neuroplane.methods.views.analysis import source_columns
from neuroplane.methods.views.estimator import BottleneckView
from neuroplane.methods.views.settings import CRITERIA
from neuroplane.methods.views.view import View
from neuroplane.wording import count, printable

from .settings import SurveySettings

_log = logging.getLogger("neuroplane.survey")


@dataclass(frozen=True)
class Entry:
    """A line of the list and, once it is judged, each criterion's best view or else the error."""

    file: str
    target_class: str
    label: str | None
    views: dict[str, View] = field(default_factory=dict)
    weights_sha256: str = ""
    error: str | None = None


@dataclass(eq=False)
class SurveyResult(Result):
    entries: list[Entry]
    criteria: list[str]

    @property
    def inputs(self) -> list[str | Path]:
        folder = Path(self.table.columns.source).parent
        return [*super().inputs, *(folder / entry.file for entry in self.entries)]


def read(settings: SurveySettings, source: str, options: ReadOptions, roles: Roles) -> Table:
    columns = Columns.read(source, replace(options, header=options.header is not False))
    return Table(columns, [], pd.DataFrame(index=range(len(columns))))


def _entries(columns: Columns) -> list[Entry]:
    with naming(columns.source):
        files, classes = (columns[name].cells.tolist() for name in ("file", "class"))
        has_labels = "label" in map(loosely, columns.names)
        labels = columns["label"].cells.tolist() if has_labels else [""] * len(files)
    return [
        Entry(file, name, label or None)
        for file, name, label in zip(files, classes, labels, strict=True)
    ]


def _with_rows(entry: Entry, folder: Path) -> tuple[Entry, Any]:
    """Tables are read here, so that a worker on another machine needs no files."""
    source = entry.file if entry.file.startswith(EXAMPLE_PREFIX) else folder / entry.file
    try:
        table = read_table(source, entry.label)
    except InputError as error:
        return replace(entry, error=str(error)), None
    return entry, (table.features, table.labels, table.specimens, source_columns(table))


def _judged(entry: Entry, rows: Any, settings: SurveySettings, device: str | Device) -> Entry:
    if entry.error:
        return entry
    model = BottleneckView.of(settings, device).set_params(target_class=entry.target_class)
    try:
        views = {view.criterion: view for view in model.fit(*rows).views_}
    except InputError as error:
        return replace(entry, error=str(error))
    return replace(entry, views=views, weights_sha256=model.weights_sha256_)


def run(table: Table, settings: SurveySettings, device: Device) -> SurveyResult:
    criteria = list(CRITERIA) if settings.criterion == "all" else [settings.criterion]
    folder, workers = Path(table.columns.source).expanduser().parent, device.workers(settings.jobs)
    tasks = (
        (*_with_rows(entry, folder), settings, "cpu" if workers else device)
        for entry in _entries(table.columns)
    )
    entries = []
    for entry in (workers or LocalWorkers(1)).map(_judged, tasks):
        views = (entry.views[name] for name in criteria)
        found = entry.error or "; ".join(
            f"{view.criterion} {view.readability} ({view.verdict})" for view in views
        )
        _log.info(printable(f"{entry.file}, class {entry.target_class}: {found}"))
        entries.append(entry)
    done = [entry for entry in entries if entry.error is None]
    if not done:
        raise InputError(f"no table of the list could be judged; the first: {entries[0].error}")

    def tables(counts: Callable[[View], bool]) -> dict[str, int]:
        return {name: sum(counts(entry.views[name]) for entry in done) for name in criteria}

    separated = tables(lambda view: view.separated)
    simple = tables(lambda view: view.separated and view.inflections == 0)
    confirmed = tables(lambda view: view.confirmed)
    records = [{"file": e.file, **e.views[name].record()} for e in done for name in criteria]
    failed = [{"file": entry.file, "error": entry.error} for entry in entries if entry.error]
    findings = []
    for name in criteria:
        line = f"{name}: {separated[name]} of {count(len(done), 'table')} separated"
        line += f", {simple[name]} with no inflections"
        if settings.holdout:
            line += f", and {confirmed[name] - separated[name]} more mostly separated"
        findings.append(Detail(f"{line}.") if len(criteria) > 1 else f"{line}.")
    if len(criteria) > 1:
        most = max(separated.values())
        best = " or ".join(name for name in criteria if separated[name] == most)
        findings.append(
            f"At best, {most} of {count(len(done), 'table')} separated, with the criterion {best}."
            if most
            else f"No criterion separated any of the {count(len(done), 'table')}."
        )
    findings.append(
        "Only what held-out rows confirm is counted."
        if settings.holdout
        else "No rows were held out, so any of these may be memorised."
    )
    if failed:
        findings.append(f"{count(len(failed), 'table')} could not be judged.")
    digests = "".join(entry.weights_sha256 for entry in done)
    values = {
        "weights_sha256": hashlib.sha256(digests.encode()).hexdigest(),
        "separated": separated,
        "no_inflections": simple,
        "confirmed": confirmed,
        "tables": records,
        "failed": failed,
    }
    frame = pd.DataFrame(records).drop(columns=["heldout", "column_shares"])
    frame["columns"] = frame["columns"].str.join("; ")
    frames = {"survey": frame.astype({"inflections": "Int64"})}
    return SurveyResult(table, settings, findings, values, frames, None, None, entries, criteria)
