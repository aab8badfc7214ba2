"""The paper's table: for many files, whether one class separates under each criterion."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from neuroplane.data.tables import ReadOptions, Table, read_table
from neuroplane.data.tables.sources import EXAMPLE_PREFIX
from neuroplane.data.tables.table import Columns, naming
from neuroplane.devices.workers import Workers
from neuroplane.errors import InputError

from .estimator import BottleneckView


@dataclass(frozen=True)
class Entry:
    file: str
    target_class: str
    label: str | None = None


@dataclass(frozen=True)
class Outcome:
    entry: Entry
    views: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each criterion, its best view's record."""
    weights_sha256: str = ""
    error: str | None = None


def read_list(path: str) -> list[Entry]:
    columns = Columns.read(path, ReadOptions(header=True))
    with naming(path):
        files, classes = (columns[name].cells.tolist() for name in ("file", "class"))
        has_labels = "label" in map(str.casefold, columns.names)
        labels = columns["label"].cells.tolist() if has_labels else [""] * len(files)
    return [
        Entry(file, name, label or None)
        for file, name, label in zip(files, classes, labels, strict=True)
    ]


def _judge(entry: Entry, rows: tuple[Any, Any] | str, settings: dict[str, Any]) -> Outcome:
    if isinstance(rows, str):
        return Outcome(entry, error=rows)
    try:
        model = BottleneckView(target_class=entry.target_class, **settings).fit(*rows)
    except InputError as error:
        return Outcome(entry, error=str(error))
    return Outcome(
        entry, {view.criterion: view.record() for view in model.views_}, model.weights_sha256_
    )


def _read(entry: Entry, folder: Path) -> tuple[Any, Any] | str:
    """Tables are read here, so that a worker on another machine needs no files."""
    source = entry.file if entry.file.startswith(EXAMPLE_PREFIX) else folder / entry.file
    try:
        table: Table = read_table(source, entry.label)
    except InputError as error:
        return str(error)
    return table.features.to_numpy(), table.labels


def survey(
    entries: list[Entry], folder: Path, settings: dict[str, Any], workers: Workers
) -> Iterator[Outcome]:
    """Files are found from `folder`. One that fails gives an outcome with its error."""
    return workers.map(_judge, ((entry, _read(entry, folder), settings) for entry in entries))
