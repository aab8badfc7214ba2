"""The names of columns and classes: finding one that a user typed, and keeping them apart."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from neuroplane.errors import InputError
from neuroplane.options import as_tuple
from neuroplane.wording import listing


def loosely(name: str) -> str:
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()


def find_name(wanted: str, names: Sequence[str], kind: str = "column") -> str:
    """The name as written or, failing that, the only one that differs by case or spacing."""
    if wanted in names:
        return wanted
    alike = [name for name in names if loosely(name) == loosely(wanted)]
    if len(alike) != 1:
        raise InputError(f"there is no {kind} {wanted!r}; there are {listing(alike or names, 30)}")
    return alike[0]


def find_names(wanted: Sequence[str], names: Sequence[str], kind: str = "column") -> list[str]:
    """Each entry is a name, or several with commas between them."""
    parts = (
        p for entry in as_tuple(wanted) for p in ([entry] if entry in names else entry.split(","))
    )
    return list(dict.fromkeys(find_name(part.strip(), names, kind) for part in parts))


def distinct(names: Sequence[str]) -> list[str]:
    """A repeated name gets the first number, from 2, that makes it new."""
    taken, seen, result = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return result
