"""A deployed core as a peripheral on a Wishbone B4 classic bus."""

from enum import IntEnum
from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..geometry import Geometry
from ..pipeline import choose, is_any
from ..primitives import Primitives
from .engine import Engine
from .frames import ANSWER_BITS, core_signature


class Register(IntEnum):
    """Word addresses."""

    SIGNATURE = 0
    STATUS = 1
    REQUEST = 2
    RATE = 3
    RADIUS = 4
    WORD = 5
    LAST_WORD = 6
    ANSWER = 7


STATUS = data.StructLayout({"answer": 1, "last": 1, "fault": 1, "loaded": 1, "idle": 1})

WISHBONE = wiring.Signature(
    {
        "adr": Out(range(len(Register))),
        "dat_w": Out(ANSWER_BITS),
        "dat_r": In(ANSWER_BITS),
        "cyc": Out(1),
        "stb": Out(1),
        "we": Out(1),
        "ack": In(1),
    }
)
"""Whole words only, so there is no `sel`."""


class WishboneCore(wiring.Component):
    """Holds no model until one is loaded. `irq` is high while a word of an answer waits.

    An access takes 2 cycles. A write waits until the core has taken the word before it, and a read
    of ANSWER waits for a word that is due. No order of accesses hangs the bus: a new frame drops
    what is left of the last answer, and ANSWER reads as 0 when nothing is due.
    """

    bus: In(WISHBONE)
    irq: Out(1)

    def __init__(self, geometry: Geometry, primitives: Primitives) -> None:
        self._engine, self._signature = Engine(geometry, primitives), core_signature(geometry)
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.engine = engine = self._engine
        bus, requests, answers = self.bus, engine.requests, engine.answers
        asked, due, taken = bus.cyc & bus.stb & ~bus.ack, Signal(), Signal()
        waiting = answers.valid & due & ~requests.valid & ~taken
        status = Signal(STATUS)
        m.d.comb += [
            self.irq.eq(waiting),
            status.answer.eq(waiting),
            status.last.eq(waiting & answers.payload.last),
            status.fault.eq(waiting & answers.payload.fault),
            status.loaded.eq(engine.loaded),
            status.idle.eq(engine.idle & ~requests.valid),
            answers.ready.eq(taken | requests.valid),
        ]
        readable = {
            Register.SIGNATURE: self._signature,
            Register.STATUS: status.as_value(),
            Register.REQUEST: requests.payload.request.as_value(),
            Register.RATE: engine.rate,
            Register.RADIUS: engine.radius,
            Register.ANSWER: Mux(waiting, answers.payload.data, 0),
        }
        m.d.sync += [bus.ack.eq(0), taken.eq(0), bus.dat_r.eq(choose(bus.adr, readable))]
        with m.If(requests.ready):
            m.d.sync += requests.valid.eq(0)

        is_last = bus.adr == Register.LAST_WORD
        with m.If(asked & bus.we & ~requests.valid):
            m.d.sync += bus.ack.eq(1)
            with m.If(is_any(bus.adr, Register.WORD, Register.LAST_WORD)):
                m.d.sync += [
                    requests.payload.data.eq(bus.dat_w),
                    requests.payload.last.eq(is_last),
                    requests.valid.eq(1),
                    due.eq(is_last),
                ]
            for register, held in (
                (Register.REQUEST, requests.payload.request.as_value()),
                (Register.RATE, engine.rate),
                (Register.RADIUS, engine.radius),
            ):
                with m.If(bus.adr == register):
                    m.d.sync += held.eq(bus.dat_w)
        with m.If(asked & ~bus.we):
            with m.If((bus.adr == Register.ANSWER) & due):
                with m.If(waiting):
                    m.d.sync += [bus.ack.eq(1), taken.eq(1), due.eq(~answers.payload.last)]
            with m.Else():
                m.d.sync += bus.ack.eq(1)
        return m


class WishbonePorts(wiring.Component):
    """A Wishbone core under the port names of that bus's specification."""

    def __init__(self, core: WishboneCore) -> None:
        self._core, self._names = core, {}
        members = {"irq": Out(1)}
        for name, member in WISHBONE.flip().members.items():
            self._names[name] = f"wb_{name.split('_')[0]}_{'i' if member.flow == In else 'o'}"
            members[self._names[name]] = member
        super().__init__(members)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        m.d.comb += self.irq.eq(core.irq)
        for name, port in self._names.items():
            inner, outer = getattr(core.bus, name), getattr(self, port)
            m.d.comb += inner.eq(outer) if port.endswith("_i") else outer.eq(inner)
        return m
