"""The ULX3S: an ECP5 with a 25 MHz clock and an FT231X serial port."""

from dataclasses import dataclass
from typing import Any

from amaranth.build import Attrs, Pins, Platform, Resource
from amaranth.build.run import BuildPlan
from amaranth.hdl import ClockDomain, Elaboratable, Module
from amaranth.lib import io, wiring
from amaranth_boards.ulx3s import ULX3S_85F_Platform

from neuroplane_hdl.block_memory import BlockMemory
from neuroplane_hdl.ecp5 import Ecp5Primitives
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.system import SerialSystem

from .ecp5_clock import Ecp5Clock
from .floorplan import LFE5U_85F, Floorplan

_REFERENCE_HZ = 25_000_000

# The ESP32 reboots the board when its gpio0 goes low. That pin is L2 up to revision 3.0 and F1
# from 3.1.6; on the older boards F1 is the ESP32's enable, so it is only ever pulled up.
_ESP32_PINS = [
    Resource("esp32_hold", index, Pins(pin, dir="oe"), Attrs(IO_TYPE="LVCMOS33", PULLMODE="UP"))
    for index, pin in enumerate(("L2", "F1"))
]


class _Top(Elaboratable):
    def __init__(self, board: "Ulx3s") -> None:
        self._board = board

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, clock_hz, primitives = (
            self._board.geometry,
            self._board.clock_hz,
            Ecp5Primitives(),
        )
        m.domains.sync = ClockDomain()
        m.submodules.clock = clock = Ecp5Clock(_REFERENCE_HZ, clock_hz)
        m.submodules.system = system = SerialSystem(geometry, primitives, clock_hz)
        m.submodules.memory = memory = BlockMemory(geometry, primitives)
        wiring.connect(m, system.memory, memory.port)

        def pin(name: str, direction: str, port: Any) -> io.Buffer:
            m.submodules[name] = buffer = io.Buffer(direction, port)
            return buffer

        uart = platform.request("uart", 0, dir="-")
        old_gpio0, new_gpio0 = (platform.request("esp32_hold", n, dir="-") for n in range(2))
        pulled_up = pin("new_gpio0", "o", new_gpio0)
        m.d.comb += [
            clock.reference.eq(pin("reference", "i", platform.request("clk25", dir="-")).i),
            system.rx.eq(pin("rx", "i", uart.rx).i),
            pin("tx", "o", uart.tx).o.eq(system.tx),
            pin("busy", "o", platform.request("led", 1, dir="-")).o.eq(system.running),
            pin("old_gpio0", "o", old_gpio0).o.eq(1),
            pulled_up.o.eq(1),
            pulled_up.oe.eq(0),
        ]
        return m


@dataclass(frozen=True)
class Ulx3s:
    name: str
    platform_class: type[Platform]
    geometry: Geometry
    clock_hz: int
    floorplan: Floorplan

    def plan(self) -> BuildPlan:
        platform = self.platform_class()
        platform.add_resources(_ESP32_PINS)
        plan = platform.prepare(
            _Top(self),
            emit_src=False,
            # Flattened, the tiles' identical control registers would merge into chip-wide nets.
            script_after_read="setattr -mod -set keep_hierarchy 1 *.tile_? *.tile_??\n"
            "script floorplan.ys",
            nextpnr_opts="--report report.json --seed 1",
        )
        plan.add_file("floorplan.ys", self.floorplan.yosys_script(plan.files["top.il"]))
        return plan


ULX3S_85F = Ulx3s(
    name="ulx3s-85f",
    platform_class=ULX3S_85F_Platform,
    geometry=Geometry(tiles=4, data_words=1 << 16),
    clock_hz=120_000_000,
    floorplan=Floorplan(
        LFE5U_85F,
        tiles=[(34, 17), (90, 17), (34, 41), (90, 41)],
        others={
            # The chain of banks runs out along one row and back along the next.
            **{f"bank_{bank}": (53 + 9 * (15 - bank), 82) for bank in range(8, 16)},
            **{f"bank_{bank}": (53 + 9 * bank, 70) for bank in range(8)},
            "sequencer": (62, 46),
            "core": (42, 70),
        },
    ),
)
