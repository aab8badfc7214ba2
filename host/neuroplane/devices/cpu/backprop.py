"""Networks: the forward pass, and training by backpropagation."""

from typing import NamedTuple

import numpy as np

from neuroplane.jit import compiled, inlined
from neuroplane_reference.formats import ERROR_GAIN_BITS, ONE, Words
from neuroplane_reference.jobs import Network, NetworkJob

from . import vectors as v
from .arithmetic import (
    Rounding,
    attenuate,
    derivative,
    multiply_lanes,
    table_index,
)
from .kernel import Kernel, Steps
from .layers import (
    MAX_TERMS,
    Layer,
    backward_sums,
    begin_backward,
    forward_sums,
    leave_update,
    look_up_signals,
    pass_of,
    place_layer,
    read_matrix,
    row_vector,
    safe_run,
    table_run,
)
from .layout import Allocator, Layout, choose_layout, words_at
from .vectors import Memory


class _Net(NamedTuple):
    memory: Memory
    layers: np.ndarray
    values: Words
    linear: int
    constant: int
    curved_layers: int
    hidden_run: int
    """The `safe_run` of any outputs of the activation."""
    columns: int
    row_vectors: int
    targets: int
    indices: int


def _place(network: Network, weights: Words, layout: Layout, backwards: bool) -> _Net:
    sizes, activation, space = network.sizes, network.activation, Allocator(layout)
    inputs = space.reserve(layout.vectors(sizes[0]))
    targets, indices = (space.reserve(layout.vectors(n)) for n in (sizes[-1], max(sizes[1:])))
    layers: list[Layer] = []
    for matrix in network.layers(weights):
        hidden = backwards and bool(layers)
        layers.append(place_layer(space, matrix[..., :-1], matrix[..., -1], inputs, hidden))
        inputs = int(layers[-1]["outputs"])
    return _Net(
        memory=space.memory(),
        layers=np.stack(layers),
        values=activation.values,
        linear=activation.linear,
        constant=activation.constant,
        curved_layers=len(layers) - network.linear_output,
        hidden_run=table_run(activation.values),
        columns=sizes[0],
        row_vectors=-(-sizes[0] // layout.words),
        targets=targets,
        indices=indices,
    )


@inlined
def _layer(net: _Net, depth: int, run: int, shared: bool, rounding: Rounding | None) -> None:
    memory, layer, curved = net.memory, net.layers[depth], depth < net.curved_layers
    for index in range(layer.output_vectors):
        sums = forward_sums(memory, layer, index, run, shared, rounding)
        if curved:
            v.store(memory, net.indices + index, table_index(sums))
        else:
            v.store(memory, layer.outputs + index, sums)
    if curved:
        look_up_signals(memory, net.values, net.indices, layer.outputs, layer.neurons)


@inlined
def _forward(net: _Net, row: Words, layers: int, rounding: Rounding | None) -> None:
    inputs = net.layers[0].inputs
    v.store_words(net.memory, inputs, row, net.columns)
    _layer(net, 0, safe_run(net.memory, inputs, net.row_vectors), True, rounding)
    for depth in range(1, layers):
        _layer(net, depth, net.hidden_run, False, rounding)


@inlined
def _output_deltas(net: _Net) -> None:
    memory, layer = net.memory, net.layers[len(net.layers) - 1]
    for index in range(layer.output_vectors):
        outputs, gains = v.load(memory, layer.outputs + index), v.splat(memory, ONE)
        if net.curved_layers == len(net.layers):
            gains = derivative(outputs, net.linear, net.constant)
        residuals = v.subtract_saturating(row_vector(memory, net.targets, index), outputs)
        v.store(memory, layer.deltas + index, multiply_lanes(residuals, gains << ERROR_GAIN_BITS))


@inlined
def _backward(net: _Net, rate: int, rounding: Rounding) -> None:
    """Leaves this step's update waiting in every layer."""
    memory = net.memory
    for depth in range(len(net.layers) - 1, 0, -1):
        layer, below = net.layers[depth], net.layers[depth - 1].deltas
        run = begin_backward(memory, layer, layer.deltas)
        for index in range(layer.input_vectors):
            sums = backward_sums(memory, layer, index, layer.deltas, run, rounding)
            inputs = v.load(memory, layer.inputs + index)
            gains = derivative(inputs, net.linear, net.constant)
            v.store(memory, below + index, attenuate(sums, gains))
        leave_update(memory, layer, layer.deltas, rate, layer.input_vectors, rounding.extra_bits)
    layer = net.layers[0]
    leave_update(memory, layer, layer.deltas, rate, net.row_vectors, rounding.extra_bits)


@compiled(allocates=False)
def _train(net: _Net, rows: Words, steps: Steps) -> None:
    outputs = net.layers[len(net.layers) - 1].neurons
    for step in range(len(steps.order) + 1):
        row, rate, rounding = pass_of(steps, step)
        v.store_words(net.memory, net.targets, rows[row, rows.shape[1] - outputs :], outputs)
        _forward(net, rows[row], len(net.layers), rounding)
        _output_deltas(net)
        _backward(net, rate, rounding)


@compiled(allocates=False)
def _forward_rows(net: _Net, rows: Words, layers: int, results: Memory) -> None:
    layer = net.layers[layers - 1]
    for row in range(len(rows)):
        _forward(net, rows[row], layers, None)
        for index in range(layer.output_vectors):
            outputs = v.load(net.memory, layer.outputs + index)
            v.store(results, row * layer.output_vectors + index, outputs)


class Backpropagation(Kernel):
    def __init__(self, job: NetworkJob, weights: Words, layout: Layout) -> None:
        _check(job.network, weights)
        self._job, self._layout, self._restarts = job, layout, len(weights)
        self._net = _place(job.network, weights, layout, backwards=True)

    def advance(self, rows: Words, steps: Steps) -> None:
        _train(self._net, rows, steps)

    def weights(self) -> Words:
        network, memory, layout = self._job.network, self._net.memory, self._layout
        weights = np.empty((layout.restarts, network.weight_count), np.int16)
        for matrix, layer in zip(network.layers(weights), self._net.layers, strict=True):
            matrix[..., :-1] = read_matrix(memory, layout, layer, matrix.shape[2] - 1)
            biases = words_at(memory, layer["biases"], layer["output_vectors"])
            matrix[..., -1] = layout.unpack_signals(biases)[:, : matrix.shape[1]]
        return weights[: self._restarts]


def _check(network: Network, weights: Words) -> None:
    if max(network.sizes) >= MAX_TERMS:
        raise ValueError(f"a layer has fewer than {MAX_TERMS} neurons, got {max(network.sizes)}")
    if weights.shape[1] != network.weight_count:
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
    _check(network, weights)
    if inputs.shape[1] != network.sizes[0]:
        raise ValueError(f"the network has {network.sizes[0]} inputs, got {inputs.shape[1]}")
    inputs, neurons = np.ascontiguousarray(inputs, np.int16), network.sizes[layer]
    outputs = np.empty((len(weights), len(inputs), neurons), np.int16)
    layout = layout or choose_layout(network.sizes[: layer + 1], len(weights))
    for first in range(0, len(weights), layout.restarts):
        group = slice(first, first + layout.restarts)
        words = np.empty((len(inputs), layout.vectors(neurons) * layout.words), np.int16)
        net = _place(network, weights[group], layout, backwards=False)
        _forward_rows(net, inputs, layer, words.ravel().view(layout.dtype))
        outputs[group] = layout.unpack_signals(words)[: len(weights[group]), :, :neurons]
    return outputs
