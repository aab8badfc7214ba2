"""The methods' equations in float64 NumPy: the independent check on the golden model.

Weights may have leading axes, which hold networks that are trained side by side.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .formats import Floats, Indices
from .grid import Grid
from .neighbourhoods import weight


def _with_bias(signals: Floats) -> Floats:
    return np.concatenate([signals, np.ones((*signals.shape[:-1], 1))], axis=-1)


class Neuron(NamedTuple):
    function: Callable[[Floats], Floats]
    derivative: Callable[[Floats], Floats]
    """By the output. For an output neuron, this times the residual is its delta."""


TANH = Neuron(np.tanh, lambda y: 1 - y**2)
RELU = Neuron(lambda x: np.clip(x, 0, 2), lambda y: np.where((y > 0) & (y < 2), 1.0, 0.0))
LINEAR = Neuron(lambda x: x, np.ones_like)
CROSS_ENTROPY = Neuron(lambda x: 1 / (1 + np.exp(-x)), np.ones_like)
"""A logistic output, with targets of 0 and 1. Its loss cancels its derivative."""


def forward(
    layers: list[Floats], inputs: Floats, hidden: Neuron = TANH, output: Neuron = TANH
) -> list[Floats]:
    """The inputs, then the outputs of each layer."""
    signals = [inputs]
    for weights in layers:
        neuron = output if weights is layers[-1] else hidden
        signals.append(neuron.function((weights @ _with_bias(signals[-1])[..., None])[..., 0]))
    return signals


def descent(
    layers: list[Floats],
    inputs: Floats,
    targets: Floats,
    hidden: Neuron = TANH,
    output: Neuron = TANH,
) -> list[Floats]:
    """For each layer, minus the gradient of one sample's cross-entropy or half squared error."""
    *signals, outputs = forward(layers, inputs, hidden, output)
    deltas = (targets - outputs) * output.derivative(outputs)
    directions = []
    for weights, below in zip(layers[::-1], signals[::-1], strict=True):
        directions.append(deltas[..., None] * _with_bias(below)[..., None, :])
        if weights is not layers[0]:
            deltas = (deltas[..., None, :] @ weights)[..., 0, :-1] * hidden.derivative(below)
    return directions[::-1]


def train_network(
    layers: list[Floats],
    inputs: Floats,
    targets: Floats,
    order: Indices,
    rates: Floats | float,
    hidden: Neuron = TANH,
    output: Neuron = TANH,
) -> None:
    """Online backpropagation, in place, with one rate or one for each step."""
    for rows, rate in zip(order, np.broadcast_to(rates, len(order)), strict=True):
        directions = descent(layers, inputs[rows], targets[rows], hidden, output)
        for weights, direction in zip(layers, directions, strict=True):
            weights += rate * direction


def train_map(
    codebook: Floats,
    rows: Floats,
    order: Indices,
    grid: Grid,
    shape: str,
    rates: Floats,
    radii: Floats,
) -> None:
    """Kohonen's online rule, in place, with a rate and a radius for each step."""
    units = np.arange(grid.units)
    for row, rate, radius in zip(order, rates, radii, strict=True):
        offsets = rows[row] - codebook
        winner = int(np.einsum("ij,ij->i", offsets, offsets).argmin())
        codebook += (
            rate * weight(shape, grid.squared_distance(units, winner), radius)[:, None] * offsets
        )


def lateral_matrix(outputs: int) -> Floats:
    """CMLHL's matrix A, which makes near outputs cooperate and far ones compete."""
    offsets = np.subtract.outer(np.arange(outputs), np.arange(outputs))
    return np.eye(outputs) + (1 - 4 * np.cos(2 * np.pi * offsets / outputs)) / outputs


def train_hebbian(
    weights: Floats,
    rows: Floats,
    order: Indices,
    rates: Floats,
    power: float,
    strength: float = 0.0,
    lateral_steps: int = 0,
) -> None:
    """MLHL or, with lateral steps, CMLHL, in place."""
    lateral = lateral_matrix(len(weights))
    for row, rate in zip(order, rates, strict=True):
        outputs = weights @ rows[row]
        for _ in range(lateral_steps):
            outputs = np.maximum(0, outputs + strength * (1 - lateral @ outputs))
        residual = rows[row] - outputs @ weights
        weights += rate * np.outer(outputs, np.sign(residual) * np.abs(residual) ** (power - 1))
