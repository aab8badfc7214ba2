"""The core, through the pins of its UART."""

from typing import Any

import cocotb

from neuroplane_reference.random_jobs import random_network_job

from . import connect
from .core import agree


@cocotb.test()
async def training_with_the_baud_rate_off(dut: Any) -> None:
    await agree(await connect(dut), random_network_job((3, 9, 2), restarts=2, rows=20), 2000)
