"""Clocks, and the host's side of the byte stream and of the UART's pins. Every wait times out."""

from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.task import resume
from cocotb.triggers import FallingEdge, RisingEdge, Timer, with_timeout

from neuroplane_hdl import wire

CYCLE_NS = 100
_REPLY_CYCLES = 2_000_000
_RUN_CYCLES = 50_000_000


async def start(dut: Any, *inputs: Any) -> None:
    """Starts the clock and resets, with `inputs` low. Benches then act on falling edges."""
    for signal in inputs:
        signal.value = 0
    dut.rst.value = 1
    Clock(dut.clk, CYCLE_NS, "ns", impl="gpi").start()
    await cycles(dut, 40)
    dut.rst.value = 0
    await cycles(dut, 2)


async def cycles(dut: Any, count: int = 1) -> None:
    for _ in range(count):
        await FallingEdge(dut.clk)


async def send_serial(pin: Any, data: bytes, bit_ns: int) -> None:
    for byte in data:
        for level in (0, *((byte >> bit) & 1 for bit in range(8)), 1):
            pin.value = level
            await Timer(bit_ns, "ns")


async def receive_serial(pin: Any, bit_ns: int) -> int:
    await FallingEdge(pin)
    await Timer(bit_ns // 2, "ns")
    bits = 0
    for bit in range(9):
        await Timer(bit_ns, "ns")
        bits |= int(pin.value) << bit
    assert bits >> 8, "the stop bit is missing"
    return bits & 0xFF


class BenchPort:
    """Stands in for a pyserial port, for a driver that runs under `cocotb.task.bridge`.

    With `bit_ns` it talks to the UART's pins, and otherwise to the core's byte stream.
    """

    def __init__(self, dut: Any, bit_ns: int | None = None) -> None:
        self._dut, self._bit_ns = dut, bit_ns
        self._waiting = b""

    @property
    def in_waiting(self) -> int:
        return len(self._waiting)

    def write(self, data: bytes) -> None:
        self._waiting += resume(self._exchange)(data)

    def read(self, count: int) -> bytes:
        taken, self._waiting = self._waiting[:count], self._waiting[count:]
        return taken

    def close(self) -> None:
        pass

    async def _exchange(self, request: bytes) -> bytes:
        dut = self._dut
        running = dut.running if self._bit_ns is None else dut.busy
        # Polling from Python would only slow the run down.
        if running.value:
            await with_timeout(FallingEdge(running), _RUN_CYCLES * CYCLE_NS, "ns")
        await cycles(dut, 4)
        reply = cocotb.start_soon(self._reply())
        if self._bit_ns is not None:
            await send_serial(dut.rx, request, self._bit_ns)
        else:
            dut.rx__valid.value = 1
            for byte in request:
                dut.rx__payload.value = byte
                await cycles(dut)
            dut.rx__valid.value = 0
        return bytes(await with_timeout(reply, _REPLY_CYCLES * CYCLE_NS, "ns"))

    async def _reply(self) -> bytearray:
        reply = bytearray()
        while len(reply) < 2 or reply[-1] != wire.END:
            if self._bit_ns is not None:
                reply.append(await receive_serial(self._dut.tx, self._bit_ns))
            else:
                await RisingEdge(self._dut.tx__valid)
                await cycles(self._dut)
                reply.append(int(self._dut.tx__payload.value))
        return reply
