"""A larger scale for tables whose rows are short, as vectors.

Their first layer would learn far slower than the others, and run into the weights' limit of ±8
before it could draw a sharp boundary.
"""

import numpy as np

from neuroplane_reference.formats import Words, to_float
from neuroplane_reference.jobs import Network

# The mean squared length up to which doubled rows are no longer than a hidden layer's outputs.
_SHORT = 4


def input_gain(inputs: Words) -> int:
    return 2 if (to_float(inputs) ** 2).sum(axis=1).mean() <= _SHORT else 1


def first_layer_over(network: Network, weights: Words, divisor: float) -> Words:
    """The same networks, for inputs that are `divisor` times as large."""
    weights = weights.copy()
    first = network.layers(weights)[0][..., :-1]
    first[:] = np.rint(first / divisor)
    return weights
