"""Finds the table in a sheet: its rows of data, and the names of their columns."""

import re
from dataclasses import dataclass, replace

import numpy as np

from neuroplane.data.names import loosely
from neuroplane.data.options import ReadOptions
from neuroplane.errors import InputError
from neuroplane.wording import count, listing

from .annotations import annotation_rows, split_flags
from .asides import not_data
from .header import find_header
from .header_names import aligned, complete, corner_width, header_names
from .profile import Profile
from .reading import Reading
from .remembered import remembered_header, remembered_names
from .sheet import MAX_COLUMNS, Sheet, check_size
from .spellings import is_missing

# Programs leave out the field of such a last column where it is empty.
_REMARKS = re.compile(r"(comment|note|remark)s?|", re.IGNORECASE)
CORNER = "under the header's blank corner"


@dataclass(frozen=True)
class Layout:
    names: list[str]
    body: Sheet
    notes: list[str]
    unnamed: set[str]
    """The columns that are called by their number, though the file has a header."""
    units: dict[str, str]
    label: str | None
    set_aside: dict[str, str]
    """The columns that the file itself marks as no features, with the reason."""


def _fields(body: Sheet, header: list[str]) -> int:
    """The usual number of fields. Another is refused, unless it only adds empty ones."""
    if body.lengths is None:
        return int(body.cells.shape[1])
    usual = int(np.bincount(body.lengths).argmax())
    used = (
        np.flatnonzero((body.cells[np.flatnonzero(body.lengths == usual)[:200]] != "").any(axis=0))[
            -1
        ]
        + 1
    )
    named = max((column + 1 for column, name in enumerate(header) if name), default=0)
    width = named if named > usual and all(map(_REMARKS.fullmatch, header[usual:])) else usual
    odd = (body.lengths < used) | (body.cells[:, width:] != "").any(axis=1)
    if odd.any():
        row = int(odd.argmax())
        raise InputError(
            f"{body.place(row)} has {body.lengths[row]} fields, and most have {usual}. "
            "Look for a missing or extra separator, or an unclosed quote"
        )
    return width


def _oriented(sheet: Sheet, options: ReadOptions, like: Reading | None) -> Sheet:
    sheet = sheet.without_empty_rows()
    remembered = (
        like
        and like.transposed
        and not (like.header and remembered_header(sheet, like) is not None)
    )
    if options.transpose or remembered:
        widths = (sheet.cells != "").sum(axis=1)
        sheet = sheet.rows(slice(int((widths * 2 > widths.max()).argmax()), None))
        _fields(sheet, [])
        sheet = sheet.transposed().without_empty_rows()
    if np.count_nonzero(sheet.cells[-1] != "") > MAX_COLUMNS:
        raise InputError(
            f"it has {sheet.cells.shape[1]:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "If each column is one sample, add --transpose"
        )
    return sheet


def _locate(
    sheet: Sheet, told: bool | None, like: Reading | None
) -> tuple[int | None, int, np.ndarray]:
    """The header's row if any, the row below it or the preamble, and which columns are numeric."""
    columns = sheet.cells.shape[1]
    if sheet.named is not None:
        return 0 if sheet.named else None, int(sheet.named), np.zeros(columns, bool)
    named_before = like and like.header and told is not False
    if like and named_before and (header := remembered_header(sheet, like)) is not None:
        numeric = set(map(loosely, like.numeric))
        names = [*header_names(sheet, header), *[""] * columns][:columns]
        # R's header lacks the name of the first column.
        shift = sheet.lengths is not None and sheet.lengths[header] == sheet.lengths[-1] - 1
        return header, header + 1, np.roll([loosely(n) in numeric for n in names], int(shift))
    profile = Profile(sheet)
    if like and not like.header and not told:
        # However few the rows are, one that has the model's fields is data.
        fits = sheet.lengths is None or sheet.lengths[0] == sheet.lengths[-1]
        start = 0 if fits and not profile.is_comment(0) else find_header(profile, False)[1]
        return None, start, np.zeros(columns, bool)
    return *find_header(profile, told), profile.numeric


def _data_rows(
    sheet: Sheet, header_row: int | None, start: int, numeric: np.ndarray, annotated: dict[str, int]
) -> tuple[Sheet, list[str]]:
    """The rows from `start` on that are data, and what is to be said of all the others."""
    body, notes = sheet.rows(slice(start + len(annotated), None)), []
    if above := start - (header_row is not None):
        notes.append(f"Skipped {count(above, sheet.line_word)} above the table.")
    notes += [f"Read {sheet.quoted(row)} as {kind}." for kind, row in annotated.items()]
    if len(body.cells) and sheet.named is None:
        skipped = not_data(body, None if header_row is None else sheet.cells[header_row], numeric)
        if len(rows := np.flatnonzero(skipped)):
            quotes = [body.quoted(row) for row in rows[:3]] + [""] * (len(rows) - 3)
            notes.append(f"Skipped as no data: {listing(quotes, 3)}.")
        body = body.rows(~skipped)
    if not len(body.cells):
        raise InputError("it has a header but no rows of data")
    if empty := sum(line > sheet.lines[max(start - 1, 0)] for line in sheet.empty_lines):
        notes.append(f"Skipped {count(empty, f'empty {sheet.line_word}')}.")
    return body, notes


def find_layout(sheet: Sheet, options: ReadOptions, like: Reading | None = None) -> Layout:
    """With `like`, the sheet holds new rows for a model whose table was read like that."""
    sheet = _oriented(sheet, options, like)
    header_row, start, numeric = _locate(sheet, options.header, like)
    has_header = header_row is not None
    annotated = (
        annotation_rows(sheet.cells, start, numeric, like) if has_header and not sheet.named else {}
    )
    body, notes = _data_rows(sheet, header_row, start, numeric, annotated)

    header = [] if header_row is None else header_names(sheet, header_row)
    width = _fields(body, header)
    filled = (body.cells[:, :width] != "").any(axis=0).tolist()
    given = [""] * width
    if header_row is not None:
        given = aligned(header, body, width, sheet.place(header_row))
    elif like and (not like.header or options.header is False):
        given = remembered_names(filled, like)
    given, flags = split_flags(
        given, sheet.cells[annotated["flags"]] if "flags" in annotated else None
    )
    used = [column for column in range(width) if given[column] or filled[column]]
    check_size(len(body.cells), len(used), exact=True)
    names = dict(zip(used, complete([given[column] for column in used]), strict=True))

    under_corner = corner_width(given) if has_header else 0
    label = next((names[column] for column in used if "c" in flags[column]), None)
    set_aside = {n: "flagged in the file" for c, n in names.items() if flags[c] and n != label}
    set_aside |= {name: CORNER for column, name in names.items() if column < under_corner}
    units = sheet.cells[annotated["units"]].tolist() if "units" in annotated else [""] * width
    positions = tuple(names.get(column, "") for column in range(width))
    return Layout(
        names=list(names.values()),
        body=replace(
            body,
            cells=body.cells if len(used) == body.cells.shape[1] else body.cells[:, used],
            reading=replace(sheet.reading, header=has_header, names=positions),
        ),
        notes=notes,
        unnamed={name for column, name in names.items() if has_header and not given[column]},
        units={n: units[c].strip("[]() ") for c, n in names.items() if not is_missing(units[c])},
        label=label,
        set_aside=set_aside,
    )
