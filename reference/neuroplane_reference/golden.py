"""The golden model: what every device must compute, bit for bit, in plain integer NumPy.

It is written to be read beside the gateware, and takes one step at a time. Values are held in
int64, so that nothing overflows except where `saturate` says so. Weights have one row a restart.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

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
    LOG_FRACTION_BITS,
    LOG_RATE_BIAS,
    ONE,
    OPERAND_MAX,
    STEP_MAX,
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


class _Step(NamedTuple):
    row_index: int
    row: Integers
    next_row: Integers
    stage: int
    dither: int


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


def look_up(table: Words, values: Any) -> Integers:
    """Zero is at the table's middle, and a value beyond either end takes the entry there."""
    return table.take((values >> ACTIVATION_SHIFT) + TABLE_SIZE // 2, mode="clip").astype(np.int64)


def derivative(table: Words, outputs: Any) -> Integers:
    return table.take((outputs >> DERIVATIVE_SHIFT) + TABLE_SIZE // 2, mode="wrap").astype(np.int64)


def power_of_two_step(errors: Any, log_rate: int) -> Integers:
    """errors * rate as a power of two, or 0 if that is less than 1.

    An error's logarithm is the place of its leading one, followed by the next few bits.
    """
    magnitudes = np.abs(errors)
    leading = np.maximum(np.frexp(magnitudes)[1] - 1, 0).astype(np.int64)
    logs = (leading - 1 << LOG_FRACTION_BITS) + (magnitudes << LOG_FRACTION_BITS >> leading)
    exponents = (logs + log_rate - LOG_RATE_BIAS) >> LOG_FRACTION_BITS
    steps = np.where(exponents < 0, 0, np.sign(errors) << np.maximum(exponents, 0))
    return np.clip(steps, WORD_MIN, STEP_MAX)


def updated(weight: Any, step: Any, operand: Any, dither: int, extra_bits: int) -> Integers:
    """The fraction that rounds the product is the dither's bits, then a one, then zeros."""
    fraction = (2 * dither + 1) << (UPDATE_SHIFT - DITHER_BITS - extra_bits - 1)
    return saturate(weight + ((step * (operand >> extra_bits) + fraction) >> UPDATE_SHIFT))


def _with_bias(signals: Integers) -> Integers:
    return np.concatenate([signals, np.full((*signals.shape[:-1], 1), ONE)], axis=-1)


def _update(job: Job, layer: Integers, deltas: Integers, inputs: Integers, step: _Step) -> None:
    """layer += rate * outer(deltas, inputs)."""
    steps = power_of_two_step(deltas, int(job.schedule.log_rates[step.stage]))
    layer[:] = updated(
        layer, steps[..., None], inputs[..., None, :], step.dither, job.schedule.extra_fraction_bits
    )


# Networks


def _signals(network: Network, weights: Integers, inputs: Integers) -> list[Integers]:
    """The inputs, then the outputs of each layer."""
    layers, signals = network.layers(weights), [inputs]
    for layer in layers:
        sums = dot(layer, _with_bias(signals[-1]))
        if layer is layers[-1] and network.linear_output:
            signals.append(sums)
        elif layer is layers[-1] and network.cross_entropy:
            signals.append(look_up(network.activation.values, multiply(sums, HALF)))
        elif network.activation.rectified:
            signals.append(np.clip(sums, 0, OPERAND_MAX))
        else:
            signals.append(look_up(network.activation.values, sums))
    return signals


def forward(network: Network, weights: Words, inputs: Words, layer: int | None = None) -> Words:
    """The outputs of `layer` (the last by default), shaped (restarts, rows, neurons)."""
    rows = np.broadcast_to(inputs.astype(np.int64), (len(weights), *inputs.shape))
    signals = _signals(network, weights[:, None].astype(np.int64), rows)
    return signals[-1 if layer is None else layer].astype(np.int16)


def _unless_skipped(job: NetworkJob, weights: Integers, index: int, errors: Integers) -> Integers:
    if job.row_folds is not None:
        errors[weights[:, job.network.weight_count] == job.row_folds[index]] = 0
    return errors


def _output_deltas(job: NetworkJob, weights: Integers, index: int, outputs: Integers) -> Integers:
    network = job.network
    if network.linear_output or network.cross_entropy:
        # Half of a cross-entropy output's residual is the target's probability less its own.
        factor: Any = ONE if network.linear_output else HALF
    else:
        factor = derivative(network.activation.derivatives, outputs)
    residuals = subtract(job.rows[index, job.first_target :], outputs)
    deltas = multiply(residuals, factor << ERROR_GAIN_BITS)
    if job.row_weights is not None:
        deltas = multiply(deltas, int(job.row_weights[index]))
    return _unless_skipped(job, weights, index, deltas)


def _network_step(job: NetworkJob, weights: Integers, step: _Step) -> None:
    network, layers = job.network, job.network.layers(weights)
    *inputs, outputs = _signals(network, weights, step.row[: network.sizes[0]])
    deltas = _output_deltas(job, weights, step.row_index, outputs)
    for layer, below in zip(layers[::-1], inputs[::-1], strict=True):
        # Deltas go back through the weights as they were before this step.
        sums = dot(layer[..., :-1].swapaxes(-1, -2), deltas)
        _update(job, layer, deltas, _with_bias(below), step)
        if layer is not layers[0]:
            deltas = multiply(sums, derivative(network.activation.derivatives, below))


def _score_step(job: ScoreJob, weights: Integers, step: _Step) -> None:
    outputs = _signals(job.network, weights, step.row[: job.network.sizes[0]])[-1]
    residuals = subtract(step.row[job.first_target :], outputs)
    scaled = multiply(residuals, int(job.schedule.rates[step.stage]))
    scaled = _unless_skipped(job, weights, step.row_index, scaled)
    weights[:, -1:] = saturate(weights[:, -1:] + dot(scaled[:, None], scaled))


# Maps


def _squared_distances(codebook: Integers, row: Integers) -> Integers:
    return ((codebook - row) ** 2).sum(axis=1)


def nearest_units(codebook: Words, rows: Words, count: int = 1) -> Indices:
    """The `count` nearest units to each row, nearest first. The lowest unit wins a tie."""
    distances = [_squared_distances(codebook.astype(np.int64), row) for row in rows]
    return np.argsort(np.reshape(distances, (-1, len(codebook))), kind="stable")[:, :count]


def _map_step(job: MapJob, weights: Integers, step: _Step) -> None:
    near, schedule, codebook = job.neighbourhood, job.schedule, job.codebook(weights)
    winner = weights[0, -2] * near.grid.columns + weights[0, -1]
    # The next search does not wait for this move, so the array never stands idle between them.
    weights[0, -2:] = divmod(
        _squared_distances(codebook, step.next_row).argmin(), near.grid.columns
    )
    down, along = near.grid.positions
    apart = near.row_terms(down - down[winner]) + near.column_terms(along - along[winner])
    scaled = apart.astype(np.int64) * int(schedule.inverse_squared_radii[step.stage]) >> GRID_SHIFT
    # Steps are negative, since the operand is weight - sample and a word holds -2**15.
    steps = power_of_two_step(-look_up(near.kernel, scaled), int(schedule.log_rates[step.stage]))
    codebook[:] = updated(codebook, steps[:, None], codebook - step.row, step.dither, 0)


# Hebbian learning


def _hebbian_step(job: HebbianJob, weights: Integers, step: _Step) -> None:
    row, layer = step.row, weights.reshape(len(weights), job.outputs, -1)
    outputs = dot(layer, row)
    for _ in range(job.lateral_steps):
        outputs = np.maximum(dot(job.lateral.astype(np.int64), _with_bias(outputs)), 0)
    residuals = subtract(row, dot(layer.swapaxes(-1, -2), outputs))
    _update(job, layer, outputs, look_up(job.power_table, residuals), step)


_STEPS: dict[type, Callable[[Any, Integers, _Step], None]] = {
    NetworkJob: _network_step,
    ScoreJob: _score_step,
    MapJob: _map_step,
    HebbianJob: _hebbian_step,
}


def train(job: Job, weights: Words, start: int, stop: int) -> Words:
    """`weights` after the steps from `start` up to `stop`."""
    trained = weights.astype(np.int64, order="C")
    for (index, following), stage, dither in zip(
        pairwise(sample_order(job.seed, len(job.rows), start, stop + 1).tolist()),
        job.schedule.stages(start, stop),
        job.dithers(start, stop).tolist(),
        strict=True,
    ):
        row, next_row = job.rows[[index, following]].astype(np.int64)
        _STEPS[type(job)](job, trained, _Step(index, row, next_row, stage, dither))
    return trained.astype(np.int16)
