"""A first layer of ReLUs with long rows, stored neuron by neuron.

In one step most such neurons are off, or have too small an error to change any weight. Their
weights are then only read, which halves the time. It is for one restart, along layers.
"""

import numpy as np

from neuroplane.jit import inlined
from neuroplane_reference.formats import (
    DITHER_BITS,
    FRACTION_BITS,
    HALF,
    OPERAND_MAX,
    UPDATE_SHIFT,
    WORD_BITS,
    WORD_MAX,
    WORD_MIN,
)
from neuroplane_reference.jobs import Network

from . import vectors as v
from .arithmetic import Rounding, updated
from .layers import Layer, updated_biases
from .layout import Layout
from .runs import carry
from .vectors import Memory, Sums, Vector

# In shorter rows, adding up a vector's lanes costs more than is saved.
_FEWEST_VECTORS = 20
_AT_ONCE = 4


def suits(network: Network, layout: Layout) -> bool:
    rectified = network.activation.rectified and len(network.sizes) > 2
    return (
        rectified and layout.restarts == 1 and layout.vectors(network.sizes[0]) >= _FEWEST_VECTORS
    )


@inlined
def _largest_idle_step(rounding: Rounding) -> int:
    """Up to this, no product takes the dither past a whole number, up or down."""
    fraction = 2 * rounding.dither + 1 << UPDATE_SHIFT - DITHER_BITS - rounding.extra_bits - 1
    room = min(fraction, (1 << UPDATE_SHIFT) - 1 - fraction)
    return (room << rounding.extra_bits) // OPERAND_MAX


@inlined
def _update(memory: Memory, layer: Layer, index: int, rounding: Rounding) -> None:
    steps, idle = v.load(memory, layer.steps + index), _largest_idle_step(rounding)
    moving = v.set_lanes(v.greater(steps, idle) | v.greater(v.splat(steps, -idle), steps))
    vectors, operands = layer.input_vectors, layer.operands
    while moving:
        lane = v.trailing_zeros(moving)
        moving &= moving - 1
        step = v.splat(memory, v.load_index(memory, layer.steps + index, lane))
        row = layer.weights + (index * v.lanes(steps) + lane) * vectors
        for at in range(vectors):
            weights, operand = v.load(memory, row + at), v.load(memory, operands + at)
            v.store(memory, row + at, updated(weights, step, operand, rounding))


@inlined
def _finish(memory: Memory, layer: Layer, neuron: int, high: Sums, low: Sums) -> None:
    total = (v.total(high) << WORD_BITS) + v.total(low) + v.lanes(low) + HALF >> FRACTION_BITS
    total += np.int16(v.load_index(memory, layer.biases, neuron))
    v.store_word(memory, layer.outputs, neuron, max(WORD_MIN, min(total, WORD_MAX)))


@inlined
def sparse_sums(memory: Memory, layer: Layer, index: int, run: int, rounding: Rounding) -> Vector:
    """The same as `forward_sums`."""
    lanes = v.lanes(updated_biases(memory, layer, index, rounding))
    _update(memory, layer, index, rounding)
    vectors, inputs = layer.input_vectors, layer.inputs
    for neuron in range(index * lanes, (index + 1) * lanes, _AT_ONCE):
        row, first = layer.weights + neuron * vectors, 0
        a_high = b_high = c_high = d_high = v.splat_sums(memory, 0)
        a = b = c = d = v.splat_sums(memory, -1)
        while first < vectors:
            for at in range(first, min(first + run, vectors)):
                operands = v.load(memory, inputs + at)
                a += v.pair_products(v.load(memory, row + at), operands)
                b += v.pair_products(v.load(memory, row + vectors + at), operands)
                c += v.pair_products(v.load(memory, row + 2 * vectors + at), operands)
                d += v.pair_products(v.load(memory, row + 3 * vectors + at), operands)
            (a_high, a), (b_high, b) = carry(a_high, a), carry(b_high, b)
            (c_high, c), (d_high, d) = carry(c_high, c), carry(d_high, d)
            first += run
        _finish(memory, layer, neuron, a_high, a)
        _finish(memory, layer, neuron + 1, b_high, b)
        _finish(memory, layer, neuron + 2, c_high, c)
        _finish(memory, layer, neuron + 3, d_high, d)
    return v.load(memory, layer.outputs + index)
