"""Operations on vectors, for compiled code only. They compile for any CPU.

A `Vector` is 16 or 32 words, and its neighbouring words make pairs. `Sums` has one 32-bit lane for
each pair. Both take + - & | ^ << >>, which wrap, and a number stands for itself in every lane.
`Memory` is an array of vectors, whose dtype gives their length. Nothing checks its bounds.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from neuroplane_reference.formats import WORD_MAX, WORD_MIN

from .emitter import I16, I32, I64, Emitter, define_operator, operation, same, sums, words

# Numba's types exist only at compile time, so type checkers see none of them.
Vector = Any
Sums = Any
Memory = np.ndarray

PAIR = 2
# x86 shuffles words only within 128 bits, so the operations that move them keep to that too.
_GROUP = 8

for _name, _instruction in {
    "add": "add",
    "sub": "sub",
    "and": "and_",
    "or": "or_",
    "xor": "xor",
    "lshift": "shl",
    "rshift": "ashr",
}.items():
    for _form in (f"__{_name}__", f"__i{_name}__"):
        define_operator(getattr(operator, _form), _instruction)


# Memory


@operation(words)
def load(emit: Emitter, memory: ir.Value, at: ir.Value) -> ir.Value:
    return emit.ir.load(emit.address(memory, at, emit.result), align=2)


@operation(sums)
def load_sums(emit: Emitter, memory: ir.Value, at: ir.Value) -> ir.Value:
    return emit.ir.load(emit.address(memory, at, emit.result), align=2)


@operation(types.none)
def store(emit: Emitter, memory: ir.Value, at: ir.Value, vector: ir.Value) -> None:
    """In a plain array of words, `at` counts words."""
    emit.ir.store(vector, emit.address(memory, at, vector.type), align=2)


@operation(words)
def load_at_word(emit: Emitter, like: ir.Value, array: ir.Value, word: ir.Value) -> ir.Value:
    """From any place in a plain array of words."""
    return emit.ir.load(emit.address(array, word, emit.result, operand=1), align=2)


@operation(words)
def repeat_pair(emit: Emitter, memory: ir.Value, at: ir.Value, pair: ir.Value) -> ir.Value:
    """One of the pairs from vector `at` on, in every pair of lanes."""
    value = emit.ir.load(emit.ir.gep(emit.address(memory, at, I32), [pair]), align=2)
    pairs = ir.VectorType(I32, emit.result.count // PAIR)
    return emit.ir.bitcast(emit.splat(value, pairs), emit.result)


@operation(types.int64)
def load_index(emit: Emitter, memory: ir.Value, at: ir.Value, word: ir.Value) -> ir.Value:
    """One of the words from vector `at` on, as unsigned."""
    return emit.ir.zext(emit.ir.load(emit.ir.gep(emit.address(memory, at, I16), [word])), I64)


@operation(types.none)
def store_word(
    emit: Emitter, memory: ir.Value, at: ir.Value, word: ir.Value, value: ir.Value
) -> None:
    emit.ir.store(emit.ir.trunc(value, I16), emit.ir.gep(emit.address(memory, at, I16), [word]))


@operation(types.none)
def store_words(
    emit: Emitter, memory: ir.Value, at: ir.Value, source: ir.Value, count: ir.Value
) -> None:
    """Copies the first `count` words of a contiguous array to vector `at` and on."""
    ends = emit.address(memory, at, I16), emit.address(source, I64(0), I16, operand=2)
    cgutils.raw_memcpy(emit.ir, *ends, count, 2)


@operation(types.none)
def prefetch(emit: Emitter, array: ir.Value, at: ir.Value) -> None:
    """Asks for the cache line of an element, to be read soon."""
    emit.call(
        "llvm.prefetch.p0",
        emit.address(array, at, I16),
        I32(0),
        I32(3),
        I32(1),
        result=ir.VoidType(),
    )


@operation(types.boolean)
def holds_neurons(emit: Emitter, memory: ir.Value) -> ir.Value:
    """Whether the dtype's field is named `neurons`. Branches on it cost nothing."""
    return emit.result("neurons" in emit.operand_types[0].dtype.fields)


