"""A rectangle of text cells, which every file format is read into."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.dtypes import StringDType

from neuroplane.errors import InputError

MAX_ROWS = 2_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 50_000_000
MAX_FILE_BYTES = 500_000_000

_CELLS_AT_A_TIME = 1 << 18
TEXT = StringDType()


def check_size(rows: int, columns: int) -> None:
    """Rows and columns may still be swapped, so the longer side counts as the rows."""
    if (
        max(rows, columns) > MAX_ROWS
        or min(rows, columns) > MAX_COLUMNS
        or rows * columns > MAX_CELLS
    ):
        raise InputError(
            f"the table has about {rows:,} rows of {columns:,} columns; the limits are "
            f"{MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells"
        )


@dataclass(frozen=True)
class Sheet:
    cells: np.ndarray
    """Stripped text, shaped (rows, columns)."""
    lines: np.ndarray
    """Where each row is in the file, from 1."""
    lengths: np.ndarray | None = None
    """How many fields each row had, in a format where that can vary."""
    named: bool | None = None
    """Whether the first row holds names, if the format says."""
    line_word: str = "line"

    @classmethod
    def of_rows(cls, numbered_rows: Iterable[tuple[int, Sequence[str]]]) -> "Sheet":
        """Pads rows to one length, and holds only a few as Python strings at any time."""
        rows = iter(numbered_rows)
        blocks: list[np.ndarray] = []
        lines: list[int] = []
        lengths: list[int] = []
        width = 1
        while batch := list(islice(rows, max(1, _CELLS_AT_A_TIME // width) if blocks else 16)):
            numbers, fields = zip(*batch, strict=True)
            lines += numbers
            lengths += map(len, fields)
            width = max(width, *lengths[-len(batch) :])
            check_size(len(lines), width)
            padded = [
                row if len(row) == width else [*row, *[""] * (width - len(row))] for row in fields
            ]
            blocks.append(np.strings.strip(np.array(padded, TEXT)))
        cells = np.zeros((len(lines), width), TEXT)
        end = len(lines)
        while blocks:
            block = blocks.pop()
            cells[end - len(block) : end, : block.shape[1]] = block
            end -= len(block)
        return cls(cells, np.array(lines, np.int64), np.array(lengths, np.int64))

    @classmethod
    def of_array(cls, values: np.ndarray, names: Sequence[str] | None = None) -> "Sheet":
        check_size(*values.shape)
        cells = np.strings.strip(values.astype(TEXT))
        if names is not None:
            cells = np.vstack([np.array(names, TEXT), cells])
        lines = np.arange(len(cells)) + (names is None)
        return cls(cells, lines, named=names is not None, line_word="row")

    def rows(self, kept: np.ndarray | slice) -> "Sheet":
        if isinstance(kept, np.ndarray) and kept.all():
            return self
        lengths = None if self.lengths is None else self.lengths[kept]
        return replace(self, cells=self.cells[kept], lines=self.lines[kept], lengths=lengths)

    def transposed(self) -> "Sheet":
        return Sheet(self.cells.T, np.arange(self.cells.shape[1]) + 1, line_word="column")

    def place(self, row: int) -> str:
        return f"{self.line_word} {self.lines[row]}"
