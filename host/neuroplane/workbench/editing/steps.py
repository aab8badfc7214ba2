"""What a user has done to a table, as steps that can be undone, stored, and done again.

A row is known by its line in the file, and a column by its place in that line. Both outlast
deletions, sorting, and a second reading of the file. An added row has a number below zero.
"""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, replace

from neuroplane.wording import count

EDIT, ADD, DELETE, ASSIGN = "edit", "add", "delete", "assign"
AUTOMATIC = "automatic"
ROLES = (AUTOMATIC, "feature", "label", "target", "specimen", "ignored")
SINGLE_ROLES = ("label", "specimen")


@dataclass(frozen=True)
class Step:
    action: str
    rows: tuple[int, ...] = ()
    columns: tuple[int, ...] = ()
    text: str = ""
    """The cell's, or the role."""

    @classmethod
    def of(cls, action: str, rows: list[int], columns: list[int], text: str) -> "Step":
        """From a file, which may be damaged."""
        sound = {
            EDIT: len(rows) == len(columns) == 1 and isinstance(text, str),
            ADD: len(rows) == 1 and rows[0] < 0,
            DELETE: bool(rows),
            ASSIGN: bool(columns) and text in ROLES,
        }
        if not sound.get(action):
            raise ValueError(f"it has a damaged step, {action!r}")
        return cls(action, tuple(map(int, rows)), tuple(map(int, columns)), text)

    def __str__(self) -> str:
        return {
            EDIT: "the edit of a cell",
            ADD: "the adding of a row",
            DELETE: f"the deletion of {count(len(self.rows), 'row')}",
            ASSIGN: f"the role {self.text} for {count(len(self.columns), 'column')}",
        }[self.action]


def within(steps: Iterable[Step], lines: Set[int], places: Set[int]) -> Iterator[Step]:
    """As much of each step as a table with these rows and columns can take."""
    for step in steps:
        rows = tuple(row for row in step.rows if row < 0 or row in lines)
        columns = tuple(column for column in step.columns if column in places)
        if bool(rows) == bool(step.rows) and bool(columns) == bool(step.columns):
            yield replace(step, rows=rows, columns=columns)
