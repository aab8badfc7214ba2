"""The status that the host reads, and the switch that starts a run."""

from dataclasses import asdict
from typing import Any

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import WORD_BITS

from .bus import LOADER
from .geometry import Geometry
from .pipeline import register
from .wire import MAGIC, STATUS, VERSION, word_count


class Registers(wiring.Component):
    """Latency: `status_word` follows `status_index` by 2 cycles."""

    control: In(LOADER)
    status_index: In(range(word_count(STATUS)))
    status_word: Out(WORD_BITS)
    running: Out(1)
    finished: In(1)
    copying: In(1)
    winner: In(WORD_BITS)
    writes: In(STATUS["writes"].width)
    steps_left: In(STATUS["steps_left"].width)

    def __init__(self, geometry: Geometry, clock_hz: int) -> None:
        self._identity = {
            "magic": MAGIC,
            "version": VERSION,
            "clock_hz": clock_hz,
            **asdict(geometry),
        }
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        with m.If(self.control.write):
            m.d.sync += self.running.eq(self.control.data[0])
        with m.Elif(self.finished):
            m.d.sync += self.running.eq(0)

        status = Signal(STATUS)
        m.d.comb += [status[name].eq(value) for name, value in self._identity.items()]
        m.d.comb += [
            status.writes.eq(self.writes),
            status.running.eq(self.running),
            status.copying.eq(self.copying),
            status.winner.eq(self.winner),
            status.steps_left.eq(self.steps_left),
        ]
        counting = register(m, self.running, "counting")
        starting = register(m, self.running & ~counting, "starting")
        cycles = Signal(STATUS["cycles"].width, reset_less=True)
        with m.If(starting):
            m.d.sync += cycles.eq(0)
        with m.Elif(counting):
            m.d.sync += cycles.eq(cycles + 1)
        m.d.comb += status.cycles.eq(cycles)

        chosen = register(m, self.status_index, "chosen")
        m.d.sync += self.status_word.eq(status.as_value().word_select(chosen, WORD_BITS))
        return m
