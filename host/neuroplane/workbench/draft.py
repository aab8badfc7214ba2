"""The table that is being edited, and the roles of its columns."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from ..data.tables import Table
from ..data.tables.sheet import TEXT, Sheet
from ..data.tables.table import Columns, assign_roles
from ..errors import InputError
from ..output.folder import csv_text, file_stem

AUTOMATIC = "automatic"
# Each role, and the option that gives it to a column.
ROLES = {
    AUTOMATIC: "",
    "feature": "--keep",
    "label": "--label",
    "target": "--target",
    "specimen": "--specimen",
    "ignored": "--ignore",
}
_SINGLE = ("label", "specimen")


class Draft:
    def __init__(self, columns: Columns) -> None:
        self._layout, self.title = columns.layout, columns.title
        self.names = list(columns.names)
        self.cells = columns.layout.body.cells.copy()
        self.edited = False
        self.roles = dict.fromkeys(self.names, AUTOMATIC)
        if label := columns.default_label():
            self.roles[label] = "label"
        # A saved table names every column, so what its missing name showed must be said outright.
        with suppress(InputError):
            for name in columns.layout.unnamed & self.table().ignored.keys():
                self.roles[name] = "ignored"

    @property
    def file_name(self) -> str:
        return f"{file_stem(self.title)}.csv"

    def set_role(self, name: str, role: str) -> None:
        for other in self.with_role(role) if role in _SINGLE else ():
            self.roles[other] = AUTOMATIC
        self.roles[name] = role

    def with_role(self, role: str) -> list[str]:
        return [name for name, given in self.roles.items() if given == role]

    def edit(self, row: int, column: int, text: str) -> None:
        self.cells[row, column], self.edited = text.strip(), True

    def add_row(self) -> None:
        self.cells = np.vstack([self.cells, np.zeros((1, len(self.names)), TEXT)])

    def delete_rows(self, rows: list[int]) -> None:
        self.cells, self.edited = np.delete(self.cells, rows, axis=0), True

    def frame(self) -> pd.DataFrame:
        """Without the rows that were added and never filled in, as a reader would skip them."""
        return pd.DataFrame(
            self.cells[(self.cells != "").any(axis=1)].astype(object), columns=self.names
        )

    def csv(self) -> str:
        return csv_text(self.frame())

    def table(self) -> Table:
        """The table as a command would read it; raises InputError if none could."""
        filled = np.flatnonzero((self.cells != "").any(axis=1))
        body = Sheet(self.cells[filled], filled + 1, line_word="row")
        label, specimen = (next(iter(self.with_role(role)), None) for role in _SINGLE)
        columns = Columns(self.title, replace(self._layout, body=body))
        return assign_roles(
            columns,
            label,
            self.with_role("target"),
            self.with_role("ignored"),
            self.with_role("feature"),
            specimen,
        )

    def role_options(self, accepted: set[str]) -> list[str]:
        """The options for a command that has the `accepted` ones."""
        words = []
        for name, role in self.roles.items():
            # Without any target, the label is what there is to predict.
            if role == "label" and "--target" in accepted and not self.with_role("target"):
                role = "target"
            if role != AUTOMATIC:
                words.append(f"{ROLES[role] if ROLES[role] in accepted else '--ignore'}={name}")
        return words
