"""The options of a network that predicts."""

from dataclasses import KW_ONLY, dataclass
from math import inf
from typing import Annotated

from neuroplane.methods.settings import FRACTION, LAYERS, Restarts, Training
from neuroplane.options import Choice, Number, Option

Rate = Annotated[float | None, Option("default: from the network", Number(1e-4, 1.9, "RATE"))]


@dataclass(eq=False)
class NetworkParameters(Training):
    hidden: Annotated[tuple[int, ...] | None, Option("default: from the table's size", LAYERS)] = (
        None
    )
    _: KW_ONLY
    activation: Annotated[str, Option("of the neurons", Choice("tanh", "logistic", "relu"))] = (
        "tanh"
    )
    trainer: Annotated[str, Option("drs is random search", Choice("backprop", "drs"))] = "backprop"
    rate: Rate = None
    restarts: Restarts = None
    validation: Annotated[float, Option("rows that choose restart and checkpoint", FRACTION)] = 0.15
    max_error: Annotated[
        float | None,
        Option("stop at this error", Number(0, inf, "MSE")),
    ] = None


@dataclass(eq=False, kw_only=True)
class TrainSettings(NetworkParameters):
    test: Annotated[float, Option("rows that only score the network", FRACTION)] = 0.15
