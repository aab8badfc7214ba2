"""Small pieces of the sentences that users read."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

_RIGHT_TO_LEFT = (
    "[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)
# Our sentences put a name in quotes, before its row's number, or between marks such as commas.
_QUOTED = (
    rf"(?<=“)(?=[^“”]*{_RIGHT_TO_LEFT})[^“”]*(?=”)"
    rf"|(?<=(?<!\w)')(?=\S)(?=[^']*{_RIGHT_TO_LEFT})[^']*(?='(?!\w))"
)
_OF_A_ROW = rf"{_RIGHT_TO_LEFT}(?:(?! [a-z]+ |\. )[^,;:()]){{0,80}}(?= \(row )"
_BARE = rf"{_RIGHT_TO_LEFT}(?:(?:[.\"]|[\d _/'\u200c\u200d-]*){_RIGHT_TO_LEFT})*(?:[_-]?\w)*"
_NAME = re.compile(f"\u2068[^\u2069]*\u2069|({_QUOTED}|{_OF_A_ROW}|{_BARE})")
_OVERRIDES = re.compile("[\u202a-\u202e\u2066\u2067]")


def count(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def column_title(name: object) -> str:
    """Without a header, a column's name is a number, which a sentence would take for a value."""
    return f"column {name}" if re.fullmatch(r"\d{1,2}", str(name)) else str(name)


def listing(items: Sequence[object], most: int = 8) -> str:
    shown = ", ".join(str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def printable(text: object) -> str:
    """Control characters from a file must not reach a terminal or an SVG."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], str(text))


def isolated(sentence: str) -> str:
    """For display: an Arabic or Hebrew name would draw the numbers and names near it its way."""
    if sentence.isascii():
        return sentence
    return _NAME.sub(
        lambda found: isolated_name(found[1]) if found[1] else found[0],
        _OVERRIDES.sub("", sentence),
    )


def isolated_name(name: str) -> str:
    """The same for one whole name, whose ends need no guessing."""
    name = re.sub("[\u2068\u2069]", "", _OVERRIDES.sub("", name))
    return f"\u2068{name}\u2069" if re.search(_RIGHT_TO_LEFT, name) else name


def shortened(text: object, most: int = 32) -> str:
    text = printable(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def width(text: str) -> int:
    """In Latin letters: a Chinese character takes two, and an accent none."""
    if text.isascii():
        return len(text)
    spacing = (each for each in text if unicodedata.category(each) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in spacing)


def words(text: str, longest: int) -> list[str]:
    """The pieces between which a name may be cut, each with the marks and spaces that follow it."""
    pieces, last = [""], ""
    for letter in text:
        if unicodedata.category(letter)[0] != "M" and unicodedata.category(letter) != "Cf":
            starts = letter.isalnum() and (
                not (last.isalnum() or last in "([“'" or (last in ".," and letter.isdigit()))
                or (last.islower() and letter.isupper())
                or width(last + letter) > 2
            )
            starts = starts or (last == " " and letter != " ")
            # As in "X-ray", one letter and a hyphen are no word.
            starts = starts and not (last == "-" and len(pieces[-1]) == 2)
            if pieces[-1] and (starts or width(pieces[-1] + letter.strip()) > longest):
                pieces.append("")
            last = letter
        pieces[-1] += letter
    return pieces


def _excerpt(pieces: list[str], order: list[int], most: int) -> str:
    """As many pieces as fit, taken in `order`."""
    kept, text = ["\0"] * len(pieces), ""
    for n in order:
        kept[n] = pieces[n]
        longer = re.sub(r"[ ,;:_-]*\0+", "…", "".join(kept))
        if text and width(longer) > most:
            break
        text = longer
    return text


def _most_telling_first(family: list[list[str]], most: int) -> Iterator[list[int]]:
    """For each of some names that start alike, the order in which to keep its pieces."""
    trie: dict[str, Any] = {}
    for pieces in family:
        node = trie
        for piece in (*pieces, ""):
            node = node.setdefault(piece, {})
    ends = zip(*map(reversed, family), strict=False)
    shared_end = len(list(takewhile(lambda alike: len(set(alike)) == 1, ends)))
    for pieces in family:
        node, forks = trie, []
        for n, piece in enumerate((*pieces, "")):
            forks += [min(n, len(pieces) - 1)] * (len(node) > 1)
            node = node[piece]
        order = forks[::-1] + [0] * (3 * width(pieces[0]) < most - 6)
        if forks:
            order += range(forks[0], len(pieces) - shared_end)
            # A number or a letter means little without the word before it.
            order += [n - 1 for n in forks if n and not re.match(r"[^\W\d]{3}", pieces[n])]
        yield list(dict.fromkeys([*order, *range(len(pieces))]))


def abbreviated(names: Sequence[str], most: int = 32) -> list[str]:
    """At most `most` wide, and as distinct as before: what names share is dropped first."""
    whole = {name: printable(name) for name in names}
    short = {name: text for name, text in whole.items() if width(text) <= most}
    families: dict[str, dict[str, list[str]]] = {}
    for name, text in whole.items() if len(short) < len(whole) else ():
        pieces = words(text, max(most - 4, most * 2 // 3))
        families.setdefault(pieces[0], {})[name] = pieces
    taken = set(short.values())
    for family in families.values():
        orders = _most_telling_first(list(family.values()), most)
        for (name, pieces), order in zip(family.items(), orders, strict=True):
            if name not in short:
                text, twin = _excerpt(pieces, order, most), 1
                while text in taken:
                    tag = f" #{(twin := twin + 1)}"
                    text = _excerpt(pieces, order, most - len(tag)) + tag
                short[name] = text
                taken.add(text)
    return [short[name] for name in names]


def figure(value: float, span: float = math.inf) -> str:
    """With four digits, or as many more as tell apart the values of a range `span` wide."""
    if not value or not math.isfinite(value):
        return f"{value + 0.0:g}"
    scale = min(abs(value), span or math.inf)
    return f"{round(float(value), max(3 - math.floor(math.log10(scale)), 0)):.15g}"
