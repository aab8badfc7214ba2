"""Writes a draft as a file that reads back as the same table, and is as like its own as can be."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from neuroplane.data.options import ReadOptions
from neuroplane.data.tables import Columns
from neuroplane.data.tables.numbers import as_number
from neuroplane.data.tables.spellings import unescaped
from neuroplane.errors import InputError
from neuroplane.output.folder import file_stem

from .splicing import Dialect, guarded, spliced

if TYPE_CHECKING:
    from .draft import Draft

# Not 007, or more digits than a spreadsheet keeps.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")


class Copy(NamedTuple):
    read: Columns
    """The file, read back."""
    note: str
    """What a user would not expect of it."""


class _Attempt(NamedTuple):
    name: str
    content: bytes
    options: ReadOptions
    note: str = ""


def _encoded(draft: "Draft", name: str, text: str, note: str = "") -> Iterator[_Attempt]:
    options, encoding = replace(draft.source.options, sheet=None), draft.reading.encoding
    if encoding:
        with suppress(UnicodeError):
            yield _Attempt(name, text.encode(encoding, "surrogateescape"), options, note)
        note += f" It is in UTF-8: in {encoding}, not every letter would read back."
    content = text.encode("utf-8-sig" if encoding else "utf-8", "backslashreplace")
    yield _Attempt(name, content, replace(options, encoding=None), note.strip())


def _workbook(sheet: str, rows: Iterable[list[Any]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def cell(value: Any) -> Any:
        if not isinstance(value, str | float) or value == "":
            return None if value == "" else value
        # Left to itself, openpyxl drops a number's 17th digit, and takes =A1 for a formula.
        made = WriteOnlyCell(written, str(value))
        made.data_type = "s" if isinstance(value, str) else "n"
        return made

    book = Workbook(write_only=True)
    written = book.create_sheet(sheet)
    for row in rows:
        written.append(list(map(cell, row)))
    book.save(content := io.BytesIO())
    return content.getvalue()


def _sheet_rows(draft: "Draft", name: str) -> list[list[Any]]:
    """The sheet's own values, with the edits. Titles and notes keep their places."""
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_path(draft.source.path)
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows: dict[int, list[Any]] = dict(enumerate(sheet.to_python(skip_empty_area=False), 1))
    lines, kept = draft.read.layout.body.lines.tolist(), draft.rows[draft.filled].tolist()
    added = [row for row in kept if row < 0]
    order = [*range(1, lines[-1] + 1), *added, *range(lines[-1] + 1, len(rows) + 1)]
    rows |= {row: [""] * len(rows[1]) for row in added}
    pointed = draft.read.decimal != ","
    for row in draft.edits.keys() & rows.keys():
        for at, text in draft.edits[row].items():
            rows[row][at] = float(text) if pointed and _PLAIN_NUMBER.fullmatch(text) else text
    deleted = set(lines) - set(kept)
    return [rows[row] for row in order if row not in deleted]


def _bare_rows(draft: "Draft") -> list[list[str]]:
    """The header and the cells alone, turned as the file has them."""
    kept, layout = draft.rows[draft.filled], draft.read.layout
    rows, order = draft.cells(kept).tolist(), list(draft.names)
    for row, cells in zip(kept.tolist(), rows, strict=True):
        for at, text in draft.edits.get(row, {}).items():
            cells[order.index(at)] = guarded(text)
    if draft.reading.header:
        rows.insert(0, ["" if name in layout.unnamed else name for name in layout.names])
    return list(map(list, zip(*rows, strict=True))) if draft.reading.transposed else rows


def _attempts(draft: "Draft") -> Iterator[_Attempt]:
    """The most faithful first."""
    source, reading, stem = draft.source, draft.reading, file_stem(draft.title)
    if reading.sheet:
        from openpyxl.utils.exceptions import IllegalCharacterError

        stem = file_stem(f"{stem}-{reading.sheet.replace('/', '-')}.xlsx")
        if not reading.transposed:
            with suppress(IllegalCharacterError, ValueError):
                content = _workbook(reading.sheet, _sheet_rows(draft, reading.sheet))
                note = "It holds this sheet's values, without formulas or formats."
                yield _Attempt(f"{stem}.xlsx", content, source.options, note)
    elif not draft.edited and not source.is_example:
        yield _Attempt(source.title, Path(source.path).read_bytes(), source.options)
    elif reading.encoding and not reading.transposed:
        with suppress(UnicodeError):
            text = Path(source.path).read_bytes().decode(reading.encoding, "surrogateescape")
            yield from _encoded(draft, source.title, spliced(text, draft))
    name = source.title if reading.separator else f"{stem}.csv"
    dialect = Dialect(reading.separator or ",")
    rows = _bare_rows(draft)
    # A text that its own format kept harmless must not become a formula in a CSV file.
    if not reading.separator and any(guarded(text) != text for row in rows for text in row):
        return
    text = "".join(f"{dialect.record(cells)}\n" for cells in rows)
    note = "It holds the table alone, without the lines around it." * bool(draft.read.layout.notes)
    yield from _encoded(draft, name, text, note)


def _same(own: Columns, copy: Columns) -> bool:
    ours, theirs = own.layout.body.cells, copy.layout.body.cells
    if own.names != copy.names or ours.shape != theirs.shape:
        return False
    differs = ours != theirs
    return all(
        unescaped(written) == text or as_number(written) == as_number(text)
        for text, written in zip(ours[differs].tolist(), theirs[differs].tolist(), strict=True)
    )


def write_copy(draft: "Draft", folder: Path) -> Copy:
    """An edit can make a row look like a title or a note, so each attempt is read back."""
    if not len(draft):
        raise InputError(f"{draft.title}: no row is left")
    own = draft.columns()
    for attempt in _attempts(draft):
        (path := folder / attempt.name).write_bytes(attempt.content)
        with suppress(InputError):
            if _same(own, read := Columns.read(path, attempt.options)):
                return Copy(read, attempt.note)
        path.unlink()
    path = folder / f"{file_stem(draft.title)}.parquet"
    cells = np.asarray(own.layout.body.cells, object)
    pd.DataFrame(cells, columns=own.names).to_parquet(path, index=False)
    note = "It is Parquet, since a CSV file could not hold this table as it is."
    return Copy(Columns.read(path, ReadOptions(decimal=own.stated_decimal)), note)
