"""Teaches Numba about vectors: their types, and how an operation on them becomes LLVM code."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

I16, I32, I64 = ir.IntType(16), ir.IntType(32), ir.IntType(64)

_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
# LLVM does not find a few x86 instructions in their general forms, so they are asked for by name.
_X86_NAMES = {
    bits: name
    for feature, bits, name in (
        ("+avx2", 256, "llvm.x86.avx2.{}"),
        ("+avx512bw", 512, "llvm.x86.avx512.{}.512"),
    )
    if feature in _FEATURES
}
REGISTER_WORDS = max(_X86_NAMES, default=256) // 16


class VectorType(types.Type):
    def __init__(self, bits: int, lanes: int) -> None:
        self.bits, self.lanes = bits, lanes
        super().__init__(name=f"int{bits}x{lanes}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.IntType(kind.bits), kind.lanes))


class Emitter:
    """An LLVM builder with the few idioms that the operations share."""

    def __init__(self, context: Any, builder: ir.IRBuilder, signature: Any) -> None:
        self.context, self.ir, self.operand_types = context, builder, signature.args
        self.result = context.get_value_type(signature.return_type)

    def pick(self, first: ir.Value, second: ir.Value, lanes: Any) -> ir.Value:
        chosen = list(lanes)
        return self.ir.shuffle_vector(first, second, ir.VectorType(I32, len(chosen))(chosen))

    def splat(self, value: ir.Value | int, kind: ir.VectorType) -> ir.Value:
        """A number in every lane. A vector stays as it is."""
        if isinstance(value, int):
            return kind([value] * kind.count)
        if isinstance(value.type, ir.VectorType):
            return value
        resize = self.ir.trunc if value.type.width > kind.element.width else self.ir.sext
        one = self.ir.insert_element(kind(None), resize(value, kind.element), I32(0))
        return self.pick(one, one, [0] * kind.count)

    def call(self, name: str, *operands: ir.Value, result: ir.Type | None = None) -> ir.Value:
        signature = ir.FunctionType(result or operands[0].type, [each.type for each in operands])
        function = cgutils.get_or_insert_function(self.ir.module, signature, name)
        return self.ir.call(function, operands)

    def generic(self, name: str, first: ir.Value, *others: Any, result: Any = None) -> ir.Value:
        """One of LLVM's own functions, which it has for every type of vector."""
        operands = (self.splat(other, first.type) for other in others)
        suffix = f"v{first.type.count}{first.type.element}"
        return self.call(f"llvm.{name}.{suffix}", first, *operands, result=result)

    def x86(self, names: tuple[str, str], a: ir.Value, b: ir.Value) -> ir.Value | None:
        """An instruction, by its AVX2 and AVX-512 names, on each register of the operands."""
        lanes, total = a.type.count, a.type.count * a.type.element.width
        bits = max((bits for bits in _X86_NAMES if bits <= total), default=0)
        if not bits:
            return None
        name, each = _X86_NAMES[bits].format(names[bits == 512]), lanes * bits // total
        result = ir.VectorType(self.result.element, bits // self.result.element.width)
        parts = [
            self.call(name, *(self.pick(x, x, range(at, at + each)) for x in (a, b)), result=result)
            for at in range(0, lanes, each)
        ]
        return self.pick(parts[0], parts[-1], range(self.result.count))

    def address(
        self, array: ir.Value, index: ir.Value, kind: ir.Type, operand: int = 0
    ) -> ir.Value:
        """Of an element of `array`, as a pointer to `kind`."""
        data = self.context.make_array(self.operand_types[operand])(
            self.context, self.ir, array
        ).data
        return self.ir.bitcast(self.ir.gep(data, [index]), kind.as_pointer())


def _bits(kind: Any) -> int:
    """In a vector, or in each vector of an array of them."""
    return int(kind.bits * kind.lanes if isinstance(kind, VectorType) else 8 * kind.dtype.size)


def words(first: Any) -> VectorType:
    return VectorType(16, _bits(first) // 16)


def sums(first: Any) -> VectorType:
    return VectorType(32, _bits(first) // 32)


def same(first: Any) -> Any:
    return first


def operation(result: Any) -> Callable[[Callable[..., ir.Value]], Any]:
    """Turn a function that emits LLVM instructions into one that compiled code can call.

    `result` is a type, or a function from the first operand's type to one.
    """

    def define(emit: Callable[..., ir.Value]) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
            value = emit(Emitter(context, builder, signature), *values)
            return context.get_dummy_value() if value is None else value

        def typed(*operands: Any) -> Any:
            kind = result if isinstance(result, types.Type) else result(operands[0])
            widened = (types.int64 if isinstance(o, types.Integer) else o for o in operands)
            return kind(*widened), generate

        # Numba reads the number of operands from this function's own signature.
        by_arity = {
            1: lambda typing, a: typed(a),
            2: lambda typing, a, b: typed(a, b),
            3: lambda typing, a, b, c: typed(a, b, c),
            4: lambda typing, a, b, c, d: typed(a, b, c, d),
        }
        return intrinsic(by_arity[emit.__code__.co_argcount - 1])

    return define


def define_operator(function: Any, instruction: str) -> None:
    """`vector OP vector` and `vector OP number`, lane by lane."""

    @type_callable(function)
    def typing(context: Any) -> Any:
        return lambda a, b: a if isinstance(a, VectorType) else None

    @lower_builtin(function, VectorType, types.Integer)
    @lower_builtin(function, VectorType, VectorType)
    def lowering(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        a, b = values
        return getattr(builder, instruction)(
            a, Emitter(context, builder, signature).splat(b, a.type)
        )
