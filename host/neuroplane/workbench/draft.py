"""The table that is being edited, and the roles of its columns."""

from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from neuroplane.data.options import ReadOptions, Roles
from neuroplane.data.tables import Columns, Table, assign_roles
from neuroplane.data.tables.sheet import TEXT
from neuroplane.output.folder import csv_text, file_stem

AUTOMATIC = "automatic"
ROLES = (AUTOMATIC, "feature", "label", "target", "specimen", "ignored")
_SINGLE = ("label", "specimen")
_REVISIONS = count(1)


class Draft:
    def __init__(self, columns: Columns) -> None:
        self._read, self.title = columns, columns.title
        self.names = list(columns.names)
        self.cells = columns.layout.body.cells.copy()
        self.edited, self.revision = False, next(_REVISIONS)
        self.roles = dict.fromkeys(self.names, AUTOMATIC)
        if label := columns.default_label():
            self.roles[label] = "label"

    @property
    def file_name(self) -> str:
        return f"{file_stem(self.title)}.csv"

    def set_role(self, name: str, role: str) -> None:
        for other in self.with_role(role) if role in _SINGLE else ():
            self.roles[other] = AUTOMATIC
        self.roles[name] = role
        self.revision = next(_REVISIONS)

    def with_role(self, role: str) -> list[str]:
        return [name for name, given in self.roles.items() if given == role]

    def edit(self, row: int, column: int, text: str) -> None:
        self.cells[row, column], self.edited = text.strip(), True
        self.revision = next(_REVISIONS)

    def add_row(self) -> None:
        self.cells = np.vstack([self.cells, np.zeros((1, len(self.names)), TEXT)])

    def delete_rows(self, rows: list[int]) -> None:
        self.cells, self.edited = np.delete(self.cells, rows, axis=0), True
        self.revision = next(_REVISIONS)

    def frame(self) -> pd.DataFrame:
        """Without the rows that were added and never filled in, as a reader would skip them."""
        return pd.DataFrame(
            self.cells[(self.cells != "").any(axis=1)].astype(object), columns=self.names
        )

    def csv(self) -> str:
        return csv_text(self.frame())

    def columns(self) -> Columns:
        layout = self._read.layout
        if self.edited:
            filled = np.flatnonzero((self.cells != "").any(axis=1))
            body = replace(layout.body, cells=self.cells[filled], lines=filled + 1, line_word="row")
            layout = replace(layout, body=body)
        return Columns(self.title, layout, self._read.options)

    def table(self, task: str | None = None) -> Table:
        """What Data summarises, and what trains. Raises InputError if it is no table."""
        label, specimen = (next(iter(self.with_role(role)), None) for role in _SINGLE)
        targets, ignore, keep = map(self.with_role, ("target", "ignored", "feature"))
        roles = Roles(label, targets, ignore, keep, specimen, task)
        return assign_roles(self.columns(), roles)

    def with_source(self, table: Table, folder: Path) -> Table:
        """The same table, naming a file from which a command can read it."""
        source, options, roles = self._read.source, self._read.options, table.roles
        if self.edited:
            # Parquet keeps every cell as it is, and names every column.
            source = str(folder / f"{file_stem(self.title)}.parquet")
            self.frame().to_parquet(source, index=False)
            options = ReadOptions(decimal=options.decimal)
            # What the first file's header and flags showed must now be said outright.
            implied = {*self._read.layout.unnamed, *self._read.layout.set_aside}
            roles = replace(
                roles, ignore=[n for n in table.ignored if n in {*implied, *roles.ignore}]
            )
        return replace(table, columns=Columns(source, table.columns.layout, options), roles=roles)
