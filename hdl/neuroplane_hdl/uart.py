"""An 8N1 UART."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from .framing import ALWAYS_READY_BYTES, BYTES

_FRAME_BITS = 10
_MAX_BAUD_ERROR = 0.01


def cycles_per_bit(clock_hz: int, baud: int) -> int:
    cycles = round(clock_hz / baud)
    if cycles < 6 or abs(clock_hz / cycles / baud - 1) > _MAX_BAUD_ERROR:
        raise ValueError(f"a clock of {clock_hz} Hz cannot make {baud} baud")
    return cycles


class Receiver(wiring.Component):
    """Samples each bit in its middle, and drops a byte whose start or stop bit is wrong."""

    pin: In(1, init=1)
    bytes: Out(ALWAYS_READY_BYTES)

    def __init__(self, bit_cycles: int) -> None:
        self._bit_cycles = bit_cycles
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        level = Signal(init=1)
        m.submodules.synchroniser = FFSynchronizer(self.pin, level, init=1)
        timer, bits_left = Signal(range(self._bit_cycles)), Signal(range(_FRAME_BITS + 1))
        m.d.sync += [self.bytes.valid.eq(0), timer.eq(timer - 1)]
        with m.If(bits_left == 0):
            m.d.sync += timer.eq(self._bit_cycles // 2 - 1)
            with m.If(~level):
                m.d.sync += bits_left.eq(_FRAME_BITS)
        with m.Elif(timer == 0):
            m.d.sync += [timer.eq(self._bit_cycles - 1), bits_left.eq(bits_left - 1)]
            with m.If((bits_left == _FRAME_BITS) & level):
                m.d.sync += bits_left.eq(0)
            with m.Elif(bits_left == 1):
                m.d.sync += self.bytes.valid.eq(level)
            with m.Else():
                m.d.sync += self.bytes.payload.eq(Cat(self.bytes.payload[1:], level))
        return m


class Transmitter(wiring.Component):
    """Throughput: one byte in ten bit times and a cycle."""

    bytes: In(BYTES)
    pin: Out(1, init=1)

    def __init__(self, bit_cycles: int) -> None:
        self._bit_cycles = bit_cycles
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        timer, bits_left = Signal(range(self._bit_cycles)), Signal(range(_FRAME_BITS))
        shifter, busy = Signal(8), Signal()
        m.d.comb += self.bytes.ready.eq(~busy)
        m.d.sync += timer.eq(timer - 1)
        with m.If(~busy):
            m.d.sync += [
                shifter.eq(self.bytes.payload),
                timer.eq(self._bit_cycles - 1),
                bits_left.eq(_FRAME_BITS - 1),
                busy.eq(self.bytes.valid),
                self.pin.eq(~self.bytes.valid),
            ]
        with m.Elif(timer == 0):
            m.d.sync += [
                Cat(self.pin, shifter).eq(Cat(shifter, Const(1))),
                timer.eq(self._bit_cycles - 1),
                bits_left.eq(bits_left - 1),
                busy.eq(bits_left != 0),
            ]
        return m
