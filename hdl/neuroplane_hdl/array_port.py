"""The host's way into the array: each access is an ordinary operation, so no RAM needs a mux."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import ONE

from .bus import ACCESS
from .geometry import Geometry
from .instructions import Change, Product, Source, Target
from .pipeline import register
from .tile import broadcast
from .timing import Latencies
from .wire import ALL_TILES, ARRAY_ADDRESS, Space

_WRITE_TARGETS = {
    Space.TILE_MEMORY: Target.MEMORY,
    Space.VALUE_TABLE: Target.VALUE_TABLE,
    Space.DERIVATIVE_TABLE: Target.DERIVATIVE_TABLE,
}


class ArrayPort(wiring.Component):
    """Reads or writes one word in about 40 cycles. A word that is read comes out as a result."""

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        super().__init__(
            {
                "access": In(ACCESS),
                "start": In(1),
                "done": Out(1),
                "broadcast": Out(broadcast(geometry)),
                "selected_tiles": Out(geometry.tiles),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, latencies = self._geometry, Latencies(self._geometry)
        access = self.access
        place = ARRAY_ADDRESS(access.offset)
        issued = self.broadcast
        lanes, scalar = issued.lanes, issued.scalar
        change, product, target = Signal(Change), Signal(Product), Signal(Target)
        tiles = ((place.tile == tile) | (place.tile == ALL_TILES) for tile in range(geometry.tiles))
        m.d.sync += [
            self.selected_tiles.eq(Cat(tiles)),
            change.eq(Change.NONE),
            product.eq(Product.NONE),
            target.eq(Target.NOWHERE),
        ]
        # The access holds still, so only the fields that make something happen need timing.
        m.d.comb += [
            issued.selected_lanes.eq(Cat(place.lane == lane for lane in range(geometry.lanes))),
            lanes.change.eq(change),
            lanes.product.eq(product),
            lanes.clear.eq(1),
            lanes.row.eq(place.offset),
            lanes.operand.eq(Mux(access.write, access.data, ONE)),
            scalar.target.eq(target),
            scalar.lane.eq(place.lane),
            scalar.read_address.eq(place.offset),
            scalar.write_address.eq(place.offset),
            scalar.shared.eq(access.data),
        ]
        is_weight = access.space == Space.WEIGHTS
        with m.If(access.write):
            m.d.comb += scalar.source.eq(Source.SHARED)
        with m.Elif(~is_weight):
            m.d.comb += scalar.source.eq(Source.MEMORY)
        with m.Else():
            m.d.comb += scalar.source.eq(Source.SUM)

        last = latencies.access
        elapsed = Signal(range(last + 2), init=last + 1)
        with m.If(self.start):
            m.d.sync += elapsed.eq(0)
        with m.Elif(elapsed != last + 1):
            m.d.sync += elapsed.eq(elapsed + 1)
        m.d.sync += self.done.eq(elapsed == last)

        with m.If((elapsed == 0) & is_weight):
            with m.If(access.write):
                m.d.sync += change.eq(Change.STORE)
            with m.Else():
                m.d.sync += product.eq(Product.DOT)
        sum_ready = register(m, place.lane + latencies.sum_delay, "sum_ready")
        with m.If((elapsed == sum_ready) & ~access.write):
            m.d.sync += target.eq(Target.RESULTS)
        for space, written in _WRITE_TARGETS.items():
            with m.If((elapsed == 0) & access.write & (access.space == space)):
                m.d.sync += target.eq(written)
        return m
