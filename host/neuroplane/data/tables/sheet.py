"""A rectangle of text cells, which every file format is read into."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
from numpy.dtypes import StringDType

from neuroplane.errors import InputError
from neuroplane.wording import shortened

from .reading import Reading

MAX_ROWS = 2_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 50_000_000
MAX_FILE_BYTES = 500_000_000
MAX_PREAMBLE = 10_000

_CELLS_AT_A_TIME = 1 << 18
TEXT = StringDType()


def check_size(rows: int, columns: int, exact: bool = False) -> None:
    """Unless `exact`, the longer side counts as the rows, and some lines may be no data."""
    shorter, longer = sorted((rows, columns))
    counted = (rows, columns) if exact else (longer - min(MAX_PREAMBLE, longer // 50), shorter - 1)
    if counted[0] > MAX_ROWS or counted[1] > MAX_COLUMNS or counted[0] * counted[1] > MAX_CELLS:
        raise InputError(
            f"the table has {'about ' * (not exact)}{rows:,} rows of {columns:,} columns; the "
            f"limits are {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells"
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
    empty_lines: Sequence[int] = ()
    """Where rows without any value were left out."""
    marks_gaps: bool = False
    """The format has its own mark for a missing cell, so all text is a value."""
    decimal: str | None = None
    """A point, if the file holds its fractions as numbers and not as text."""
    reading: Reading = field(default_factory=Reading)

    @classmethod
    def of_rows(cls, numbered_rows: Iterable[tuple[int, Sequence[str]]]) -> "Sheet":
        """Pads rows to one length, and holds only a few as Python strings at any time."""
        empty_lines: list[int] = []

        def with_values() -> Iterator[tuple[int, Sequence[str]]]:
            for row in numbered_rows:
                if any(row[1]):
                    yield row
                else:
                    empty_lines.append(row[0])

        rows = with_values()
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
        return cls(
            cells, np.array(lines, np.int64), np.array(lengths, np.int64), empty_lines=empty_lines
        )

    @classmethod
    def of_array(cls, values: np.ndarray, names: Sequence[str] | None = None) -> "Sheet":
        check_size(*values.shape)
        cells = np.strings.strip(values.astype(TEXT))
        if names is not None:
            cells = np.vstack([np.array(names, TEXT), cells])
        lines = np.arange(len(cells)) + (names is None)
        return cls(
            cells,
            lines,
            named=names is not None,
            line_word="row",
            decimal="." if values.dtype.kind == "f" else None,
        )

    def rows(self, kept: np.ndarray | slice) -> "Sheet":
        if isinstance(kept, np.ndarray) and kept.all():
            return self
        lengths = None if self.lengths is None else self.lengths[kept]
        return replace(self, cells=self.cells[kept], lines=self.lines[kept], lengths=lengths)

    def without_empty_rows(self) -> "Sheet":
        kept = (self.cells != "").any(axis=1)
        if not kept.any():
            raise InputError("it is empty")
        return replace(
            self.rows(kept), empty_lines=[*self.empty_lines, *self.lines[~kept].tolist()]
        )

    def transposed(self) -> "Sheet":
        lines, reading = np.arange(self.cells.shape[1]) + 1, replace(self.reading, transposed=True)
        return replace(
            self,
            cells=self.cells.T,
            lines=lines,
            lengths=None,
            named=None,
            line_word="column",
            empty_lines=(),
            reading=reading,
        )

    def quoted(self, row: int) -> str:
        texts = [text for text in self.cells[row, :40].tolist() if text]
        return f"{self.place(row)} ({shortened(', '.join(texts), 60)})"

    def place(self, row: int) -> str:
        return f"{self.line_word} {self.lines[row]}"
