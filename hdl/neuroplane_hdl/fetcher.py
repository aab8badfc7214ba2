"""Copies the next step's row from the data memory while the array works on this one."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .bus import LOADER, data_port
from .geometry import Geometry, bits_for
from .pipeline import register
from .settings import SETTING_WRITE, setting
from .shuffler import Shuffler


class Fetcher(wiring.Component):
    """Fills the two halves of the sample buffer in turn, from its reset on.

    `ready` says that a sample is waiting, and `release` frees the oldest.
    Throughput: one word a cycle, plus the memory's latency and about 12 cycles a row.
    """

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        super().__init__(
            {
                "settings": In(SETTING_WRITE),
                "memory": Out(data_port(geometry)),
                "samples": Out(LOADER),
                "ready": Out(1),
                "release": In(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.shuffler = shuffler = Shuffler(self._geometry)
        m.d.comb += shuffler.settings.eq(self.settings)
        request, response = self.memory.request, self.memory.response
        column_bits = bits_for(self._geometry.row_words)
        row_words = setting(m, self.settings, "row_words", column_bits + 1)

        address = Signal(self._geometry.data_bits, reset_less=True)
        row = Signal.like(address)
        factor, to_request = Signal.like(row_words), Signal.like(row_words)
        column, half = Signal(column_bits), Signal()
        filled, waiting = Signal(), Signal(range(3))
        last_column = register(m, row_words - 1, "last_column", column_bits)
        m.d.comb += request.payload.address.eq(address)

        with m.FSM():
            with m.State("TAKE"):
                m.d.comb += shuffler.rows.ready.eq(1)
                m.d.sync += [row.eq(shuffler.rows.payload), address.eq(0), factor.eq(row_words)]
                with m.If(shuffler.rows.valid):
                    m.next = "MULTIPLY"
            with m.State("MULTIPLY"):
                # Shift and add: every hard multiplier belongs to the array.
                m.d.sync += [
                    address.eq(address + Mux(factor[0], row, 0)),
                    row.eq(row << 1),
                    factor.eq(factor >> 1),
                    to_request.eq(row_words),
                ]
                with m.If(~factor.any() & (waiting != 2)):
                    m.next = "REQUEST"
            with m.State("REQUEST"):
                m.d.comb += request.valid.eq(1)
                with m.If(request.ready):
                    m.d.sync += [address.eq(address + 1), to_request.eq(to_request - 1)]
                    with m.If(to_request == 1):
                        m.next = "RECEIVE"
            with m.State("RECEIVE"), m.If(filled):
                m.next = "TAKE"

        m.d.sync += [
            filled.eq(0),
            waiting.eq(waiting + filled - self.release),
        ]
        with m.If(response.valid):
            m.d.sync += column.eq(column + 1)
            with m.If(column == last_column):
                m.d.sync += [column.eq(0), half.eq(~half), filled.eq(1)]
        m.d.comb += [
            self.ready.eq(waiting.any()),
            self.samples.write.eq(register(m, response.valid, "arrived")),
            self.samples.data.eq(register(m, response.payload, "word")),
            self.samples.offset.eq(register(m, Cat(column, half), "place")),
        ]
        return m
