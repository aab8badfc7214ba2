"""The designs that are simulated, and their Verilog."""

from importlib.resources import files
from typing import Any

from amaranth.hdl import Instance, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from neuroplane_hdl.block_memory import BlockMemory
from neuroplane_hdl.bus import data_port
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.pipeline import register
from neuroplane_hdl.sdram import Sdram
from neuroplane_hdl.verilog import convert

from .ecp5_models import ECP5_MODELS
from .models import ModelPrimitives


def model_text(*names: str) -> str:
    return "".join((files(__package__) / "verilog" / f"{name}.v").read_text() for name in names)


def sdram_period(clock_hz: int) -> int:
    """In picoseconds."""
    return 2 * 10**12 // clock_hz


class ModelledSdram(wiring.Component):
    """The controller, the registers in its pins, and a model of the chip."""

    def __init__(self, geometry: Geometry, clock_hz: int) -> None:
        self._controller, self._clock_hz = Sdram(geometry, clock_hz), clock_hz
        super().__init__({"port": In(data_port(geometry))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.controller = controller = self._controller
        wiring.connect(m, wiring.flipped(self.port), controller.port)
        pins, read = controller.pins, Signal(16)
        we, cas, ras = register(m, pins.command.as_value(), "command")
        m.submodules.chip = Instance(
            "sdram_model",
            p_PERIOD=sdram_period(self._clock_hz),
            i_clk=register(m, pins.clock, "chip_clock"),
            i_ras=ras,
            i_cas=cas,
            i_we=we,
            i_bank=register(m, pins.bank, "bank"),
            i_address=register(m, pins.address, "address"),
            i_dqm=register(m, pins.dqm, "dqm"),
            i_dq_in=register(m, pins.dq_out, "written"),
            i_dq_oe=register(m, pins.dq_oe, "driven"),
            o_dq_out=read,
        )
        m.d.sync += pins.dq_in.eq(read)
        return m


class WithMemory(wiring.Component):
    """A core or a serial system with a data memory attached, and its other ports brought out."""

    def __init__(self, design: Any, geometry: Geometry, memory: Any = None) -> None:
        self._design = design
        self._memory = memory or BlockMemory(geometry, ModelPrimitives())
        members = dict(design.signature.members)
        del members["memory"]
        super().__init__(members)
        for name in members:
            setattr(self, name, getattr(design, name))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.design, m.submodules.memory = self._design, self._memory
        wiring.connect(m, self._design.memory, self._memory.port)
        return m


def to_verilog(design: wiring.Component) -> str:
    """The module `top`, followed by the models of everything that it may instantiate."""
    text = convert(design, "top")
    return text + model_text("model_ram", "sdram_model") + ECP5_MODELS
