"""Networks: the forward pass, and training by backpropagation."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from neuroplane.jit import compiled, inlined, pasted
from neuroplane_reference.formats import (
    DERIVATIVE_SHIFT,
    ERROR_GAIN_BITS,
    HALF,
    ONE,
    OPERAND_MAX,
    Words,
)
from neuroplane_reference.jobs import Network, NetworkJob

from . import vectors as v
from .arithmetic import (
    Rounding,
    attenuate,
    derivative,
    multiply,
    table_index,
)
from .kernel import Kernel, Steps, prefetch_row
from .layers import (
    Layer,
    backward_sums,
    begin_backward,
    forward_sums,
    layer_at,
    leave_update,
    look_up_signals,
    pass_of,
    place_layer,
    read_matrix,
    row_vector,
    run_for,
)
from .layout import ACROSS_RESTARTS, Allocator, Layout, choose_layout, words_at
from .runs import MAX_TERMS, headroom, table_run
from .sparse import sparse_sums, suits
from .vectors import Memory, Vector

# A forward pass of fewer products takes about a millisecond, and is not worth a second kernel.
_WORTH_A_CHOICE = 1 << 20


class _Neurons(IntEnum):
    LINEAR = 0
    RECTIFIED = 1
    TABLE = 2
    CROSS_ENTROPY = 3


class _Net(NamedTuple):
    memory: Memory
    layers: np.ndarray
    hidden: int
    output: int
    """Their kinds of `_Neurons`."""
    values: Words
    linear: int
    constant: int
    input_run: int
    hidden_run: int
    """The `safe_run` of any inputs, and of any hidden outputs."""
    columns: int
    row_vectors: int
    targets: int
    indices: int
    skipped_folds: int


class _Rows(NamedTuple):
    """A job without weights or folds has empty arrays of them."""

    words: Words
    weights: Words
    folds: Words


def _place(network: Network, weights: Words, layout: Layout, training: bool) -> _Net:
    sizes, activation, space = network.sizes, network.activation, Allocator(layout)
    inputs = space.reserve(layout.vectors(sizes[0]))
    targets, indices = (space.reserve(layout.vectors(n)) for n in (sizes[-1], max(sizes[1:])))
    layers: list[Layer] = []
    for matrix in network.layers(weights):
        backwards = training and bool(layers)
        by_neuron = training and not layers and suits(network, layout)
        parts = matrix[..., :-1], matrix[..., -1]
        layers.append(place_layer(space, *parts, inputs, backwards, by_neuron))
        inputs = layers[-1].outputs
    hidden = output = _Neurons.RECTIFIED if activation.rectified else _Neurons.TABLE
    if network.linear_output or network.cross_entropy:
        output = _Neurons.LINEAR if network.linear_output else _Neurons.CROSS_ENTROPY
    skipped_folds = space.place(layout.pack_signals(weights[:, -1:].repeat(layout.neurons, axis=1)))
    operand_run = table_run(np.array([OPERAND_MAX], np.int16))
    return _Net(
        memory=space.memory(),
        layers=np.array(layers),
        hidden=int(hidden),
        output=int(output),
        values=activation.values,
        linear=activation.linear,
        constant=activation.constant,
        input_run=operand_run if training else 1,
        hidden_run=operand_run if activation.rectified else table_run(activation.values),
        columns=sizes[0],
        row_vectors=-(-sizes[0] // layout.words),
        targets=targets,
        indices=indices,
        skipped_folds=skipped_folds,
    )


@pasted
def _sums(
    net: _Net, layer: Layer, index: int, run: int, first: bool, rounding: Rounding | None
) -> Vector:
    # Numba drops a branch only for a bare test of None.
    if rounding is not None:  # noqa: SIM102
        if first and v.holds_neurons(net.memory) and layer.by_neuron:
            return sparse_sums(net.memory, layer, index, run, rounding)
    return forward_sums(net.memory, layer, index, run, first, rounding)


@inlined
def _layer(net: _Net, depth: int, run: int, first: bool, rounding: Rounding | None) -> None:
    memory, layer = net.memory, layer_at(net.layers, depth)
    kind = net.hidden if depth + 1 < len(net.layers) else net.output
    for index in range(layer.output_vectors):
        sums = _sums(net, layer, index, run, first, rounding)
        if kind == _Neurons.TABLE:
            v.store(memory, net.indices + index, table_index(sums))
        elif kind == _Neurons.CROSS_ENTROPY:
            v.store(memory, net.indices + index, table_index(attenuate(sums, v.splat(sums, HALF))))
        elif kind == _Neurons.RECTIFIED:
            v.store(memory, layer.outputs + index, v.minimum(v.maximum(sums, 0), OPERAND_MAX))
        else:
            v.store(memory, layer.outputs + index, sums)
    if kind >= _Neurons.TABLE:
        look_up_signals(memory, net.values, net.indices, layer.outputs, layer.neurons)


@pasted
def _forward(net: _Net, row: Words, layers: int, rounding: Rounding | None) -> None:
    memory, layer = net.memory, layer_at(net.layers, 0)
    v.store_words(memory, layer.inputs, row, net.columns)
    run = run_for(memory, layer, layer.inputs, net.row_vectors, layer.input_pairs, net.input_run)
    _layer(net, 0, run, True, rounding)
    for depth in range(1, layers):
        run = net.hidden_run * headroom(memory, layer_at(net.layers, depth).bound)
        _layer(net, depth, run, False, rounding)


@pasted
def _output_deltas(net: _Net, rows: _Rows, row: int) -> None:
    memory, layer = net.memory, layer_at(net.layers, len(net.layers) - 1)
    for index in range(layer.output_vectors):
        outputs = v.load(memory, layer.outputs + index)
        if net.output == _Neurons.TABLE:
            gains = derivative(outputs, net.linear, net.constant)
        else:
            gains = v.splat(memory, ONE if net.output == _Neurons.LINEAR else HALF)
        residuals = v.subtract_saturating(row_vector(memory, net.targets, index), outputs)
        deltas = multiply(residuals, gains << ERROR_GAIN_BITS)
        if len(rows.weights):
            deltas = multiply(deltas, v.splat(memory, rows.weights[row]))
        if len(rows.folds):
            deltas &= v.equal(v.load(memory, net.skipped_folds), rows.folds[row]) ^ -1
        v.store(memory, layer.deltas + index, deltas)


@pasted
def _backward(net: _Net, log_rate: int, rounding: Rounding) -> None:
    """Leaves this step's update waiting in every layer."""
    memory, extra_bits = net.memory, rounding.extra_bits
    for depth in range(len(net.layers) - 1, 0, -1):
        layer, below = layer_at(net.layers, depth), layer_at(net.layers, depth - 1).deltas
        run = begin_backward(memory, layer, layer.deltas)
        for index in range(layer.input_vectors):
            sums = backward_sums(memory, layer, index, layer.deltas, run, rounding)
            inputs = v.load(memory, layer.inputs + index)
            if net.hidden == _Neurons.RECTIFIED:
                active = v.greater(inputs, (1 << DERIVATIVE_SHIFT) - 1)
                deltas = sums & active & v.greater(v.splat(memory, OPERAND_MAX), inputs)
            else:
                deltas = attenuate(sums, derivative(inputs, net.linear, net.constant))
            v.store(memory, below + index, deltas)
        leave_update(memory, layer, layer.deltas, log_rate, layer.input_vectors, extra_bits)
    layer = layer_at(net.layers, 0)
    leave_update(memory, layer, layer.deltas, log_rate, net.row_vectors, extra_bits)


