"""A map learns a pump's normal readings on the chip, and then flags a worn bearing.

    python examples/machine_monitor/pump.py FOLDER

This exports a map that knows only the sensors' ranges, and simulates monitor.sv around it under
cocotb. It needs Verilator and the `test` extra. FOLDER gets all that is built.
"""

import os
import sys
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
import pandas as pd
from cocotb.triggers import FallingEdge
from cocotbext.axi import AxiStreamBus, AxiStreamSource

from neuroplane import Deployment, SelfOrganizingMap
from neuroplane_sim.benches.drivers import start
from neuroplane_sim.benches.runner import Bench

SENSORS = {"speed": (0, 3000), "current": (0, 20), "pressure": (0, 10), "vibration": (0, 12)}
# As many as monitor.sv learns and calibrates with, then healthy ones, then those of a wearing pump.
FIRST_ROWS, HEALTHY_ROWS, WEARING_ROWS = 1250, 500, 300


def readings(wear: np.ndarray, seed: int) -> pd.DataFrame:
    """Simulated. All follow the speed, and a worn pump, at half speed, vibrates more."""
    random = np.random.default_rng(seed)
    speed = np.where(wear > 0, 0.45, 0.3) + random.random(len(wear)) * np.where(wear > 0, 0.1, 0.65)
    shares = np.column_stack([speed, 0.1 + 0.8 * speed**3, 0.9 * speed**2, 0.8 * speed + wear])
    shares += random.normal(0, 0.01, shares.shape)
    return pd.DataFrame(shares * [high for _, high in SENSORS.values()], columns=list(SENSORS))


@cocotb.test(timeout_time=1, timeout_unit="sec")
async def the_monitor_flags_the_wear_and_nothing_else(dut: Any) -> None:
    deployment = Deployment.load(os.environ["CORE"])
    await start(dut, dut.s_axis_tvalid)
    await FallingEdge(dut.clk)
    source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), dut.clk, byte_size=16)

    async def send(table: pd.DataFrame) -> None:
        for row in deployment.rows(table).astype(np.uint16).tolist():
            await source.send(row)
        await source.wait()

    healthy = readings(np.zeros(FIRST_ROWS + HEALTHY_ROWS), seed=1)
    await send(healthy)
    assert dut.watching.value and not dut.alarm.value
    farthest = int(dut.worst_normal.value) ** 0.5 / 4096
    print(f"Normal readings lie within {farthest:.3f} of the map that the core has learnt.")
    print(f"{HEALTHY_ROWS} more healthy readings raise no alarm.")

    wearing = readings(np.linspace(0.001, 0.3, WEARING_ROWS), seed=2)
    for index in range(WEARING_ROWS):
        await send(wearing[index : index + 1])
        if dut.alarm.value:
            break
    assert dut.alarm.value
    vibration, most = wearing["vibration"][index], healthy["vibration"].max()
    print(f"The alarm comes after {index} readings of a wearing bearing, at {vibration:.1f} mm/s.")
    print(f"A healthy pump reaches {most:.1f} mm/s, so a fixed limit would not have caught it.")
    assert vibration < most


def main(folder: Path) -> None:
    low, high = np.array(list(SENSORS.values())).T
    anywhere = np.random.default_rng(0).uniform(low, high, (500, len(SENSORS)))
    blank = SelfOrganizingMap((4, 8), radius=(4, 0.5), epochs=1)
    blank.fit(pd.DataFrame(anywhere, columns=list(SENSORS)))
    core = Deployment.of(blank).write(folder / "core")
    sources = [Path(__file__).with_name("monitor.sv"), core / "neuroplane_core.sv"]
    Bench(sources, folder / "bench", top="monitor").run("pump", CORE=str(core))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
