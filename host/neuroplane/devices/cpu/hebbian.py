"""MLHL and CMLHL."""

from typing import NamedTuple

import numpy as np

from neuroplane.jit import compiled, inlined
from neuroplane_reference.formats import Words
from neuroplane_reference.jobs import HebbianJob

from . import vectors as v
from .arithmetic import Rounding, table_index
from .kernel import Kernel, Steps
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
from .layout import Allocator, Layout
from .vectors import Memory


class _Net(NamedTuple):
    memory: Memory
    layers: np.ndarray
    """The projection, and the lateral connections among its outputs."""
    power_table: Words
    lateral_steps: int
    row: int
    indices: int


@inlined
def _apply(memory: Memory, layer: Layer, rounding: Rounding | None) -> None:
    run = run_for(memory, layer, layer.inputs, layer.input_vectors, layer.input_pairs, 1)
    for index in range(layer.output_vectors):
        sums = forward_sums(memory, layer, index, run, False, rounding)
        v.store(memory, layer.outputs + index, sums)


@compiled(allocates=False)
def _train(net: _Net, rows: Words, steps: Steps) -> None:
    memory, layer, lateral, columns = (
        net.memory,
        layer_at(net.layers, 0),
        layer_at(net.layers, 1),
        rows.shape[1],
    )
    for step in range(len(steps.order)):
        row, log_rate, rounding = pass_of(steps, step)
        v.store_words(memory, net.row, rows[row], columns)
        for index in range(layer.input_vectors):
            v.store(memory, layer.inputs + index, row_vector(memory, net.row, index))
        _apply(memory, layer, rounding)
        for _ in range(net.lateral_steps):
            _apply(memory, lateral, None)
            for index in range(layer.output_vectors):
                rectified = v.maximum(v.load(memory, lateral.outputs + index), 0)
                v.store(memory, layer.outputs + index, rectified)

        run = begin_backward(memory, layer, layer.outputs)
        for index in range(layer.input_vectors):
            feedback = backward_sums(memory, layer, index, layer.outputs, run, rounding)
            residuals = v.subtract_saturating(v.load(memory, layer.inputs + index), feedback)
            v.store(memory, net.indices + index, table_index(residuals))
        look_up_signals(memory, net.power_table, net.indices, layer.inputs, columns)
        leave_update(memory, layer, layer.outputs, log_rate, layer.input_vectors, steps.extra_bits)


class HebbianLearning(Kernel):
    def __init__(self, job: HebbianJob, weights: Words, layout: Layout) -> None:
        columns, outputs = job.rows.shape[1], job.outputs
        if weights.shape[1] != outputs * columns or job.lateral.shape != (outputs, outputs + 1):
            raise ValueError(f"these weights do not map {columns} columns to {outputs} outputs")
        space = Allocator(layout)
        row, inputs, indices = (space.reserve(layout.vectors(columns)) for _ in range(3))
        layer = place_layer(space, weights.reshape(-1, outputs, columns), None, inputs, True)
        mixing = np.tile(job.lateral, (len(weights), 1, 1))
        lateral = place_layer(space, mixing[..., :-1], mixing[..., -1], layer.outputs, False)
        layers = np.array([layer, lateral])
        self._net = _Net(space.memory(), layers, job.power_table, job.lateral_steps, row, indices)
        self._layout, self._restarts, self._columns = layout, len(weights), columns

    def advance(self, rows: Words, steps: Steps) -> None:
        _train(self._net, rows, steps)

    def weights(self) -> Words:
        matrix = read_matrix(
            self._net.memory, self._layout, Layer(*self._net.layers[0]), self._columns
        )
        return matrix[: self._restarts].reshape(self._restarts, -1)
