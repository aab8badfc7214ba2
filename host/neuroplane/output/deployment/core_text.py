"""An exported core as one file of SystemVerilog."""

from amaranth.lib import wiring

from neuroplane_hdl.verilog import convert
from neuroplane_sim.top import model_text

MODULE = "neuroplane_core"


def core_text(core: wiring.Component, family: str) -> str:
    return convert(core, MODULE) + (model_text("model_ram") if family == "generic" else "")
