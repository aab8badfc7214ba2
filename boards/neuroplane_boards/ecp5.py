"""Any ECP5 board with SDRAM and a serial port."""

from dataclasses import dataclass
from typing import Any, ClassVar

from amaranth.build import Platform
from amaranth.build.run import BuildPlan
from amaranth.hdl import ClockDomain, Elaboratable, Module
from amaranth.lib import io, wiring

from neuroplane_hdl.ecp5 import Ecp5Primitives
from neuroplane_hdl.sdram import Sdram
from neuroplane_hdl.system import SerialSystem

from .board import ECP5, NEXTPNR_OPTIONS, Board, connect_uart_and_leds, pin
from .ecp5_clock import Ecp5Clock
from .floorplan import TILE, Floorplan

_CLOCK_NET = "clock.power_up_clk"
# One tile is synthesised, and copied afterwards. That is quick, and it stops the tiles' identical
# control registers from merging into chip-wide nets.
# ABC saves area by deepening every path to match the slowest. With its own 300 ps for a wire,
# a carry chain excuses five levels of LUTs.
_BEFORE_SYNTHESIS = f"""\
chtype -set {TILE}0 t:{TILE}? t:{TILE}??
setattr -mod -set keep_hierarchy 1 {TILE}0
scratchpad -set abc9.script +&scorr;&sweep;&dc2;&dch,-f,-r;&if,-W,2000"""


@dataclass(frozen=True)
class Ecp5Board(Board):
    """The platform has a default clock, a `uart`, an `sdram` of 32 MB or more, and three `led`s."""

    platform_class: type[Platform]
    floorplan: Floorplan

    family = ECP5
    has_sdram = True
    leds: ClassVar[tuple[int, int, int]] = (0, 1, 2)
    """Those that show alive, busy and error."""

    def __post_init__(self) -> None:
        geometry, places = self.geometry, len(self.floorplan.tiles)
        if geometry.tiles > places:
            raise ValueError(f"the floorplan has places for {places} tiles, got {geometry.tiles}")

    def connect_others(self, m: Module, platform: Any) -> None:
        """For whatever else on the board needs driving."""

    def plan(self) -> BuildPlan:
        # Asked for the margin too, the router tries its slowest paths again until they have it.
        required = self.family.required_mhz(self.clock_hz)
        plan = self.platform_class().prepare(
            _Top(self),
            emit_src=False,
            debug_verilog=False,
            script_after_read=_BEFORE_SYNTHESIS,
            synth_opts="-nowidelut",
            script_after_synth="script floorplan.ys",
            add_preferences=f'FREQUENCY NET "{_CLOCK_NET}" {required:.2f} MHZ;',
            nextpnr_opts=f"{NEXTPNR_OPTIONS} --placer-heap-timingweight 30 --tmg-ripup",
        )
        plan.add_file("floorplan.ys", self.floorplan.yosys_script(plan.files["top.il"]))
        return plan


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
    def __init__(self, board: Ecp5Board) -> None:
        self._board = board

    def elaborate(self, platform: Any) -> Module:
        m, board = Module(), self._board
        geometry, clock_hz = board.geometry, board.clock_hz
        m.domains.sync = ClockDomain()
        m.submodules.clock = clock = Ecp5Clock(round(platform.default_clk_frequency), clock_hz)
        m.submodules.system = system = SerialSystem(geometry, Ecp5Primitives(), clock_hz)
        m.submodules.memory = memory = Sdram(geometry, clock_hz)
        wiring.connect(m, system.memory, memory.port)
        _connect_sdram(m, platform.request("sdram", dir="-"), memory.pins)
        leds = [platform.request("led", number, dir="-") for number in board.leds]
        connect_uart_and_leds(m, platform, system, leds)
        reference = pin(m, "reference", "i", platform.request(platform.default_clk, dir="-"))
        m.d.comb += clock.reference.eq(reference.i)
        board.connect_others(m, platform)
        return m
