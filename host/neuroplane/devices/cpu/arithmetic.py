"""The array's arithmetic on vectors of words: exact sums, rounded products, dithered updates."""

import numpy as np

from neuroplane.jit import inlined
from neuroplane_reference.formats import (
    ACTIVATION_SHIFT,
    DERIVATIVE_MIDDLE,
    DERIVATIVE_SHIFT,
    DITHER_BITS,
    FRACTION_BITS,
    HALF,
    ONE,
    OPERAND_HEADROOM_BITS,
    TABLE_SIZE,
    UPDATE_SHIFT,
    Words,
)

from . import vectors as v
from .vectors import WIDTH, Sums, Vector

# The longest sum whose high parts are certain to fit 32 bits.
MAX_TERMS = 8000
PAIR = 2


def empty_vectors(count: int) -> Words:
    """Zeroed vectors that start on a cache line, so that no load straddles two."""
    line_words = 32
    spare = np.zeros(count * WIDTH + line_words, np.int16)
    first = -(spare.ctypes.data // 2) % line_words
    return spare[first : first + count * WIDTH].reshape(count, WIDTH)


def to_vectors(rows: Words) -> Words:
    """Up to WIDTH rows of words, with one row in each lane."""
    vectors = empty_vectors(rows.shape[1])
    vectors[:, : len(rows)] = rows.T
    return vectors


@inlined
def safe_run(operands: Words, first: int, count: int) -> int:
    """How many products of any weights and these operands, or a bias, fit 32 bits, less one."""
    gathered = v.splat(ONE - 1)
    for index in range(first, first + count):
        gathered = v.widest(gathered, v.load(operands, index))
    return int(np.int64(np.uint32(2**16) // np.uint32(v.bound(gathered)))) & -PAIR


@inlined
def split_dot(
    weights: Words, at: int, stride: int, operands: Words, first: int, terms: int, run: int
) -> tuple[Sums, Sums]:
    """HALF plus the exact sum of `terms` products, as high * ONE + low.

    Products are added in 32 bits for `run` terms; high and low parts of those sums are kept apart.
    """
    high, low = v.splat_sums(0), v.splat_sums(HALF)
    term, paired = 0, terms & -PAIR
    if paired < terms:
        weight, operand = v.load(weights, at + paired * stride), v.load(operands, first + paired)
        low = v.two_products(weight, operand, v.splat(HALF), v.splat(1))
    while term < paired:
        end = min(term + run, paired)
        # A run can reach +2**31 but never -2**31, so one less always fits.
        part = v.splat_sums(-1)
        while term < end:
            weight, operand = v.load(weights, at), v.load(operands, first + term)
            other, its_operand = v.load(weights, at + stride), v.load(operands, first + term + 1)
            part = v.add_sums(part, v.two_products(weight, operand, other, its_operand))
            term += PAIR
            at += PAIR * stride
        high = v.add_sums(high, v.high_bits(part, FRACTION_BITS))
        low = v.add_sums(low, v.add_sums(v.masked(part, ONE - 1), v.splat_sums(1)))
    return high, low


@inlined
def joined(high: Sums, low: Sums) -> Vector:
    return v.saturate(v.add_sums(high, v.high_bits(low, FRACTION_BITS)))


@inlined
def dot(
    weights: Words, at: int, stride: int, operands: Words, first: int, terms: int, run: int
) -> Vector:
    """The exact sum of `terms` products, rounded and saturated once."""
    high, low = split_dot(weights, at, stride, operands, first, terms, run)
    return joined(high, low)


@inlined
def multiply(a: Vector, b: Vector) -> Vector:
    """(a * b + HALF) >> FRACTION_BITS, saturated."""
    rounded = v.two_products(a, b, v.splat(HALF), v.splat(1))
    return v.saturate(v.high_bits(rounded, FRACTION_BITS))


@inlined
def activation_index(sums: Vector) -> Vector:
    middle = TABLE_SIZE // 2
    return v.add(
        v.clip(v.shift_right(sums, ACTIVATION_SHIFT), -middle, middle - 1), v.splat(middle)
    )


@inlined
def look_up(table: Words, indices: Words, results: Words, first: int, count: int) -> None:
    for at in range(first, first + count):
        for lane in range(WIDTH):
            results[np.uint64(at), lane] = table[np.uint16(indices[np.uint64(at), lane])]


@inlined
def derivative(output: Vector, linear_term: int, constant_term: int) -> Vector:
    """The entry of an activation's table of derivatives."""
    middle = v.add(
        v.shift_left(v.shift_right(output, DERIVATIVE_SHIFT), DERIVATIVE_SHIFT),
        v.splat(DERIVATIVE_MIDDLE),
    )
    # Three bits of shifting turn the 15 that multiply_high drops into FRACTION_BITS.
    product = v.multiply_high(
        v.shift_left(middle, 2), v.shift_left(v.subtract(v.splat(linear_term), middle), 1)
    )
    return v.add(product, v.splat(constant_term))


@inlined
def update_operand(operand: Vector, extra_bits: int) -> Vector:
    """Drop the bits that the hardware drops, and align the rest for `updated`."""
    return v.shift_left(v.shift_right(operand, extra_bits), extra_bits + OPERAND_HEADROOM_BITS)


@inlined
def updated(weight: Vector, step: Vector, aligned: Vector, dither: int, extra_bits: int) -> Vector:
    """weight + ((step * (operand >> extra_bits) + dither word) >> 16), saturated.

    The dither word is `dither`, then a one, then zeros. That one is `multiply_high`'s rounding.
    """
    change = v.add(v.multiply_high(step, aligned), v.splat(dither))
    return v.add(
        weight, v.multiply_floor(change, v.splat(1 << UPDATE_SHIFT - DITHER_BITS - extra_bits))
    )


@inlined
def update_row(
    weights: Words, at: int, step: Vector, aligned: Words, count: int, dither: int, extra_bits: int
) -> None:
    """`updated` for `count` weights, four at a time where it can, which LLVM will not do itself."""
    for first in range(0, count - 3, 4):
        for term in (first, first + 1, first + 2, first + 3):
            v.store(
                weights,
                at + term,
                updated(
                    v.load(weights, at + term), step, v.load(aligned, term), dither, extra_bits
                ),
            )
    for term in range(count & -4, count):
        v.store(
            weights,
            at + term,
            updated(v.load(weights, at + term), step, v.load(aligned, term), dither, extra_bits),
        )
