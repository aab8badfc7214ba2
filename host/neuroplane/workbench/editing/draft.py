"""A table as it was read, with the user's edits and roles. Any change makes a new one."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count as counter
from pathlib import Path

import numpy as np

from neuroplane.data.options import Roles
from neuroplane.data.tables import Columns, Table, assign_roles
from neuroplane.data.tables.reading import Reading
from neuroplane.errors import InputError
from neuroplane.wording import count, listing

from .overview import Overview, overview
from .saving import write_copy
from .source import Source
from .steps import ADD, ASSIGN, AUTOMATIC, DELETE, EDIT, ROLES, SINGLE_ROLES, Step, within

_NUMBERS = counter(1)


@dataclass(frozen=True, eq=False)
class Draft:
    source: Source
    read: Columns
    steps: tuple[Step, ...] = ()
    undone: tuple[Step, ...] = ()
    opening: int = field(default_factory=_NUMBERS.__next__)
    """Drafts that share this know their rows and columns by the same numbers."""
    revision: int = field(default_factory=_NUMBERS.__next__, init=False)

    @classmethod
    def of(cls, source: Source) -> "Draft":
        return cls(source, Columns.read(source.path, source.options))

    @property
    def title(self) -> str:
        return self.source.title

    @property
    def reading(self) -> Reading:
        return self.read.layout.body.reading

    @cached_property
    def names(self) -> dict[int, str]:
        """By the column's place in the file."""
        return {at: name for at, name in enumerate(self.reading.names) if name}

    # What the steps add up to

    def _rows_of(self, action: str) -> list[int]:
        return [row for step in self.steps if step.action == action for row in step.rows]

    @cached_property
    def rows(self) -> np.ndarray:
        """Those of the file and then the added ones, less the deleted."""
        rows = np.append(self.read.layout.body.lines, np.array(self._rows_of(ADD), np.int64))
        return np.asarray(rows[~np.isin(rows, self._rows_of(DELETE))])

    def _as_read(self, rows: np.ndarray, columns: slice = slice(None)) -> np.ndarray:
        body = self.read.layout.body
        cells = body.cells[np.searchsorted(body.lines, rows), columns]
        cells[rows < 0] = ""
        return np.asarray(cells)

    @cached_property
    def edits(self) -> dict[int, dict[int, str]]:
        """The texts that differ from the file's, by row and then by column."""
        typed: dict[int, dict[int, str]] = defaultdict(dict)
        for step in self.steps:
            if step.action == EDIT:
                typed[step.rows[0]][step.columns[0]] = step.text
        rows, edits = self.rows[np.isin(self.rows, list(typed))], {}
        for row, cells in zip(rows.tolist(), self._as_read(rows).tolist(), strict=True):
            before = dict(zip(self.names, cells, strict=True))
            if changed := {at: text for at, text in typed[row].items() if text != before[at]}:
                edits[row] = changed
        return edits

    def cells(self, rows: np.ndarray, columns: slice = slice(None)) -> np.ndarray:
        cells = self._as_read(rows, columns)
        order = {at: index for index, at in enumerate(list(self.names)[columns])}
        for index in np.flatnonzero(np.isin(rows, list(self.edits))).tolist():
            for at, text in self.edits[rows[index]].items():
                if at in order:
                    cells[index, order[at]] = text
        return cells

    @cached_property
    def filled(self) -> np.ndarray:
        """Which of `rows` hold anything. A reader would skip the others, and so does training."""
        filled = np.ones(len(self.rows), bool)
        touched = (self.rows < 0) | np.isin(self.rows, list(self.edits))
        filled[touched] = (self.cells(self.rows[touched]) != "").any(axis=1)
        return filled

    def __len__(self) -> int:
        return int(self.filled.sum())

    def __bool__(self) -> bool:
        return True

    @cached_property
    def changes(self) -> list[str]:
        """How it differs from the file."""
        kept = self.rows[self.filled]
        counts = {
            "edited cell": sum(len(cells) for row, cells in self.edits.items() if row > 0),
            "added row": int((kept < 0).sum()),
            "deleted row": len(self.read) - int((self.rows > 0).sum()),
        }
        return [count(number, noun) for noun, number in counts.items() if number]

    @property
    def edited(self) -> bool:
        return bool(self.changes)

    def has_cells_of(self, other: "Draft") -> bool:
        same = (self.opening, self.edits) == (other.opening, other.edits)
        return same and np.array_equal(self.rows[self.filled], other.rows[other.filled])

    @cached_property
    def _first_roles(self) -> dict[str, str]:
        label = self.read.default_label()
        return {name: "label" if name == label else AUTOMATIC for name in self.names.values()}

    @cached_property
    def roles(self) -> dict[str, str]:
        roles = dict(self._first_roles)
        for step in self.steps:
            if step.action == ASSIGN:
                if step.text in SINGLE_ROLES:
                    roles |= {name: AUTOMATIC for name, was in roles.items() if was == step.text}
                roles |= {self.names[at]: step.text for at in step.columns}
        return roles

    def with_role(self, role: str) -> list[str]:
        return [name for name, given in self.roles.items() if given == role]

    # Changes

    def _after(self, step: Step) -> "Draft":
        return replace(self, steps=(*self.steps, step), undone=())

    def edit(self, row: int, column: int, text: str) -> "Draft":
        if row not in self.rows or column not in self.names:
            raise InputError(f"{text!r} was not entered: its cell was removed in another window")
        return self._after(Step(EDIT, (row,), (column,), text.strip()))

    def add_row(self) -> "Draft":
        # Never the number of a row that was undone, which another window may still show.
        return self._after(Step(ADD, (-1 - secrets.randbits(48),)))

    def delete(self, rows: Iterable[int]) -> "Draft":
        if not len(found := self.rows[np.isin(self.rows, list(rows))]):
            raise InputError("tick the rows to delete first")
        return self._after(Step(DELETE, tuple(found.tolist())))

    def assign(self, columns: Sequence[int], role: str) -> "Draft":
        if role not in ROLES or not columns or set(columns) - set(self.names):
            raise InputError("tick the columns first, and then choose their role")
        if role in SINGLE_ROLES and len(columns) > 1:
            raise InputError(f"only one column can have the role {role}")
        return self._after(Step(ASSIGN, (), tuple(columns), role))

    def undo(self) -> "Draft":
        return replace(self, steps=self.steps[:-1], undone=self.undone + self.steps[-1:])

    def redo(self) -> "Draft":
        return replace(self, steps=self.steps + self.undone[-1:], undone=self.undone[:-1])

    def repeat(self, steps: Iterable[Step]) -> "Draft":
        """With as much of `steps` as fits."""
        lines = set(self.read.layout.body.lines.tolist())
        return replace(self, steps=tuple(within(steps, lines, self.names.keys())))

    # Another reading, or another file

    @property
    def _origin(self) -> tuple[object, ...]:
        return self.source.path, self.reading.sheet, self.reading.transposed, self.reading.separator

    def carried_to(self, new: "Draft") -> tuple["Draft", list[str], list[str]]:
        """`new` with what it can keep of this one; then the edits and the roles that it cannot."""
        given = {n: r for n, r in self.roles.items() if r not in (AUTOMATIC, self._first_roles[n])}
        if new._origin == self._origin:
            new = replace(new.repeat(self.steps), opening=self.opening)
            rows = set(new.rows.tolist())
            cells = [(row, at) for row, typed in self.edits.items() for at in typed]
            lost = sum(row not in rows or at not in new.names for row, at in cells)
            edits = [count(lost, "edited cell")] * bool(lost)
            missing = [n for at, n in self.names.items() if n in given and at not in new.names]
        else:
            # Without a header the names are numbers, which mean the same only in a like table.
            named = self.reading.header or self.names == new.names
            passed = {name: role for name, role in given.items() if named and name in new.roles}
            for role in ROLES:
                if columns := [at for at, name in new.names.items() if passed.get(name) == role]:
                    new = new.assign(columns, role)
            edits, missing = self.changes, [name for name in given if name not in passed]
        noun = "roles" if len(missing) > 1 else "role"
        return new, edits, [f"the {noun} of {listing(missing, 4)}"] * bool(missing)

    # As a table. All of these are slow on a large one.

    def columns(self) -> Columns:
        """Messages count its rows as the page does, and not by the lines of the file."""
        layout, rows = self.read.layout, self.rows[self.filled]
        body = replace(
            layout.body,
            cells=self.cells(rows) if self.edited else layout.body.cells,
            lines=np.arange(len(rows)) + 1,
            lengths=None,
            line_word="row",
        )
        notes = (
            layout.notes + [f"Differs from the file by {', '.join(self.changes)}."] * self.edited
        )
        return Columns(self.title, replace(layout, body=body, notes=notes), self.read.options)

    def table(self, task: str | None = None) -> Table:
        """What Data summarises, and what trains. Raises InputError if it is no table."""
        if not len(self):
            raise InputError(f"{self.title}: no row is left")
        label, specimen = (next(iter(self.with_role(role)), None) for role in SINGLE_ROLES)
        targets, ignore, keep = map(self.with_role, ("target", "ignored", "feature"))
        return assign_roles(self.columns(), Roles(label, targets, ignore, keep, specimen, task))

    @cached_property
    def overview(self) -> Overview:
        return overview(self.table)

    def with_source(self, table: Table, folder: Path) -> Table:
        """The same table, naming a file from which a command can read it."""
        own, roles = table.columns, table.roles
        copy = write_copy(self, folder).read if self.edited else self.read
        options = copy.options
        if self.edited and own.decimal not in (None, copy.decimal):
            options = replace(options, decimal=own.decimal)
        # What the first file's header and flags showed, a plainer copy must be told outright.
        implied = {*own.layout.unnamed, *own.layout.set_aside}
        if implied != {*copy.layout.unnamed, *copy.layout.set_aside}:
            ignore = [name for name in table.ignored if name in {*implied, *roles.ignore}]
            roles = replace(roles, label=table.label, ignore=ignore)
        return replace(table, columns=Columns(copy.source, own.layout, options), roles=roles)
