"""The core behind a UART: everything on a board but its clock and its data memory."""

from typing import Any

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .bus import data_port
from .core import Core
from .geometry import Geometry
from .primitives import Primitives
from .uart import Receiver, Transmitter, cycles_per_bit
from .wire import BAUD


class SerialSystem(wiring.Component):
    """`alive`, `busy` and `error` are for LEDs; an error is a damaged frame."""

    def __init__(self, geometry: Geometry, primitives: Primitives, clock_hz: int) -> None:
        self._core = Core(geometry, primitives, clock_hz)
        self._bit_cycles = cycles_per_bit(clock_hz, BAUD)
        self._blink_bits = clock_hz.bit_length()
        super().__init__(
            {
                "rx": In(1, init=1),
                "tx": Out(1, init=1),
                "memory": Out(data_port(geometry)),
                "alive": Out(1),
                "busy": Out(1),
                "error": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        m.submodules.receiver = receiver = Receiver(self._bit_cycles)
        m.submodules.transmitter = transmitter = Transmitter(self._bit_cycles)
        wiring.connect(m, receiver.bytes, core.rx)
        wiring.connect(m, core.tx, transmitter.bytes)
        wiring.connect(m, core.memory, wiring.flipped(self.memory))
        m.d.comb += [
            receiver.pin.eq(self.rx),
            self.tx.eq(transmitter.pin),
            self.busy.eq(core.running),
        ]

        # `alive` blinks about once a second, and `error` stays on for a blink or two.
        ticks = Signal(self._blink_bits, reset_less=True)
        m.d.sync += [ticks.eq(ticks + 1), self.alive.eq(ticks[-1])]
        recent_errors = Signal(2)
        with m.If(core.damaged):
            m.d.sync += recent_errors.eq(0b11)
        with m.Elif(self.alive != ticks[-1]):
            m.d.sync += recent_errors.eq(recent_errors >> 1)
        m.d.comb += self.error.eq(recent_errors[0])
        return m
