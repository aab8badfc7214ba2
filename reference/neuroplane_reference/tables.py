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
    OPERAND_MAX,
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
    """A neuron's output by its sum. At an output y, its derivative is y (linear - y) + constant.

    A `rectified` neuron's output is its sum, clipped to 0..OPERAND_MAX, and `values` then serves
    only cross-entropy outputs.
    """

    values: Words
    linear: int = 0
    constant: int = 0
    rectified: bool = False

    @cached_property
    def derivatives(self) -> Words:
        """For look-up by `y >> DERIVATIVE_SHIFT`. The CPU is quicker to work out the same words."""
        firsts = (np.arange(TABLE_SIZE) - TABLE_SIZE // 2) << DERIVATIVE_SHIFT
        if self.rectified:
            # The index wraps, so outputs from 1 to 2 take the places of the negative ones.
            outputs = firsts % (2 * ONE)
            return np.where((outputs > 0) & (outputs < OPERAND_MAX), ONE, 0).astype(np.int16)
        middles = firsts + DERIVATIVE_MIDDLE
        products = middles * (self.linear - middles) + HALF >> FRACTION_BITS
        return (products + self.constant).astype(np.int16)


TANH = Activation(tabulate(np.tanh), linear=0, constant=ONE)
LOGISTIC = Activation(tabulate(lambda x: 1 / (1 + np.exp(-x))), linear=ONE, constant=0)
RELU = Activation(TANH.values, rectified=True)
ACTIVATIONS = {"tanh": TANH, "logistic": LOGISTIC, "relu": RELU}
