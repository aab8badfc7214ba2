"""The few rows below a header that cannot be data. Every other row with a value is."""

import re

import numpy as np

from .numbers import as_number, is_number
from .sheet import Sheet
from .spellings import is_missing

_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)
_MOST_CLOSING_ROWS = 20


def _adds_up(body: Sheet, row: int, numeric: np.ndarray, end: int) -> bool:
    """Most of its numbers are the sums or the means of their columns down to `end`."""
    agree = []
    for column in np.flatnonzero(numeric)[:5].tolist():
        if is_number(text := body.cells[row, column]) and end > 1:
            values = np.array([as_number(cell) for cell in body.cells[:end, column].tolist()])
            total = np.nansum(values)
            found = total, total / max(1, np.isfinite(values).sum())
            decimals = len(re.findall(r"[.,](\d*)", "." + text)[-1]) * bool(re.search("[.,]", text))
            agree.append(np.isclose(as_number(text), found, 1e-6, 10.0**-decimals).any())
    return bool(sum(agree) * 2 > len(agree))


def _is_note(body: Sheet, row: int, numeric: np.ndarray) -> bool:
    """Words alone, where a number belongs, without the other fields, or after an empty row."""
    texts = body.cells[row].tolist()
    first = next(column for column, text in enumerate(texts) if text)
    if is_missing(texts[first]) or any(map(is_number, texts)):
        return False
    # A whole row is one field too, after a quote that is never closed.
    pieces = texts[first].count(body.reading.separator or "\t") + 1
    short = body.lengths is not None and body.lengths[row] == 1 and pieces != body.lengths[0] > 1
    lone = sum(map(bool, texts)) == 1 and len(texts) > 1
    apart = lone and " " in texts[first] and body.lines[row] - 1 in body.empty_lines
    return bool(short or apart or (numeric[first] and (lone or texts[first].startswith("#"))))


def _closing_rows(body: Sheet, numeric: np.ndarray) -> int:
    """How many rows at the end are notes and totals."""
    rows = len(body.cells)
    totals, end = [], rows
    while end > max(1, rows - _MOST_CLOSING_ROWS):
        cells = body.cells[end - 1]
        column = int((cells != "").argmax())
        # A word that occurs higher up, such as a class called "average", is a value.
        if (body.cells[: end - 1, column] == cells[column]).any():
            break
        if _TOTAL.fullmatch(cells[column]):
            totals += [] if numeric[column] else [end - 1]
        elif not _is_note(body, end - 1, numeric):
            break
        end -= 1
    # In a column of names, Total may be one.
    return rows - max([end, *(row + 1 for row in totals if not _adds_up(body, row, numeric, end))])


def not_data(body: Sheet, header: np.ndarray | None, numeric: np.ndarray) -> np.ndarray:
    """Marks comments, repeats of the header, and notes and totals below the last row."""
    firsts = body.cells[:, 0]
    marked = np.zeros(len(firsts), bool)
    for row in np.flatnonzero(np.strings.startswith(firsts, "#")).tolist():
        marked[row] = _is_note(body, row, numeric)
    if header is not None and not all(is_number(t) or not t for t in header[numeric].tolist()):
        repeats = np.flatnonzero(firsts == header[0])
        marked[repeats[(body.cells[repeats] == header).all(axis=1)]] = True
    kept = np.flatnonzero(~marked)
    marked[kept[len(kept) - _closing_rows(body.rows(~marked), numeric) :]] = True
    return marked
