"""The options of a projection."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from neuroplane.methods.settings import Restarts, Training
from neuroplane.options import Choice, Number, Option

METHODS = ("cmlhl", "mlhl", "pca")
DEFAULT_POWER = 1.5

_METHOD = Choice(*METHODS)

Dims = Annotated[
    int | None,
    Option("directions to project to; default: up to 4", Number(1, 32), label="Directions"),
]
Power = Annotated[float, Option("1 to 1.5 seeks clusters, and 4 outliers", Number(1, 4.0, "P"))]
Sphere = Annotated[bool | None, Option("equalise the spreads; default: not for spectra or power 2")]


@dataclass(eq=False)
class ProjectionParameters(Training):
    method: Annotated[
        str, Option("how the directions are found", _METHOD, label="Learning rule")
    ] = "cmlhl"
    dims: Dims = None
    _: KW_ONLY
    power: Power = DEFAULT_POWER
    sphere: Sphere = None
    rate: Annotated[
        float | None,
        Option("default: from the power", Number(1e-5, 0.1, "RATE"), label="Learning rate"),
    ] = None
    restarts: Restarts = 16


@dataclass(eq=False)
class ProjectSettings(ProjectionParameters):
    method: Annotated[
        str | None,
        Option("default: cmlhl, with the others beside it", _METHOD, label="Learning rule"),
    ] = None  # type: ignore[assignment]
