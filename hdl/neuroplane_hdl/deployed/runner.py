"""Runs a deployed model's programs for one row."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import WORD_BITS
from neuroplane_reference.sampling import KEY_INCREMENT

from ..dispatcher import Dispatcher
from ..geometry import Geometry
from ..instructions import LOG_RATE_BITS
from ..pipeline import delayed, register
from ..primitives import Primitives
from ..samples import row_stream
from ..settings import setting, setting_write
from ..stepper import STEP_CYCLE_BITS, dither_word
from .frames import MODEL_SETTINGS
from .rows import OneRow


class Runner(Dispatcher):
    """The programs answer first and then learn, so a row that is only predicted cuts them short.

    `step` begins a row, `answered` pulses when its results are in, and `busy` lasts to the end.
    `rate` and `radius` are taken on `tune`, and 0 stands for the model's own.
    """

    def __init__(self, geometry: Geometry, primitives: Primitives) -> None:
        self._radius = Signal(WORD_BITS, reset_less=True)
        super().__init__(
            geometry,
            primitives,
            OneRow(geometry, primitives),
            settings=In(setting_write(MODEL_SETTINGS)),
            rows=In(row_stream(geometry)),
            tune=In(1),
            rate=In(LOG_RATE_BITS),
            radius=In(WORD_BITS),
            step=In(1),
            learning=In(1),
            answered=Out(1),
            busy=Out(1),
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.samples = self._samples
        wiring.connect(m, wiring.flipped(self.rows), self._samples.rows)
        issued = self.broadcast

        def held(name: str, width: int | None = None) -> Signal:
            return setting(m, self.settings, name, width, MODEL_SETTINGS)

        for used, given, name in (
            (log_rate := Signal(LOG_RATE_BITS, reset_less=True), self.rate, "log_rate"),
            (self._radius, self.radius, "inverse_squared_radius"),
        ):
            own = held(name, len(used))
            with m.If(self.tune):
                m.d.sync += used.eq(Mux(given.any(), given, own))

        key, extra_bits = (
            held("dither_key"),
            held("extra_fraction_bits", len(issued.extra_fraction_bits)),
        )
        m.d.comb += [
            issued.log_rate.eq(log_rate),
            issued.dither.eq(dither_word(key, extra_bits)),
            issued.extra_fraction_bits.eq(extra_bits),
            issued.selected_lanes.eq(-1),
        ]

        to_answer, to_learn = (held(f"{n}_cycles", STEP_CYCLE_BITS) for n in ("answer", "learn"))
        timer = Signal(STEP_CYCLE_BITS, reset_less=True)
        ends = register(m, timer == 2, "timer_ends")
        m.d.sync += [timer.eq(timer - 1), self.answered.eq(0)]
        with m.FSM() as fsm:
            with m.State("IDLE"):
                m.d.sync += timer.eq(to_answer)
                with m.If(self.step):
                    m.next = "ANSWER"
            with m.State("ANSWER"), m.If(ends):
                m.d.sync += [timer.eq(to_learn), self.answered.eq(1)]
                with m.If(self.learning):
                    m.next = "LEARN"
                with m.Else():
                    m.next = "IDLE"
            with m.State("LEARN"), m.If(ends):
                m.d.sync += key.eq(key + KEY_INCREMENT)
                m.next = "IDLE"
        m.d.comb += self.busy.eq(~fsm.ongoing("IDLE"))

        searched = self._issue(m, register(m, self.step, "start"))
        with m.If(delayed(m, searched, "searched", self._latencies.tile)):
            m.d.sync += self.winner.eq(self.nearest)
        return m

    def _scheduled(self, m: Module) -> Value:
        return self._radius
