"""The options of a projection."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from neuroplane.methods.settings import Restarts, Training
from neuroplane.options import Choice, Number, Option

METHODS = ("cmlhl", "mlhl", "pca")
DEFAULT_POWER = 1.5

Dims = Annotated[
    int | None, Option("directions to project to; default: 4, if the data has them", Number(1, 32))
]
Power = Annotated[
    float,
    Option(
        "1 to 1.5 seeks clusters, 3 to 4 heavy tails, and 2 PCA's subspace", Number(1, 4.0, "P")
    ),
]
Sphere = Annotated[
    bool | None, Option("first give all directions one spread; default: unless the power is 2")
]
Normalise = Annotated[
    str | None,
    Option(
        "each column, or each row; a projection takes columns named like wavelengths for spectra",
        Choice("columns", "spectra"),
    ),
]


@dataclass(eq=False)
class ProjectionParameters(Training):
    method: Annotated[str, Option("how the directions are found", Choice(*METHODS))] = "cmlhl"
    dims: Dims = None
    _: KW_ONLY
    power: Power = DEFAULT_POWER
    sphere: Sphere = None
    normalise: Normalise = None
    rate: Annotated[
        float | None, Option("default: from the power and the size", Number(1e-5, 0.1, "RATE"))
    ] = None
    restarts: Restarts = 16


@dataclass(eq=False)
class ProjectSettings(ProjectionParameters):
    method: Annotated[
        str | None, Option("default: cmlhl, with the others beside it", Choice(*METHODS))
    ] = None  # type: ignore[assignment]
