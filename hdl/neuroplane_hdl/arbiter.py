"""Shares the data memory between the fetcher and single accesses for the host."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .bus import data_port, data_request
from .geometry import Geometry
from .pipeline import delayed, register


class Arbiter(wiring.Component):
    """`request` is steady from `start` until `done`, which comes with a read's response.

    On a compact array the host only writes, and only between runs, so the two never meet.
    """

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        super().__init__(
            {
                "memory": Out(data_port(geometry)),
                "fetcher": In(data_port(geometry)),
                "request": In(data_request(geometry)),
                "start": In(1),
                "done": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        outer, inner = self.memory, self.fetcher
        granted, blocked, awaiting = Signal(), Signal(), Signal()
        m.d.comb += [
            outer.request.valid.eq(granted | (inner.request.valid & ~blocked)),
            outer.request.payload.write.eq(granted & self.request.write),
            outer.request.payload.data.eq(self.request.data),
            outer.request.payload.address.eq(
                Mux(granted, self.request.address, inner.request.payload.address)
            ),
            inner.request.ready.eq(outer.request.ready & ~blocked),
            inner.response.valid.eq(outer.response.valid & ~awaiting),
            inner.response.payload.eq(outer.response.payload),
            self.done.eq(outer.request.payload.write & outer.request.ready),
        ]
        with m.If(outer.request.ready):
            m.d.sync += granted.eq(0)
        if self._geometry.compact:
            with m.If(self.start):
                m.d.sync += granted.eq(1)
            return m

        # Responses carry no tag, so the fetcher's must all be in before the host reads.
        asked = register(m, inner.request.valid & inner.request.ready, "asked")
        answered = register(m, inner.response.valid, "answered")
        outstanding, draining = Signal(range(4 * self._geometry.row_words)), Signal()
        m.d.sync += outstanding.eq(outstanding + asked - answered)
        with m.If(self.start):
            m.d.sync += blocked.eq(1)
        with m.If(delayed(m, self.start, "counted", 3)):
            m.d.sync += draining.eq(1)
        with m.If(draining & register(m, outstanding == 0, "drained")):
            m.d.sync += [draining.eq(0), granted.eq(1), awaiting.eq(~self.request.write)]
        with m.If(awaiting & outer.response.valid):
            m.d.comb += self.done.eq(1)
        with m.If(self.done):
            m.d.sync += [blocked.eq(0), awaiting.eq(0)]
        return m
