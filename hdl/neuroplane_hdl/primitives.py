"""The hard blocks that the design needs from a chip family."""

from abc import ABC, abstractmethod
from typing import Any, Protocol

from amaranth.hdl import Cat, Const, Module, Mux, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import WORD_BITS

from .geometry import bits_for
from .pipeline import delayed

RAM_LATENCY = 2
MULTIPLIER_LATENCY = 2


class Ram(wiring.Component):
    """Block RAM with registered outputs. Latency: 2 cycles. Throughput: two accesses a cycle.

    The first port writes `write_data` to `address` or, if not `write`, reads it to `data`. The
    second reads `read_address` to `read_data`. Reading a word as it is written gives garbage.
    """

    def __init__(self, width: int, depth: int) -> None:
        self.width, self.depth = width, depth
        super().__init__(
            {
                "address": In(bits_for(depth)),
                "write": In(1),
                "write_data": In(width),
                "data": Out(width),
                "read_address": In(bits_for(depth)),
                "read_data": Out(width),
            }
        )


class Multiplier(wiring.Component):
    """Signed, with registered inputs and output. Latency: 2 cycles. Throughput: one a cycle."""

    a: In(signed(WORD_BITS))
    b: In(signed(WORD_BITS))
    product: Out(signed(2 * WORD_BITS))


class Subtractor(wiring.Component):
    """(~a if `invert` else a) + (~b if `subtract` else 0) + `carry`, within a cycle."""

    def __init__(self, width: int) -> None:
        flags = dict.fromkeys(("invert", "subtract", "carry"), In(1))
        super().__init__({"a": In(width), "b": In(width), **flags, "result": Out(width)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        a, b = self.a ^ self.invert.replicate(len(self.a)), Mux(self.subtract, ~self.b, 0)
        m.d.comb += self.result.eq((Cat(self.carry, a) + Cat(Const(1), b))[1:])
        return m


class Primitives(Protocol):
    def ram(self, width: int, depth: int) -> Ram:
        """The first port only writes."""
        ...

    def dual_port_ram(self, width: int, depth: int) -> Ram:
        """The first port reads too."""
        ...

    def table(self, depth: int, second_reads: range | None = None) -> Ram:
        """Words that are never read while any is written, so that one port can do both.

        The second port reads. With `second_reads` it reads only those, and the first the rest.
        """
        ...

    def multiplier(self) -> Multiplier: ...

    def subtractor(self, width: int) -> Subtractor: ...

    def delay(self, m: Module, value: Value, name: str, cycles: int) -> Value:
        """A long delay line, in whatever the family has most of."""
        ...

    def less(self, left: Value, right: Value) -> Value:
        """Compares long unsigned numbers within a cycle."""
        ...

    def load(self, m: Module, held: Value, value: Value, enable: Value) -> None:
        """A wide register, whose `enable` comes late in the cycle."""
        ...


class DualPortPrimitives(ABC):
    """For a family whose RAM has two full ports, and so makes a table like any other."""

    @abstractmethod
    def ram(self, width: int, depth: int) -> Ram: ...

    def dual_port_ram(self, width: int, depth: int) -> Ram:
        return self.ram(width, depth)

    def table(self, depth: int, second_reads: range | None = None) -> Ram:
        return self.ram(WORD_BITS, depth)

    def subtractor(self, width: int) -> Subtractor:
        return Subtractor(width)

    def delay(self, m: Module, value: Value, name: str, cycles: int) -> Value:
        return delayed(m, value, name, cycles)

    def load(self, m: Module, held: Value, value: Value, enable: Value) -> None:
        with m.If(enable):
            m.d.sync += held.eq(value)

    def less(self, left: Value, right: Value) -> Value:
        """In two halves side by side, since one long carry chain would set the clock."""
        half = len(left) // 2
        return Mux(
            left[:half] < right[:half], left[half:] <= right[half:], left[half:] < right[half:]
        )
