"""Text files whose fields are separated by commas, semicolons, tabs, bars or spaces."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

import chardet

from neuroplane.errors import InputError

from .numbers import is_bare_number
from .sheet import Sheet, check_size

# A table has too few letters to tell the other code pages apart; --encoding names those.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "gb18030", "cp949"),
)
_SPACES = " "
_SEPARATORS = ("\t", ";", "|", ",", _SPACES)
_SAMPLE_CHARACTERS = 1 << 20
_SAMPLE_ROWS = 100
_SAMPLE_FIELDS = 50


def decode(raw: bytes, encoding: str | None) -> io.TextIOWrapper:
    found = (
        encoding
        or chardet.detect(raw, max_bytes=len(raw) + 1, include_encodings=_ENCODINGS)["encoding"]
    )
    if found is None:
        raise InputError("it is not a table: it holds binary data. Save it as CSV, xlsx or Parquet")
    try:
        return io.TextIOWrapper(io.BytesIO(raw), found, errors="backslashreplace")
    except LookupError as error:
        raise InputError(f"there is no encoding called {found!r}") from error


def _rows(
    lines: Iterator[str], separator: str, quote: str = '"'
) -> Iterator[tuple[int, list[str]]]:
    if separator == _SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)
    try:
        for fields in reader:
            if fields:
                yield reader.line_num, fields
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} cannot be read: {error}") from error


def _fit(sample: str, separator: str) -> tuple[float, int, int]:
    """How many numbers, and how many rows of equal length, `separator` gives; and that length."""
    rows: list[list[str]] = []
    with suppress(InputError):
        rows.extend(row for _, row in islice(_rows(io.StringIO(sample), separator), _SAMPLE_ROWS))
    lengths = Counter(len(row) for row in rows).most_common(1)
    width, count = lengths[0] if lengths else (1, 0)
    shown = min(width, _SAMPLE_FIELDS)
    numbers = sum(
        is_bare_number(f.strip()) for row in rows if len(row) == width for f in row[:shown]
    )
    return numbers * width / shown, count if width > 1 else 0, width


def read_delimited(raw: bytes, encoding: str | None) -> Sheet:
    text = decode(raw, encoding)
    sample = text.read(_SAMPLE_CHARACTERS)
    fits = {separator: _fit(sample, separator) for separator in _SEPARATORS}
    separator = max(_SEPARATORS, key=lambda candidate: fits[candidate][:2])
    # Counting lines is far quicker than reading a table only to refuse it.
    lines = max(raw.count(b"\n"), raw.count(b"\r"))
    check_size(lines, fits[separator][2])
    text.seek(0)
    return Sheet.of_rows(_rows(text, separator))


def read_arff(raw: bytes, encoding: str | None) -> Sheet:
    text = decode(raw, encoding)
    names, line_count = [], 0
    for line in text:
        line_count += 1
        if found := re.match(r"""\s*@attribute\s+(?:'(.*?)'|"(.*?)"|(\S+))""", line, re.IGNORECASE):
            names.append(found[found.lastindex or 0])
        elif line.strip().casefold() == "@data":
            break
    body = re.sub(r"(?m)^\s*?%.*$", "", text.read())
    if body.lstrip().startswith("{"):
        raise InputError("sparse ARFF is not supported. Save the table in the ordinary form")
    separator = "," if "," in body or len(names) == 1 else _SPACES
    rows = _rows(io.StringIO(body), separator, "'" if body.count("'") > body.count('"') else '"')
    numbered = ((line_count + number, fields) for number, fields in rows)
    return replace(Sheet.of_rows(chain([(line_count, names)], numbered)), named=True)
