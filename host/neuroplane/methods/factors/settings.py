"""The options of factor mining."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

from neuroplane.methods.models.settings import Rate
from neuroplane.methods.settings import LAYERS, Training
from neuroplane.options import Number, Option, Text


@dataclass(eq=False)
class FactorsSettings(Training):
    target_class: Annotated[
        Any, Option("the outcome; default: the rarer", Text("NAME"), "class")
    ] = None
    hidden: Annotated[
        tuple[int, ...],
        Option("0 is the NNSOM paper's method", LAYERS, label="Hidden layers"),
    ] = (16,)
    _: KW_ONLY
    rate: Rate = None
    restarts: Annotated[int | None, Option("default: three to a fold", Number(1, 4096))] = None
    folds: Annotated[int, Option("each tests the networks that leave it out", Number(2, 256))] = 5