@operation(words)
def splat(emit: Emitter, like: ir.Value, word: ir.Value) -> ir.Value:
    return emit.splat(word, emit.result)


@operation(sums)
def splat_sums(emit: Emitter, like: ir.Value, value: ir.Value) -> ir.Value:
    return emit.splat(value, emit.result)


# Lane by lane


@operation(words)
def add_saturating(emit: Emitter, a: ir.Value, b: ir.Value) -> ir.Value:
    return emit.generic("sadd.sat", a, b)


@operation(words)
def subtract_saturating(emit: Emitter, a: ir.Value, b: ir.Value) -> ir.Value:
    return emit.generic("ssub.sat", a, b)


@operation(same)
def minimum(emit: Emitter, a: ir.Value, b: ir.Value) -> ir.Value:
    return emit.generic("smin", a, b)


@operation(same)
def maximum(emit: Emitter, a: ir.Value, b: ir.Value) -> ir.Value:
    return emit.generic("smax", a, b)


@operation(same)
def greater(emit: Emitter, a: ir.Value, b: ir.Value) -> ir.Value:
    """All ones where a > b, and zero elsewhere."""
    return emit.ir.sext(emit.ir.icmp_signed(">", a, emit.splat(b, a.type)), a.type)


@operation(same)
def equal(emit: Emitter, a: ir.Value, b: ir.Value) -> ir.Value:
    return emit.ir.sext(emit.ir.icmp_signed("==", a, emit.splat(b, a.type)), a.type)


@operation(sums)
def to_floats(emit: Emitter, integers: ir.Value) -> ir.Value:
    """The bits of each lane as a float32."""
    floats = ir.VectorType(ir.FloatType(), emit.result.count)
    return emit.ir.bitcast(emit.ir.sitofp(integers, floats), emit.result)


@operation(sums)
def truncated_product(emit: Emitter, a: ir.Value, b: ir.Value) -> ir.Value:
    """Of two float32s, given by their bits, as an integer."""
    floats = ir.VectorType(ir.FloatType(), emit.result.count)
    factors = (emit.ir.bitcast(emit.splat(bits, a.type), floats) for bits in (a, b))
    return emit.ir.fptosi(emit.ir.fmul(*factors), emit.result)


def _wide_products(emit: Emitter, a: ir.Value, b: ir.Value) -> ir.Value:
    wide = ir.VectorType(I32, a.type.count)
    return emit.ir.mul(emit.ir.sext(a, wide), emit.ir.sext(b, wide))


@operation(words)
def multiply_rounded(emit: Emitter, a: ir.Value, b: ir.Value) -> ir.Value:
    """(a * b + 2**14) >> 15."""
    b = emit.splat(b, a.type)
    if named := emit.x86(("pmul.hr.sw", "pmul.hr.sw"), a, b):
        return named
    products = _wide_products(emit, a, b)
    rounded = emit.ir.add(products, emit.splat(1 << 14, products.type))
    return emit.ir.trunc(emit.ir.ashr(rounded, emit.splat(15, products.type)), a.type)


# Pair by pair


@operation(sums)
def pair_products(emit: Emitter, a: ir.Value, b: ir.Value) -> ir.Value:
    """a * b, added over each pair. With VNNI, LLVM joins this to the addition that follows."""
    if named := emit.x86(("pmadd.wd", "pmaddw.d"), a, b):
        return named
    products = _wide_products(emit, a, b)
    halves = (emit.pick(products, products, range(n, a.type.count, PAIR)) for n in range(PAIR))
    return emit.ir.add(*halves)


@operation(sums)
def as_sums(emit: Emitter, vector: ir.Value) -> ir.Value:
    """The same bits: a pair's second word is the upper half of its lane."""
    return emit.ir.bitcast(vector, emit.result)


@operation(words)
def firsts(emit: Emitter, vector: ir.Value) -> ir.Value:
    """Each pair's first word, twice."""
    return emit.pick(vector, vector, (lane & -PAIR for lane in range(vector.type.count)))


