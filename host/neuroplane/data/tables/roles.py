"""Gives a file's columns their roles, which makes them a table."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from neuroplane.data.names import find_names, loosely
from neuroplane.data.options import ReadOptions, Roles
from neuroplane.errors import InputError
from neuroplane.options import check
from neuroplane.wording import listing
from neuroplane_reference.formats import Floats

from .column import Column
from .columns import Columns, naming
from .features import NAMES, Feature, judge
from .layout import LABEL_NAMES
from .sheet import check_size
from .table import Table


def _frame(encoding: list[Feature], values: list[Floats]) -> pd.DataFrame:
    names = [name for feature in encoding for name in feature.names]
    check_size(len(values[0]), len(names))
    return pd.DataFrame(np.hstack(values), columns=names, copy=False)


def _target(column: Column, task: str | None) -> np.ndarray:
    """Numbers, or else labels. A column called class, or with just two values, has labels."""
    if task == "classification" or (task is None and loosely(column.name) in LABEL_NAMES):
        return column.labels()
    numbers = column.numbers(required=task == "regression")
    if numbers is None or (task is None and len(column.given) == 2):
        return column.labels()
    return numbers


def assign_roles(columns: Columns, roles: Roles) -> Table:
    check(roles)
    with naming(columns.source):
        if len(columns) < 2:
            raise InputError("it has only one row of data, and at least two are needed")
        targets, keep = (
            find_names(roles.targets, columns.names),
            find_names(roles.keep, columns.names),
        )
        ignored = dict.fromkeys(find_names(roles.ignore, columns.names), "ignored on request")
        specimen = None if roles.specimen is None else columns[roles.specimen].name
        label: str | None
        if roles.label is not None:
            label = columns[roles.label].name
        elif targets or (label := columns.default_label()) in (*ignored, *keep):
            label = None
        taken = [name for name in (label, specimen, *targets) if name is not None]
        if clash := [name for name in taken if name in ignored]:
            raise InputError(f"column {clash[0]!r} is both used and ignored")

        encoding, values = [], []
        for name in columns.names:
            if name not in taken and name not in ignored:
                outcome = judge(columns[name], name in columns.layout.unnamed, name in keep)
                if isinstance(outcome, str):
                    ignored[name] = outcome
                else:
                    encoding.append(outcome[0])
                    values.append(outcome[1])
        if not encoding:
            asides = listing([f"{name} ({reason})" for name, reason in ignored.items()])
            raise InputError(
                f"no column is left to learn from{f'; set aside: {asides}' if asides else ''}"
            )

        named_by = [name for name, reason in ignored.items() if reason == NAMES] or (
            [specimen]
            if specimen
            else [n for n, reason in ignored.items() if reason == "identifier"]
        )
        return Table(
            columns=columns,
            encoding=encoding,
            features=_frame(encoding, values),
            label=label,
            labels=None if label is None else columns[label].labels(),
            specimens=None if specimen is None else columns[specimen].labels(),
            targets=pd.DataFrame({name: _target(columns[name], roles.task) for name in targets}),
            row_names=columns[named_by[0]].cells if named_by else None,
            ignored=ignored,
            roles=roles,
        )


def read_table(
    source: str | Path,
    label: str | None = None,
    targets: Sequence[str] = (),
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    specimen: str | None = None,
    task: str | None = None,
    options: ReadOptions | None = None,
) -> Table:
    """Reads a file, or `example:NAME`. `keep` names wanted columns that look like counters."""
    return assign_roles(
        Columns.read(source, options), Roles(label, targets, ignore, keep, specimen, task)
    )


def encode_like(columns: Columns, encoding: list[Feature], label: str | None = None) -> Table:
    """New rows for a saved model: its columns are found by name, in any order."""
    with naming(columns.source):
        used = [columns[feature.column] for feature in encoding]
        values = [feature.read(column) for feature, column in zip(encoding, used, strict=True)]
        labelled = [name for name in columns.names if label and loosely(name) == loosely(label)][:1]
        needed = {column.name for column in used} | set(labelled)
        return Table(
            columns=columns,
            encoding=encoding,
            features=_frame(encoding, values),
            label=labelled[0] if labelled else None,
            labels=columns[labelled[0]].labels() if labelled else None,
            ignored={name: "not in the model" for name in columns.names if name not in needed},
        )
