"""What a user can say about how a file is read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    transpose: bool = False
    """Each column of the file is a row of the table."""
    header: bool | None = None
    """Whether the first row names the columns. By default, its cells decide."""
    decimal: str | None = None
    """The decimal mark, a point or a comma. By default, the numbers decide."""
    encoding: str | None = None
    sheet: str | None = None
    """The sheet of a workbook that has several."""
