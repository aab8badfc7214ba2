"""Small pieces of the sentences that users read."""

import math
import re
from collections.abc import Sequence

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


def figure(value: float, span: float = math.inf) -> str:
    """With four digits, or as many more as tell apart the values of a range `span` wide."""
    if not value or not math.isfinite(value):
        return f"{value + 0.0:g}"
    scale = min(abs(value), span or math.inf)
    return f"{round(float(value), max(3 - math.floor(math.log10(scale)), 0)):.15g}"
