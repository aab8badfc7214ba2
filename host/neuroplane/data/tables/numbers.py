"""Numbers as people write them: either decimal mark, grouped digits, and units."""

import re
import unicodedata
from collections.abc import Iterable

CURRENCIES = ("$", "€", "£", "¥")
_CURRENCY = f"[{''.join(CURRENCIES)}]?"


def _pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{grouping} '’]\d{{3}})+|\d+)"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"
    unit = r"[^\d\s.,:;|/+-][^\d,;|\t]{0,9}"
    return re.compile(rf"([+-]?)({_CURRENCY}) ?([+-]?{digits}) ?({unit}|)")


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PLAIN = {
    ".": str.maketrans("", "", ", '’"),
    ",": str.maketrans(",", ".", ". '’"),
}


def parse(text: str, decimal: str) -> tuple[float, str] | None:
    """The value and its unit or currency, or None if `text` is no number."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    found = _PATTERNS[decimal].fullmatch(text)
    if found is None:
        return None
    value = float(found[3].translate(_TO_PLAIN[decimal]))
    return -value if found[1] == "-" else value, found[2] + found[4]


def is_number(text: str) -> bool:
    return any(parse(text, decimal) for decimal in _PATTERNS)


def is_bare_number(text: str) -> bool:
    return any((found := parse(text, decimal)) and not found[1] for decimal in _PATTERNS)


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that most of `texts` need; None if they read either way, as 1,234 does."""
    votes = 0
    for text in texts:
        if "." in text or "," in text:
            votes += bool(parse(text, ".")) - bool(parse(text, ","))
    return "." if votes > 0 else "," if votes < 0 else None


def as_number(text: str) -> float:
    """With whichever mark reads it, and NaN if neither does."""
    return (parse(text, ".") or parse(text, ",") or (float("nan"),))[0]
