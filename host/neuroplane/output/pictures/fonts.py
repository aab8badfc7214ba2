"""Installed fonts for the letters that Matplotlib's own lacks."""

import logging
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from matplotlib.font_manager import FontEntry, findfont, findSystemFonts, fontManager
from matplotlib.ft2font import FT2Font, StyleFlags
from matplotlib.text import Text

_log = logging.getLogger("neuroplane.pictures")

DEFAULT_FAMILY = "DejaVu Sans"
_BOXES = "Last Resort High-Efficiency"
_EAST_ASIAN = {"CJK": "Chinese", "HIRAGANA": "Japanese", "KATAKANA": "Japanese", "HANGUL": "Korean"}

_paths: dict[str, str | None] = {}
"""Each letter's font file, or None where no font has it."""
_told: set[str] = set()


@cache
def _default() -> FT2Font:
    return FT2Font(findfont(DEFAULT_FAMILY))


def _has(font: FT2Font, letters: Iterable[str]) -> set[str]:
    return {letter for letter in letters if font.get_char_index(ord(letter))}


def _search(letters: set[str]) -> None:
    """Reads the fonts themselves: Matplotlib's cache knows none that was installed after it."""
    for path in sorted({path for path in _paths.values() if path}):
        _paths.update(dict.fromkeys(found := _has(FT2Font(path), letters), path))
        letters = letters - found
    offers = []
    known = {entry.fname for entry in fontManager.ttflist}
    for path in {*findSystemFonts(), *known} if letters else ():
        with suppress(OSError, RuntimeError):
            font = FT2Font(path)
            name = font.family_name
            if font.scalable and not re.search("Last ?Resort|Colou?r", name):
                plain = font.style_flags == StyleFlags.NORMAL
                rank = not plain, font.style_name != "Regular", "Sans" not in name, len(name), path
                offers.append((_has(font, letters), rank, path))
    while letters:
        offered, _, best = min(offers, key=lambda offer: (-len(offer[0] & letters), offer[1]))
        if not (found := offered & letters):
            break
        _paths.update(dict.fromkeys(found, best))
        letters = letters - found
    _paths.update(dict.fromkeys(letters))


@cache
def _family(path: str, region: str) -> str:
    """One file may hold the Chinese, Japanese and Korean forms of the same letters."""
    names = [FT2Font(path, face_index=n).family_name for n in range(FT2Font(path).num_faces)]
    index = next((n for n, name in enumerate(names) if name.endswith(region)), 0)
    fontManager.ttflist.insert(0, FontEntry(path, index, names[index], size="scalable"))
    return names[index]


def _script(letter: str) -> str:
    word = unicodedata.name(letter, "").partition(" ")[0]
    return _EAST_ASIAN.get(word, word.title()) if word and letter.isalpha() else ""


def _foreign(text: str) -> set[str]:
    letters = {each for each in set(text) if not each.isascii() and each.isprintable()}
    return letters and letters - _has(_default(), letters)


def fallback_families(text: str) -> list[str]:
    if not (letters := _foreign(text)):
        return []
    if unknown := letters - _paths.keys():
        _search(unknown)
    scripts = set(map(_script, letters))
    region = " JP" if "Japanese" in scripts else " KR" if "Korean" in scripts else " SC"
    paths = {_paths[letter] for letter in letters}
    # Named, the font of boxes draws without a warning for each letter.
    return [_family(path, region) for path in sorted(filter(None, paths))] + [_BOXES] * (
        None in paths
    )


def _tell(letters: list[str]) -> None:
    scripts = sorted(set(map(_script, letters)) - {""})
    east = set(scripts) & set(_EAST_ASIAN.values())
    packages = ["fonts-noto-cjk"] * bool(east) + ["fonts-noto-core"] * (len(scripts) > len(east))
    if not _told.issuperset(packages := packages or ["fonts-symbola"]):
        _told.update(packages)
        _log.warning(
            f"No installed font has {' or '.join(scripts) or 'some'} characters, such as "
            f"{''.join(letters[-3:])}, so the pictures show boxes for them. Install one that does "
            f"(on Debian or Ubuntu: apt install {' '.join(packages)}) and run again."
        )


def give_fonts(texts: Iterable[Text]) -> None:
    """Each text keeps its own font, and falls back on those that have its other letters."""
    foreign = [text for text in texts if _foreign(text.get_text())]
    letters = "".join(text.get_text() for text in foreign)
    families = fallback_families(letters)
    for text in foreign:
        text.set_fontfamily(
            list(dict.fromkeys([*text.get_fontfamily(), DEFAULT_FAMILY, *families]))
        )
    if lacking := sorted(letter for letter in _foreign(letters) if _paths[letter] is None):
        _tell(lacking)
