"""How a file was read. A saved model keeps this, to read new rows in the same way."""

from dataclasses import dataclass

SPACES = " "
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", SPACES: "spaces"}


@dataclass(frozen=True)
class Reading:
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    transposed: bool = False
    header: bool = True
    names: tuple[str, ...] = ()
    """Of the column at each position in the file; empty where there was none."""
    features: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    """The features that are numbers, and not categories."""
    row_names: str | None = None
    """The column that names the rows."""
