"""Counts a run's steps, and keeps what changes from one step to the next."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import DITHER_BITS, MAX_EXTRA_FRACTION_BITS, MAX_STAGES
from neuroplane_reference.sampling import KEY_INCREMENT

from .lane import DITHER_WIDTH
from .pipeline import choose, register
from .settings import SETTING_WRITE, setting
from .timing import DITHER_DELAY
from .wire import STATUS

STEP_CYCLE_BITS = 20
# The cycles of a step that pass outside its timer.
_OVERHEAD = 3


class Stepper(wiring.Component):
    """From its reset on, pulses `start` every `step_cycles` cycles while a sample is ready."""

    settings: In(SETTING_WRITE)
    sample_ready: In(1)
    start: Out(1)
    release: Out(1)
    half: Out(1)
    stage: Out(range(MAX_STAGES))
    dither: Out(DITHER_WIDTH)
    steps_left: Out(STATUS["steps_left"].width)
    extra_fraction_bits: Out(range(MAX_EXTRA_FRACTION_BITS + 1))
    finished: Out(1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        settings = self.settings
        steps_left, key = setting(m, settings, "steps"), setting(m, settings, "dither_key")
        step_cycles = setting(m, settings, "step_cycles", STEP_CYCLE_BITS)
        stage, final_stage = (
            setting(m, settings, n, len(self.stage)) for n in ("stage", "last_stage")
        )
        stage_steps, stage_steps_left = (
            setting(m, settings, n) for n in ("stage_steps", "stage_steps_left")
        )
        extra_fraction_bits = setting(
            m, settings, "extra_fraction_bits", len(self.extra_fraction_bits)
        )
        m.d.comb += [
            self.steps_left.eq(steps_left),
            self.stage.eq(stage),
            self.extra_fraction_bits.eq(extra_fraction_bits),
        ]
        timer = Signal(STEP_CYCLE_BITS, reset_less=True)
        # A step is long, so these have settled by the time that it ends.
        no_steps_left = register(m, ~self.steps_left.any(), "no_steps_left")
        stage_ends = register(m, stage_steps_left == 1, "stage_ends")
        last_stage = register(m, self.stage == final_stage, "last_stage")
        timer_ends = register(m, timer == _OVERHEAD + 2, "timer_ends")

        m.d.sync += [self.start.eq(0), self.release.eq(0), timer.eq(timer - 1)]
        with m.FSM():
            with m.State("SETTLE"):
                m.next = "WAIT"
            with m.State("WAIT"):
                m.d.sync += timer.eq(step_cycles)
                with m.If(no_steps_left):
                    m.d.sync += self.finished.eq(1)
                with m.Elif(self.sample_ready):
                    m.d.sync += self.start.eq(1)
                    m.next = "RUN"
            with m.State("RUN"), m.If(timer_ends & ~self.start):
                m.d.sync += self.release.eq(1)
                m.next = "ADVANCE"
            with m.State("ADVANCE"):
                m.d.sync += [
                    steps_left.eq(steps_left - 1),
                    self.half.eq(~self.half),
                    key.eq(key + KEY_INCREMENT),
                    stage_steps_left.eq(stage_steps_left - 1),
                ]
                with m.If(stage_ends & ~last_stage):
                    m.d.sync += [
                        stage.eq(stage + 1),
                        stage_steps_left.eq(stage_steps),
                    ]
                m.next = "SETTLE"

        dithers = {
            extra: Cat(
                Const(0, MAX_EXTRA_FRACTION_BITS - extra), Const(1), key[-DITHER_BITS - extra :]
            )
            for extra in range(MAX_EXTRA_FRACTION_BITS + 1)
        }
        # Steps overlap: the lanes are still updating for one as the next begins.
        wait = Signal(range(DITHER_DELAY + 1))
        m.d.sync += wait.eq(Mux(self.start, DITHER_DELAY, wait - wait.any()))
        with m.If(wait == 1):
            m.d.sync += self.dither.eq(choose(extra_fraction_bits, dithers))
        return m
