"""The core behind a UART: everything on a board but its clock and its data memory."""

from typing import Any

from amaranth.hdl import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .bus import data_port
from .core import Core
from .geometry import Geometry
from .primitives import Primitives
from .uart import Receiver, Transmitter, cycles_per_bit
from .wire import BAUD


class SerialSystem(wiring.Component):
    def __init__(self, geometry: Geometry, primitives: Primitives, clock_hz: int) -> None:
        self._core = Core(geometry, primitives, clock_hz)
        self._bit_cycles = cycles_per_bit(clock_hz, BAUD)
        super().__init__(
            {
                "rx": In(1, init=1),
                "tx": Out(1, init=1),
                "memory": Out(data_port(geometry)),
                "running": Out(1),
                "damaged": Out(1),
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
            self.running.eq(core.running),
            self.damaged.eq(core.damaged),
        ]
        return m
