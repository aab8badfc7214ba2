"""Small pieces of the sentences that users read."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

_RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
# Our sentences put a name in quotes, before its row's number, or between marks such as commas.
_BARE_NAME = rf"{_RIGHT_TO_LEFT}(?:[^,;:()]*(?= \(row )|(?:[\d\s_/'\u200c-]*{_RIGHT_TO_LEFT})*)"
_NAME = re.compile(rf"(?<=“)[^“”]*{_RIGHT_TO_LEFT}[^“”]*(?=”)|{_BARE_NAME}")


def count(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def listing(items: Sequence[object], most: int = 8) -> str:
    shown = ", ".join(str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def printable(text: object) -> str:
    """Control characters from a file must not reach a terminal or an SVG."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], str(text))


def isolated(sentence: str) -> str:
    """For display: an Arabic or Hebrew name would draw the numbers and names near it its way."""
    return sentence if sentence.isascii() else _NAME.sub("\u2068\\g<0>\u2069", sentence)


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
            if pieces[-1] and (starts or width(pieces[-1] + letter.strip()) > longest):
                pieces.append("")
            last = letter
        pieces[-1] += letter
    return pieces


def _excerpt(pieces: list[str], telling: list[int], most: int) -> str:
    """The `telling` pieces, the last of them first, and as much around them as fits."""

    def joined(kept: set[int]) -> str:
        text = "".join(piece if n in kept else "\0" for n, piece in enumerate(pieces))
        return re.sub(r"[\s,;:_-]*\0+", "…", text)

    def distance(n: int) -> float:
        return min(n - at if n >= at else 1.5 * (at - n) for at in telling[-most:])

    kept: set[int] = set()
    for n in sorted(range(len(pieces)), key=lambda n: (distance(n), -n)):
        if kept and width(joined(kept | {n})) > most:
            break
        kept.add(n)
    return joined(kept)


def abbreviated(names: Sequence[str], most: int = 32) -> list[str]:
    """At most `most` wide, and as distinct as before: what names share is dropped first."""
    whole = {name: printable(name) for name in names}
    if all(width(text) <= most for text in whole.values()):
        return [whole[name] for name in names]
    pieces = {name: words(text, max(most - 6, most * 2 // 3)) for name, text in whole.items()}
    short = {name: text for name, text in whole.items() if width(text) <= most}
    trie: dict[str, Any] = {own[0]: {} for name, own in pieces.items() if name not in short}
    for own in pieces.values():
        node = trie
        for piece in (*own, "") if own[0] in trie else ():
            node = node.setdefault(piece, {})
    taken = set(short.values())
    for place, (name, own) in enumerate(pieces.items(), 1):
        if name in short:
            continue
        node, forks = trie, []
        for n, piece in enumerate((*own, "")):
            forks += [min(n, len(own) - 1)] * (len(node) > 1)
            node = node[piece]
        text = _excerpt(own, forks or [0], most)
        while text in taken:
            tag = f" #{place}"
            text, place = _excerpt(own, forks or [0], most - len(tag)) + tag, place + len(pieces)
        short[name] = text
        taken.add(text)
    return [short[name] for name in names]


def figure(value: float, span: float = math.inf) -> str:
    """With four digits, or as many more as tell apart the values of a range `span` wide."""
    if not value or not math.isfinite(value):
        return f"{value + 0.0:g}"
    scale = min(abs(value), span or math.inf)
    return f"{round(float(value), max(3 - math.floor(math.log10(scale)), 0)):.15g}"
