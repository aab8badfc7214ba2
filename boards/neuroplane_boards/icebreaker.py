"""The iCEBreaker: an iCE40 UP5K with a 12 MHz clock and an FT2232H serial port."""

from dataclasses import dataclass
from typing import Any

from amaranth.build.run import BuildPlan
from amaranth.hdl import ClockDomain, Elaboratable, Module
from amaranth.lib import wiring
from amaranth_boards.icebreaker import ICEBreakerPlatform

from neuroplane_hdl.block_memory import BlockMemory
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.ice40 import DEPTHS, SINGLE_PORT_WORDS, Ice40Primitives
from neuroplane_hdl.system import SerialSystem

from .board import ICE40, NEXTPNR_OPTIONS, Board, connect_uart_and_leds
from .ice40_clock import Ice40Clock
from .usb import FT2232H_B

_REFERENCE_HZ = 12_000_000
# The other two single-port RAMs hold the tile's tables.
_DATA_BANKS = 2


class _Top(Elaboratable):
    def __init__(self, board: Board) -> None:
        self._board = board

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, clock_hz, primitives = (
            self._board.geometry,
            self._board.clock_hz,
            Ice40Primitives(),
        )
        m.domains.sync = ClockDomain()
        m.submodules.clock = Ice40Clock(platform.request("clk12", dir="-"), _REFERENCE_HZ, clock_hz)
        m.submodules.system = system = SerialSystem(geometry, primitives, clock_hz)
        m.submodules.memory = memory = BlockMemory(geometry, primitives, _DATA_BANKS)
        wiring.connect(m, system.memory, memory.port)
        # Green and red on the main board; busy is on the part that can be snapped off.
        platform.add_resources(platform.break_off_pmod)
        leds = [
            platform.request(name, n, dir="-")
            for name, n in (("led_g", 0), ("led_g", 1), ("led_r", 0))
        ]
        connect_uart_and_leds(m, platform, system, leds)
        return m


@dataclass(frozen=True)
class IceBreaker(Board):
    family = ICE40
    loader_name = "ice40_generic"
    usb = FT2232H_B
    always_persistent = True

    def plan(self) -> BuildPlan:
        options = f"{NEXTPNR_OPTIONS} --freq {self.clock_hz / 1e6}"
        return ICEBreakerPlatform().prepare(_Top(self), emit_src=False, nextpnr_opts=options)


_GEOMETRY = Geometry(tiles=1, lanes=4, data_words=_DATA_BANKS * SINGLE_PORT_WORDS, **DEPTHS)
BOARDS = [IceBreaker("icebreaker", _GEOMETRY, 33_000_000)]
