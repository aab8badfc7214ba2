"""The array's arithmetic on vectors of words: rounded products, tables and dithered updates."""

from typing import NamedTuple

import numpy as np

from neuroplane.jit import inlined
from neuroplane_reference.formats import (
    ACTIVATION_SHIFT,
    DERIVATIVE_MIDDLE,
    DERIVATIVE_SHIFT,
    DITHER_BITS,
    FRACTION_BITS,
    HALF,
    LOG_FRACTION_BITS,
    LOG_RATE_BIAS,
    ONE,
    OPERAND_HEADROOM_BITS,
    STEP_MAX,
    TABLE_SIZE,
    WORD_BITS,
    Words,
)

from . import vectors as v
from .vectors import Memory, Vector

# multiply_rounded drops this many bits more than a product of two words should.
_SPARE_BITS = 15 - FRACTION_BITS
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127


class Rounding(NamedTuple):
    """How one step's updates are rounded."""

    dither: int
    extra_bits: int


@inlined
def multiply(a: Vector, b: Vector) -> Vector:
    """(a * b + HALF) >> FRACTION_BITS, saturated."""
    low = v.pair_products(v.zip_low(a, 1), v.zip_low(b, HALF))
    high = v.pair_products(v.zip_high(a, 1), v.zip_high(b, HALF))
    return v.pack(low >> FRACTION_BITS, high >> FRACTION_BITS)


@inlined
def attenuate(a: Vector, factor: Vector) -> Vector:
    """The same, and quicker, for factors from 0 to ONE."""
    return a + v.multiply_rounded(a, (factor - ONE) << _SPARE_BITS)


@inlined
def table_index(sums: Vector) -> Vector:
    middle = TABLE_SIZE // 2
    return v.minimum(v.maximum(sums >> ACTIVATION_SHIFT, -middle), middle - 1) + middle


@inlined
def look_up(
    memory: Memory, table: Words, indices: int, results: int, first: int, count: int
) -> None:
    for word in range(first, first + count):
        v.store_word(memory, results, word, table[np.uint64(v.load_index(memory, indices, word))])


@inlined
def derivative(output: Vector, linear: int, constant: int) -> Vector:
    """The entry of an activation's table of derivatives."""
    middle = output & -(1 << DERIVATIVE_SHIFT) | DERIVATIVE_MIDDLE
    return v.multiply_rounded(middle << 2, (v.splat(output, linear) - middle) << 1) + constant


@inlined
def power_of_two_step(errors: Vector, log_rate: int) -> Vector:
    """A float's bits are the golden model's logarithm: the leading one's place, and the next bits.

    The rate's fraction is added to those. Its octaves multiply, so that zero stays zero.
    """
    fraction = (log_rate & (1 << LOG_FRACTION_BITS) - 1) << _MANTISSA_BITS - LOG_FRACTION_BITS
    octaves = log_rate - LOG_RATE_BIAS >> LOG_FRACTION_BITS
    # Zipping puts each error in the upper half of its lane.
    scale = octaves - WORD_BITS + _EXPONENT_BIAS << _MANTISSA_BITS
    zero, exponent = v.splat(errors, 0), -1 << _MANTISSA_BITS
    low = v.to_floats(v.as_sums(v.zip_low(zero, errors))) + fraction & exponent
    high = v.to_floats(v.as_sums(v.zip_high(zero, errors))) + fraction & exponent
    steps = v.pack(v.truncated_product(low, scale), v.truncated_product(high, scale))
    return v.minimum(steps, STEP_MAX)


@inlined
def aligned(operand: Vector, extra_bits: int) -> Vector:
    """Drops the bits that the hardware drops, and aligns the rest for `updated`."""
    return (operand & -(1 << extra_bits)) << OPERAND_HEADROOM_BITS


@inlined
def updated(weight: Vector, step: Vector, operand: Vector, rounding: Rounding) -> Vector:
    """The golden model's update, in 16-bit lanes. The operand is `aligned`.

    The one that follows the dither's bits is `multiply_rounded`'s rounding.
    """
    change = v.multiply_rounded(step, operand) + rounding.dither
    return v.add_saturating(weight, change >> DITHER_BITS + rounding.extra_bits)
