"""The options of a map."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

from neuroplane.methods.projections import settings as projection
from neuroplane.methods.settings import Training
from neuroplane.options import Choice, Number, Numbers, Option

MAX_UNITS = 65_536

_GRID = Numbers(Number(1, MAX_UNITS), "ROWSxCOLS", range(2, 3), "x")
_RADII = Numbers(Number(0.25, 64), "START[,END]", range(1, 3))
_SHAPE = Choice("gaussian", "bubble", "step")
_INIT, _REDUCE = (
    Choice("pca", "random", or_object=True),
    Choice(*projection.METHODS, or_object=True),
)


@dataclass(eq=False)
class MapParameters(Training):
    grid: Annotated[tuple[int, int] | None, Option("default: from the number of rows", _GRID)] = (
        None
    )
    topology: Annotated[str, Option("the units' shape", Choice("rect", "hex"))] = "rect"
    _: KW_ONLY
    toroidal: Annotated[bool, Option("join opposite edges")] = False
    neighbourhood: Annotated[str, Option("how the pull falls with distance", _SHAPE)] = "gaussian"
    radius: Annotated[Any, Option("default: as far down as order allows", _RADII)] = None
    init: Annotated[Any, Option("the first codebook", _INIT, label="Start from")] = "pca"
    reduce: Annotated[
        Any, Option("project the rows first", _REDUCE, label="Project first", unset="no")
    ] = None
    clusters: Annotated[int | None, Option("default: the groups that the rows show", Number(1))] = (
        None
    )
    rate: Annotated[
        float, Option("at the start", Number(1e-4, 0.5, "RATE"), label="Learning rate")
    ] = 0.4


@dataclass(eq=False, kw_only=True)
class SomSettings(MapParameters):
    dims: projection.Dims = None
    power: projection.Power = projection.DEFAULT_POWER
    sphere: projection.Sphere = None
    compare: Annotated[bool, Option("beside a projection's map, train one without it")] = True
