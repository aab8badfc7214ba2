"""Finds the table in a sheet: its header, its rows, and what lies above and below them."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from neuroplane.data.options import ReadOptions
from neuroplane.errors import InputError

from .numbers import is_bare_number, is_missing, is_number, parse
from .sheet import MAX_COLUMNS, Sheet

LABEL_NAMES = ("class", "label")

_HEAD_ROWS = 200
_HEAD_CELLS = 20_000
_SUMMARY_ROW = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    names: list[str]
    unnamed: set[str]
    """The columns that are called by their number, though the file has a header."""
    body: Sheet
    notes: list[str]


class _Head:
    """The first rows of a sheet, which are enough to tell what its columns hold."""

    def __init__(self, sheet: Sheet) -> None:
        count = min(_HEAD_ROWS, max(30, _HEAD_CELLS // sheet.cells.shape[1]))
        self.cells = sheet.cells[:count].astype(object)
        self.filled = self.cells != ""
        self.given = ~np.vectorize(is_missing, otypes=[bool])(self.cells)
        self.numbers = np.vectorize(is_number, otypes=[bool])(self.cells)
        later = slice(len(self.cells) // 2, None)
        self.numeric = self.numbers[later].sum(axis=0) * 2 > self.given[later].sum(axis=0)
        self.width = int((self.filled[later].any(axis=0)).sum())

    def is_full(self, row: int) -> bool:
        return self.filled[row].sum() * 2 > self.width or self.width <= 1

    def is_data(self, row: int) -> bool:
        numbers, given = self.numbers[row, self.numeric], self.given[row, self.numeric]
        return self.is_full(row) and numbers.sum() * 2 > given.sum() - (not self.numeric.any())

    def looks_like_names(self, row: int) -> bool:
        """For a row that could be data too: spectra have numbers, such as wavelengths, as names."""
        first, below = self.cells[row], self.cells[row + 1 :]
        if not len(below):
            return not self.numbers[row].any()
        if any(
            self.given[row, c] and not is_bare_number(first[c]) and is_bare_number(below[0, c])
            for c in np.flatnonzero(self.numeric)
        ):
            return True
        texts = np.flatnonzero(~self.numeric & self.filled.any(axis=0))
        novel = [c for c in texts if first[c] not in below[:, c]]
        if any(first[c].casefold() in LABEL_NAMES for c in novel):
            return True
        if not self.numeric.any():
            return len(novel) == len(texts)
        values = np.vectorize(_value, otypes=[float])(self.cells[row:, self.numeric])
        names, steps = values[0], np.diff(values[0])
        lowest, highest = np.fmin.reduce(values[1:]), np.fmax.reduce(values[1:])
        outside = (names < lowest) | (names > highest)
        if len(names) >= 3 and names[0] in (0, 1) and (steps == 1).all():
            return bool(outside.any() or not self.filled[row, 0] or (values[1:] % 1 > 0).any())
        gap = np.maximum(lowest - names, names - highest)
        ordered = (steps > 0).all() or (steps < 0).all()
        return bool(len(names) >= 3 and ordered and (gap > highest - lowest).mean() > 0.8)


def _value(text: str) -> float:
    return (parse(text, ".") or parse(text, ",") or (np.nan,))[0]


def _find_header(sheet: Sheet, head: _Head, told: bool | None) -> tuple[int | None, int]:
    """The header's row, if there is one, and the first row of data."""
    rows = range(len(head.cells))
    # A title or a line of export details has fewer cells than the table does.
    widest = max(head.filled[: len(head.cells) // 2 + 1].sum(axis=1))
    wide = [
        row
        for row in rows
        if head.filled[row].sum() >= min(widest, head.width) - 1 and head.is_full(row)
    ]
    if sheet.named:
        return 0, 1
    first = next((row for row in wide if head.is_data(row)), None)
    above = [row for row in range(first or 0) if head.is_full(row)]
    if first is None:
        return (None, 0) if told is False else (0, 1)
    worded = [row for row in above if not head.is_data(row)]
    if told is False:
        return None, first
    if not worded:
        return (
            (first, first + 1)
            if told or head.looks_like_names(first)
            else (None, min([first, *above]))
        )
    header = max(worded, key=lambda row: (len(set(head.cells[row]) - {""}), -row))
    # Units under the names are skipped; a row with any number in it is data.
    start = next(row for row in rows[header + 1 :] if head.numbers[row].any() or row == first)
    return header, start


def _is_aside(cells: np.ndarray, numeric: np.ndarray, at_end: bool) -> bool:
    """A comment anywhere; or, below the data, a note or a row of totals."""
    texts = [text for text in cells.tolist() if text]
    if texts[0].startswith("#") and not is_missing(texts[0]) and not any(map(is_number, texts)):
        return True
    lone_text = len(texts) == 1 and not is_number(texts[0]) and numeric.sum() > 1
    return at_end and (lone_text or bool(_SUMMARY_ROW.fullmatch(texts[0])))


def _without_asides(
    body: Sheet, header: np.ndarray | None, numeric: np.ndarray
) -> tuple[Sheet, list[str]]:
    first_cells = body.cells[:, 0]
    kept = np.ones(len(first_cells), bool)
    for row in np.flatnonzero(np.strings.startswith(first_cells, "#")).tolist():
        kept[row] = not _is_aside(body.cells[row], numeric, at_end=False)
    if header is not None and numeric.any():
        repeats = np.flatnonzero(first_cells == header[0])
        kept[repeats[(body.cells[repeats] == header).all(axis=1)]] = False
    for row in range(len(kept) - 1, 0, -1):
        # A class that happens to be called "average" occurs higher up as well.
        leading = np.flatnonzero(body.cells[row] != "")[0]
        if (
            not _is_aside(body.cells[row], numeric, at_end=True)
            or (body.cells[:row, leading] == body.cells[row, leading]).any()
        ):
            break
        kept[row] = False
    skipped = np.flatnonzero(~kept)
    if not len(skipped):
        return body, []
    more = f" and {len(skipped) - 1} more" if len(skipped) > 1 else ""
    return body.rows(kept), [f"Skipped {body.place(skipped[0])}{more}: not data."]


def _check_lengths(body: Sheet) -> int:
    """The usual number of fields. Another is refused, unless it only adds empty ones."""
    if body.lengths is None:
        return int(body.cells.shape[1])
    usual = int(np.bincount(body.lengths).argmax())
    used = (
        int(np.flatnonzero((body.cells[body.lengths == usual][:_HEAD_ROWS] != "").any(axis=0))[-1])
        + 1
    )
    odd = (body.lengths < used) | (body.cells[:, usual:] != "").any(axis=1)
    if odd.any():
        row = int(odd.argmax())
        raise InputError(
            f"{body.place(row)} has {body.lengths[row]} fields, and most have {usual}. "
            "Look for a missing or extra separator, or an unclosed quote"
        )
    return usual


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return result


def _tidy(sheet: Sheet) -> Sheet:
    sheet = sheet.rows((sheet.cells != "").any(axis=1))
    if not len(sheet.cells):
        raise InputError("it is empty")
    return sheet


def find_layout(sheet: Sheet, options: ReadOptions) -> Layout:
    sheet = _tidy(sheet)
    if options.transpose:
        widths = (sheet.cells != "").sum(axis=1)
        sheet = sheet.rows(slice(int((widths * 2 > widths.max()).argmax()), None))
        _check_lengths(sheet)
        sheet = _tidy(sheet.transposed())
    if sheet.cells.shape[1] > MAX_COLUMNS:
        raise InputError(
            f"it has {sheet.cells.shape[1]:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "If each column is one sample, add --transpose"
        )
    head = _Head(sheet)
    header_row, start = _find_header(sheet, head, False if sheet.named is False else options.header)
    header = None if header_row is None else sheet.cells[header_row]
    if start >= len(sheet.cells):
        raise InputError("it has a header but no rows of data")
    body, notes = _without_asides(sheet.rows(slice(start, None)), header, head.numeric)
    if not len(body.cells):
        raise InputError("it has a header but no rows of data")
    width = _check_lengths(body)
    if skipped := start - (header is not None):
        notes.insert(0, f"Skipped {skipped} {sheet.line_word}(s) above the data.")

    given = [""] * width
    if header_row is not None:
        given = [unicodedata.normalize("NFC", text) for text in sheet.cells[header_row].tolist()]
        if (
            sheet.lengths is not None
            and sheet.lengths[header_row] == width - 1
            and (body.cells[:, width - 1] != "").any()
        ):
            # R writes no name above its row names.
            given.insert(0, "")
        if any(given[width:]):
            raise InputError(
                f"the header on {sheet.place(header_row)} has more names than the {width} fields "
                "of the rows below it"
            )
    used = [c for c in range(width) if given[c] or (body.cells[:, c] != "").any()]
    names = _distinct([given[c] or str(position) for position, c in enumerate(used, 1)])
    unnamed = {
        name for name, c in zip(names, used, strict=True) if header is not None and not given[c]
    }
    cells = body.cells if len(used) == body.cells.shape[1] else body.cells[:, used]
    return Layout(names, unnamed, replace(body, cells=cells), notes)
