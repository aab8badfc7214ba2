"""Puts a draft's edits into the text of its file, and leaves every other character as it is."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from neuroplane.data.tables.numbers import is_number
from neuroplane.data.tables.reading import SPACES
from neuroplane.output.folder import inert

if TYPE_CHECKING:
    from .draft import Draft

_LINE_END = re.compile(r"\r\n|\r|\n")


def guarded(text: str) -> str:
    """A typed text that a spreadsheet would run gets an apostrophe, which our reader takes off."""
    safe = str(inert(text))
    return text if safe == text or is_number(text) or not text.strip("+-") else safe


@dataclass(frozen=True)
class Dialect:
    separator: str
    arff: bool = False

    @cached_property
    def _field(self) -> str:
        quoted = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*""" if self.arff else '"(?:[^"]|"")*'
        if self.separator == SPACES:
            return rf'(?:{quoted}")[^ \t\r\n]*|[^ \t\r\n]+'
        rest = rf"[^{re.escape(self.separator)}\r\n]*"
        return rf' *(?:{quoted}"){rest}|{rest}'

    @cached_property
    def records(self) -> re.Pattern[str]:
        """From the start of a row to the end of its last line: a quoted text may span several."""
        between = r"[ \t]+" if self.separator == SPACES else re.escape(self.separator)
        return re.compile(rf" *(?:{self._field})?(?:{between}(?:{self._field}))*[ \t]*")

    def field(self, text: str) -> str:
        if self.arff:
            escaped = re.sub(r"['\\]", r"\\\g<0>", text)
            return f"'{escaped}'" if re.search(r"[^\w.+-]", text) else text or "?"
        spaced = self.separator == SPACES and (not text or "\t" in text)
        if spaced or any(mark in text for mark in (self.separator, '"', "\n")):
            return '"{}"'.format(text.replace('"', '""'))
        return text

    def record(self, cells: Iterable[str]) -> str:
        return self.separator.join(map(self.field, cells))

    def edited(self, record: str, typed: Mapping[int, str]) -> str:
        lead = "" if self.separator == SPACES else f"(?:^|{re.escape(self.separator)})"
        fields = re.compile(f"{lead}({self._field})")
        record += (self.separator + self.field("")) * (max(typed) + 1 - len(fields.findall(record)))
        spans = [found.span(1) for found in fields.finditer(record)]
        for at in sorted(typed, reverse=True):
            start, end = spans[at]
            record = record[:start] + self.field(guarded(typed[at])) + record[end:]
        return record


def spliced(text: str, draft: "Draft") -> str:
    body, kept = draft.read.layout.body, draft.rows[draft.filled].tolist()
    starts = [0, *(found.end() for found in _LINE_END.finditer(text))]
    # ARFF has commas, unless its rows have none.
    commas = "," in text[starts[body.lines[0] - 1] :] or len(draft.names) == 1
    dialect = Dialect(body.reading.separator or ("," if commas else SPACES), body.marks_gaps)
    last = int(body.lines[-1])
    newline = found[0] if (found := _LINE_END.search(text)) else "\n"
    added = [
        dialect.record(guarded(typed.get(at, "")) for at in range(len(body.reading.names)))
        for typed in (draft.edits[row] for row in kept if row < 0)
    ]
    deleted = set(body.lines.tolist()) - set(kept)
    pieces, done = [], 0
    for row in sorted(row for row in {*deleted, *draft.edits, last} if row > 0):
        found = dialect.records.match(text, starts[row - 1])
        assert found is not None
        ending = _LINE_END.match(text, found.end())
        record = dialect.edited(found[0], draft.edits[row]) if row in draft.edits else found[0]
        records = [record] * (row not in deleted) + added * (row == last)
        pieces += [text[done : found.start()], newline.join(records)]
        pieces += [ending[0]] if ending and records else []
        done = (ending or found).end()
    return "".join([*pieces, text[done:]])
