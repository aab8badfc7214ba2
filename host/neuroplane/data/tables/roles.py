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
from .features import Feature, feature_names
from .judging import COUNTER, IDENTIFIER, IDENTIFIER_NAME, NAMES, judge
from .layout import CORNER
from .profile import LABEL_NAMES
from .sheet import check_size
from .table import Table


def feature_frame(encoding: list[Feature], values: list[Floats]) -> pd.DataFrame:
    names = [name for own in feature_names(encoding) for name in own]
    check_size(len(values[0]), len(names), exact=True)
    return pd.DataFrame(np.hstack(values), columns=names, copy=False)


def naming_column(columns: Columns, spare: list[str]) -> str | None:
    """Of the columns that have no other use, one that is called a name or an id."""
    called = (name for name in spare if loosely(name) == "name" or IDENTIFIER_NAME.fullmatch(name))
    return min(called, key=lambda name: loosely(name) == "specimen", default=None)


def target(column: Column, task: str | None) -> np.ndarray:
    """Numbers, or else labels. A column called class, or with just two values, has labels."""
    if task is None and (loosely(column.name) in LABEL_NAMES or _has_two_values(column)):
        task = "classification"
    if task == "classification" or not (numbers := column.numbers(required=task == "regression")):
        return column.labels()
    column.settled(numbers)
    return numbers.values


def _has_two_values(column: Column) -> bool:
    return len(column.given) < 20 and len(column.categories) == 2


def _default_specimen(columns: Columns, spoken_for: list[str | None]) -> str | None:
    """A column of that name, if any rows share a value of it."""
    name = columns.called("specimen")
    if name is None or name in spoken_for:
        return None
    return name if len(columns[name].categories) < columns[name].given.total() else None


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
        label: str | None
        if roles.label is not None:
            label = columns[roles.label].name
        elif targets or (label := columns.default_label()) in (*ignored, *keep):
            label = None
        specimen = _default_specimen(columns, [label, *targets, *ignored, *keep])
        if roles.specimen is not None:
            specimen = columns[roles.specimen].name
        taken = [name for name in (label, specimen, *targets) if name is not None]
        if clash := [name for name in taken if name in ignored]:
            raise InputError(f"column {clash[0]!r} is both used and ignored")

        encoding, values = [], []
        for name in columns.names:
            if name not in taken and name not in ignored:
                outcome = judge(columns[name], columns.layout, name in keep)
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

        by_reason = {reason: name for name, reason in reversed(ignored.items())}
        called = naming_column(columns, list(ignored))
        fallbacks = (by_reason.get(reason) for reason in (NAMES, IDENTIFIER))
        last_resorts = (by_reason.get(reason) for reason in (COUNTER, CORNER))
        named_by = next(filter(None, (called, *fallbacks, specimen, *last_resorts)), None)
        return Table(
            columns=columns,
            encoding=encoding,
            features=feature_frame(encoding, values),
            label=label,
            labels=None if label is None else columns[label].labels(),
            specimen=specimen,
            specimens=None if specimen is None else columns[specimen].labels(),
            targets=pd.DataFrame({name: target(columns[name], roles.task) for name in targets}),
            named_by=named_by,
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
