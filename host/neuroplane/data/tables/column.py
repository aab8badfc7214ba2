"""Reads one column of text cells as numbers, yes/no answers, categories or labels."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuroplane.errors import InputError
from neuroplane_reference.formats import Floats, Indices

from .numbers import decimal_mark, is_missing, parse
from .sheet import Sheet

_YES_NO = {
    **dict.fromkeys(("yes", "y", "true", "t", "1"), 1.0),
    **dict.fromkeys(("no", "n", "false", "f", "0"), 0.0),
}
_INFINITE = ("inf", "infinity", "∞")
_NO_LABEL = ("", "?", "nan", "#n/a")
_DATE = re.compile(
    r"(\d{1,4}[-./ ]+(\d{1,2}|[^\W\d]{3,9})[-./ ,]+\d{1,4}"
    r"|[^\W\d]{3,9}\.? \d{1,2},? \d{4}|\d\d?:\d\d)"
    r"([T ,:.+Z-].*)?"
)
_SAMPLE = 200
# Squares of differences must still be finite.
LARGEST = 1e100


def category_key(text: str) -> str:
    """Words match in any letter case. Short codes do not: Aa and AA are different genotypes."""
    return text.casefold() if len(text) >= 3 else text


@dataclass(frozen=True)
class Column:
    name: str
    body: Sheet
    position: int
    decimal: str | None
    """The decimal mark that the user gave, or else the one that the file's numbers show."""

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
    def given(self) -> list[str]:
        return [text for text in self.distinct if not is_missing(text)]

    def fault(self, text: str, problem: str) -> InputError:
        row = int((self._factorised[1] == self.distinct.index(text)).argmax())
        return InputError(f"{self.body.place(row)}, column {self.name!r}: {text[:60]!r} {problem}")

    def numbers(self, required: bool = False) -> Floats | None:
        """NaN where a cell is missing, or None for a column of text, unless it is `required`."""
        decimal = decimal_mark(self.cells[:_SAMPLE].tolist()) or self.decimal
        plain = self._plain_numbers(decimal)
        if plain is not None:
            return plain
        decimal = decimal_mark(self.given) or decimal
        parsed = {text: parse(text, decimal or ".") for text in self.given}
        rows = dict(zip(self.distinct, np.bincount(self._factorised[1]).tolist(), strict=True))
        units: Counter[str] = Counter()
        for text, found in parsed.items():
            units.update({found[1]: rows[text]} if found else {})
        unit = max(units, key=units.__getitem__, default="")
        others = [text for text, found in parsed.items() if not found or found[1] != unit]
        if others:
            # A few levels such as 2, 4 and "more" are categories; a rare word is a slip.
            is_level = len(parsed) <= 12 and min(rows[text] for text in others) * 20 > len(
                self.cells
            )
            if required or (units[unit] > sum(rows[text] for text in others) and not is_level):
                infinite = others[0].casefold().lstrip("+-") in _INFINITE
                kind = "a finite number" if infinite else "a number like the others"
                raise self.fault(others[0], f"is not {kind}. Mend it, empty it, or use --ignore")
            return None
        if decimal is None and (unclear := [text for text in parsed if "," in text]):
            raise self.fault(unclear[0], "can be read in two ways. Give --decimal , or --decimal .")
        values = {text: found[0] for text, found in parsed.items() if found}
        if huge := [text for text, value in values.items() if abs(value) > LARGEST]:
            raise self.fault(huge[0], "is too large. Mend it, empty it, or use --ignore")
        return self.spread([values.get(text, np.nan) for text in self.distinct])

    def _plain_numbers(self, decimal: str | None) -> Floats | None:
        """The quick way, for a column with nothing unusual in it."""
        cells = self.cells
        if (np.strings.find(cells[:_SAMPLE], "_") >= 0).any():
            return None
        if decimal == ",":
            if (np.strings.find(cells, ".") >= 0).any():
                return None
            cells = np.strings.replace(cells, ",", ".")
        try:
            with np.errstate(over="ignore"):
                values = cells.astype(np.float64)
        except ValueError:
            return None
        return None if (np.abs(values) > LARGEST).any() else values

    def yes_no(self, required: bool = False) -> Floats | None:
        if others := [text for text in self.given if text.casefold() not in _YES_NO]:
            if required:
                raise self.fault(others[0], "is not yes or no")
            return None
        return self.spread([_YES_NO.get(text.casefold(), np.nan) for text in self.distinct])

    def categories(self) -> list[str]:
        """One spelling for each, in order of first appearance."""
        first: dict[str, str] = {}
        for text in self.distinct:
            # "None" is a category like any other, though it is no number.
            if not is_missing(text) or text.casefold() == "none":
                first.setdefault(category_key(text), text)
        return list(first.values())

    def is_dates(self) -> bool:
        return all(_DATE.fullmatch(text) for text in self.given[:_SAMPLE])

    def labels(self) -> np.ndarray:
        """Text as it is written, except that 1.0 is 1; None where there is no label."""
        return self.spread([label_text(text) for text in self.distinct], object)


def label_text(text: str) -> str | None:
    if text.casefold() in _NO_LABEL:
        return None
    # The apostrophe is how a spreadsheet, and Neuroplane, keep a formula from running.
    text = re.sub(r"^'(?=[-=+@])", "", unicodedata.normalize("NFC", text))
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)
