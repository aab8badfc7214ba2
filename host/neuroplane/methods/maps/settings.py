"""The options of a map."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

from neuroplane.methods.projections.settings import (
    DEFAULT_POWER,
    METHODS,
    Dims,
    Normalise,
    Power,
    Sphere,
)
from neuroplane.methods.settings import Training
from neuroplane.options import Choice, Number, Numbers, Option

MAX_UNITS = 65_536


@dataclass(eq=False)
class MapParameters(Training):
    grid: Annotated[
        tuple[int, int] | None,
        Option(
            "default: about 5 sqrt(rows) units",
            Numbers(Number(1, MAX_UNITS), "ROWSxCOLS", range(2, 3), "x"),
        ),
    ] = None
    topology: Annotated[str, Option("the units' shape", Choice("rect", "hex"))] = "rect"
    _: KW_ONLY
    toroidal: Annotated[bool, Option("join opposite edges")] = False
    neighbourhood: Annotated[
        str,
        Option(
            "step moves the winner in full and its neighbours by 0.3",
            Choice("gaussian", "bubble", "step"),
        ),
    ] = "gaussian"
    radius: Annotated[
        tuple[float, ...] | None,
        Option(
            "default: as far down as a topographic error of 0.05 allows",
            Numbers(Number(0.25, 64), "START[,END]", range(1, 3)),
        ),
    ] = None
    init: Annotated[Any, Option("the first codebook", Choice("pca", "random", or_object=True))] = (
        "pca"
    )
    reduce: Annotated[Any, Option("project the rows first", Choice(*METHODS, or_object=True))] = (
        None
    )
    normalise: Normalise = None
    clusters: Annotated[
        int | None, Option("of units; default: the clearest number up to 12", Number(1, MAX_UNITS))
    ] = None
    rate: Annotated[float, Option("at the start", Number(1e-4, 0.5, "RATE"))] = 0.4


@dataclass(eq=False, kw_only=True)
class SomSettings(MapParameters):
    dims: Dims = None
    power: Power = DEFAULT_POWER
    sphere: Sphere = None
    compare: Annotated[bool, Option("beside a projection's map, train one without it")] = True
