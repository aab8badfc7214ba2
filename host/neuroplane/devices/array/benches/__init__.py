"""cocotb benches that drive the whole core with the host's own driver."""

from typing import Any

from cocotb.task import bridge

from neuroplane_sim.benches.drivers import CYCLE_NS, BenchPort, start

from ..driver import ArrayDevice
from ..link import Link

UART_BIT_CYCLES = 8


async def connect(dut: Any) -> ArrayDevice:
    """Starts the clock and resets. Call the device's methods through `cocotb.task.bridge`."""
    if hasattr(dut, "rx"):
        dut.rx.value = 1
        await start(dut)
        # The host's baud rate is 2% off.
        port = BenchPort(dut, round(UART_BIT_CYCLES * CYCLE_NS * 1.02))
    else:
        dut.tx__ready.value = 1
        await start(dut, dut.rx__valid)
        port = BenchPort(dut)
    return await bridge(ArrayDevice)(Link(port, "bench", patience=1e6), "bench")
