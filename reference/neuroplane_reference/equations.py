"""The methods' equations in float64 NumPy: the independent check on the golden model.

Weights may have leading axes, which hold networks that are trained side by side.
"""

import numpy as np

from .formats import Floats, Indices
from .grid import Grid
from .neighbourhoods import weight


def _with_bias(signals: Floats) -> Floats:
    return np.concatenate([signals, np.ones((*signals.shape[:-1], 1))], axis=-1)


def forward(layers: list[Floats], inputs: Floats) -> list[Floats]:
    """The inputs, then the outputs of each tanh layer."""
    signals = [inputs]
    for weights in layers:
        signals.append(np.tanh((weights @ _with_bias(signals[-1])[..., None])[..., 0]))
    return signals


def descent(layers: list[Floats], inputs: Floats, targets: Floats) -> list[Floats]:
    """For each layer, minus the gradient of half the squared error of one sample."""
    signals = forward(layers, inputs)
    backward = targets - signals[-1]
    directions = []
    for weights, below, outputs in zip(layers[::-1], signals[-2::-1], signals[:0:-1], strict=True):
        deltas = (1 - outputs**2) * backward
        directions.append(deltas[..., None] * _with_bias(below)[..., None, :])
        backward = (deltas[..., None, :] @ weights)[..., 0, :-1]
    return directions[::-1]


def train_network(
    layers: list[Floats], inputs: Floats, targets: Floats, order: Indices, rate: float
) -> None:
    """Online backpropagation, in place."""
    for rows in order:
        for weights, direction in zip(
            layers, descent(layers, inputs[rows], targets[rows]), strict=True
        ):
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
