"""One chosen view, and what can be said about it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroplane.devices.cpu import backprop
from neuroplane.wording import count
from neuroplane_reference.formats import Floats, Words, to_float
from neuroplane_reference.jobs import Network

from . import verdicts
from .readability import Curve
from .verdicts import Trial

BOTTLENECK = 2


def bottleneck_network(inputs: int, hidden: tuple[int, ...], outputs: int) -> Network:
    return Network((inputs, *hidden, BOTTLENECK, *reversed(hidden), outputs))


def positions(network: Network, weights: Words, inputs: Words) -> Floats:
    """Each row's place in each restart's view, shaped (restarts, rows, 2)."""
    return to_float(backprop.forward(network, weights, inputs, len(network.sizes) // 2))


def readability(inflections: int | None, strays: int) -> str:
    if inflections is None:
        return count(strays, "stray")
    return count(inflections, "inflection") if inflections else "no inflections"


@dataclass(frozen=True, eq=False)
class View:
    """For a table without labels, everything from `class_name` on is None."""

    criterion: str
    restart: int
    epoch: int
    sizes: tuple[int, ...]
    weights: Words
    class_name: Any = None
    inflections: int | None = None
    strays: int | None = None
    margin: float | None = None
    curve: Curve | None = None
    trial: Trial | None = None
    verdict: str | None = None

    def place(self, inputs: Words) -> Floats:
        return np.asarray(positions(Network(self.sizes), self.weights[None], inputs)[0])

    def record(self) -> dict[str, Any]:
        trial = self.trial
        counts = ("class_right", "class_rows", "rest_right", "rest_rows", "p_value")
        return {
            "criterion": self.criterion,
            "class": self.class_name,
            "restart": self.restart,
            "epoch": self.epoch,
            "inflections": self.inflections,
            "strays": self.strays,
            "margin": self.margin,
            "heldout_balanced_accuracy": trial and trial.balanced_accuracy,
            "heldout": trial and {name: getattr(trial, name) for name in counts},
            "verdict": self.verdict,
        }

    @property
    def readability(self) -> str:
        return "no labels" if self.strays is None else readability(self.inflections, self.strays)

    def sentence(self) -> str:
        """The verdict in plain words, with the counts behind it."""
        if self.verdict is None:
            return "The table has no labels, so this is the view with the least error."
        if self.inflections is None:
            found = (
                f"the best simple curve leaves {count(self.strays or 0, 'training row')} "
                "on the wrong side"
            )
        else:
            found = f"a curve with {self.readability} separates the training rows"
        tested = "no rows were held out to check it"
        if self.trial is not None:
            tested = (
                f"of the held-out rows, {self.trial.class_right:,} of "
                f"{self.trial.class_rows:,} in the "
                f"class and {self.trial.rest_right:,} of {self.trial.rest_rows:,} others fall on "
                "their own side"
            )
        claim = {
            verdicts.SEPARABLE: "is separable",
            verdicts.MOSTLY_SEPARABLE: "is mostly separable",
            verdicts.TRAINING_ONLY: "separates in training only, which may be memorised",
            verdicts.OVERLAPPING: (
                "overlaps the rest in every view tried, though another might separate it"
            ),
            verdicts.TOO_FEW_ROWS: "has too few held-out rows for a verdict",
        }[self.verdict]
        return f"Class “{self.class_name}” {claim}: {found}; {tested}."
