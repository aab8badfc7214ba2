"""The options of a view."""

from dataclasses import dataclass
from typing import Annotated, Any

from neuroplane.methods.settings import FRACTION, LAYERS, Restarts, Training
from neuroplane.options import Choice, Number, Option, Text

CRITERIA = ("reconstruct", "classes", "index", "random")
CRITERION = Choice(*CRITERIA, "all")


@dataclass(eq=False, kw_only=True)
class ViewSearch(Training):
    hidden: Annotated[
        tuple[int, ...],
        Option("layers on each side of the bottleneck", LAYERS, label="Hidden layers"),
    ] = (
        16,
        8,
    )
    rate: Annotated[
        float | None,
        Option("default: from the columns", Number(1e-4, 1, "RATE"), label="Learning rate"),
    ] = None
    restarts: Restarts = None
    holdout: Annotated[
        float, Option("rows that are kept for the verdict", FRACTION, label="Share held out")
    ] = 0.25
    coordinates: Annotated[
        str, Option("the bottleneck before tanh, or after it", Choice("sums", "outputs"))
    ] = "sums"


@dataclass(eq=False)
class ViewSettings(ViewSearch):
    criterion: Annotated[
        str | None,
        Option("default: classes, or reconstruct without labels", CRITERION),
    ] = None
    target_class: Annotated[
        Any, Option("judge it against the rest", Text("NAME"), "class", unset="every class")
    ] = None
