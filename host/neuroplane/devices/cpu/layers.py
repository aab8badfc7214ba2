"""A layer's exact sums, forwards and backwards, in either layout.

An update waits in the layer's `steps` and `operands` until the next pass over the weights, which
applies it on the way. That changes no bit, and each weight is loaded once less.
"""

from typing import Any

import numpy as np

from neuroplane.jit import inlined
from neuroplane_reference.formats import FRACTION_BITS, HALF, ONE, WORD_BITS, WORD_MIN, Words

from . import vectors as v
from .arithmetic import Rounding, aligned, look_up, multiply, updated
from .kernel import Steps
from .layout import WIDTH, Allocator, Layout, words_at
from .vectors import PAIR, Memory, Sums, Vector

# The longest sum whose high parts are certain to fit 32 bits.
MAX_TERMS = 131_000
_START = HALF - ONE
_FAR = 1 << 20

_COUNTS = ("neurons", "input_vectors", "output_vectors", "input_pairs", "output_pairs")
_ADDRESSES = ("weights", "transposed", "biases", "inputs", "outputs", "deltas", "steps", "operands")
LAYER = np.dtype([(name, np.int64) for name in (*_COUNTS, *_ADDRESSES)])
Layer = Any


def place_layer(
    space: Allocator, matrix: Words, biases: Words | None, inputs: int, backwards: bool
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
    if biases is not None:
        layer["biases"] = space.place(layout.pack_signals(biases))
    layer["weights"] = space.place(layout.pack_matrix(matrix))
    if layout.restarts > 1:
        layer["transposed"] = space.reserve(PAIR * layout.vectors(neurons))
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
    """A sum is high * 2**16 + low. A run can add 2**31 but not -2**31, so it starts below zero."""
    return high + (low >> WORD_BITS) + 1, low | -1 << WORD_BITS


@inlined
def _rounded(high: Sums, low: Sums, carried: bool) -> Sums:
    """Of a sum that began at _START. A result that no word holds is only sure to stay so."""
    rounded = (low >> FRACTION_BITS) + 1
    if carried:
        rounded += v.minimum(v.maximum(high, -_FAR), _FAR) << WORD_BITS - FRACTION_BITS
    return rounded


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
    rounding: Rounding | None,
) -> Vector:
    """One vector of sums. With `rounding`, weights first gain `factors` times `cofactors`."""
    first_factors, second_factors = v.firsts(factors), v.seconds(factors)
    first_high = second_high = v.splat_sums(memory, 0)
    first_low = second_low = v.splat_sums(memory, _START)
    pair, end = 0, min(run, pairs)
    while True:
        first, second = v.load(memory, weights), v.load(memory, weights + 1)
        if rounding is not None:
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
    first = _rounded(first_high, first_low, run < pairs)
    second = _rounded(second_high, second_low, run < pairs)
    both = v.as_sums(biases)
    return v.pair_up(v.pack(first + (both << WORD_BITS >> WORD_BITS), second + (both >> WORD_BITS)))


@inlined
def forward_sums(
    memory: Memory,
    layer: Layer,
    index: int,
    run: int,
    shared: bool,
    rounding: Rounding | None,
) -> Vector:
    """For one vector of the layer's neurons. Inputs are `shared` if all restarts have the same."""
    steps, biases = v.load(memory, layer.steps + index), v.splat(memory, 0)
    if layer.biases:
        biases = v.load(memory, layer.biases + index)
        if rounding is not None:
            biases = updated(biases, steps, aligned(v.splat(memory, ONE), 0), rounding)
            v.store(memory, layer.biases + index, biases)
    pairs, shared = layer.input_pairs, shared or v.holds_neurons(memory)
    weights = layer.weights + PAIR * pairs * index
    return _products(
        memory, weights, pairs, run, layer.inputs, shared, biases, steps, layer.operands, rounding
    )


@inlined
def begin_backward(memory: Memory, layer: Layer, deltas: int) -> int:
    """Prepares `backward_sums` of the vectors at `deltas`, and gives their `safe_run`."""
    if not v.holds_neurons(memory):
        zipped = layer.transposed
        for index in range(layer.output_vectors):
            pairs = v.load_sums(memory, deltas + index)
            v.store(memory, zipped + PAIR * index, v.zip_low(pairs, pairs))
            v.store(memory, zipped + PAIR * index + 1, v.zip_high(pairs, pairs))
    return int(safe_run(memory, deltas, layer.output_vectors))


@inlined
def backward_sums(
    memory: Memory, layer: Layer, index: int, deltas: int, run: int, rounding: Rounding
) -> Vector:
    """For one vector of the layer's inputs, after this step's `forward_sums`."""
    pairs = layer.output_pairs
    if v.holds_neurons(memory):
        weights, zero = layer.transposed + PAIR * pairs * index, v.splat(memory, 0)
        operands = v.load(memory, layer.operands + index)
        return _products(
            memory, weights, pairs, run, deltas, True, zero, operands, layer.steps, rounding
        )
    weights, stride, zipped = (
        layer.weights + PAIR * index,
        PAIR * layer.input_pairs,
        layer.transposed,
    )
    first_high = second_high = v.splat_sums(memory, 0)
    first_low = second_low = v.splat_sums(memory, _START)
    pair, end = 0, min(run, pairs)
    while True:
        first, second = v.load(memory, weights), v.load(memory, weights + 1)
        first_low += v.pair_products(v.zip_low(first, second), v.load(memory, zipped))
        second_low += v.pair_products(v.zip_high(first, second), v.load(memory, zipped + 1))
        pair += 1
        weights += stride
        zipped += PAIR
        if pair == end:
            if pair == pairs:
                break
            first_high, first_low = _carry(first_high, first_low)
            second_high, second_low = _carry(second_high, second_low)
            end = min(end + run, pairs)
    carried = run < pairs
    return v.pack(
        _rounded(first_high, first_low, carried), _rounded(second_high, second_low, carried)
    )


@inlined
def leave_update(
    memory: Memory, layer: Layer, deltas: int, rate: int, input_vectors: int, extra_bits: int
) -> None:
    """Of rate * outer(deltas, inputs), after this step's passes over the layer."""
    for index in range(layer.output_vectors):
        v.store(memory, layer.steps + index, multiply(v.load(memory, deltas + index), rate))
    for index in range(input_vectors):
        inputs = v.load(memory, layer.inputs + index)
        v.store(memory, layer.operands + index, aligned(inputs, extra_bits))


@inlined
def pass_of(steps: Steps, step: int) -> tuple[int, int, Rounding]:
    """A step's row and rate, and the rounding of the update that the step before has left.

    One pass after the last step, at a rate of zero, applies its update and leaves none.
    """
    last = len(steps.order) - 1
    rounding = Rounding(steps.dithers[max(step - 1, 0)], steps.extra_bits)
    return steps.order[min(step, last)], steps.rates[step] if step <= last else 0, rounding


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
