"""Text files whose fields are separated by commas, semicolons, tabs, bars or spaces."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from neuroplane.errors import InputError

from .numbers import is_bare_number, is_number
from .reading import SEPARATORS, SPACES, Reading
from .sheet import Sheet, check_size

_SAMPLE_CHARACTERS = 1 << 20
_SAMPLE_ROWS = 100
_SAMPLE_FIELDS = 50


def _swallows_rows(lines: list[str], separator: str, fields: int) -> bool:
    """A quoted text may run over several lines, and so does a quote that is never closed."""
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    return fields + len(lines) > 4 and all(line.count(separator) == fields - 1 for line in lines)


def records(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line, from 1, and its fields."""
    taken: list[str] = []

    def recorded() -> Iterator[str]:
        for line in lines:
            taken.append(line.replace("\t", " ").strip() if separator == SPACES else line)
            yield taken[-1]

    number = 1
    try:
        for fields in csv.reader(recorded(), delimiter=separator, skipinitialspace=True):
            if len(taken) > 1 and _swallows_rows(taken, separator, len(fields)):
                raise csv.Error
            yield number, fields
            number += len(taken)
            taken.clear()
    except csv.Error as error:
        cause = (
            "opens a quote that it does not close" if len(taken) > 1 else f"is unreadable: {error}"
        )
        raise InputError(f"line {number} {cause}") from error


class _Split(NamedTuple):
    """What a separator makes of the sample's rows that have one number of fields."""

    numbers: float
    """Less the fields that still have a separator in them."""
    rows: int
    width: int
    ragged: bool
    """Some rows of numbers have more fields."""


def _fields(lines: list[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    # Line by line, so that a stray quote spoils only its own.
    for line in lines:
        with suppress(InputError):
            rows += [[field.strip() for field in row] for _, row in records([line], separator)]
    return [row for row in rows if any(row)]


def _split(lines: list[str], separator: str) -> _Split:
    """The table ends the file, so its width is that of the last rows, whatever lies above."""
    rows = _fields(lines, separator)
    widths = Counter(len(row) for row in rows[-9:])
    width = max(widths, key=lambda each: (widths[each] * (1 + (each > 1)), each), default=1)
    alike = [row[:_SAMPLE_FIELDS] for row in rows if len(row) == width]
    score = sum(
        1 if is_number(field) else -any(other in field for other in "\t;|,")
        for row in alike
        for field in row
    )
    ragged = any(len(row) > width and is_number(row[-1]) for row in rows)
    return _Split(score * max(1, width / _SAMPLE_FIELDS), len(alike) * (width > 1), width, ragged)


def _rivals(splits: dict[str, _Split], lines: list[str]) -> list[str]:
    """Spaces split at tabs too, and win over them only where the columns are aligned by eye."""
    tabs, spaces = splits["\t"], splits[SPACES]
    doubled = spaces.rows > tabs.rows and spaces.width == tabs.width and tabs.ragged
    aligned = tabs.width == 1 or spaces.numbers > 2 * tabs.numbers or doubled
    # One name above numbers such as 1,5 heads one column.
    texts = [line.strip() for line in lines if line.strip()]
    one_column = (
        bool(texts)
        and "," not in texts[0]
        and not is_number(texts[0])
        and all(map(is_bare_number, texts[1:]))
    )
    allowed = {SPACES: aligned, ",": not one_column}
    return [separator for separator in splits if allowed.get(separator, True)]


def _remembered(lines: list[str], splits: dict[str, _Split], like: Reading) -> str | None:
    """The model's own separator, unless the file has plainly been saved with another."""
    if like.separator is None:
        return None
    if like.header:
        wanted = set(like.features)
        fits = any(wanted <= set(row) for row in _fields(lines, like.separator))
    else:
        fits = splits[like.separator].width >= len(like.features)
    return like.separator if fits else None


def read_delimited(text: io.TextIOWrapper, line_count: int, like: Reading | None) -> Sheet:
    text.seek(0)
    lines = [line.lstrip("\ufeff") for line in text.readlines(_SAMPLE_CHARACTERS)]
    if lines and len(lines[-1]) > 8 * _SAMPLE_CHARACTERS:
        check_size(line_count, max(map(lines[-1].count, SEPARATORS)))
    sample = (
        lines if len(lines) <= 2 * _SAMPLE_ROWS else lines[:_SAMPLE_ROWS] + lines[-_SAMPLE_ROWS:]
    )
    splits = {separator: _split(sample, separator) for separator in SEPARATORS}
    separator = max(_rivals(splits, sample), key=lambda each: splits[each][:2])
    separator = (like and _remembered(sample, splits, like)) or separator
    # Counting lines is far quicker than reading a table only to refuse it.
    check_size(line_count, splits[separator].width)
    text.seek(0)
    if text.read(1) != "\ufeff":
        text.seek(0)
    rows = _narrowed(records(text, separator), 2 * splits[separator].width + 16)
    return replace(Sheet.of_rows(rows), reading=Reading(separator, text.encoding))


def _narrowed(rows: Iterator[tuple[int, list[str]]], most: int) -> Iterator[tuple[int, list[str]]]:
    """A far longer line, such as a preamble's, must not widen every row. Its end is one field."""
    for number, fields in rows:
        yield number, fields if len(fields) <= most else [*fields[:most], "".join(fields[most:])]
