"""Targets in their own units and labels, to and from a network's outputs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from neuroplane.data.classes import Classes
from neuroplane.data.scaling import tame_ranges
from neuroplane.data.warping import Warp
from neuroplane.errors import InputError
from neuroplane_reference.formats import Floats, Indices

MAX_CLASSES = 500
NUMBER_LIMIT = 0.9
# Errors count in a target's own units, so it is warped only if its bulk would be lost otherwise.
# With two tails that takes more, since a wrong sign in one of them grows exponentially.
_HEAVINESS_OF_ONE_TAIL, _HEAVINESS_OF_TWO = 12, 30
# The inverse of a warp grows exponentially, so it is not followed far beyond the known values.
WARPED_LIMIT = 0.93
_SHARPNESSES = 2 ** np.linspace(-1.5, 1.5, 25)


@dataclass(frozen=True, eq=False)
class Output:
    """One target. Numbers run from `low` to `high`, after any `warp`; classes are coded as those
    two levels. Two classes share one neuron, and more have one each.
    """

    name: str
    low: float
    high: float
    classes: np.ndarray | None = None
    warp: Warp | None = None
    smearing: tuple[float, float] = 1.0, 1.0
    """The means of exp(r) and exp(-r) over the warped residuals r. They keep a mean unbiased."""
    class_weights: Indices | None = None
    """How many times each class's rows counted in training."""
    floor: float = 0.01
    """The share of the way from `low` to `high` below which a level says little."""
    sharpness: float = 1.0

    @classmethod
    def of_numbers(cls, name: str, values: Floats) -> "Output":
        column = values[:, None]
        shorter, longer = sorted(np.diff(np.quantile(values, [0, 0.5, 1])))
        warp = Warp.fit(
            column, _HEAVINESS_OF_TWO if 10 * shorter > longer else _HEAVINESS_OF_ONE_TAIL
        )
        ends = tame_ranges(column, warp) if warp else np.array([values.min(), values.max()])
        low, high = (warp(ends) if warp else ends).ravel().tolist()
        return cls(name, low, high, warp=warp)

    @classmethod
    def of_classes(
        cls, name: str, labels: Any, levels: tuple[float, float], floor: float
    ) -> "Output":
        names = Classes.of(labels, len(labels)).names
        if not 2 <= len(names) <= MAX_CLASSES:
            raise InputError(
                f"target {name!r} needs 2 to {MAX_CLASSES} classes, and has "
                f"{len(names):,} class(es)"
            )
        return cls(name, *levels, np.array(names, np.asarray(labels).dtype), floor=floor)

    @property
    def width(self) -> int:
        return 1 if self.classes is None or len(self.classes) == 2 else len(self.classes)

    @property
    def range(self) -> tuple[float, float]:
        """Of a numeric target, in its own units."""
        ends = np.array([[self.low], [self.high]])
        low, high = (self.warp.inverse(ends) if self.warp else ends).ravel().tolist()
        return low, high

    def codes(self, labels: Any) -> Indices:
        codes = pd.Index(self.classes).get_indexer(labels)
        if (codes < 0).any():
            raise InputError(
                f"{np.asarray(labels)[codes < 0][0]!r} is not a class of target {self.name!r}"
            )
        return np.asarray(codes)

    def encode(self, values: Any) -> Floats:
        if self.classes is not None:
            own = self.codes(values)[:, None] == np.arange(len(self.classes))[-self.width :]
            return np.where(own, self.high, self.low)
        column = np.asarray(values, float)[:, None]
        if self.warp:
            column = np.clip(self.warp(column), self.low, self.high)
        shares = (column - self.low) / (self.high - self.low or 1)
        return np.asarray((2 * shares - 1) * NUMBER_LIMIT)

    def shares(self, outputs: Floats) -> Floats:
        shares = (outputs - self.low) / (self.high - self.low)
        shares = np.hstack([1 - shares, shares]) if self.width == 1 else shares
        # Steeply, but not flatly, towards zero: the largest stays with the highest neuron.
        return np.maximum(shares, self.floor * np.exp(np.minimum(shares - self.floor, 0)))

    def probabilities(self, outputs: Floats) -> Floats:
        """For each class, at the frequencies that the classes really have."""
        odds = self.shares(outputs) ** self.sharpness
        odds = odds if self.class_weights is None else odds / self.class_weights
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def decode(self, outputs: Floats) -> np.ndarray:
        """A rare class keeps its weight here, or it would hardly ever be named."""
        if self.classes is not None:
            return np.asarray(self.classes[self.shares(outputs).argmax(axis=1)])
        if not self.warp:
            return self._numbers(outputs[:, 0])
        growth = np.exp(self._numbers(np.clip(outputs[:, 0], -WARPED_LIMIT, WARPED_LIMIT)))
        sinh = (self.smearing[0] * growth - self.smearing[1] / growth) / 2
        return np.asarray(self.warp.centre + self.warp.spread * sinh)

    def _numbers(self, levels: Floats) -> Floats:
        return np.asarray(self.low + (levels / NUMBER_LIMIT + 1) / 2 * (self.high - self.low))

    def calibrated(self, outputs: Floats, values: Any, weights: Floats) -> "Output":
        """By the outputs for rows that the networks had not seen, and those rows' true values."""
        if self.classes is not None:
            own = np.arange(len(outputs)), self.codes(values)
            candidates = [replace(self, sharpness=float(each)) for each in _SHARPNESSES]
            # The second term is a prior, which keeps a few rows from moving it far from 1.
            return min(
                candidates,
                key=lambda output: (
                    -np.log(output.probabilities(outputs)[own]) @ weights
                    + 4 * np.log(output.sharpness) ** 2
                ),
            )
        if not self.warp:
            return self
        residuals = self._numbers(self.encode(values)[:, 0]) - self._numbers(outputs[:, 0])
        # One mistyped value would otherwise multiply every prediction.
        trimmed = np.clip(residuals, *np.quantile(residuals, [0.02, 0.98], method="nearest"))
        up, down = np.average(np.exp([trimmed, -trimmed]), axis=1, weights=weights).tolist()
        return replace(self, smearing=(up, down))