@compiled(allocates=False)
def _train(net: _Net, rows: _Rows, steps: Steps) -> None:
    outputs = layer_at(net.layers, len(net.layers) - 1).neurons
    for step in range(len(steps.order)):
        row, log_rate, rounding = pass_of(steps, step)
        words = rows.words[row]
        prefetch_row(rows.words, steps, step + 1)
        v.store_words(net.memory, net.targets, words[len(words) - outputs :], outputs)
        _forward(net, words, len(net.layers), rounding)
        _output_deltas(net, rows, row)
        _backward(net, log_rate, rounding)


@compiled(allocates=False)
def _forward_rows(net: _Net, rows: Words, layers: int, results: Memory) -> None:
    layer = layer_at(net.layers, layers - 1)
    for row in range(len(rows)):
        _forward(net, rows[row], layers, None)
        for index in range(layer.output_vectors):
            outputs = v.load(net.memory, layer.outputs + index)
            v.store(results, row * layer.output_vectors + index, outputs)


class Backpropagation(Kernel):
    def __init__(self, job: NetworkJob, weights: Words, layout: Layout) -> None:
        _check(job.network, weights, job.row_folds is not None)
        self._job, self._layout, self._start = job, layout, weights
        self._net = _place(job.network, weights, layout, training=True)

    def advance(self, rows: Words, steps: Steps) -> None:
        extras = (self._job.row_weights, self._job.row_folds)
        given = (
            np.empty(0, np.int16) if each is None else np.ascontiguousarray(each) for each in extras
        )
        _train(self._net, _Rows(rows, *given), steps)

    def weights(self) -> Words:
        network, memory, layout = self._job.network, self._net.memory, self._layout
        weights, restarts = self._start.copy(), len(self._start)
        for matrix, layer in zip(
            network.layers(weights), map(Layer._make, self._net.layers), strict=True
        ):
            matrix[..., :-1] = read_matrix(memory, layout, layer, matrix.shape[2] - 1)[:restarts]
            biases = words_at(memory, layer.biases, layer.output_vectors)
            matrix[..., -1] = layout.unpack_signals(biases)[:restarts, : matrix.shape[1]]
        return weights


