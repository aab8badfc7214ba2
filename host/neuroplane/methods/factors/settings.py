"""The options of factor mining."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

from neuroplane.methods.models.settings import Rate
from neuroplane.methods.settings import LAYERS, Restarts, Training
from neuroplane.options import Option, Text


@dataclass(eq=False)
class FactorsSettings(Training):
    target_class: Annotated[
        Any, Option("the outcome; default: the rarer", Text("NAME"), "class")
    ] = None
    hidden: Annotated[
        tuple[int, ...],
        Option("0 is the NNSOM paper's method", LAYERS),
    ] = (8,)
    _: KW_ONLY
    rate: Rate = None
    restarts: Restarts = None
