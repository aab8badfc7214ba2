"""A layer's exact sums, forwards and backwards, in either layout.

An update waits in the layer's `steps` and `operands` for a pass over the weights that is
`updating`, which applies it on the way. So each weight is loaded once less.
"""

from typing import Any

import numpy as np

from neuroplane.jit import inlined
from neuroplane_reference.formats import FRACTION_BITS, HALF, ONE, WORD_BITS, WORD_MIN, Words

from . import vectors as v
from .arithmetic import Rounding, aligned, look_up, updated
from .kernel import Steps
from .layout import WIDTH, Allocator, Layout, words_at
from .vectors import PAIR, Memory, Sums, Vector

# The longest sum whose high parts are certain to fit 32 bits.
MAX_TERMS = 8000
# Across restarts, `transposed` holds what `begin_backward` makes of each vector of deltas.
_SPREAD = 4

_COUNTS = ("neurons", "input_vectors", "output_vectors", "input_pairs", "output_pairs")
_ADDRESSES = ("weights", "transposed", "biases", "inputs", "outputs", "deltas", "steps", "operands")
LAYER = np.dtype([(name, np.int64) for name in (*_COUNTS, *_ADDRESSES)])
Layer = Any


def place_layer(
    space: Allocator, matrix: Words, biases: Words, inputs: int, backwards: bool
) -> np.ndarray:
    """`matrix` is (restarts, neurons, inputs). One restart goes backwards through a second copy."""
    layout, (_, neurons, columns) = space.layout, matrix.shape
    layer = np.zeros((), LAYER)
    layer["neurons"], layer["inputs"] = neurons, inputs
    for side, count in (("input", columns), ("output", neurons)):
        layer[f"{side}_vectors"], layer[f"{side}_pairs"] = layout.vectors(count), -(-count // PAIR)
    layer["operands"] = space.reserve(layout.vectors(columns))
    for name in ("outputs", "deltas", "steps"):
        layer[name] = space.reserve(layout.vectors(neurons))
    layer["biases"] = space.place(layout.pack_signals(biases))
    layer["weights"] = space.place(layout.pack_matrix(matrix))
    if layout.restarts > 1:
        layer["transposed"] = space.reserve(_SPREAD * layout.vectors(neurons))
    elif backwards:
        layer["transposed"] = space.place(layout.pack_matrix(matrix.swapaxes(1, 2)))
    return layer


def read_matrix(memory: Memory, layout: Layout, layer: Layer, columns: int) -> Words:
    words = words_at(
        memory, layer["weights"], PAIR * layer["output_vectors"] * layer["input_pairs"]
    )
    return layout.unpack_matrix(words, columns)[:, : layer["neurons"]]


@inlined
def safe_run(memory: Memory, at: int, vectors: int) -> int:
    """How many pairs of these operands can be multiplied by any weights and summed in 32 bits."""
    magnitudes = v.splat(memory, 0)
    for index in range(at, at + vectors):
        operands = v.load(memory, index)
        magnitudes |= operands ^ operands >> WORD_BITS - 1
    return int(-WORD_MIN >> v.bit_length(magnitudes))


def table_run(table: Words) -> int:
    """The `safe_run` of any of a table's entries."""
    return -WORD_MIN >> int(np.maximum(table, ~table).max()).bit_length()


@inlined
def _carry(high: Sums, low: Sums) -> tuple[Sums, Sums]:
    """A sum is high * ONE + low. A run can add 2**31 but not -2**31, so it starts below zero."""
    return high + (low >> FRACTION_BITS) + 1, low | -ONE


@inlined
def _pair(memory: Memory, at: int, pair: int, shared: bool) -> Vector:
    return v.repeat_pair(memory, at, pair) if shared else v.load(memory, at + pair)


@inlined
def row_vector(memory: Memory, at: int, index: int) -> Vector:
    """One vector of a row that all restarts share."""
    return _pair(memory, at, index, not v.holds_neurons(memory))


@inlined
def _products(
    memory: Memory,
    weights: int,
    pairs: int,
    run: int,
    inputs: int,
    shared: bool,
    biases: Vector,
    factors: Vector,
    cofactors: int,
    rounding: Rounding,
    updating: bool,
) -> Vector:
    """One vector of sums. If `updating`, weights first gain `factors` times `cofactors`."""
    first_factors, second_factors = v.firsts(factors), v.seconds(factors)
    first_high = (v.as_sums(biases) << WORD_BITS >> WORD_BITS) + 1
    second_high = (v.as_sums(biases) >> WORD_BITS) + 1
    first_low = second_low = v.splat_sums(memory, HALF - ONE)
    pair, end = 0, min(run, pairs)
    while True:
        first, second = v.load(memory, weights), v.load(memory, weights + 1)
        if updating:
            cofactor = _pair(memory, cofactors, pair, shared)
            first = updated(first, first_factors, cofactor, rounding)
            second = updated(second, second_factors, cofactor, rounding)
            v.store(memory, weights, first)
            v.store(memory, weights + 1, second)
        operand = _pair(memory, inputs, pair, shared)
        first_low += v.pair_products(first, operand)
        second_low += v.pair_products(second, operand)
        pair += 1
        weights += PAIR
        if pair == end:
            if pair == pairs:
                break
            first_high, first_low = _carry(first_high, first_low)
            second_high, second_low = _carry(second_high, second_low)
            end = min(end + run, pairs)
    first_high += first_low >> FRACTION_BITS
    second_high += second_low >> FRACTION_BITS
    return v.pair_up(v.pack(first_high, second_high))


@inlined
def forward_sums(
    memory: Memory,
    layer: Layer,
    index: int,
    run: int,
    shared: bool,
    rounding: Rounding,
    updating: bool,
) -> Vector:
    """For one vector of the layer's neurons. Inputs are `shared` if all restarts have the same."""
    steps, biases = v.load(memory, layer.steps + index), v.load(memory, layer.biases + index)
    pairs, shared = layer.input_pairs, shared or v.holds_neurons(memory)
    weights, inputs, operands = layer.weights + PAIR * pairs * index, layer.inputs, layer.operands
    return _products(
        memory, weights, pairs, run, inputs, shared, biases, steps, operands, rounding, updating
    )


@inlined
def begin_backward(memory: Memory, layer: Layer, deltas: int) -> int:
    """Prepares `backward_sums` of the vectors at `deltas`, and gives their `safe_run`."""
    if not v.holds_neurons(memory):
        for index in range(layer.output_vectors):
            pairs, steps = v.load_sums(memory, deltas + index), v.load(memory, layer.steps + index)
            at = layer.transposed + _SPREAD * index
            v.store(memory, at, v.zip_low(pairs, pairs))
            v.store(memory, at + 1, v.zip_high(pairs, pairs))
            v.store(memory, at + 2, v.firsts(steps))
            v.store(memory, at + 3, v.seconds(steps))
    return int(safe_run(memory, deltas, layer.output_vectors))


@inlined
def backward_sums(
    memory: Memory,
    layer: Layer,
    index: int,
    deltas: int,
    run: int,
    rounding: Rounding,
    updating: bool,
) -> Vector:
    """For one vector of the layer's inputs. Along layers, it updates only the second copy."""
    pairs, operands = layer.output_pairs, v.load(memory, layer.operands + index)
    if v.holds_neurons(memory):
        weights, zero = layer.transposed + PAIR * pairs * index, v.splat(memory, 0)
        return _products(
            memory,
            weights,
            pairs,
            run,
            deltas,
            True,
            zero,
            operands,
            layer.steps,
            rounding,
            updating,
        )
    weights, stride = layer.weights + PAIR * index, PAIR * layer.input_pairs
    first_high = second_high = v.splat_sums(memory, 1)
    first_low = second_low = v.splat_sums(memory, HALF - ONE)
    pair, end, spread = 0, min(run, pairs), layer.transposed
    while True:
        first, second = v.load(memory, weights), v.load(memory, weights + 1)
        if updating:
            first = updated(first, v.load(memory, spread + 2), operands, rounding)
            second = updated(second, v.load(memory, spread + 3), operands, rounding)
            v.store(memory, weights, first)
            v.store(memory, weights + 1, second)
        first_low += v.pair_products(v.zip_low(first, second), v.load(memory, spread))
        second_low += v.pair_products(v.zip_high(first, second), v.load(memory, spread + 1))
        pair += 1
        weights += stride
        spread += _SPREAD
        if pair == end:
            if pair == pairs:
                break
            first_high, first_low = _carry(first_high, first_low)
            second_high, second_low = _carry(second_high, second_low)
            end = min(end + run, pairs)
    first_high += first_low >> FRACTION_BITS
    second_high += second_low >> FRACTION_BITS
    return v.pack(first_high, second_high)


@inlined
def set_operands(memory: Memory, layer: Layer, vectors: int, extra_bits: int) -> None:
    for index in range(vectors):
        inputs = v.load(memory, layer.inputs + index)
        v.store(memory, layer.operands + index, aligned(inputs, extra_bits))


@inlined
def pass_of(steps: Steps, step: int) -> tuple[int, Rounding, Rounding]:
    """A step's rate, and the roundings of the update before it and of its own.

    One pass after the last step, at a rate of zero, applies what waits and leaves nothing.
    """
    last = len(steps.stages) - 1
    return (
        steps.log_rates[step] if step <= last else 0,
        Rounding(steps.dithers[max(step - 1, 0)], steps.extra_bits),
        Rounding(steps.dithers[min(step, last)], steps.extra_bits),
    )


@inlined
def look_up_signals(memory: Memory, table: Words, indices: int, results: int, count: int) -> None:
    """For `count` neurons. The lanes after them stay zero, which keeps their weights at zero."""
    if v.holds_neurons(memory):
        look_up(memory, table, indices, results, 0, count)
        return
    for index in range(-(-count // PAIR)):
        look_up(memory, table, indices + index, results + index, 0, PAIR * WIDTH)
    if count % PAIR:
        last = results + count // PAIR
        v.store(memory, last, v.load_sums(memory, last) & 0xFFFF)
