"""A table as the methods need it: numeric features, and the columns that have other roles."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from neuroplane.errors import InputError
from neuroplane.wording import count, listing
from neuroplane_reference.formats import Floats

from .columns import Column
from .features import NAMES, NUMBER, Feature, judge
from .layout import LABEL_NAMES, Layout, find_layout
from .numbers import decimal_mark
from .options import ReadOptions
from .sheet import check_size
from .sources import open_sheet


def _loosely(name: str) -> str:
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()


def find_name(wanted: str, names: Sequence[str], kind: str = "column") -> str:
    """The name as written or, failing that, the only one that differs by case or spacing."""
    if wanted in names:
        return wanted
    alike = [name for name in names if _loosely(name) == _loosely(wanted)]
    if len(alike) != 1:
        raise InputError(f"there is no {kind} {wanted!r}; there are {listing(alike or names, 30)}")
    return alike[0]


@contextmanager
def naming(source: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


class Columns:
    """The named columns of a file, before any has a role."""

    def __init__(self, source: str, layout: Layout, decimal: str | None = None) -> None:
        self.source, self.layout = source, layout
        decimal = decimal or decimal_mark(layout.body.cells[:50, :200].ravel().tolist())
        self._columns = {
            name: Column(name, layout.body, position, decimal)
            for position, name in enumerate(layout.names)
        }

    @classmethod
    def read(cls, source: str | Path, options: ReadOptions | None = None) -> "Columns":
        source, options = str(source), options or ReadOptions()
        with naming(source):
            return cls(source, find_layout(open_sheet(source, options), options), options.decimal)

    @property
    def title(self) -> str:
        return Path(self.source).name

    @property
    def names(self) -> list[str]:
        return self.layout.names

    def __len__(self) -> int:
        return len(self.layout.body.cells)

    def __getitem__(self, name: str) -> Column:
        return self._columns[name if name in self._columns else find_name(name, self.names)]

    def resolve(self, wanted: Sequence[str]) -> list[str]:
        """Each entry is a name, or several with commas between them."""
        names: list[str] = []
        for entry in wanted:
            whole = entry in self._columns
            names += [self[part.strip()].name for part in ([entry] if whole else entry.split(","))]
        return list(dict.fromkeys(names))

    def default_label(self) -> str | None:
        found = [name for wanted in LABEL_NAMES for name in self.names if _loosely(name) == wanted]
        return found[0] if found else None


@dataclass
class Table:
    columns: Columns
    encoding: list[Feature]
    features: pd.DataFrame
    """Numbers, with NaN for missing cells."""
    label: str | None = None
    labels: np.ndarray | None = None
    specimens: np.ndarray | None = None
    targets: pd.DataFrame = field(default_factory=pd.DataFrame)
    row_names: np.ndarray | None = None
    ignored: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.features)

    def name_of(self, row: int) -> str:
        name = "" if self.row_names is None else self.row_names[row]
        return f"{name} (row {row + 1})" if name else f"row {row + 1}"

    def summary(self) -> list[str]:
        """What was read and what was set aside, in a few lines."""
        read = f"Read {self.columns.source}: {count(len(self), 'row')}, "
        read += count(self.features.shape[1], "feature")
        lines = list(self.columns.layout.notes)
        if self.labels is not None:
            classes = [label for label in dict.fromkeys(self.labels) if label is not None]
            read += f", {count(len(classes), 'class', 'classes')} in column {self.label!r}"
            lines += _label_notes(self.labels, classes)
        if coded := [feature.column for feature in self.encoding if feature.kind != NUMBER]:
            lines.append(f"Coded as 0 or 1: {listing(coded)}.")
        if self.ignored:
            asides = [f"{name} ({reason})" for name, reason in self.ignored.items()]
            lines.append(f"Set aside: {listing(asides)}.")
        if missing := self.missing_cells:
            lines.append(f"{count(missing, 'missing cell')}, filled with training rows' medians.")
        return [f"{read}.", *lines]

    @property
    def missing_cells(self) -> int:
        firsts = np.cumsum([0, *(len(feature.names) for feature in self.encoding[:-1])])
        return int(np.isnan(self.features.to_numpy()).sum(axis=0)[firsts].sum())


def _label_notes(labels: np.ndarray, classes: list[str]) -> list[str]:
    notes = []
    if unlabelled := int(pd.isna(labels).sum()):
        notes.append(f"{count(unlabelled, 'row')} without a label.")
    alike = defaultdict(list)
    for name in classes:
        alike[_loosely(name).rstrip(".")].append(name)
    if twins := [" and ".join(map(repr, names)) for names in alike.values() if len(names) > 1]:
        notes.append(f"Kept as different classes, though alike: {listing(twins, 3)}.")
    return notes


def _frame(encoding: list[Feature], values: list[Floats]) -> pd.DataFrame:
    names = [name for feature in encoding for name in feature.names]
    check_size(len(values[0]), len(names))
    return pd.DataFrame(np.hstack(values), columns=names, copy=False)


def _target(column: Column, task: str | None) -> np.ndarray:
    """Numbers, or else labels. A column called class, or with just two values, has labels."""
    if task == "classification" or (task is None and _loosely(column.name) in LABEL_NAMES):
        return column.labels()
    numbers = column.numbers(required=task == "regression")
    if numbers is None or (task is None and len(column.given) == 2):
        return column.labels()
    return numbers


def assign_roles(
    columns: Columns,
    label: str | None = None,
    targets: Sequence[str] = (),
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    specimen: str | None = None,
    task: str | None = None,
) -> Table:
    with naming(columns.source):
        if len(columns) < 2:
            raise InputError("it has only one row of data, and at least two are needed")
        targets, keep = columns.resolve(targets), columns.resolve(keep)
        ignored = dict.fromkeys(columns.resolve(ignore), "ignored on request")
        specimen = None if specimen is None else columns[specimen].name
        if label is not None:
            label = columns[label].name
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
            targets=pd.DataFrame({name: _target(columns[name], task) for name in targets}),
            row_names=columns[named_by[0]].cells if named_by else None,
            ignored=ignored,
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
    return assign_roles(Columns.read(source, options), label, targets, ignore, keep, specimen, task)


def encode_like(columns: Columns, encoding: list[Feature], label: str | None = None) -> Table:
    """New rows for a saved model: its columns are found by name, in any order."""
    with naming(columns.source):
        used = [columns[feature.column] for feature in encoding]
        values = [feature.read(column) for feature, column in zip(encoding, used, strict=True)]
        labelled = [name for name in columns.names if label and _loosely(name) == _loosely(label)][
            :1
        ]
        needed = {column.name for column in used} | set(labelled)
        return Table(
            columns=columns,
            encoding=encoding,
            features=_frame(encoding, values),
            label=labelled[0] if labelled else None,
            labels=columns[labelled[0]].labels() if labelled else None,
            ignored={name: "not in the model" for name in columns.names if name not in needed},
        )
