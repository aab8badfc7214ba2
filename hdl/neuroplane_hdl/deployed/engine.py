"""The core that both buses share: frames of requests in, and frames of answers out."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import WORD_BITS

from ..array import TileArray
from ..array_port import ArrayPort
from ..bus import LOADER
from ..geometry import Geometry, bits_for
from ..instructions import LOG_RATE_BITS
from ..pipeline import is_any, register
from ..primitives import Primitives
from ..settings import decode_setting
from ..wire import ARRAY_ADDRESS, INSTRUCTION_WORDS, Space
from .answers import Answerer
from .frames import ANSWERS, MODEL_SETTINGS, REQUESTS, Fault, Request
from .loader import Loader
from .rows import RowReceiver
from .runner import Runner


class Engine(wiring.Component):
    """Serves one frame at a time. A row is answered first, and learnt from while that is sent.

    `rate` and `radius` count while a frame's first word is offered. `loaded` says that it holds a
    whole model, and `idle` that it would begin a frame at once.
    """

    requests: In(REQUESTS)
    answers: Out(ANSWERS)
    rate: In(LOG_RATE_BITS)
    radius: In(WORD_BITS)
    loaded: Out(1)
    idle: Out(1)

    def __init__(self, geometry: Geometry, primitives: Primitives) -> None:
        if not geometry.compact:
            raise ValueError("a deployed core has compact lanes")
        self._loader, self._port = Loader(geometry), ArrayPort(geometry)
        self._receiver, self._runner = RowReceiver(geometry), Runner(geometry, primitives)
        self._array = TileArray(geometry, primitives, measuring=True)
        self._answerer = Answerer(geometry, primitives)
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.loader = loader = self._loader
        m.submodules.port = port = self._port
        m.submodules.receiver = receiver = self._receiver
        m.submodules.runner = runner = self._runner
        m.submodules.array = array = self._array
        m.submodules.answerer = answerer = self._answerer
        wiring.connect(m, receiver.rows, runner.rows)
        self._connect_loads(m)

        on_row = Signal()
        issued = Mux(on_row, runner.broadcast, port.broadcast)
        m.d.comb += [
            self.loaded.eq(loader.loaded),
            array.broadcast.eq(register(m, issued, "issued")),
            array.selected_tiles.eq(register(m, Mux(on_row, -1, port.selected_tiles), "selected")),
            array.winner.eq(runner.winner),
            runner.running.eq(runner.busy),
            runner.nearest.eq(array.nearest),
            runner.total.eq(array.total),
            runner.rate.eq(self.rate),
            runner.radius.eq(self.radius),
            runner.step.eq(receiver.accepted),
            answerer.clear.eq(receiver.accepted),
            answerer.start.eq(runner.answered),
            answerer.winner.eq(runner.winner),
            answerer.distance.eq(array.distance),
        ]
        for part in (loader, answerer):
            m.d.comb += [part.result.eq(array.result), part.result_valid.eq(array.result_valid)]
        self._serve(m, on_row)
        return m

    def _connect_loads(self, m: Module) -> None:
        """Every word takes as long as one for the array, whose port ignores the other spaces."""
        loader, port, runner = self._loader, self._port, self._runner
        access, settings = loader.access, LOADER.create()
        m.d.comb += [
            port.access.eq(access),
            port.start.eq(loader.start),
            loader.finished.eq(port.done),
        ]
        place = ARRAY_ADDRESS(access.offset)
        in_program = Cat(place.lane[: bits_for(INSTRUCTION_WORDS)], place.offset)
        for space, load, offset in (
            (Space.SETTINGS, settings, place.offset),
            (Space.LANE_PROGRAM, runner.lane_program, in_program),
            (Space.SCALAR_PROGRAM, runner.scalar_program, in_program),
        ):
            m.d.comb += [load.offset.eq(offset), load.data.eq(access.data)]
            m.d.sync += load.write.eq(loader.start & (access.space == space))
        write = decode_setting(m, settings, MODEL_SETTINGS)
        m.d.comb += [part.settings.eq(write) for part in (self._receiver, runner, self._answerer)]

    def _serve(self, m: Module, on_row: Signal) -> None:
        loader, receiver, runner = self._loader, self._receiver, self._runner
        requests, answers = self.requests, self.answers
        request, fault = Signal(Request, reset_less=True), Signal(Fault, reset_less=True)
        skipping, reporting, ended = Signal(), Signal(), Signal(reset_less=True)

        for part in (loader, receiver):
            m.d.comb += [
                part.words.valid.eq(requests.valid),
                part.words.payload.eq(requests.payload),
            ]
        sources = loader.weights, self._answerer.answers
        m.d.comb += [
            requests.ready.eq(loader.words.ready | receiver.words.ready | skipping),
            receiver.learning.eq(request == Request.LEARN),
            runner.learning.eq(request == Request.LEARN),
            answers.valid.eq(reporting | sources[0].valid | sources[1].valid),
            answers.payload.eq(Mux(on_row, sources[1].payload, sources[0].payload)),
            *(source.ready.eq(answers.ready) for source in sources),
        ]
        with m.If(reporting):
            m.d.comb += [
                answers.payload.data.eq(fault),
                answers.payload.last.eq(1),
                answers.payload.fault.eq(fault != Fault.NONE),
            ]
        with m.If(requests.valid & requests.ready & requests.payload.last):
            m.d.sync += [ended.eq(1), skipping.eq(0)]

        def refuse(why: Any) -> None:
            m.d.sync += fault.eq(why)
            m.next = "SKIP"

        with m.FSM():
            with m.State("IDLE"):
                m.d.comb += [self.idle.eq(1), runner.tune.eq(1)]
                m.d.sync += [
                    request.eq(requests.payload.request),
                    fault.eq(Fault.NONE),
                    ended.eq(0),
                    on_row.eq(0),
                ]
                with m.If(requests.valid):
                    m.next = "CHOOSE"
            with m.State("CHOOSE"):
                with m.If(request == Request.LOAD):
                    m.d.comb += loader.load.eq(1)
                    m.next = "WRITE"
                with m.Elif(~loader.loaded):
                    refuse(Fault.NO_MODEL)
                with m.Elif(is_any(request, Request.PREDICT, Request.LEARN)):
                    m.d.comb += receiver.start.eq(1)
                    m.next = "RECEIVE"
                with m.Elif(request == Request.WRITE_WEIGHTS):
                    m.d.comb += loader.write.eq(1)
                    m.next = "WRITE"
                with m.Elif(request == Request.READ_WEIGHTS):
                    m.next = "SKIP"
                with m.Else():
                    refuse(Fault.UNKNOWN_REQUEST)
            with m.State("RECEIVE"):
                with m.If(receiver.refused):
                    refuse(Fault.WRONG_LENGTH)
                with m.Elif(receiver.accepted):
                    m.d.sync += on_row.eq(1)
                    m.next = "ANSWER"
            with m.State("ANSWER"), m.If(answers.valid & answers.ready & answers.payload.last):
                m.next = "FINISH"
            with m.State("FINISH"), m.If(~runner.busy):
                m.next = "IDLE"
            with m.State("WRITE"), m.If(loader.done):
                m.d.sync += fault.eq(loader.fault)
                m.next = "SKIP"
            with m.State("SKIP"):
                with m.If(~ended & ~skipping):
                    m.d.sync += skipping.eq(1)
                with m.If(ended & (request == Request.READ_WEIGHTS) & (fault == Fault.NONE)):
                    m.d.comb += loader.read.eq(1)
                    m.next = "ANSWER"
                with m.Elif(ended):
                    m.d.sync += reporting.eq(1)
                    m.next = "REPORT"
            with m.State("REPORT"):
                m.d.sync += reporting.eq(~answers.ready)
                with m.If(answers.ready):
                    m.next = "IDLE"
        return m
