"""What a user can say about how a file is read, and about its columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from neuroplane.options import Choice, Option, Text

_COLUMN, _COLUMNS = Text("COL"), Text("COL[,COL]", repeated=True)


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is not given, the file's cells decide."""

    transpose: Annotated[
        bool, Option("each column of the file is a sample", label="Samples are in columns")
    ] = False
    header: Annotated[
        bool | None, Option("the first row names the columns", label="Has a header")
    ] = None
    decimal: Annotated[
        str | None, Option("the decimal mark", Choice(".", ","), label="Decimal mark")
    ] = None
    encoding: Annotated[str | None, Option("such as cp1250", Text("NAME"))] = None
    sheet: Annotated[str | None, Option("of a workbook with several", Text("NAME"))] = None


@dataclass(frozen=True)
class Roles:
    """A column without one is a feature, unless it looks like a counter, a name or a date."""

    label: Annotated[str | None, Option("default: the column called class or label", _COLUMN)] = (
        None
    )
    targets: Annotated[Sequence[str], Option("the responses", _COLUMNS, "target")] = ()
    ignore: Annotated[Sequence[str], Option("leave these columns out", _COLUMNS)] = ()
    keep: Annotated[Sequence[str], Option("use these, whatever they look like", _COLUMNS)] = ()
    specimen: Annotated[
        str | None,
        Option("replicates share a value here", _COLUMN),
    ] = None
    task: Annotated[
        str | None,
        Option("default: by each target's values", Choice("regression", "classification")),
    ] = None
