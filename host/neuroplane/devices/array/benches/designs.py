"""The designs that `neuroplane testbench` compiles, and the benches that run on each."""

from collections.abc import Callable
from dataclasses import dataclass

from amaranth.lib import wiring

from neuroplane_hdl.core import Core
from neuroplane_hdl.deployed.stream import AxiStreamPorts, StreamCore
from neuroplane_hdl.ecp5 import Ecp5Primitives
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.primitives import Primitives
from neuroplane_hdl.system import SerialSystem
from neuroplane_hdl.wire import BAUD
from neuroplane_sim.benches.parts import Parts
from neuroplane_sim.models import ModelPrimitives
from neuroplane_sim.top import WithMemory

from . import UART_BIT_CYCLES


@dataclass(frozen=True)
class Design:
    make: Callable[[], wiring.Component]
    modules: tuple[str, ...]


def _core(geometry: Geometry, primitives: Primitives) -> Design:
    modules = (f"{__package__}.core",)
    return Design(lambda: WithMemory(Core(geometry, primitives), geometry), modules)


def _behind_a_uart() -> wiring.Component:
    geometry = Geometry(tiles=2, lanes=4)
    return WithMemory(SerialSystem(geometry, ModelPrimitives(), UART_BIT_CYCLES * BAUD), geometry)


def _deployed() -> wiring.Component:
    from .deployed import GEOMETRY, LEARNERS, image_of

    image = image_of(LEARNERS["ensemble"]).words
    return AxiStreamPorts(StreamCore(GEOMETRY, ModelPrimitives(), image))


_PARTS = tuple(f"neuroplane_sim.benches.{name}" for name in ("datapath", "control", "interfaces"))

DESIGNS = {
    "components": Design(Parts, _PARTS),
    "core": _core(Geometry(tiles=1, lanes=8), Ecp5Primitives()),
    "tiles": _core(Geometry(tiles=3, lanes=5), ModelPrimitives()),
    "compact": _core(Geometry(tiles=2, lanes=4, compact=True), ModelPrimitives()),
    "uart": Design(_behind_a_uart, (f"{__package__}.uart",)),
    "deployed": Design(_deployed, (f"{__package__}.deployed",)),
}
