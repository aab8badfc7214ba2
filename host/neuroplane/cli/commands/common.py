"""What the commands that analyse a table have in common."""

from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from neuroplane.data.tables import ReadOptions, Table, read_table
from neuroplane.output.folder import Results, file_stem, results_folder
from neuroplane.output.report.page import Report
from neuroplane.wording import printable


@dataclass(frozen=True)
class Finished:
    """What an analysis leaves for a caller other than the command line."""

    folder: Results
    table: Table
    estimator: Any


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line), flush=True)


def read_options(arguments: Namespace) -> ReadOptions:
    return ReadOptions(
        **{field.name: getattr(arguments, field.name) for field in fields(ReadOptions)}
    )


def read(arguments: Namespace) -> Table:
    table = read_table(
        arguments.data,
        label=getattr(arguments, "label", None),
        targets=getattr(arguments, "target", ()),
        ignore=arguments.ignore,
        keep=arguments.keep,
        specimen=getattr(arguments, "specimen", None),
        task=getattr(arguments, "task", None),
        options=read_options(arguments),
    )
    say(*table.summary())
    return table


def parameters(arguments: Namespace, *names: str) -> dict[str, Any]:
    """An estimator's parameters: the common ones, and those of `names` that the user gave."""
    given = {name: getattr(arguments, name) for name in ("epochs", *names)}
    common = {
        "random_state": arguments.seed,
        "device": arguments.attachment.device,
        "verbose": True,
    }
    return common | {name: value for name, value in given.items() if value is not None}


@contextmanager
def results(arguments: Namespace, *other_inputs: str) -> Iterator[Results]:
    stem = file_stem(arguments.data)
    with results_folder(
        arguments.out, f"{arguments.command}-{stem}", (arguments.data, *other_inputs)
    ) as folder:
        yield folder
    say(f"Results are in {folder.destination}; open report.html.")


def numbered(columns: Mapping[str, Any] | pd.DataFrame) -> pd.DataFrame:
    frame = pd.DataFrame(columns, copy=True)
    frame.insert(0, "row", np.arange(len(frame)) + 1, allow_duplicates=True)
    return frame


def describe(arguments: Namespace, table: Table, estimator: Any) -> dict[str, Any]:
    """The keys that every result.json has."""
    cycles = arguments.attachment.device.cycles
    return {
        "device": arguments.attachment.device.name,
        "seed": estimator.random_state,
        "rows": len(table),
        "features": list(table.features.columns),
        "ignored": table.ignored,
        "missing_cells": table.missing_cells,
        "weights_sha256": getattr(estimator, "weights_sha256_", None),
        **({} if cycles is None else {"cycles": cycles}),
        "notes": getattr(estimator, "notes_", []),
    }


def finish(
    folder: Results,
    arguments: Namespace,
    result: dict[str, Any],
    report: Report,
    read: Sequence[str],
) -> None:
    """Writes result.json and report.html, and prints the findings."""
    report.findings += result.get("notes", [])
    facts = {
        name: str(result[name])
        for name in ("device", "seed", "cycles", "weights_sha256")
        if result.get(name) is not None
    }
    folder.json(result | {"findings": report.findings})
    folder.text(
        "report.html", report.render(folder.folder, list(read), arguments.command_line, facts)
    )
    say(*report.findings)
