"""Weka's ARFF files."""

import io
import re
from dataclasses import replace
from itertools import chain

from neuroplane.errors import InputError

from .delimited import records
from .reading import SPACES, Reading
from .sheet import Sheet

_ATTRIBUTE = re.compile(r"""\s*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))""", re.IGNORECASE)
_QUOTED_OR_MISSING = re.compile(r"""(?<![^\s,])(?:(['"])((?:\\.|[^\\\n])*?)\1|\?(?![^\s,]))""")


def _as_csv(found: re.Match[str]) -> str:
    """Only a bare question mark is a missing cell."""
    return '"{}"'.format(re.sub(r"\\(.)", r"\1", found[2] or "").replace('"', '""'))


def read_arff(text: io.TextIOWrapper) -> Sheet:
    text.seek(0)
    names, line_count = [], 0
    for line in text:
        line_count += 1
        if found := _ATTRIBUTE.match(line):
            names.append(found[found.lastindex or 0])
        elif line.strip().casefold() == "@data":
            break
    body = re.sub(r"(?m)^[ \t]*%.*$", "", text.read())
    if re.search(r"(?m)^[ \t]*\{", body):
        raise InputError(
            "it is sparse ARFF, which Neuroplane does not read. Save it as ordinary ARFF"
        )
    separator = "," if "," in body or len(names) == 1 else SPACES
    rows = records(io.StringIO(_QUOTED_OR_MISSING.sub(_as_csv, body)), separator)
    numbered = ((line_count + number, fields) for number, fields in rows if fields)
    sheet = Sheet.of_rows(chain([(line_count, names)], numbered))
    return replace(sheet, named=True, marks_gaps=True, reading=Reading(encoding=text.encoding))
