"""The ULX3S: an ECP5 with a 25 MHz clock, SDRAM and an FT231X serial port."""

from dataclasses import dataclass
from itertools import product
from typing import Any

from amaranth.build import Attrs, Pins, Platform, Resource
from amaranth.build.run import BuildPlan
from amaranth.hdl import ClockDomain, Elaboratable, Module
from amaranth.lib import io, wiring
from amaranth_boards import ulx3s

from neuroplane_hdl.ecp5 import Ecp5Primitives
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.sdram import SDRAM_WORDS, Sdram
from neuroplane_hdl.system import SerialSystem

from .board import ECP5, NEXTPNR_OPTIONS, Board, connect_uart_and_leds, pin
from .ecp5_clock import Ecp5Clock
from .floorplan import LFE5U_25F, LFE5U_45F, LFE5U_85F, Floorplan
from .usb import FT231X

_REFERENCE_HZ = 25_000_000

# The ESP32 reboots the board when its gpio0 goes low. That pin is L2 up to revision 3.0 and F1
# from 3.1.6; on the older boards F1 is the ESP32's enable, so it is only ever pulled up.
_ESP32_PINS = [
    Resource("esp32_hold", index, Pins(name, dir="oe"), Attrs(IO_TYPE="LVCMOS33", PULLMODE="UP"))
    for index, name in enumerate(("L2", "F1"))
]


def _connect_sdram(m: Module, ports: Any, pins: Any) -> None:
    """Through the registers in the pins, whose timing does not depend on placement."""
    write, column, row = pins.command.as_value()
    outputs = {
        **{"clk": pins.clock, "clk_en": 1, "cs": 1, "ras": row, "cas": column, "we": write},
        **{"ba": pins.bank, "a": pins.address, "dqm": pins.dqm.replicate(2)},
    }
    for name, value in outputs.items():
        m.submodules[f"sdram_{name}"] = buffer = io.FFBuffer("o", getattr(ports, name))
        m.d.comb += buffer.o.eq(value)
    m.submodules.sdram_dq = dq = io.FFBuffer("io", ports.dq)
    m.d.comb += [dq.o.eq(pins.dq_out), dq.oe.eq(pins.dq_oe), pins.dq_in.eq(dq.i)]


class _Top(Elaboratable):
    def __init__(self, board: Board) -> None:
        self._board = board

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, clock_hz = self._board.geometry, self._board.clock_hz
        m.domains.sync = ClockDomain()
        m.submodules.clock = clock = Ecp5Clock(_REFERENCE_HZ, clock_hz)
        m.submodules.system = system = SerialSystem(geometry, Ecp5Primitives(), clock_hz)
        m.submodules.memory = memory = Sdram(geometry, clock_hz)
        wiring.connect(m, system.memory, memory.port)
        _connect_sdram(m, platform.request("sdram", dir="-"), memory.pins)
        # Green, orange and red.
        connect_uart_and_leds(
            m, platform, system, [platform.request("led", n, dir="-") for n in (2, 1, 0)]
        )
        m.d.comb += clock.reference.eq(
            pin(m, "reference", "i", platform.request("clk25", dir="-")).i
        )
        for index, driven in enumerate((True, False)):
            hold = pin(m, f"esp32_{index}", "o", platform.request("esp32_hold", index, dir="-"))
            m.d.comb += [hold.o.eq(1), hold.oe.eq(driven)]
        return m


@dataclass(frozen=True)
class Ulx3s(Board):
    platform_class: type[Platform]
    floorplan: Floorplan

    family = ECP5
    loader_name = "ulx3s"
    usb = FT231X
    bootloader_bytes = 0x200000
    has_sdram = True

    def plan(self) -> BuildPlan:
        platform = self.platform_class()
        platform.add_resources(_ESP32_PINS)
        # Flattened, the tiles' identical control registers would merge into chip-wide nets.
        keep_tiles = "setattr -mod -set keep_hierarchy 1 *.tile_? *.tile_??"
        plan = platform.prepare(
            _Top(self),
            emit_src=False,
            debug_verilog=False,
            script_after_read=f"{keep_tiles}\nscript floorplan.ys",
            synth_opts="-nowidelut",
            nextpnr_opts=f"{NEXTPNR_OPTIONS} --placer-heap-timingweight 30",
        )
        plan.add_file("floorplan.ys", self.floorplan.yosys_script(plan.files["top.il"]))
        return plan


def _board(size: str, megahertz: int, floorplan: Floorplan) -> Ulx3s:
    geometry = Geometry(tiles=len(floorplan.tiles), data_words=SDRAM_WORDS)
    platform_class = getattr(ulx3s, f"ULX3S_{size}F_Platform")
    return Ulx3s(f"ulx3s-{size}f", geometry, megahertz * 1_000_000, platform_class, floorplan)


_FOUR_BY_FOUR = [(x, y) for y, x in product((14, 36, 56, 76), (16, 43, 82, 109))]
_SEVEN = [(17, 16), (45, 16), (72, 16), (17, 40), (72, 40), (17, 54), (72, 54)]

# Block RAM sets each size: 12 for a tile and 16 besides. The 12F keeps to its data sheet's 32.
BOARDS = [
    _board("12", 130, Floorplan(LFE5U_25F, [(22, 19)], {"sequencer": (30, 37), "": (50, 37)})),
    _board(
        "25",
        130,
        Floorplan(LFE5U_25F, [(17, 19), (53, 19), (17, 30)], {"sequencer": (46, 37), "": (62, 37)}),
    ),
    _board("45", 125, Floorplan(LFE5U_45F, _SEVEN, {"sequencer": (45, 34), "": (45, 58)})),
    _board("85", 110, Floorplan(LFE5U_85F, _FOUR_BY_FOUR, {"sequencer": (62, 46), "": (62, 70)})),
]
