"""Turns a header's cells into one name for each column."""

import unicodedata

from neuroplane.data.names import distinct
from neuroplane.errors import InputError
from neuroplane.wording import count

from .numbers import is_number
from .reading import SPACES
from .sheet import Sheet
from .spellings import unescaped


def header_names(sheet: Sheet, row: int) -> list[str]:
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


def aligned(header: list[str], body: Sheet, width: int, place: str) -> list[str]:
    """One name for each field of the rows."""
    if len(header) == width - 1 and (body.cells[:, width - 1] != "").any():
        # R writes no name above its row names, which all differ.
        firsts = body.cells[:, 0].tolist()
        if len(set(firsts)) == len(firsts) and not any(is_number(t) and "." in t for t in firsts):
            return ["", *header]
    if any(header[width:]) and len(filled := [name for name in header if name]) == width:
        return filled
    if any(header[width:]) or (body.cells[:, len(header) : width] != "").any():
        raise InputError(
            f"the header on {place} has {count(len(header), 'name')}, and the rows below it have "
            f"{count(width, 'field')}. Name every column, and quote a name with a separator in it"
        )
    return [*header, *[""] * width][:width]


def corner_width(names: list[str]) -> int:
    """The blank cells before a header of numbers."""
    firsts = [name for name in names if name][:3]
    return names.index(firsts[0]) if len(firsts) > 1 and all(map(is_number, firsts)) else 0


def complete(names: list[str]) -> list[str]:
    """A column without a name is called by its number, unless the header has that name."""
    taken = set(names)
    numbers = (f"column {n}" if str(n) in taken else str(n) for n in range(1, len(names) + 1))
    return distinct([name or number for name, number in zip(names, numbers, strict=True)])
