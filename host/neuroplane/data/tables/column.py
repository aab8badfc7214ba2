"""Reads one column of text cells as numbers, yes/no answers, categories or labels."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from neuroplane.errors import InputError
from neuroplane_reference.formats import Floats, Indices

from .numbers import CURRENCIES, decimal_mark, is_number, parse
from .sheet import Sheet
from .spellings import categories_of, missing_among

_YES_NO = {
    **dict.fromkeys(("yes", "y", "true", "t", "1"), 1.0),
    **dict.fromkeys(("no", "n", "false", "f", "0"), 0.0),
}
_INFINITE = ("inf", "infinity", "∞")
_DATE = re.compile(
    r"(\d{1,4}[-./ ]+(\d{1,2}|[^\W\d]{3,9})[-./ ,]+\d{1,4}"
    r"|[^\W\d]{3,9}\.? \d{1,2},? \d{4}|\d\d?:\d\d)"
    r"([T ,:.+Z-].*)?"
)
_SAMPLE = 200
_MEND = "Mend it, empty it, or use --ignore"
# Squares of differences must still be finite.
LARGEST = 1e100


class Numbers(NamedTuple):
    values: Floats
    """NaN where a cell is missing."""
    decimal: str | None = None
    """None if nothing in the file tells."""
    unit: str = ""


@dataclass(frozen=True)
class Column:
    name: str
    body: Sheet
    position: int
    decimal: str | None
    """The mark for numbers that read either way: the user's, the model's or the file's."""
    other_gaps: tuple[str, ...] = ()

    @property
    def cells(self) -> np.ndarray:
        return self.body.cells[:, self.position]

    @cached_property
    def _factorised(self) -> tuple[list[str], Indices]:
        codes: dict[str, int] = {}
        rows = [codes.setdefault(text, len(codes)) for text in self.cells.tolist()]
        return [unicodedata.normalize("NFC", text) for text in codes], np.array(rows)

    @property
    def distinct(self) -> list[str]:
        """Each different text, in order of first appearance."""
        return self._factorised[0]

    def spread(self, values: list[object], dtype: type = float) -> np.ndarray:
        """One value for each distinct text, as one for each row."""
        return np.array(values, dtype)[self._factorised[1]]

    @cached_property
    def given(self) -> Counter[str]:
        """The rows of each text that is a value. Features, labels and targets all go by this."""
        missing = {""} if self.body.marks_gaps else missing_among(self.distinct)
        rows: Counter[str] = Counter()
        for text, times in zip(
            self.distinct, np.bincount(self._factorised[1]).tolist(), strict=True
        ):
            if text not in missing and text.casefold() not in self.other_gaps:
                rows[text] += times
        return rows

    @cached_property
    def spellings(self) -> dict[str, str]:
        """The category of each text that is a value."""
        return categories_of(self.given)

    @property
    def categories(self) -> list[str]:
        return list(dict.fromkeys(self.spellings.values()))

    def labels(self) -> np.ndarray:
        """None where there is no label."""
        return self.spread([self.spellings.get(text) for text in self.distinct], object)

    def fault(self, text: str, problem: str) -> InputError:
        row = int((self._factorised[1] == self.distinct.index(text)).argmax())
        return InputError(f"{self.body.place(row)}, column {self.name!r}: {text[:60]!r} {problem}")

    @cached_property
    def own_decimal(self) -> str | None:
        """The mark that the column's first cells need, if they need one."""
        return decimal_mark(self.cells[:_SAMPLE].tolist())

    def numbers(self, required: bool = False) -> Numbers | None:
        """None for a column of text, unless numbers are `required`."""
        decimal = self.own_decimal or self.decimal
        if (plain := self._plain_numbers(decimal)) is not None:
            return Numbers(plain, decimal)
        decimal = decimal_mark(self.given) or decimal
        parsed = {text: parse(text, decimal or ".") for text in self.given}
        units: Counter[str] = Counter()
        for text, found in parsed.items():
            units.update({found[1]: self.given[text]} if found else {})
        # A currency's sign is often written in some cells only.
        signs = [unit for unit in units if unit in CURRENCIES]
        unit = max(signs or units, key=units.__getitem__, default="")
        alike = (unit, "") if signs else (unit,)
        if others := [text for text, found in parsed.items() if not found or found[1] not in alike]:
            # A few levels such as 2, 4 and "more" are categories; a rare word is a slip.
            rows = [self.given[text] for text in others]
            is_level = len(parsed) <= 12 and min(rows) * 20 > len(self.cells)
            if required or (self.given.total() > 2 * sum(rows) and not is_level):
                infinite = others[0].casefold().lstrip("+-") in _INFINITE
                kind = "a finite number" if infinite else "a number like the others"
                raise self.fault(others[0], f"is not {kind}. {_MEND}")
            return None
        if decimal is None and (unclear := [text for text in parsed if "," in text]):
            raise self._ambiguity(unclear[0])
        values = {text: found[0] for text, found in parsed.items() if found}
        if huge := [text for text, value in values.items() if abs(value) > LARGEST]:
            raise self.fault(huge[0], f"is too large. {_MEND}")
        return Numbers(
            self.spread([values.get(text, np.nan) for text in self.distinct]), decimal, unit
        )

    def settled(self, numbers: Numbers) -> str | None:
        """The mark that the numbers were read with. Between semicolons, 4.007 may be either."""
        if numbers.decimal is None and self.body.reading.separator == ";":
            pointed = self.cells[np.strings.find(self.cells, ".") >= 0].tolist()
            if decimal_mark(pointed) is None and (
                unclear := next(filter(is_number, pointed), None)
            ):
                raise self._ambiguity(unclear)
        return numbers.decimal or ("." if (numbers.values % 1 > 0).any() else None)

    def _ambiguity(self, text: str) -> InputError:
        return self.fault(text, "can be read in two ways. Give --decimal , or --decimal .")

    def _plain_numbers(self, decimal: str | None) -> Floats | None:
        """The quick way, for a column with nothing unusual in it."""
        cells = self.cells
        if decimal == ",":
            if (np.strings.find(cells, ".") >= 0).any():
                return None
            cells = np.strings.replace(cells, ",", ".")
        try:
            with np.errstate(over="ignore"):
                values = cells.astype(np.float64)
        except ValueError:
            return None
        # Python would read 1_2 as 12.
        odd = (np.abs(values) > LARGEST).any() or (np.strings.find(cells, "_") >= 0).any()
        return None if odd else values

    def yes_no(self, required: bool = False) -> Floats | None:
        answers = {}
        for text in self.given:
            answers[text] = _YES_NO.get(
                unicodedata.normalize("NFKC", text).casefold().removesuffix(".")
            )
            if answers[text] is None:
                if required:
                    raise self.fault(text, "is not yes or no")
                return None
        return self.spread([answers.get(text, np.nan) for text in self.distinct])

    def is_dates(self) -> bool:
        return all(_DATE.fullmatch(text) for text in list(self.given)[:_SAMPLE])
