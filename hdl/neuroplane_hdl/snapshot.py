"""Copies the weights to the data memory, where the host can read them while training goes on."""

from typing import Any

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import WORD_BITS

from .bus import ACCESS, LOADER, data_request
from .geometry import Geometry, bits_for
from .pipeline import register
from .settings import decode_setting, setting
from .wire import ARRAY_ADDRESS, SNAPSHOT, Space


class Snapshot(wiring.Component):
    """Copies each lane's rows up to `last_row`, tile by tile and lane by lane.

    Writing `last_row` starts it. Throughput: a word in about 50 cycles.
    """

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        super().__init__(
            {
                "loader": In(LOADER),
                "copying": Out(1),
                "access": Out(ACCESS),
                "read": Out(1),
                "read_done": In(1),
                "word": In(WORD_BITS),
                "request": Out(data_request(geometry)),
                "store": Out(1),
                "store_done": In(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, written = self._geometry, decode_setting(m, self.loader, SNAPSHOT)
        address = setting(m, written, "address", geometry.data_bits, SNAPSHOT)
        last_row = setting(m, written, "last_row", bits_for(geometry.lane_depth), SNAPSHOT)
        row, lane = Signal.like(last_row), Signal(range(geometry.lanes))
        tile, place = Signal(range(geometry.tiles)), ARRAY_ADDRESS(self.access.offset)
        m.d.comb += [
            self.access.space.eq(Space.WEIGHTS),
            place.offset.eq(row),
            place.lane.eq(lane),
            place.tile.eq(tile),
            self.request.address.eq(address),
            self.request.write.eq(1),
            self.request.data.eq(self.word),
        ]
        lane_ends = register(m, row == last_row, "lane_ends")
        tile_ends = register(m, lane_ends & (lane == geometry.lanes - 1), "tile_ends")
        array_ends = register(m, tile_ends & (tile == geometry.tiles - 1), "array_ends")

        m.d.sync += [self.read.eq(0), self.store.eq(self.copying & self.read_done)]
        with m.If(written.strobes[-1]):
            m.d.sync += [self.copying.eq(1), self.read.eq(1), tile.eq(0)]
        with m.If(register(m, self.copying & self.store_done, "stored")):
            m.d.sync += [
                address.eq(address + 1),
                row.eq(row + 1),
                self.copying.eq(~array_ends),
                self.read.eq(~array_ends),
            ]
            with m.If(lane_ends):
                m.d.sync += [row.eq(0), lane.eq(lane + 1)]
            with m.If(tile_ends):
                m.d.sync += [lane.eq(0), tile.eq(tile + 1)]
        return m
