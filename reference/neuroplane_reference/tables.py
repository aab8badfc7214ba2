"""Look-up tables, generated from the functions that they stand for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .formats import (
    ACTIVATION_SHIFT,
    FRACTION_BITS,
    HALF,
    ONE,
    SLOPE_MIDDLE,
    SLOPE_SHIFT,
    TABLE_SIZE,
    Floats,
    Words,
    quantise,
)


def tabulate(function: Callable[[Floats], Floats]) -> Words:
    """Sample `function` for look-up by `word >> ACTIVATION_SHIFT`, lowest argument first.

    Each entry is taken at the middle of its interval, so truncating the index adds no bias.
    """
    first_words = (np.arange(TABLE_SIZE) - TABLE_SIZE // 2) * (1 << ACTIVATION_SHIFT)
    return quantise(function((first_words + ((1 << ACTIVATION_SHIFT) - 1) / 2) / ONE))


@dataclass(frozen=True, eq=False)
class Activation:
    """A neuron's output by its sum. The slope at an output y is y (tilt - y) + lift."""

    values: Words
    tilt: int
    lift: int

    @cached_property
    def slopes(self) -> Words:
        """For look-up by `y >> SLOPE_SHIFT`. The CPU is quicker to work out the same words."""
        middles = ((np.arange(TABLE_SIZE) - TABLE_SIZE // 2) << SLOPE_SHIFT) + SLOPE_MIDDLE
        products = middles * (self.tilt - middles) + HALF >> FRACTION_BITS
        return (products + self.lift).astype(np.int16)


TANH = Activation(tabulate(np.tanh), tilt=0, lift=ONE)
LOGISTIC = Activation(tabulate(lambda x: 1 / (1 + np.exp(-x))), tilt=ONE, lift=0)
ACTIVATIONS = {"tanh": TANH, "logistic": LOGISTIC}
