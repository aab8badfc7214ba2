"""Which texts stand for a missing cell, and which are spellings of one category."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

_GAPS = ("", "?", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "nan", "null", "<na>", "missing")
_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!")
_MISSING = frozenset((*_GAPS, *_SPREADSHEET_ERRORS))

_LONG_WORD = re.compile(r"[^\W\d_]{4,}")
_SPACING = re.compile(r"(?<!\d) | (?!\d)")
# Not 1,000 or 1.000, which may be a thousand.
_WHOLE_WITH_ZEROS = re.compile(r"(-?\d+)[.,](?:00?|0{4,})")


def is_missing(text: str) -> bool:
    """Na is sodium."""
    return text.casefold() in _MISSING and text != "Na"


def missing_among(texts: list[str]) -> set[str]:
    """Of one column's texts. Beside plus signs, a dash is a minus sign."""
    signs = ("-", "--", "–") if "+" in texts or "++" in texts else ()
    return {text for text in texts if is_missing(text) and text not in signs}


def unescaped(text: str) -> str:
    """An apostrophe is how a spreadsheet, and Neuroplane, keep a formula from running."""
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def _keys(text: str) -> tuple[str, str]:
    """Texts that share either key are one. Short words keep their case: Aa and AA are genotypes."""
    plain = " ".join(unicodedata.normalize("NFKC", unescaped(text)).split())
    if whole := _WHOLE_WITH_ZEROS.fullmatch(plain):
        plain = whole[1]
    plain = re.sub(r"(?<=[^.。])[.。]$", "", plain)
    folded = _LONG_WORD.sub(lambda word: word[0].casefold(), plain)
    return _SPACING.sub("", plain), _SPACING.sub("", folded)


class Categories:
    """Finds the category that a text is a spelling of."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._by_key = {key: name for name in names for key in (*_keys(name), name)}

    def find(self, text: str) -> str | None:
        return next(filter(None, map(self._by_key.get, (text, *_keys(text)))), None)

    def add(self, text: str) -> str:
        """A text that is no known category's spelling becomes a category."""
        keys = _keys(text)
        name = next(filter(None, map(self._by_key.get, keys)), unescaped(text))
        for key in keys:
            self._by_key.setdefault(key, name)
        return name


def categories_of(rows: Mapping[str, int]) -> dict[str, str]:
    """Each text's category, named by its commonest spelling. `rows` counts each text."""
    known = Categories()
    found = {text: known.add(text) for text in sorted(rows, key=lambda text: -rows[text])}
    return {text: found[text] for text in rows}
