"""The two hard blocks that the design needs from a chip family."""

from typing import Protocol

from amaranth.hdl import signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import WORD_BITS

from .geometry import bits_for

RAM_LATENCY = 2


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


class Primitives(Protocol):
    def ram(self, width: int, depth: int) -> Ram: ...

    def multiplier(self) -> Multiplier: ...
