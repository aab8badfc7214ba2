"""Scores checkpoints on the host, many restarts at a time, whatever device trained them."""

import numpy as np

from neuroplane import stopping
from neuroplane.devices.cpu import WIDTH, forward, nearest_units
from neuroplane_reference.formats import Floats, Words, to_float
from neuroplane_reference.jobs import Network

__all__ = ["WIDTH", "activations", "mean_squared_errors", "nearest_units"]


def activations(
    network: Network, weights: Words, inputs: Words, layer: int | None = None
) -> Floats:
    """Of `layer` (the last by default), shaped (restarts, rows, neurons)."""
    stopping.check()
    return to_float(forward(network, weights, inputs, layer))


def mean_squared_errors(network: Network, weights: Words, rows: Words) -> Floats:
    outputs = forward(network, weights, rows[:, : network.sizes[0]])
    targets = to_float(rows[:, -network.sizes[-1] :])
    errors = (((to_float(each) - targets) ** 2).mean(axis=1) for each in outputs)
    return np.array([each.mean() for each in errors])
