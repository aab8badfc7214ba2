"""A deployed model behind two ready/valid streams."""

from typing import Any

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import WORD_BITS, Words

from ..geometry import Geometry
from ..instructions import LOG_RATE_BITS
from ..primitives import Primitives
from .engine import Engine
from .frames import ANSWER_BITS, ANSWERS, REQUESTS, Request
from .rom import ImageRom

_SIDE_PORTS = {"rate": In(LOG_RATE_BITS), "radius": In(WORD_BITS), "loaded": Out(1)}


class StreamCore(wiring.Component):
    """Loads `image` after each reset, and from then on answers every frame of `requests`.

    `rate` and `radius` go with a row's first word, and 0 stands for the model's own. `loaded` is
    high while the core holds a whole model.
    """

    def __init__(self, geometry: Geometry, primitives: Primitives, image: Words) -> None:
        self._engine, self._rom = Engine(geometry, primitives), ImageRom(image)
        super().__init__({"requests": In(REQUESTS), "answers": Out(ANSWERS), **_SIDE_PORTS})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.engine = engine = self._engine
        m.submodules.rom = rom = self._rom
        booted = Signal()
        m.d.comb += [
            engine.rate.eq(self.rate),
            engine.radius.eq(self.radius),
            self.loaded.eq(engine.loaded),
            self.answers.payload.eq(engine.answers.payload),
            self.answers.valid.eq(engine.answers.valid & booted),
            engine.answers.ready.eq(self.answers.ready | ~booted),
        ]
        with m.If(booted):
            wiring.connect(m, wiring.flipped(self.requests), engine.requests)
        with m.Else():
            wiring.connect(m, rom.words, engine.requests)
            m.d.sync += booted.eq(engine.answers.valid)
        return m


class AxiStreamPorts(wiring.Component):
    """A stream core under the port names that AXI-Stream tools look for."""

    def __init__(self, core: StreamCore) -> None:
        self._core = core
        members: dict[str, Any] = {}
        for side, forth, back, data_bits, user_bits in (
            ("s", In, Out, WORD_BITS, Request.as_shape().width),
            ("m", Out, In, ANSWER_BITS, 1),
        ):
            ports = {"data": forth(data_bits), "user": forth(user_bits), "last": forth(1)}
            ports |= {"valid": forth(1), "ready": back(1)}
            members |= {f"{side}_axis_t{name}": port for name, port in ports.items()}
        super().__init__(members | _SIDE_PORTS)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        requests, answers = core.requests, core.answers
        m.d.comb += [
            requests.payload.data.eq(self.s_axis_tdata),
            requests.payload.request.eq(self.s_axis_tuser),
            requests.payload.last.eq(self.s_axis_tlast),
            requests.valid.eq(self.s_axis_tvalid),
            self.s_axis_tready.eq(requests.ready),
            self.m_axis_tdata.eq(answers.payload.data),
            self.m_axis_tuser.eq(answers.payload.fault),
            self.m_axis_tlast.eq(answers.payload.last),
            self.m_axis_tvalid.eq(answers.valid),
            answers.ready.eq(self.m_axis_tready),
            core.rate.eq(self.rate),
            core.radius.eq(self.radius),
            self.loaded.eq(core.loaded),
        ]
        return m
