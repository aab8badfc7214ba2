"""Exact sums in 32-bit lanes.

Pairs of products are added for a run that cannot overflow, and then the high part is carried out.
A run is the longer the smaller the operands and the weights are, and one often does for a sum.
"""

import numpy as np

from neuroplane.jit import inlined
from neuroplane_reference.formats import (
    FRACTION_BITS,
    HALF,
    ONE,
    OPERAND_MAX,
    UPDATE_SHIFT,
    WORD_BITS,
    WORD_MAX,
    WORD_MIN,
    Words,
    largest_magnitude,
)

from . import vectors as v
from .layout import Allocator
from .vectors import Memory, Sums, Vector

# The longest sum whose high parts are certain to fit 32 bits.
MAX_TERMS = 131_000
START = HALF - ONE

_FAR = 1 << 20
# Weights are measured again once they may have grown by this much.
_GROWTH = HALF
_GROWTH_SHIFT = UPDATE_SHIFT - OPERAND_MAX.bit_length()


@inlined
def carry(high: Sums, low: Sums) -> tuple[Sums, Sums]:
    """A sum is high * 2**16 + low. A run can add 2**31 but not -2**31, so it starts below zero."""
    return high + (low >> WORD_BITS) + 1, low | -1 << WORD_BITS


@inlined
def rounded(high: Sums, low: Sums, carried: bool) -> Sums:
    """Of a sum that began at START. A result that no word holds is only sure to stay so."""
    result = (low >> FRACTION_BITS) + 1
    if carried:
        result += v.minimum(v.maximum(high, -_FAR), _FAR) << WORD_BITS - FRACTION_BITS
    return result


@inlined
def magnitudes(words: Vector) -> Vector:
    """One less for a negative word."""
    return words ^ words >> WORD_BITS - 1


@inlined
def safe_run(memory: Memory, at: int, vectors: int) -> int:
    """How many pairs of these operands can be multiplied by any weights and summed."""
    bits = v.splat(memory, 0)
    for index in range(at, at + vectors):
        bits |= magnitudes(v.load(memory, index))
    return int(-WORD_MIN >> v.bit_length(bits))


def table_run(table: Words) -> int:
    """The `safe_run` of any of a table's entries."""
    return -WORD_MIN >> int(np.maximum(table, ~table).max()).bit_length()


def place_bound(space: Allocator, weights: Words) -> int:
    """Two vectors: the weights' `headroom`, and how far they may have grown since it was found."""
    at = space.place(
        np.array([max(1, WORD_MAX // (largest_magnitude(weights) + _GROWTH))], np.int16)
    )
    space.reserve(1)
    return at


@inlined
def headroom(memory: Memory, bound: int) -> int:
    """How many times longer a run can be with these weights than with any."""
    return int(v.load_index(memory, bound, 0))


@inlined
def allow_for_update(
    memory: Memory, bound: int, weights: int, vectors: int, steps: Vector, extra_bits: int
) -> None:
    """Keeps the headroom true after an update. `steps` are at least its steps' `magnitudes`."""
    growth = (steps >> _GROWTH_SHIFT + extra_bits) + 1
    grown = v.load(memory, bound + 1) + growth
    if v.any_set(v.greater(grown, _GROWTH)):
        largest = grown = v.splat(memory, 0)
        for at in range(weights, weights + vectors):
            largest = v.maximum(largest, magnitudes(v.load(memory, at)))
        limit = v.highest(largest) + 1 + v.highest(growth) + _GROWTH
        v.store_word(memory, bound, 0, max(1, WORD_MAX // limit))
    v.store(memory, bound + 1, grown)
