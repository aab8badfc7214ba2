"""A program memory, and the counters that expand its instructions cycle by cycle."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import WORD_BITS

from .bus import LOADER
from .geometry import bits_for
from .instructions import COUNT_BITS, PERIOD_BITS
from .pipeline import register
from .primitives import Primitives
from .wire import INSTRUCTION_WORDS, word_count


class Issuer(wiring.Component):
    """Runs the program once for each `start`; its first instruction begins two cycles later.

    While `active`, `index` counts the cycles of `instruction`, with `first` and `final` marking
    the ends. Without `running`, the program stops at once and rewinds.
    """

    def __init__(self, layout: data.StructLayout, depth: int, primitives: Primitives) -> None:
        self._layout = layout
        self._program = primitives.ram(layout.size, depth)
        super().__init__(
            {
                "loader": In(LOADER),
                "running": In(1),
                "start": In(1),
                "instruction": Out(layout),
                "index": Out(COUNT_BITS),
                "active": Out(1),
                "first": Out(1),
                "final": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.program = program = self._program
        self._load(m)

        fetched = self._layout(program.read_data)
        advance = Signal()
        cycles_left, period_left = Signal(COUNT_BITS), Signal(PERIOD_BITS)
        m.d.comb += self.final.eq(cycles_left == 1)
        m.d.sync += [
            advance.eq(self.start | ((period_left == 2) & ~self.instruction.last)),
            self.first.eq(advance),
        ]
        with m.If(advance):
            m.d.sync += [
                self.instruction.eq(fetched),
                program.read_address.eq(Mux(fetched.last, 0, program.read_address + 1)),
                period_left.eq(fetched.period),
                cycles_left.eq(fetched.count),
                self.active.eq(fetched.count.any()),
                self.index.eq(0),
            ]
        with m.Else():
            m.d.sync += [
                period_left.eq(period_left - 1),
                cycles_left.eq(cycles_left - 1),
                self.active.eq(self.active & ~self.final),
                self.index.eq(self.index + 1),
            ]
        with m.If(~self.running):
            m.d.sync += [
                program.read_address.eq(0),
                self.active.eq(0),
                self.instruction.last.eq(1),
                advance.eq(0),
            ]
        return m

    def _load(self, m: Module) -> None:
        """Words are shifted in, and the instruction is stored with its last word."""
        word_bits = bits_for(INSTRUCTION_WORDS)
        words = word_count(self._layout)
        word = self.loader.offset[:word_bits]
        assembled = Signal(words * WORD_BITS, reset_less=True)
        with m.If(self.loader.write):
            m.d.sync += assembled.eq(Cat(assembled[WORD_BITS:], self.loader.data))
        m.d.comb += [
            self._program.write_data.eq(assembled),
            self._program.write.eq(register(m, self.loader.write & (word == words - 1), "store")),
            self._program.address.eq(register(m, self.loader.offset[word_bits:], "slot")),
        ]
