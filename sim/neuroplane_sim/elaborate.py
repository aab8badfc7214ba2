"""Writes the simulator's Verilog. It is a program of its own, so that it can be ended at once.

python -m neuroplane_sim.elaborate FILE GEOMETRY_AS_JSON SDRAM_CLOCK_HZ
"""

import json
import sys
from pathlib import Path

from neuroplane_hdl.core import Core
from neuroplane_hdl.geometry import Geometry

from .models import ModelPrimitives
from .top import ModelledSdram, WithMemory, to_verilog


def simulated_verilog(geometry: Geometry, sdram_clock_hz: int) -> str:
    memory = ModelledSdram(geometry, sdram_clock_hz) if sdram_clock_hz else None
    return to_verilog(WithMemory(Core(geometry, ModelPrimitives()), geometry, memory))


if __name__ == "__main__":
    file, sizes, clock_hz = sys.argv[1:]
    Path(file).write_text(simulated_verilog(Geometry(**json.loads(sizes)), int(clock_hz)))