def _check(network: Network, weights: Words, trailing: int) -> None:
    """A word may follow the weights: the fold that a restart skips."""
    if max(network.sizes) >= MAX_TERMS:
        raise ValueError(f"a layer has fewer than {MAX_TERMS} neurons, got {max(network.sizes)}")
    if weights.shape[1] != network.weight_count + trailing:
        raise ValueError(f"these weights do not belong to a {network.sizes} network")


def forward(
    network: Network,
    weights: Words,
    inputs: Words,
    layer: int | None = None,
    layout: Layout | None = None,
) -> Words:
    """The outputs of `layer` (the last by default), shaped (restarts, rows, neurons)."""
    layer = len(network.sizes) - 1 if layer is None else layer
    _check(network, weights, weights.shape[1] > network.weight_count)
    if not 0 < layer < len(network.sizes):
        raise ValueError(f"a {network.sizes} network has no layer {layer}")
    if inputs.shape[1] != network.sizes[0]:
        raise ValueError(f"the network has {network.sizes[0]} inputs, got {inputs.shape[1]}")
    inputs, neurons = np.ascontiguousarray(inputs, np.int16), network.sizes[layer]
    outputs = np.empty((len(weights), len(inputs), neurons), np.int16)
    if layout is None:
        small = len(inputs) * network.weight_count < _WORTH_A_CHOICE
        layout = (
            ACROSS_RESTARTS if small else choose_layout(network.sizes[: layer + 1], len(weights))
        )
    for first in range(0, len(weights), layout.restarts):
        group = slice(first, first + layout.restarts)
        words = np.empty((len(inputs), layout.vectors(neurons) * layout.words), np.int16)
        net = _place(network, weights[group], layout, training=False)
        _forward_rows(net, inputs, layer, words.ravel().view(layout.dtype))
        outputs[group] = layout.unpack_signals(words)[: len(weights[group]), :, :neurons]
    return outputs
