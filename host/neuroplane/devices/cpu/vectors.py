"""Sixteen words as one Numba value, so that the kernels run in the CPU's vector registers.

The operations are plain LLVM vector instructions and compile for any CPU. They can only be called
from compiled code. Arrays are C-contiguous int16, indexed in whole vectors, without bounds checks.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from neuroplane_reference.formats import WORD_MAX, WORD_MIN

WIDTH = 16

# Numba's types exist only at compile time, so type checkers see none of them.
Vector = Any
Sums = Any

_I16, _I32, _I64 = ir.IntType(16), ir.IntType(32), ir.IntType(64)
_NARROW, _WIDE = ir.VectorType(_I16, WIDTH), ir.VectorType(_I32, WIDTH)
_HALF_WIDE = ir.VectorType(_I32, WIDTH // 2)


class _VectorType(types.Type):
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(name=f"int{bits}x{WIDTH}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: _VectorType) -> None:
        super().__init__(manager, numba_type, ir.VectorType(ir.IntType(numba_type.bits), WIDTH))


_vector, _sums, _integer = _VectorType(16), _VectorType(32), types.int64
_array, _sum_array = types.Array(types.int16, 2, "C"), types.Array(types.int32, 1, "C")


class _Emitter:
    """An LLVM builder with the few vector idioms that the operations share."""

    def __init__(self, context: Any, builder: ir.IRBuilder) -> None:
        self.context, self.ir = context, builder
        # LLVM does not find three AVX2 instructions in their general forms, so they are named.
        self.avx2 = "+avx2" in context.codegen().magic_tuple()[2].split(",")

    def pick(self, first: ir.Value, second: ir.Value, lanes: list[int]) -> ir.Value:
        return self.ir.shuffle_vector(first, second, ir.VectorType(_I32, len(lanes))(lanes))

    def splat(self, scalar: ir.Value, kind: ir.VectorType) -> ir.Value:
        one = self.ir.insert_element(kind(None), self.ir.trunc(scalar, kind.element), _I32(0))
        return self.pick(one, one, [0] * kind.count)

    def call(self, name: str, *operands: ir.Value, result: ir.Type | None = None) -> ir.Value:
        signature = ir.FunctionType(result or operands[0].type, [each.type for each in operands])
        function = cgutils.get_or_insert_function(self.ir.module, signature, name)
        return self.ir.call(function, operands)

    def address(
        self, array: ir.Value, index: ir.Value, kind: Any = _array, vector: ir.Type = _NARROW
    ) -> ir.Value:
        data = self.context.make_array(kind)(self.context, self.ir, array).data
        return self.ir.gep(self.ir.bitcast(data, vector.as_pointer()), [index])


def _operation(result: Any, *operands: Any) -> Callable[[Callable[..., ir.Value]], Any]:
    """Turn a function that emits LLVM instructions into one that compiled code can call."""

    def define(emit: Callable[..., ir.Value]) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, _: Any, values: Any) -> ir.Value:
            return emit(_Emitter(context, builder), *values)

        typed = result(*operands), generate
        # Numba reads the number of operands from this function's own signature.
        by_arity = {
            1: lambda typing, a: typed,
            2: lambda typing, a, b: typed,
            3: lambda typing, a, b, c: typed,
            4: lambda typing, a, b, c, d: typed,
        }
        return intrinsic(by_arity[len(operands)])

    return define


@_operation(_vector, _array, _integer)
def load(emit: _Emitter, array: ir.Value, index: ir.Value) -> ir.Value:
    return emit.ir.load(emit.address(array, index), align=2)


@_operation(types.none, _array, _integer, _vector)
def store(emit: _Emitter, array: ir.Value, index: ir.Value, vector: ir.Value) -> ir.Value:
    emit.ir.store(vector, emit.address(array, index), align=2)
    return emit.context.get_dummy_value()


@_operation(_vector, _integer)
def splat(emit: _Emitter, word: ir.Value) -> ir.Value:
    return emit.splat(word, _NARROW)


@_operation(_vector, _array, _integer, _integer)
def repeat(emit: _Emitter, array: ir.Value, first: ir.Value, count: ir.Value) -> ir.Value:
    """The 2, 4, 8 or 16 words from word `first` on, over and over. It reads a whole vector."""
    start = emit.address(array, first, vector=_I16)
    result = words = emit.ir.load(emit.ir.bitcast(start, _NARROW.as_pointer()), align=2)
    for size in (2, 4, 8):
        repeated = emit.pick(words, words, [lane % size for lane in range(WIDTH)])
        result = emit.ir.select(emit.ir.icmp_signed("==", count, _I64(size)), repeated, result)
    return result


@_operation(_vector, _vector, _vector)
def add(emit: _Emitter, a: ir.Value, b: ir.Value) -> ir.Value:
    """Saturating."""
    return emit.call(f"llvm.sadd.sat.v{WIDTH}i16", a, b)


@_operation(_vector, _vector, _vector)
def subtract(emit: _Emitter, a: ir.Value, b: ir.Value) -> ir.Value:
    """Saturating."""
    return emit.call(f"llvm.ssub.sat.v{WIDTH}i16", a, b)


@_operation(_vector, _vector, _integer, _integer)
def clip(emit: _Emitter, vector: ir.Value, low: ir.Value, high: ir.Value) -> ir.Value:
    raised = emit.call(f"llvm.smax.v{WIDTH}i16", vector, emit.splat(low, _NARROW))
    return emit.call(f"llvm.smin.v{WIDTH}i16", raised, emit.splat(high, _NARROW))


@_operation(_vector, _vector, _integer)
def shift_left(emit: _Emitter, vector: ir.Value, bits: ir.Value) -> ir.Value:
    return emit.ir.shl(vector, emit.splat(bits, _NARROW))


@_operation(_vector, _vector, _integer)
def shift_right(emit: _Emitter, vector: ir.Value, bits: ir.Value) -> ir.Value:
    return emit.ir.ashr(vector, emit.splat(bits, _NARROW))


@_operation(_vector, _vector, _vector)
def multiply_high(emit: _Emitter, a: ir.Value, b: ir.Value) -> ir.Value:
    """(a * b + 2**14) >> 15."""
    if emit.avx2:
        return emit.call("llvm.x86.avx2.pmul.hr.sw", a, b)
    product = emit.ir.mul(emit.ir.sext(a, _WIDE), emit.ir.sext(b, _WIDE))
    rounded = emit.ir.add(product, _WIDE([1 << 14] * WIDTH))
    return emit.ir.trunc(emit.ir.ashr(rounded, _WIDE([15] * WIDTH)), _NARROW)


@_operation(_vector, _vector, _vector)
def multiply_floor(emit: _Emitter, a: ir.Value, b: ir.Value) -> ir.Value:
    """(a * b) >> 16. By a power of two, it is quicker than a shift by a variable amount."""
    product = emit.ir.mul(emit.ir.sext(a, _WIDE), emit.ir.sext(b, _WIDE))
    return emit.ir.trunc(emit.ir.ashr(product, _WIDE([16] * WIDTH)), _NARROW)


# Sums hold their lanes in the order that x86's unpack and pack instructions need no shuffle for.
_SUM_LANES = [0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7, 12, 13, 14, 15]


def _neighbour_products(emit: _Emitter, left: ir.Value, right: ir.Value) -> ir.Value:
    """left * right, with each two neighbouring lanes added: half as many lanes, of 32 bits."""
    if emit.avx2:
        return emit.call("llvm.x86.avx2.pmadd.wd", left, right, result=_HALF_WIDE)
    products = emit.ir.mul(emit.ir.sext(left, _WIDE), emit.ir.sext(right, _WIDE))
    return emit.ir.add(*(emit.pick(products, products, [*range(n, WIDTH, 2)]) for n in (0, 1)))


@_operation(_sums, _vector, _vector, _vector, _vector)
def two_products(emit: _Emitter, a: ir.Value, b: ir.Value, c: ir.Value, d: ir.Value) -> ir.Value:
    """a * b + c * d in 32 bits."""
    halves = []
    for lanes in (_SUM_LANES[: WIDTH // 2], _SUM_LANES[WIDTH // 2 :]):
        paired = [index for lane in lanes for index in (lane, WIDTH + lane)]
        halves.append(_neighbour_products(emit, emit.pick(a, c, paired), emit.pick(b, d, paired)))
    return emit.pick(halves[0], halves[1], [*range(WIDTH)])


@_operation(_sums, _vector, _vector)
def paired_squares(emit: _Emitter, first: ir.Value, second: ir.Value) -> ir.Value:
    """x**2 + y**2 for each pair of neighbouring lanes in the two vectors, in their own order."""
    halves = [_neighbour_products(emit, vector, vector) for vector in (first, second)]
    return emit.pick(halves[0], halves[1], [*range(WIDTH)])


@_operation(_vector, _integer)
def splat_pair(emit: _Emitter, pair: ir.Value) -> ir.Value:
    """The two words of a 32-bit number, side by side in every two lanes."""
    return emit.ir.bitcast(emit.splat(pair, _HALF_WIDE), _NARROW)


@_operation(_sums, _integer)
def splat_sums(emit: _Emitter, value: ir.Value) -> ir.Value:
    return emit.splat(value, _WIDE)


@_operation(_sums, _sums, _sums)
def add_sums(emit: _Emitter, a: ir.Value, b: ir.Value) -> ir.Value:
    return emit.ir.add(a, b)


@_operation(_sums, _sums, _integer)
def add_neighbours(emit: _Emitter, sums: ir.Value, count: ir.Value) -> ir.Value:
    """Each lane gets the total of its group of 1, 2, 4, 8 or 16 lanes."""
    for apart in (1, 2, 4, 8):
        partners = emit.pick(sums, sums, [_SUM_LANES.index(lane ^ apart) for lane in _SUM_LANES])
        grouped = emit.ir.icmp_signed(">", count, _I64(apart))
        sums = emit.ir.select(grouped, emit.ir.add(sums, partners), sums)
    return sums


@_operation(_sums, _sums, _integer)
def high_bits(emit: _Emitter, sums: ir.Value, bits: ir.Value) -> ir.Value:
    """sums >> bits."""
    return emit.ir.ashr(sums, emit.splat(bits, _WIDE))


@_operation(_sums, _sums, _integer)
def masked(emit: _Emitter, sums: ir.Value, mask: ir.Value) -> ir.Value:
    return emit.ir.and_(sums, emit.splat(mask, _WIDE))


@_operation(_vector, _sums)
def saturate(emit: _Emitter, sums: ir.Value) -> ir.Value:
    if emit.avx2:
        halves = (emit.pick(sums, sums, [*range(at, at + WIDTH // 2)]) for at in (0, WIDTH // 2))
        return emit.call("llvm.x86.avx2.packssdw", *halves, result=_NARROW)
    raised = emit.call(f"llvm.smax.v{WIDTH}i32", sums, _WIDE([WORD_MIN] * WIDTH))
    words = emit.ir.trunc(
        emit.call(f"llvm.smin.v{WIDTH}i32", raised, _WIDE([WORD_MAX] * WIDTH)), _NARROW
    )
    return emit.pick(words, words, [_SUM_LANES.index(lane) for lane in range(WIDTH)])


@_operation(_sums, _sum_array, _integer)
def load_sums(emit: _Emitter, array: ir.Value, index: ir.Value) -> ir.Value:
    return emit.ir.load(emit.address(array, index, _sum_array, _WIDE), align=4)


@_operation(types.none, _sum_array, _integer, _sums)
def store_sums(emit: _Emitter, array: ir.Value, index: ir.Value, sums: ir.Value) -> ir.Value:
    emit.ir.store(sums, emit.address(array, index, _sum_array, _WIDE), align=4)
    return emit.context.get_dummy_value()


@_operation(_sums, _sums, _sums)
def lesser(emit: _Emitter, a: ir.Value, b: ir.Value) -> ir.Value:
    return emit.call(f"llvm.smin.v{WIDTH}i32", a, b)


@_operation(_integer, _sums)
def lowest(emit: _Emitter, sums: ir.Value) -> ir.Value:
    return emit.ir.sext(emit.call(f"llvm.vector.reduce.smin.v{WIDTH}i32", sums, result=_I32), _I64)


@_operation(_integer, _sums, _integer)
def first_equal(emit: _Emitter, sums: ir.Value, value: ir.Value) -> ir.Value:
    """The first lane that holds `value`, or WIDTH if none does."""
    matches = emit.ir.icmp_signed("==", sums, emit.splat(value, _WIDE))
    return emit.ir.zext(emit.ir.cttz(emit.ir.bitcast(matches, _I16), ir.IntType(1)(0)), _I64)


@_operation(types.boolean, _vector)
def any_set(emit: _Emitter, vector: ir.Value) -> ir.Value:
    bits = ir.IntType(16 * WIDTH)
    return emit.ir.icmp_unsigned("!=", emit.ir.bitcast(vector, bits), bits(0))


@_operation(_vector, _vector, _vector)
def widest(emit: _Emitter, so_far: ir.Value, vector: ir.Value) -> ir.Value:
    """Gathers the bits that any magnitude uses, for `bound`."""
    sign = emit.ir.ashr(vector, _NARROW([15] * WIDTH))
    return emit.ir.or_(so_far, emit.ir.xor(vector, sign))


@_operation(_integer, _vector)
def bound(emit: _Emitter, gathered: ir.Value) -> ir.Value:
    """At least the largest magnitude that `widest` has seen, and at most twice it."""
    bits = emit.call(f"llvm.vector.reduce.or.v{WIDTH}i16", gathered, result=_I16)
    return emit.ir.add(emit.ir.zext(bits, _I64), _I64(1))
