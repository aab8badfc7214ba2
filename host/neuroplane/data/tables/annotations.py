"""Rows under a header that describe its columns: units, and Orange's types and flags."""

import re

import numpy as np

from .numbers import is_number
from .reading import Reading
from .spellings import is_missing

_SYMBOLS = (
    "m|g|s|l|L|A|V|W|J|N|K|M|T|F|H|S|Pa|Hz|mol|eV|Wh|Ah|Da|bar|"
    "Ω|Ohm|ohm|cal|B|b|t|U|IU|Gy|Sv|Bq|lx|rad"
)
_WORDS = (
    "%|‰|[°º][cfk]?|c|deg(rees?)?|degc|h|hrs?|hours?|mins?|minutes?|secs?|seconds?|d|days?|weeks?|"
    "months?|y|yrs?|years?|in|inch(es)?|ft|feet|mi|miles?|mph|lbs?|oz|gal|psi|atm|mmhg|torr|rpm|"
    "bpm|pp[mbt]|db|ph|å|a\\.?u\\.?|abs|counts?|cps|n|pcs|units?|percent|wt|vol|ha|"
    "[$€£¥]|usd|eur|gbp|chf|jpy|cny"
)
_PART = rf"(?:[pnuµμmcdhkMGT]?(?:{_SYMBOLS})|(?i:{_WORDS})|1)(?:\^?[-⁻]?[\d¹²³])?"
_UNIT = re.compile(rf"\[.*\]|\(.*\)|{_PART}(?: ?[/*·. ] ?{_PART}){{0,4}}")

_ORANGE_TYPES = {"c", "continuous", "d", "discrete", "s", "string", "text", "t", "time"}
_ORANGE_FLAGS = {"class", "c", "meta", "m", "ignore", "i", "weight", "w"}
_FLAGGED_NAME = re.compile(r"([cmi]?)[CDST]?#(.+)")


def are_units(row: np.ndarray, numeric: np.ndarray) -> bool:
    """It has no number, and units over numeric columns: several, or with nothing else beside."""
    pairs = zip(row.tolist(), numeric.tolist(), strict=True)
    given = [(text, is_numeric) for text, is_numeric in pairs if not is_missing(text)]
    words = [text for text, is_numeric in given if is_numeric]
    if not words or any(map(is_number, words)):
        return False
    units = sum(bool(_UNIT.fullmatch(text)) for text in words)
    return units * 2 > len(words) and (units > 1 or len(words) == len(given))


def _are_dashes(cells: np.ndarray, row: int, like: Reading | None) -> bool:
    """The units of quantities that have none, unless the table is one of plus and minus signs."""
    dashes = set(cells[row].tolist()) <= {"", "-", "–", "—"}
    return dashes and (bool(like.numeric) if like else not (cells == "+").any())


def _are_flags(row: np.ndarray) -> bool:
    words = [word for text in row.tolist() for word in text.split() if "=" not in word]
    return bool(words) and set(words) <= _ORANGE_FLAGS


def are_types(rows: np.ndarray, numeric: np.ndarray) -> bool:
    """Of the first of `rows`. A discrete column may list its values instead."""
    types = rows[0].tolist()
    known = np.array([text in _ORANGE_TYPES for text in types])
    if not known.any() or any(text and " " not in text for text in rows[0][~known].tolist()):
        return False
    if len(rows) > 1 and _are_flags(rows[1]) and max(map(len, rows[1].tolist())) > 1:
        return True
    return bool(numeric.any()) and set(rows[0][numeric].tolist()) <= _ORANGE_TYPES


def annotation_rows(
    cells: np.ndarray, start: int, numeric: np.ndarray, like: Reading | None
) -> dict[str, int]:
    """The row of the units, or those of the types and flags, if they begin at `start`."""
    rows = cells[start : start + 2]
    if len(rows) and are_types(rows, numeric):
        flagged = len(rows) > 1 and _are_flags(rows[1])
        return {"types": start, "flags": start + 1} if flagged else {"types": start}
    if len(rows) and (are_units(rows[0], numeric) or _are_dashes(cells, start, like)):
        return {"units": start}
    return {}


def split_flags(names: list[str], row: np.ndarray | None) -> tuple[list[str], list[set[str]]]:
    """The names, and each one's flags by their initials. Without a row of them, they lead names."""
    if row is not None:
        texts = row[: len(names)].tolist()
        return names, [{word[0] for word in text.split() if "=" not in word} for text in texts]
    found = [_FLAGGED_NAME.fullmatch(name) for name in names]
    if not any(each and each[1] for each in found):
        return names, [set() for _ in names]
    bare = [each[2] if each else name for each, name in zip(found, names, strict=True)]
    return bare, [set(each[1] if each else "") for each in found]
