"""The options of circle segments."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from neuroplane.methods.settings import Seed, UsesModel
from neuroplane.options import Number, Option, Text

_LIMITS = Text("'COL<VALUE'", repeated=True)
_COLUMN, _COLUMNS = Text("COL"), Text("COL[,COL]", repeated=True)


@dataclass(eq=False, kw_only=True)
class SegmentsSettings(UsesModel):
    where: Annotated[Sequence[str], Option("a limit; repeat for more", _LIMITS)] = ()
    model: Annotated[str | Path | None, Option("search it over the factors", Text("MODEL"))] = None
    maximise: Annotated[
        str | None, Option("find its highest within the limits", _COLUMN, unset="none")
    ] = None
    minimise: Annotated[
        str | None, Option("find its lowest within the limits", _COLUMN, unset="none")
    ] = None
    continuous: Annotated[
        Sequence[str],
        Option("whole in the file, but free to take fractions", _COLUMNS, unset="none"),
    ] = ()
    extrapolate: Annotated[bool, Option("also try settings far from the file's rows")] = False
    sort: Annotated[str | None, Option("default: the goal, or the first response", _COLUMN)] = None
    descending: Annotated[bool, Option("put the highest values at the centre")] = False
    zoom: Annotated[
        float | None, Option("of the rows; default: the feasible ones", Number(1e-6, 1, "FRACTION"))
    ] = None
    random_state: Seed = 0
