"""The options of a network that predicts."""

from dataclasses import KW_ONLY, dataclass
from math import inf
from typing import Annotated

from neuroplane.methods.settings import LAYERS, Training
from neuroplane.options import Choice, Number, Option

Rate = Annotated[
    float | None,
    Option("default: from the network", Number(1e-4, 1.9, "RATE"), label="Learning rate"),
]
Folds = Annotated[
    int | None, Option("each is left out by some networks, and tests them", Number(1, 256))
]


@dataclass(eq=False)
class NetworkParameters(Training):
    hidden: Annotated[
        tuple[int, ...] | None,
        Option("default: from the table's size", LAYERS, label="Hidden layers"),
    ] = None
    _: KW_ONLY
    activation: Annotated[
        str | None, Option("default: relu, or tanh with drs", Choice("tanh", "logistic", "relu"))
    ] = None
    trainer: Annotated[str, Option("drs is random search", Choice("backprop", "drs"))] = "backprop"
    rate: Rate = None
    restarts: Annotated[
        int | None, Option("networks that predict together; at least one a fold", Number(1, 4096))
    ] = None
    folds: Folds = None
    max_error: Annotated[
        float | None,
        Option("stop at this error", Number(0, inf, "MSE"), label="Error to stop at", unset="none"),
    ] = None


@dataclass(eq=False, kw_only=True)
class TrainSettings(NetworkParameters):
    @property
    def asks_for_a_network(self) -> bool:
        chosen = self.hidden, self.activation, self.rate, self.epochs, self.restarts, self.max_error
        return self.trainer != "backprop" or any(option is not None for option in chosen)
