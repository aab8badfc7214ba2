"""Targets in their own units and labels, to and from a network's outputs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from neuroplane.data.classes import Classes
from neuroplane.errors import InputError
from neuroplane_reference.formats import Floats

MAX_CLASSES = 500
_NUMBER_LIMIT = 0.9


@dataclass(frozen=True, eq=False)
class Output:
    """One target. Numbers run from `low` to `high`; classes are coded as those two levels.

    Two classes share one neuron, and more have one each.
    """

    name: str
    low: float
    high: float
    classes: np.ndarray | None = None

    @classmethod
    def of_numbers(cls, name: str, values: Floats) -> "Output":
        return cls(name, float(values.min()), float(values.max()))

    @classmethod
    def of_classes(cls, name: str, labels: Any, levels: tuple[float, float]) -> "Output":
        names = Classes.of(labels, len(labels)).names
        if not 2 <= len(names) <= MAX_CLASSES:
            raise InputError(
                f"target {name!r} needs 2 to {MAX_CLASSES} classes, and has "
                f"{len(names):,} class(es)"
            )
        return cls(name, *levels, np.array(names, np.asarray(labels).dtype))

    @property
    def width(self) -> int:
        return 1 if self.classes is None or len(self.classes) == 2 else len(self.classes)

    def encode(self, values: Any) -> Floats:
        if self.classes is None:
            shares = (np.asarray(values, float) - self.low) / (self.high - self.low or 1)
            return np.asarray((2 * shares[:, None] - 1) * _NUMBER_LIMIT)
        codes = pd.Index(self.classes).get_indexer(values)
        if (codes < 0).any():
            raise InputError(
                f"{np.asarray(values)[codes < 0][0]!r} is not a class of target {self.name!r}"
            )
        return np.where(
            codes[:, None] == np.arange(len(self.classes))[-self.width :], self.high, self.low
        )

    def probabilities(self, outputs: Floats) -> Floats:
        """For each class, from its neuron's level."""
        levels = (outputs - self.low) / (self.high - self.low)
        levels = np.hstack([1 - levels, levels]) if self.width == 1 else levels
        # Steeply, but not flatly, towards zero: the largest chance stays with the highest neuron.
        levels = np.maximum(levels, 0.01 * np.exp(np.minimum(levels, 0.01) - 0.01))
        return np.asarray(levels / levels.sum(axis=1, keepdims=True))

    def decode(self, outputs: Floats) -> np.ndarray:
        if self.classes is None:
            return np.asarray(
                self.low + (outputs[:, 0] / _NUMBER_LIMIT + 1) / 2 * (self.high - self.low)
            )
        return np.asarray(self.classes[self.probabilities(outputs).argmax(axis=1)])
