"""The small components side by side in one design, so that their benches share one compilation."""

from typing import Any

from amaranth.hdl import ClockDomain, ClockSignal, DomainRenamer, Module
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from neuroplane_hdl.compact_lane import CompactLane
from neuroplane_hdl.ecp5 import Ecp5Primitives
from neuroplane_hdl.encoder import StepEncoder
from neuroplane_hdl.fetcher import Fetcher
from neuroplane_hdl.framing import Deframer, Framer
from neuroplane_hdl.fused_lane import FusedLane
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.instructions import lane_instruction, lane_operation
from neuroplane_hdl.issuer import Issuer
from neuroplane_hdl.lane import Lane, drive_controls
from neuroplane_hdl.scalar import ScalarUnit
from neuroplane_hdl.sdram import SDRAM_WORDS
from neuroplane_hdl.shuffler import Shuffler
from neuroplane_hdl.stepper import Stepper
from neuroplane_hdl.uart import Receiver, Transmitter
from neuroplane_hdl.wire import pack

from ..top import ModelledSdram

GEOMETRY = Geometry(tiles=1, data_words=SDRAM_WORDS)
BIT_CYCLES = 12
SDRAM_CLOCKS_HZ = {"slow_sdram": 100_000_000, "fast_sdram": 150_000_000}


def bits(layout: data.StructLayout, **fields: Any) -> int:
    """The value of a port of this layout. A negative number is taken in two's complement."""
    unsigned = {
        n: v % (1 << layout[n].width) if isinstance(v, int) else v for n, v in fields.items()
    }
    return int.from_bytes(pack(layout, unsigned), "little")


class _LoneLane(wiring.Component):
    """A lane that takes an operation at stage 0 in place of its controls."""

    def __init__(self, lane: Lane) -> None:
        self._lane, members = lane, dict(lane.signature.members)
        del members["control"]
        super().__init__({**members, "operation": In(lane_operation(GEOMETRY))})
        for name in members:
            setattr(self, name, getattr(lane, name))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.lane = self._lane
        drive_controls(m, [self._lane], self.operation)
        return m


class Parts(wiring.Component):
    """A part's port `x` is called `<part>__x`."""

    def __init__(self) -> None:
        primitives = Ecp5Primitives()
        self._parts: dict[str, wiring.Component] = {
            "fused": _LoneLane(FusedLane(GEOMETRY, primitives)),
            "compact": _LoneLane(CompactLane(GEOMETRY, primitives)),
            "encoder": StepEncoder(),
            "scalar": ScalarUnit(GEOMETRY, primitives),
            "issuer": Issuer(lane_instruction(GEOMETRY), GEOMETRY.program_depth, primitives),
            "shuffler": Shuffler(GEOMETRY),
            "fetcher": Fetcher(GEOMETRY),
            "stepper": Stepper(),
            "framer": Framer(),
            "deframer": Deframer(),
            "receiver": Receiver(BIT_CYCLES),
            "transmitter": Transmitter(BIT_CYCLES),
            **{name: ModelledSdram(GEOMETRY, hertz) for name, hertz in SDRAM_CLOCKS_HZ.items()},
        }
        super().__init__({name: Out(part.signature) for name, part in self._parts.items()})
        for name, part in self._parts.items():
            setattr(self, name, part)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # A reset for another part's bench must not stop the refreshes.
        m.domains.steady = steady = ClockDomain(reset_less=True)
        m.d.comb += steady.clk.eq(ClockSignal())
        for name, part in self._parts.items():
            m.submodules[name] = DomainRenamer("steady")(part) if name in SDRAM_CLOCKS_HZ else part
        return m
