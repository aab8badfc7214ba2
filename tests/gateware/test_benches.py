"""Runs the cocotb benches."""

import pytest

from neuroplane_hdl.core import Core
from neuroplane_hdl.ecp5 import Ecp5Primitives
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.system import SerialSystem
from neuroplane_hdl.wire import BAUD
from neuroplane_sim.benches.parts import Parts
from neuroplane_sim.benches.runner import Bench
from neuroplane_sim.models import ModelPrimitives
from neuroplane_sim.top import WithMemory

pytestmark = pytest.mark.usefixtures("verilator")

ARRAYS = {
    "1x8-ecp5": (Geometry(tiles=1, lanes=8), Ecp5Primitives()),
    "3x5": (Geometry(tiles=3, lanes=5), ModelPrimitives()),
    "2x4-compact": (Geometry(tiles=2, lanes=4, compact=True), ModelPrimitives()),
}


def test_components(tmp_path):
    bench = Bench(Parts(), tmp_path)
    modules = (f"neuroplane_sim.benches.{name}" for name in ("datapath", "control", "interfaces"))
    bench.run(",".join(modules))


@pytest.mark.parametrize("array", ARRAYS)
def test_core_equals_the_golden_model(array, tmp_path):
    geometry, primitives = ARRAYS[array]
    Bench(WithMemory(Core(geometry, primitives), geometry), tmp_path).run("core_bench")


def test_training_through_the_uart_pins_with_the_baud_rate_off(tmp_path):
    geometry = Geometry(tiles=2, lanes=4)
    system = SerialSystem(geometry, ModelPrimitives(), clock_hz=8 * BAUD)
    Bench(WithMemory(system, geometry), tmp_path).run("core_bench", "small_network", AT_PINS="1")
