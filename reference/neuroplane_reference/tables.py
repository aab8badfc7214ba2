"""Look-up tables, generated from the functions that they stand for."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .formats import ACTIVATION_SHIFT, ONE, SLOPE_SHIFT, TABLE_SIZE, Floats, Words, quantise


def tabulate(function: Callable[[Floats], Floats], shift: int = ACTIVATION_SHIFT) -> Words:
    """Sample `function` for look-up by `word >> shift`, lowest argument first.

    Each entry is taken at the middle of its interval, so truncating the index adds no bias.
    """
    first_words = (np.arange(TABLE_SIZE) - TABLE_SIZE // 2) * (1 << shift)
    return quantise(function((first_words + ((1 << shift) - 1) / 2) / ONE))


@dataclass(frozen=True, eq=False)
class Activation:
    """A neuron's output by its sum, and the slope of that function by its output."""

    values: Words
    slopes: Words


TANH = Activation(tabulate(np.tanh), tabulate(lambda y: 1 - y * y, SLOPE_SHIFT))
LOGISTIC = Activation(
    tabulate(lambda x: 1 / (1 + np.exp(-x))),
    tabulate(lambda y: np.maximum(y * (1 - y), 0), SLOPE_SHIFT),
)
ACTIVATIONS = {"tanh": TANH, "logistic": LOGISTIC}
