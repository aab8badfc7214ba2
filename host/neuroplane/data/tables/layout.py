"""Finds the table in a sheet: its rows of data, and the names of their columns."""

import re
import unicodedata
from dataclasses import dataclass, field, replace

import numpy as np

from neuroplane.data.names import distinct, loosely
from neuroplane.data.options import ReadOptions
from neuroplane.errors import InputError
from neuroplane.wording import count, listing

from .annotations import are_dashes, are_flags, are_types, are_units
from .asides import not_data
from .header import Profile, find_header
from .numbers import is_number
from .reading import SPACES, Reading
from .sheet import MAX_COLUMNS, MAX_PREAMBLE, Sheet, check_size
from .spellings import is_missing, unescaped

# Programs leave out the field of such a last column where it is empty.
_REMARKS = re.compile(r"(comment|note|remark)s?|", re.IGNORECASE)
CORNER = "under the header's blank corner"


@dataclass(frozen=True)
class Layout:
    names: list[str]
    body: Sheet
    notes: list[str] = field(default_factory=list)
    unnamed: set[str] = field(default_factory=set)
    """The columns that are called by their number, though the file has a header."""
    units: dict[str, str] = field(default_factory=dict)
    label: str | None = None
    set_aside: dict[str, str] = field(default_factory=dict)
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


def _header_names(sheet: Sheet, row: int) -> list[str]:
    """Without the mark of a header that is written as a comment."""
    names = [unescaped(unicodedata.normalize("NFC", text)) for text in sheet.cells[row].tolist()]
    if sheet.lengths is None:
        return names
    names = names[: sheet.lengths[row]]
    # The SOM Toolbox starts its line of names with #n, under a line with their number.
    counted = names[0] == "#n" and row and sheet.cells[0, 0] == str(len(names) - 1)
    if sheet.reading.separator == SPACES and (
        counted or (names[0] == "#" and len(names) > sheet.lengths[-1])
    ):
        return [*names[1:], ""]
    return [names[0].removeprefix("# "), *names[1:]]


def _aligned(header: list[str], body: Sheet, width: int, place: str) -> list[str]:
    """One name for each field of the rows."""
    if len(header) == width - 1 and (body.cells[:, width - 1] != "").any():
        # R writes no name above its row names, which all differ.
        firsts = body.cells[:, 0].tolist()
        if len(set(firsts)) == len(firsts) and not any(is_number(t) and "." in t for t in firsts):
            return ["", *header]
    if any(header[width:]) or (body.cells[:, len(header) : width] != "").any():
        raise InputError(
            f"the header on {place} has {count(len(header), 'name')}, and the rows below it have "
            f"{count(width, 'field')}. Name every column, and quote a name with a separator in it"
        )
    return [*header, *[""] * width][:width]


def _remembered_header(sheet: Sheet, like: Reading) -> int | None:
    """The first row that names most of the model's columns."""
    head = np.strings.lower(sheet.cells[: min(MAX_PREAMBLE, 100 + 10**6 // sheet.cells.shape[1])])
    wanted, known = (
        {name.lower() for name in names if name} for names in (like.features, like.names)
    )
    rows = [known.intersection(row) for row in head.tolist()]
    best = max(range(len(rows)), key=lambda row: len(rows[row]))
    return best if len(rows[best] & wanted) * 2 > len(wanted) else None


def _remembered_names(filled: list[bool], like: Reading) -> list[str]:
    """For rows without a header, whose columns can only be known by their places."""
    width, features = len(filled), set(like.features)
    names = [*like.names, *[""] * width]
    last = max(column for column, name in enumerate(names) if name)
    if width > last and all(name or not used for name, used in zip(names, filled, strict=False)):
        return names[:width]
    if width == len(features):
        return [name for name in names if name in features]
    if len(features) < width <= last and set(names[: len(features)]) == features:
        return [name if name in features else "" for name in names[:width]]
    raise InputError(
        f"it has {count(width, 'column')} and no header, and the model's table had {last + 1:,}. "
        f"Keep every column in its place, or give just these: {listing(like.features)}"
    )


def _oriented(sheet: Sheet, options: ReadOptions, like: Reading | None) -> Sheet:
    sheet = sheet.without_empty_rows()
    remembered = (
        like
        and like.transposed
        and not (like.header and _remembered_header(sheet, like) is not None)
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
    if like and named_before and (header := _remembered_header(sheet, like)) is not None:
        numeric = set(map(loosely, like.numeric))
        names = [*_header_names(sheet, header), *[""] * columns][:columns]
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


def find_layout(sheet: Sheet, options: ReadOptions, like: Reading | None = None) -> Layout:
    """With `like`, the sheet holds new rows for a model whose table was read like that."""
    sheet = _oriented(sheet, options, like)
    header_row, start, numeric = _locate(sheet, options.header, like)
    notes, described = [], {}
    if above := start - (header_row is not None):
        notes.append(f"Skipped {count(above, sheet.line_word)} above the table.")
    if header_row is not None and sheet.named is None and start < len(sheet.cells):
        if are_types(sheet.cells[start : start + 2], numeric):
            described["types"] = start
            if start + 1 < len(sheet.cells) and are_flags(sheet.cells[start + 1]):
                described["flags"] = start + 1
        elif are_units(sheet.cells[start], numeric) or are_dashes(sheet.cells, start, like):
            described["units"] = start
    notes += [f"Read {sheet.quoted(row)} as {kind}." for kind, row in described.items()]
    body = sheet.rows(slice(start + len(described), None))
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

    header = [] if header_row is None else _header_names(sheet, header_row)
    width = _fields(body, header)
    filled = (body.cells[:, :width] != "").any(axis=0).tolist()
    if header_row is not None:
        given = _aligned(header, body, width, sheet.place(header_row))
    elif like and (not like.header or options.header is False):
        given = _remembered_names(filled, like)
    else:
        given = [""] * width
    used = [column for column in range(width) if given[column] or filled[column]]
    check_size(len(body.cells), len(used), exact=True)
    names = _named([given[column] for column in used])
    by_position = dict(zip(used, names, strict=True))

    def cells_of(kind: str) -> dict[str, str]:
        row = sheet.cells[described[kind]].tolist() if kind in described else [""] * width
        return {name: row[c] for c, name in by_position.items() if not is_missing(row[c])}

    flags = {
        name: {word[0] for word in text.split() if "=" not in word}
        for name, text in cells_of("flags").items()
    }
    labels = [name for name, letters in flags.items() if "c" in letters]
    set_aside = {
        name: "flagged in the file"
        for name, letters in flags.items()
        if letters and name not in labels[:1]
    }
    unnamed = {name for c, name in by_position.items() if header and not given[c]}
    firsts = [name for name in given if name][:3]
    if header and len(firsts) > 1 and all(map(is_number, firsts)):
        set_aside |= {name: CORNER for c, name in by_position.items() if c < given.index(firsts[0])}
    positions = tuple(by_position.get(column, "") for column in range(width))
    body = replace(
        body,
        cells=body.cells if len(used) == body.cells.shape[1] else body.cells[:, used],
        reading=replace(sheet.reading, header=header_row is not None, names=positions),
    )
    units = {name: text.strip("[]() ") for name, text in cells_of("units").items()}
    return Layout(names, body, notes, unnamed, units, next(iter(labels), None), set_aside)


def _named(given: list[str]) -> list[str]:
    """A column without a name is called by its number, unless the header has that name."""
    taken = set(given)
    numbers = (f"column {n}" if str(n) in taken else str(n) for n in range(1, len(given) + 1))
    return distinct([name or number for name, number in zip(given, numbers, strict=True)])