@operation(words)
def seconds(emit: Emitter, vector: ir.Value) -> ir.Value:
    return emit.pick(vector, vector, (lane | 1 for lane in range(vector.type.count)))


def _zipped(emit: Emitter, a: ir.Value, b: ir.Value, half: int) -> ir.Value:
    lanes = a.type.count
    each = _GROUP * 16 // a.type.element.width // 2
    chosen = (lane for lane in range(lanes) if lane // each % 2 == half)
    return emit.pick(a, emit.splat(b, a.type), (n for lane in chosen for n in (lane, lanes + lane)))


@operation(same)
def zip_low(emit: Emitter, a: ir.Value, b: ir.Value) -> ir.Value:
    """Half the lanes of `a`, each followed by the same lane of `b`."""
    return _zipped(emit, a, b, 0)


@operation(same)
def zip_high(emit: Emitter, a: ir.Value, b: ir.Value) -> ir.Value:
    """The other half."""
    return _zipped(emit, a, b, 1)


@operation(words)
def pack(emit: Emitter, low: ir.Value, high: ir.Value) -> ir.Value:
    """Saturates the sums of `zip_low`'s and `zip_high`'s pairs, and puts them back in order."""
    if named := emit.x86(("packssdw", "packssdw"), low, high):
        return named
    lanes, each = low.type.count, _GROUP // 2
    order = sorted(range(2 * lanes), key=lambda lane: lane % lanes // each)
    clipped = emit.generic(
        "smin", emit.generic("smax", emit.pick(low, high, order), WORD_MIN), WORD_MAX
    )
    return emit.ir.trunc(clipped, emit.result)


@operation(words)
def pair_up(emit: Emitter, packed: ir.Value) -> ir.Value:
    """Turns `pack(a, b)` into pairs of a lane of `a` and the same lane of `b`."""
    lanes = range(packed.type.count)
    return emit.pick(
        packed,
        packed,
        (n - n % _GROUP + n % _GROUP // PAIR + n % PAIR * _GROUP // 2 for n in lanes),
    )


# Over all lanes


@operation(types.int64)
def lowest(emit: Emitter, vector: ir.Value) -> ir.Value:
    return emit.ir.sext(emit.generic("vector.reduce.smin", vector, result=vector.type.element), I64)


@operation(types.int64)
def highest(emit: Emitter, vector: ir.Value) -> ir.Value:
    return emit.ir.sext(emit.generic("vector.reduce.smax", vector, result=vector.type.element), I64)


@operation(types.int64)
def total(emit: Emitter, vector: ir.Value) -> ir.Value:
    return emit.ir.sext(emit.generic("vector.reduce.add", vector, result=vector.type.element), I64)


@operation(types.int64)
def lanes(emit: Emitter, vector: ir.Value) -> ir.Value:
    return I64(vector.type.count)


@operation(types.int64)
def set_lanes(emit: Emitter, mask: ir.Value) -> ir.Value:
    """A comparison's result, as one bit a lane."""
    negative = emit.ir.icmp_signed("<", mask, emit.splat(0, mask.type))
    return emit.ir.zext(emit.ir.bitcast(negative, ir.IntType(mask.type.count)), I64)


@operation(types.int64)
def trailing_zeros(emit: Emitter, number: ir.Value) -> ir.Value:
    return emit.ir.cttz(number, ir.IntType(1)(0))


@operation(types.boolean)
def any_set(emit: Emitter, vector: ir.Value) -> ir.Value:
    bits = ir.IntType(vector.type.count * vector.type.element.width)
    return emit.ir.icmp_unsigned("!=", emit.ir.bitcast(vector, bits), bits(0))


@operation(types.int64)
def bit_length(emit: Emitter, vector: ir.Value) -> ir.Value:
    """Of the largest word, as unsigned."""
    gathered = emit.ir.zext(emit.generic("vector.reduce.or", vector, result=I16), I64)
    return emit.ir.sub(I64(64), emit.ir.ctlz(gathered, ir.IntType(1)(0)))
