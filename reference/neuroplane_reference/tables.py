"""Look-up tables, generated from the functions that they stand for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .formats import (
    ACTIVATION_SHIFT,
    DERIVATIVE_MIDDLE,
    DERIVATIVE_SHIFT,
    FRACTION_BITS,
    HALF,
    ONE,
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
    """A neuron's output by its sum. At an output y, its derivative is y (linear - y) + constant."""

    values: Words
    linear: int
    constant: int

    @cached_property
    def derivatives(self) -> Words:
        """For look-up by `y >> DERIVATIVE_SHIFT`. The CPU is quicker to work out the same words."""
        middles = (
            (np.arange(TABLE_SIZE) - TABLE_SIZE // 2) << DERIVATIVE_SHIFT
        ) + DERIVATIVE_MIDDLE
        products = middles * (self.linear - middles) + HALF >> FRACTION_BITS
        return (products + self.constant).astype(np.int16)


TANH = Activation(tabulate(np.tanh), linear=0, constant=ONE)
LOGISTIC = Activation(tabulate(lambda x: 1 / (1 + np.exp(-x))), linear=ONE, constant=0)
ACTIVATIONS = {"tanh": TANH, "logistic": LOGISTIC}
