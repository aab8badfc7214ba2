"""The golden model: what every device must compute, bit for bit, in plain integer NumPy.

It is written to be read beside the gateware, and takes one step at a time. Values are held in
int64, so that nothing overflows except where `saturate` says so. Weights have one row a restart.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .formats import (
    ACTIVATION_SHIFT,
    DERIVATIVE_SHIFT,
    DITHER_BITS,
    ERROR_GAIN_BITS,
    FRACTION_BITS,
    GRID_SHIFT,
    HALF,
    ONE,
    TABLE_SIZE,
    UPDATE_SHIFT,
    WORD_MAX,
    WORD_MIN,
    Indices,
    Words,
)
from .jobs import HebbianJob, Job, MapJob, Network, NetworkJob, ScoreJob
from .shuffle import sample_order

Integers = NDArray[np.int64]

# The operations of a lane and of the scalar unit. They take arrays or single numbers.


def saturate(values: Any) -> Integers:
    return np.minimum(np.maximum(values, WORD_MIN), WORD_MAX)


def subtract(a: Any, b: Any) -> Integers:
    return saturate(a - b)


def multiply(a: Any, b: Any) -> Integers:
    return saturate((a * b + HALF) >> FRACTION_BITS)


def dot(matrix: Integers, vector: Integers) -> Integers:
    """Each sum is exact, and is rounded and saturated once."""
    return saturate(((matrix @ vector[..., None])[..., 0] + HALF) >> FRACTION_BITS)


def look_up(table: Words, values: Any, shift: int = ACTIVATION_SHIFT) -> Integers:
    """Zero is at the table's middle, and a value beyond either end takes the entry there."""
    return table.take((values >> shift) + TABLE_SIZE // 2, mode="clip").astype(np.int64)


def updated(weight: Any, step: Any, operand: Any, dither: int, extra_bits: int) -> Integers:
    """The fraction that rounds the product is the dither's bits, then a one, then zeros."""
    fraction = (2 * dither + 1) << (UPDATE_SHIFT - DITHER_BITS - extra_bits - 1)
    return saturate(weight + ((step * (operand >> extra_bits) + fraction) >> UPDATE_SHIFT))


def _with_bias(signals: Integers) -> Integers:
    return np.concatenate([signals, np.full((*signals.shape[:-1], 1), ONE)], axis=-1)


def _update(
    job: Job, layer: Integers, deltas: Integers, inputs: Integers, stage: int, dither: int
) -> None:
    """layer += rate * outer(deltas, inputs)."""
    steps = multiply(deltas, int(job.schedule.rates[stage]))
    layer[:] = updated(
        layer, steps[..., None], inputs[..., None, :], dither, job.schedule.extra_fraction_bits
    )


# Networks


def _signals(network: Network, weights: Integers, inputs: Integers) -> list[Integers]:
    """The inputs, then the outputs of each layer."""
    layers, signals = network.layers(weights), [inputs]
    for layer in layers:
        sums = dot(layer, _with_bias(signals[-1]))
        linear = network.linear_output and layer is layers[-1]
        signals.append(sums if linear else look_up(network.activation.values, sums))
    return signals


def forward(network: Network, weights: Words, inputs: Words, layer: int | None = None) -> Words:
    """The outputs of `layer` (the last by default), shaped (restarts, rows, neurons)."""
    rows = np.broadcast_to(inputs.astype(np.int64), (len(weights), *inputs.shape))
    signals = _signals(network, weights[:, None].astype(np.int64), rows)
    return signals[-1 if layer is None else layer].astype(np.int16)


def _network_step(
    job: NetworkJob, weights: Integers, row: Integers, stage: int, dither: int
) -> None:
    network, layers = job.network, job.network.layers(weights)

    def derivative(outputs: Integers) -> Integers:
        return look_up(network.activation.derivatives, outputs, DERIVATIVE_SHIFT)

    *inputs, outputs = _signals(network, weights, row[: network.sizes[0]])
    gain = ONE if network.linear_output else derivative(outputs)
    deltas = [multiply(subtract(row[job.first_target :], outputs), gain << ERROR_GAIN_BITS)]
    # Deltas go back through the weights as they were before this step.
    for layer, below in zip(layers[:0:-1], inputs[:0:-1], strict=True):
        transposed = layer[..., :-1].swapaxes(-1, -2)
        deltas.insert(0, multiply(dot(transposed, deltas[0]), derivative(below)))
    for layer, delta, below in zip(layers, deltas, inputs, strict=True):
        _update(job, layer, delta, _with_bias(below), stage, dither)


def _score_step(job: ScoreJob, weights: Integers, row: Integers, stage: int, dither: int) -> None:
    network, schedule = job.network, job.schedule
    outputs = _signals(network, weights, row[: network.sizes[0]])[-1]
    residuals = multiply(subtract(row[job.first_target :], outputs), ONE << ERROR_GAIN_BITS)
    steps = multiply(residuals, int(schedule.rates[stage]))
    accumulators = weights[:, network.weight_count :]
    accumulators[:] = updated(accumulators, steps, residuals, dither, schedule.extra_fraction_bits)


# Maps


def _squared_distances(codebook: Integers, row: Integers) -> Integers:
    return ((codebook - row) ** 2).sum(axis=1)


def nearest_units(codebook: Words, rows: Words, count: int = 1) -> Indices:
    """The `count` nearest units to each row, nearest first. The lowest unit wins a tie."""
    distances = [_squared_distances(codebook.astype(np.int64), row) for row in rows]
    return np.argsort(np.reshape(distances, (-1, len(codebook))), kind="stable")[:, :count]


def _map_step(job: MapJob, weights: Integers, row: Integers, stage: int, dither: int) -> None:
    near, schedule, codebook = job.neighbourhood, job.schedule, weights.reshape(-1, len(row))
    winner = _squared_distances(codebook, row).argmin()
    down, along = near.grid.positions
    apart = near.row_terms(down - down[winner]) + near.column_terms(along - along[winner])
    scaled = apart.astype(np.int64) * int(schedule.inverse_squared_radii[stage]) >> GRID_SHIFT
    # A map's rates are negative, since the operand is weight - sample.
    steps = multiply(look_up(near.kernel, scaled), int(schedule.rates[stage]))
    codebook[:] = updated(codebook, steps[:, None], codebook - row, dither, 0)


# Hebbian learning


def _hebbian_step(
    job: HebbianJob, weights: Integers, row: Integers, stage: int, dither: int
) -> None:
    layer = weights.reshape(len(weights), job.outputs, len(row))
    outputs = dot(layer, row)
    for _ in range(job.lateral_steps):
        outputs = np.maximum(dot(job.lateral.astype(np.int64), _with_bias(outputs)), 0)
    residuals = subtract(row, dot(layer.swapaxes(-1, -2), outputs))
    _update(job, layer, outputs, look_up(job.power_table, residuals), stage, dither)


_STEPS: dict[type, Callable[[Any, Integers, Integers, int, int], None]] = {
    NetworkJob: _network_step,
    ScoreJob: _score_step,
    MapJob: _map_step,
    HebbianJob: _hebbian_step,
}


def train(job: Job, weights: Words, start: int, stop: int) -> Words:
    """`weights` after the steps from `start` up to `stop`."""
    trained = weights.astype(np.int64, order="C")
    for index, stage, dither in zip(
        sample_order(job.seed, len(job.rows), start, stop),
        job.schedule.stages(start, stop),
        job.dithers(start, stop).tolist(),
        strict=True,
    ):
        _STEPS[type(job)](job, trained, job.rows[index].astype(np.int64), stage, dither)
    return trained.astype(np.int16)
