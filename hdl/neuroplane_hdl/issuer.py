"""A program memory, and the counters that expand its instructions cycle by cycle."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import WORD_BITS

from .bus import LOADER
from .geometry import bits_for
from .instructions import COUNT_BITS, PERIOD_BITS
from .primitives import Primitives
from .wire import INSTRUCTION_WORDS, word_count


class Issuer(wiring.Component):
    """Runs the program once for each `start`; its first instruction follows by START_LATENCY.

    While `active`, `index` counts the cycles of `instruction`, with `first` and `final` marking
    the ends. Without `running`, the program stops at once and rewinds.
    """

    def __init__(self, layout: data.StructLayout, depth: int, primitives: Primitives) -> None:
        self._layout = layout
        self._words = [primitives.ram(WORD_BITS, depth) for _ in range(word_count(layout))]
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
        counter = Signal.like(self._words[0].read_address)
        word_bits = bits_for(INSTRUCTION_WORDS)
        for index, ram in enumerate(self._words):
            m.submodules[f"word_{index}"] = ram
            m.d.comb += [
                ram.read_address.eq(counter),
                ram.address.eq(self.loader.offset[word_bits:]),
                ram.write_data.eq(self.loader.data),
            ]
            m.d.sync += ram.write.eq(self.loader.write & (self.loader.offset[:word_bits] == index))

        fetched = self._layout(Cat(ram.read_data for ram in self._words)[: self._layout.size])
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
                counter.eq(Mux(fetched.last, 0, counter + 1)),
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
                counter.eq(0),
                self.active.eq(0),
                self.instruction.last.eq(1),
                advance.eq(0),
            ]
        return m
