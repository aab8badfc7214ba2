"""Networks: forward pass, backpropagation and update, one restart a lane."""

from typing import NamedTuple

import numpy as np

from neuroplane.jit import compiled, inlined
from neuroplane_reference.formats import ERROR_GAIN_BITS, HALF, ONE, Indices, Words
from neuroplane_reference.jobs import Network, NetworkJob

from . import vectors as v
from .arithmetic import (
    MAX_TERMS,
    activation_index,
    derivative,
    dot,
    empty_vectors,
    joined,
    look_up,
    multiply,
    safe_run,
    split_dot,
    to_vectors,
    update_operand,
    update_row,
)
from .folding import fold, lanes_per_restart, unfold
from .vectors import WIDTH


class _State(NamedTuple):
    """Up to WIDTH restarts of one network. Each layer's signals are followed by the bias's one."""

    sizes: Indices
    weight_starts: Indices
    signal_starts: Indices
    values: Words
    linear_term: int
    constant_term: int
    curved_layers: int
    weights: Words
    signals: Words
    indices: Words
    deltas: Words
    scratch: Words
    lanes_each: int
    columns: int
    row: Words
    """The inputs and then zeros, while they are being folded."""


def _state(network: Network, weights: Words, lanes_each: int = 1) -> _State:
    if max(network.sizes) >= MAX_TERMS:
        raise ValueError(f"a layer has fewer than {MAX_TERMS} neurons, got {max(network.sizes)}")
    if weights.shape[1] != network.weight_count:
        raise ValueError(f"these weights do not belong to a {network.sizes} network")
    columns = network.sizes[0]
    if lanes_each > 1:
        network, weights = fold(network, weights, lanes_each)
    sizes = np.array(network.sizes, np.int64)
    signal_starts = np.concatenate([[0], np.cumsum(sizes + 1)])
    signals, indices, deltas, scratch = (empty_vectors(signal_starts[-1]) for _ in range(4))
    signals[signal_starts[1:] - 1] = ONE
    signals[sizes[0], np.arange(WIDTH) % lanes_each > 0] = 0
    values = network.activation.values
    return _State(
        sizes=sizes,
        weight_starts=np.array(network.layer_starts, np.int64),
        signal_starts=signal_starts,
        values=values,
        linear_term=network.activation.linear,
        constant_term=network.activation.constant,
        curved_layers=len(sizes) - 1 - network.linear_output,
        weights=to_vectors(weights),
        signals=signals,
        indices=indices,
        deltas=deltas,
        scratch=scratch,
        lanes_each=lanes_each,
        columns=columns,
        row=empty_vectors(columns // WIDTH + 2).reshape(1, -1),
    )


@inlined
def _layer(net: _State, layer: int, lanes_each: int) -> None:
    terms, neurons = net.sizes[layer] + 1, net.sizes[layer + 1]
    inputs, outputs = net.signal_starts[layer], net.signal_starts[layer + 1]
    start, run = net.weight_starts[layer], safe_run(net.signals, inputs, terms - 1)
    for neuron in range(neurons):
        first = start + neuron * terms
        high, low = split_dot(net.weights, first, 1, net.signals, inputs, terms, run)
        if lanes_each > 1:
            high = v.add_neighbours(high, lanes_each)
            low = v.add_sums(
                v.add_neighbours(low, lanes_each), v.splat_sums((1 - lanes_each) * HALF)
            )
        sums = joined(high, low)
        v.store(net.signals, outputs + neuron, sums)
        v.store(net.indices, outputs + neuron, activation_index(sums))
    if layer < net.curved_layers:
        look_up(net.values, net.indices, net.signals, outputs, neurons)


@inlined
def _forward(net: _State, row: Words, layers: int) -> None:
    for column in range(net.sizes[0]):
        v.store(net.signals, column, v.splat(row[column]))
    for layer in range(layers):
        _layer(net, layer, 1)


@inlined
def _forward_folded(net: _State, row: Words) -> None:
    for column in range(net.columns):
        net.row[0, column] = row[column]
    for term in range(net.sizes[0]):
        v.store(net.signals, term, v.repeat(net.row, term * net.lanes_each, net.lanes_each))
    for layer in range(len(net.sizes) - 1):
        _layer(net, layer, net.lanes_each if layer == 0 else 1)


@inlined
def _backward(net: _State, row: Words) -> None:
    last = len(net.sizes) - 1
    first_target = len(row) - net.sizes[last]
    for neuron in range(net.sizes[last]):
        at = net.signal_starts[last] + neuron
        output = v.load(net.signals, at)
        residual = v.subtract(v.splat(row[first_target + neuron]), output)
        gain = (
            derivative(output, net.linear_term, net.constant_term)
            if net.curved_layers == last
            else v.splat(ONE)
        )
        v.store(net.deltas, at, multiply(residual, v.shift_left(gain, ERROR_GAIN_BITS)))

    for layer in range(last - 1, 0, -1):
        neurons, terms = net.sizes[layer], net.sizes[layer + 1]
        here, above = net.signal_starts[layer], net.signal_starts[layer + 1]
        start, run = net.weight_starts[layer], safe_run(net.deltas, above, terms)
        for neuron in range(neurons):
            backward = dot(net.weights, start + neuron, neurons + 1, net.deltas, above, terms, run)
            gain = derivative(
                v.load(net.signals, here + neuron), net.linear_term, net.constant_term
            )
            v.store(net.deltas, here + neuron, multiply(backward, gain))


@inlined
def _update(net: _State, rate: int, dither: int, extra_bits: int) -> None:
    operands = net.scratch
    for layer in range(len(net.sizes) - 1):
        terms, inputs = net.sizes[layer] + 1, net.signal_starts[layer]
        for term in range(terms):
            v.store(operands, term, update_operand(v.load(net.signals, inputs + term), extra_bits))
        for neuron in range(net.sizes[layer + 1]):
            error = v.load(net.deltas, net.signal_starts[layer + 1] + neuron)
            step = multiply(error, v.splat(rate))
            first = net.weight_starts[layer] + neuron * terms
            update_row(net.weights, first, step, operands, terms, dither, extra_bits)


@compiled(allocates=False)
def _train(
    net: _State, rows: Words, order: Indices, rates: Words, dithers: Words, extra_bits: int
) -> None:
    for step in range(len(order)):
        row = rows[order[step]]
        _forward(net, row, len(net.sizes) - 1)
        _backward(net, row)
        _update(net, rates[step], dithers[step], extra_bits)


@compiled(allocates=False)
def _train_folded(
    net: _State, rows: Words, order: Indices, rates: Words, dithers: Words, extra_bits: int
) -> None:
    """Apart from `_train`, which a branch between the two would slow."""
    for step in range(len(order)):
        row = rows[order[step]]
        _forward_folded(net, row)
        _backward(net, row)
        _update(net, rates[step], dithers[step], extra_bits)


@compiled(allocates=False)
def _forward_rows(net: _State, rows: Words, layer: int, responses: Words) -> None:
    for index in range(len(rows)):
        _forward(net, rows[index], layer)
        for lane in range(len(responses)):
            for neuron in range(net.sizes[layer]):
                responses[lane, index, neuron] = net.signals[
                    net.signal_starts[layer] + neuron, lane
                ]


def train(job: NetworkJob, weights: Words, start: int, order: Indices) -> Words:
    """The weights of each restart after the steps from `start` on, which visit the rows `order`."""
    stop = start + len(order)
    rates, dithers = job.rates(start, stop), job.dithers(start, stop)
    rows = np.ascontiguousarray(job.rows)
    trained = np.empty_like(weights)
    for first in range(0, len(weights), WIDTH):
        restarts = trained[first : first + WIDTH]
        lanes_each = lanes_per_restart(job.network, len(restarts))
        net = _state(job.network, weights[first : first + WIDTH], lanes_each)
        steps = _train_folded if lanes_each > 1 else _train
        steps(net, rows, order, rates, dithers, job.schedule.extra_fraction_bits)
        lanes = net.weights.T[: len(restarts) * lanes_each]
        restarts[:] = unfold(job.network, lanes, lanes_each) if lanes_each > 1 else lanes
    return trained


def forward(network: Network, weights: Words, inputs: Words, layer: int | None = None) -> Words:
    """The outputs of `layer` (the last by default), shaped (restarts, rows, neurons)."""
    layer = len(network.sizes) - 1 if layer is None else layer
    if inputs.shape[1] != network.sizes[0]:
        raise ValueError(f"the network has {network.sizes[0]} inputs, got {inputs.shape[1]}")
    inputs = np.ascontiguousarray(inputs)
    responses = np.empty((len(weights), len(inputs), network.sizes[layer]), np.int16)
    for first in range(0, len(weights), WIDTH):
        net = _state(network, weights[first : first + WIDTH])
        _forward_rows(net, inputs, layer, responses[first : first + WIDTH])
    return responses
