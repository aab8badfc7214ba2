"""Benches of the parts that face outwards: frames, the UART and the SDRAM controller."""

from collections import deque
from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import RisingEdge

from neuroplane_hdl import wire
from neuroplane_hdl.sdram import SDRAM_WORDS

from .drivers import CYCLE_NS, cycles, receive_serial, send_serial, start
from .parts import BIT_CYCLES, GEOMETRY, SDRAM_CLOCKS_HZ

_TIMEOUT: dict[str, Any] = {"timeout_time": 500_000 * CYCLE_NS, "timeout_unit": "ns"}


def _messages(random: np.random.Generator, count: int) -> list[bytes]:
    awkward = [wire.END, wire.ESCAPE, wire.ESCAPED_END, wire.ESCAPED_ESCAPE, 0, 255, 7]
    return [bytes(random.choice(awkward, random.integers(1, 20)).tolist()) for _ in range(count)]


@cocotb.test(**_TIMEOUT)
async def framer(dut: Any) -> None:
    random = np.random.default_rng(3)
    await start(dut, dut.framer__message__valid)
    for message in _messages(random, 200):
        waiting, sent = deque(message), bytearray()
        while len(sent) < 2 or sent[-1] != wire.END:
            dut.framer__message__valid.value = bool(waiting)
            dut.framer__message__payload.value = (
                waiting[0] | (len(waiting) == 1) << 8 if waiting else 0
            )
            dut.framer__line__ready.value = ready = random.random() < 0.6
            if ready and dut.framer__line__valid.value:
                sent.append(int(dut.framer__line__payload.value))
            if dut.framer__message__ready.value:
                waiting.popleft()
            await cycles(dut)
        assert sent == wire.frame(message)


@cocotb.test(**_TIMEOUT)
async def deframer(dut: Any) -> None:
    random = np.random.default_rng(4)
    await start(dut, dut.deframer__line__valid)
    for index, message in enumerate(_messages(random, 200)):
        frame, damaged = bytearray(wire.frame(message)), index % 2 == 1
        if damaged:
            del frame[random.integers(1, len(frame) - 1)]
        received, intact = bytearray(), False
        for byte in [*frame, None, None]:
            dut.deframer__line__valid.value = byte is not None
            dut.deframer__line__payload.value = byte or 0
            await cycles(dut)
            if dut.deframer__message__valid.value:
                received.append(int(dut.deframer__message__payload.value))
            intact |= bool(dut.deframer__ended.value and dut.deframer__intact.value and received)
        assert intact != damaged
        assert damaged or received[: -wire.CRC.size] == message


@cocotb.test(**_TIMEOUT)
@cocotb.parametrize(baud_error=[-0.025, 0, 0.025])
async def uart(dut: Any, baud_error: float) -> None:
    bit_ns = round(BIT_CYCLES * CYCLE_NS * (1 + baud_error))
    dut.receiver__pin.value = 1
    await start(dut, dut.transmitter__bytes__valid)
    cocotb.start_soon(send_serial(dut.receiver__pin, bytes(range(256)), bit_ns))
    for byte in range(256):
        await RisingEdge(dut.receiver__bytes__valid)
        await cycles(dut)
        assert dut.receiver__bytes__payload.value == byte

    dut.transmitter__bytes__valid.value = 1
    for byte in range(256):
        dut.transmitter__bytes__payload.value = byte
        assert await receive_serial(dut.transmitter__pin, bit_ns) == byte


@cocotb.test(**_TIMEOUT)
@cocotb.parametrize(name=list(SDRAM_CLOCKS_HZ))
async def sdram(dut: Any, name: str) -> None:
    """Bursts, lone words and pauses all over the chip. The model enforces the timings."""
    random = np.random.default_rng(5)
    valid, ready, payload, answered, answer = (
        getattr(dut, f"{name}__port__{port}")
        for port in (
            "request__valid",
            "request__ready",
            "request__payload",
            "response__valid",
            "response__payload",
        )
    )
    await start(dut, valid)
    starts = [0, SDRAM_WORDS - 700, *(1 << bit for bit in range(8, 24))]
    stored: dict[int, int] = {}
    expected: deque[int] = deque()
    reads = 0

    async def cycle() -> None:
        await cycles(dut)
        if answered.value:
            assert answer.value == expected.popleft()

    for _ in range(500):
        first, write = int(random.choice(starts)), random.random() < 0.5
        for address in range(
            first, first + int(random.choice([1, 2, 9, 40, 600], p=[0.3, 0.2, 0.3, 0.17, 0.03]))
        ):
            word = int(random.integers(1 << 16))
            if write or address not in stored:
                stored[address] = word
                payload.value = address | (1 | word << 1) << GEOMETRY.data_bits
            else:
                expected.append(stored[address])
                payload.value, reads = address, reads + 1
            valid.value = 1
            while not ready.value:
                await cycle()
            await cycle()
        valid.value = 0
        for _ in range(random.choice([0, 1, 2, 30])):
            await cycle()
    for _ in range(60):
        await cycle()
    assert reads > 1000 and not expected
