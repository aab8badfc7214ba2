"""A layer's exact sums, forwards and backwards, in either layout.

An update waits in the layer's `steps` and `operands` until the next pass over the weights, which
applies it on the way. That changes no bit, and each weight is loaded once less.
"""

from typing import NamedTuple

from numba.np.unsafe.ndarray import to_fixed_tuple

from neuroplane.jit import inlined, pasted
from neuroplane_reference.formats import ONE, WORD_BITS, Indices, Words

from . import vectors as v
from .arithmetic import Rounding, aligned, look_up, power_of_two_step, updated
from .kernel import Steps
from .layout import WIDTH, Allocator, Layout, words_at
from .runs import (
    START,
    allow_for_update,
    carry,
    headroom,
    magnitudes,
    place_bound,
    rounded,
    safe_run,
)
from .vectors import PAIR, Memory, Vector


class Layer(NamedTuple):
    """Its sizes, and then where its vectors begin in memory."""

    by_neuron: int
    """Whether it is stored for `sparse_sums`."""
    neurons: int
    input_vectors: int
    output_vectors: int
    input_pairs: int
    output_pairs: int
    weight_vectors: int
    inputs: int
    operands: int
    outputs: int
    deltas: int
    steps: int
    biases: int
    """Zero if it has none."""
    bound: int
    """See `place_bound`."""
    weights: int
    transposed: int
    """Along layers, a second copy of the weights. Across restarts, room for zipped deltas."""


_FIELDS = len(Layer._fields)


def place_layer(
    space: Allocator,
    matrix: Words,
    biases: Words | None,
    inputs: int,
    backwards: bool,
    by_neuron: bool = False,
) -> Layer:
    """`matrix` is (restarts, neurons, inputs)."""
    layout, (_, neurons, columns) = space.layout, matrix.shape
    input_vectors, output_vectors = layout.vectors(columns), layout.vectors(neurons)
    whole = layout.neurons
    weights = layout.padded(matrix, whole, whole) if by_neuron else layout.pack_matrix(matrix)
    return Layer(
        by_neuron=by_neuron,
        neurons=neurons,
        input_vectors=input_vectors,
        output_vectors=output_vectors,
        input_pairs=-(-columns // PAIR),
        output_pairs=-(-neurons // PAIR),
        weight_vectors=weights.size // layout.words,
        inputs=inputs,
        operands=space.reserve(input_vectors),
        outputs=space.reserve(output_vectors),
        deltas=space.reserve(output_vectors),
        steps=space.reserve(output_vectors),
        biases=0 if biases is None else space.place(layout.pack_signals(biases)),
        bound=place_bound(space, matrix),
        weights=space.place(weights),
        transposed=space.place(layout.pack_matrix(matrix.swapaxes(1, 2)))
        if backwards and layout.restarts == 1
        else space.reserve(PAIR * output_vectors),
    )


def read_matrix(memory: Memory, layout: Layout, layer: Layer, columns: int) -> Words:
    words = words_at(memory, layer.weights, layer.weight_vectors)
    if layer.by_neuron:
        matrix = words.reshape(1, -1, layer.input_vectors * layout.words)
        return matrix[:, : layer.neurons, :columns]
    return layout.unpack_matrix(words, columns)[:, : layer.neurons]


@inlined
def layer_at(table: Indices, depth: int) -> Layer:
    """From an array of layers. Numba would compile a tuple of them anew for every depth."""
    return Layer(*to_fixed_tuple(table[depth], _FIELDS))


@inlined
def run_for(
    memory: Memory, layer: Layer, operands: int, vectors: int, pairs: int, known: int
) -> int:
    """For the layer's weights. The operands are looked at only if their `known` run is short."""
    times = headroom(memory, layer.bound)
    return int(times * (known if times * known >= pairs else safe_run(memory, operands, vectors)))


@pasted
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
    first_low = second_low = v.splat_sums(memory, START)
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
            first_high, first_low = carry(first_high, first_low)
            second_high, second_low = carry(second_high, second_low)
            end = min(end + run, pairs)
    first = rounded(first_high, first_low, run < pairs)
    second = rounded(second_high, second_low, run < pairs)
    both = v.as_sums(biases)
    return v.pair_up(v.pack(first + (both << WORD_BITS >> WORD_BITS), second + (both >> WORD_BITS)))


@inlined
def updated_biases(memory: Memory, layer: Layer, index: int, rounding: Rounding | None) -> Vector:
    biases = v.load(memory, layer.biases + index)
    if rounding is not None:
        steps = v.load(memory, layer.steps + index)
        biases = updated(biases, steps, aligned(v.splat(memory, ONE), 0), rounding)
        v.store(memory, layer.biases + index, biases)
    return biases


@pasted
def forward_sums(
    memory: Memory,
    layer: Layer,
    index: int,
    run: int,
    shared: bool,
    rounding: Rounding | None,
) -> Vector:
    """For one vector of the layer's neurons. Inputs are `shared` if all restarts have the same."""
    steps = v.load(memory, layer.steps + index)
    biases = updated_biases(memory, layer, index, rounding) if layer.biases else v.splat(memory, 0)
    pairs, shared = layer.input_pairs, shared or v.holds_neurons(memory)
    weights = layer.weights + PAIR * pairs * index
    return _products(
        memory, weights, pairs, run, layer.inputs, shared, biases, steps, layer.operands, rounding
    )


@pasted
def begin_backward(memory: Memory, layer: Layer, deltas: int) -> int:
    """Prepares `backward_sums` of the vectors at `deltas`, and gives their run."""
    if not v.holds_neurons(memory):
        zipped = layer.transposed
        for index in range(layer.output_vectors):
            pairs = v.load_sums(memory, deltas + index)
            v.store(memory, zipped + PAIR * index, v.zip_low(pairs, pairs))
            v.store(memory, zipped + PAIR * index + 1, v.zip_high(pairs, pairs))
    return int(run_for(memory, layer, deltas, layer.output_vectors, layer.output_pairs, 1))


@pasted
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
    first_low = second_low = v.splat_sums(memory, START)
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
            first_high, first_low = carry(first_high, first_low)
            second_high, second_low = carry(second_high, second_low)
            end = min(end + run, pairs)
    carried = run < pairs
    return v.pack(
        rounded(first_high, first_low, carried), rounded(second_high, second_low, carried)
    )


@inlined
def leave_update(
    memory: Memory, layer: Layer, deltas: int, log_rate: int, input_vectors: int, extra_bits: int
) -> None:
    """Of rate * outer(deltas, inputs), after this step's passes over the layer."""
    largest = v.splat(memory, 0)
    for index in range(layer.output_vectors):
        steps = power_of_two_step(v.load(memory, deltas + index), log_rate)
        v.store(memory, layer.steps + index, steps)
        largest = v.maximum(largest, magnitudes(steps))
    allow_for_update(memory, layer.bound, layer.weights, layer.weight_vectors, largest, extra_bits)
    for index in range(input_vectors):
        inputs = v.load(memory, layer.inputs + index)
        v.store(memory, layer.operands + index, aligned(inputs, extra_bits))


@inlined
def pass_of(steps: Steps, step: int) -> tuple[int, int, Rounding]:
    """A step's row and rate, and the rounding of the update that the step before has left.

    One pass after the last step, at a rate of zero, applies its update and leaves none.
    """
    log_rate = steps.log_rates[step] if step < len(steps.log_rates) else 0
    rounding = Rounding(steps.dithers[max(step - 1, 0)], steps.extra_bits)
    return steps.order[step], log_rate, rounding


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
