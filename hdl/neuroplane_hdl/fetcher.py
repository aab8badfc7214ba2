"""Copies the next steps' rows from the data memory while the array works on this one."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .bus import data_port
from .geometry import Geometry, bits_for
from .pipeline import register
from .samples import row_stream, rows_ahead
from .settings import SETTING_WRITE, setting
from .shuffler import Shuffler


class Fetcher(wiring.Component):
    """Fills the ring of samples, from its reset on.

    `ready` says that a row is waiting, and `advance` takes it. Throughput: one word a cycle. The
    next row's address is worked out, and its words are asked for, while this one's still arrive.
    """

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        super().__init__(
            {
                "settings": In(SETTING_WRITE),
                "memory": Out(data_port(geometry)),
                "rows": Out(row_stream(geometry)),
                "ready": Out(1),
                "advance": In(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.shuffler = shuffler = Shuffler(self._geometry)
        m.d.comb += shuffler.settings.eq(self.settings)
        request, response = self.memory.request, self.memory.response
        column_bits = bits_for(self._geometry.row_words)
        row_words = setting(m, self.settings, "row_words", column_bits + 1)

        base, row, address = (
            Signal(self._geometry.data_bits, name=name, reset_less=True)
            for name in ("base", "row", "address")
        )
        factor, to_request = Signal.like(row_words), Signal.like(row_words)
        most = rows_ahead(self._geometry)
        begun, asked_for, waiting = Signal(), Signal(range(most + 1)), Signal(range(most + 1))
        m.d.comb += request.payload.address.eq(address)

        with m.If(~request.valid):
            m.d.sync += [address.eq(base), to_request.eq(row_words)]
        with m.Elif(request.ready):
            m.d.sync += [
                address.eq(address + 1),
                to_request.eq(to_request - 1),
                request.valid.eq(to_request != 1),
            ]

        with m.FSM():
            with m.State("TAKE"):
                m.d.comb += shuffler.rows.ready.eq(1)
                m.d.sync += [row.eq(shuffler.rows.payload), base.eq(0), factor.eq(row_words)]
                with m.If(shuffler.rows.valid):
                    m.next = "MULTIPLY"
            with m.State("MULTIPLY"):
                # Shift and add: every hard multiplier belongs to the array.
                m.d.sync += [
                    base.eq(base + Mux(factor[0], row, 0)),
                    row.eq(row << 1),
                    factor.eq(factor >> 1),
                ]
                with m.If(~factor.any() & ~request.valid & (asked_for != most)):
                    m.d.comb += begun.eq(1)
                    m.d.sync += request.valid.eq(1)
                    m.next = "TAKE"

        rows, column = self.rows, Signal(column_bits)
        is_last = column == register(m, row_words - 1, "last_column", column_bits)
        with m.If(response.valid):
            m.d.sync += column.eq(Mux(is_last, 0, column + 1))
        m.d.sync += [
            asked_for.eq(asked_for + begun - self.advance),
            waiting.eq(waiting + (rows.write & rows.last) - self.advance),
        ]
        m.d.comb += [
            self.ready.eq(waiting.any()),
            rows.write.eq(register(m, response.valid, "arrived")),
            rows.data.eq(register(m, response.payload, "word")),
            rows.column.eq(register(m, column, "place")),
            rows.last.eq(register(m, is_last, "last")),
        ]
        return m
