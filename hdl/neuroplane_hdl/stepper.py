"""Counts a run's steps, and keeps what changes from one step to the next."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import DITHER_BITS, MAX_FINENESS, MAX_STAGES
from neuroplane_reference.sampling import KEY_BITS, KEY_INCREMENT

from .lane import DITHER_WIDTH
from .pipeline import choose, register
from .wire import SETTINGS, STATUS

STEP_CYCLE_BITS = 20
# The cycles of a step that pass outside its timer.
_OVERHEAD = 3


class Stepper(wiring.Component):
    """From its reset on, pulses `start` every `step_cycles` cycles while a sample is ready."""

    settings: In(SETTINGS)
    sample_ready: In(1)
    start: Out(1)
    release: Out(1)
    half: Out(1)
    stage: Out(range(MAX_STAGES))
    dither: Out(DITHER_WIDTH)
    steps_left: Out(STATUS["steps_left"].width)
    stalled: Out(1)
    finished: Out(1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        settings = self.settings
        timer = Signal(STEP_CYCLE_BITS, reset_less=True)
        key = Signal(KEY_BITS, reset_less=True)
        stage_steps_left = Signal.like(settings.stage_steps_left, reset_less=True)
        # A step is long, so these have settled by the time that it ends.
        no_steps_left = register(m, ~self.steps_left.any(), "no_steps_left")
        stage_ends = register(m, stage_steps_left == 1, "stage_ends")
        last_stage = register(m, self.stage == settings.last_stage[: len(self.stage)], "last_stage")
        timer_ends = register(m, timer == _OVERHEAD + 2, "timer_ends")

        m.d.sync += [self.start.eq(0), self.release.eq(0), self.stalled.eq(0), timer.eq(timer - 1)]
        with m.FSM():
            with m.State("LOAD"):
                m.d.sync += [
                    self.steps_left.eq(settings.steps),
                    self.stage.eq(settings.stage),
                    stage_steps_left.eq(settings.stage_steps_left),
                    key.eq(settings.dither_key),
                ]
                m.next = "SETTLE"
            with m.State("SETTLE"):
                m.next = "WAIT"
            with m.State("WAIT"):
                m.d.sync += timer.eq(settings.step_cycles)
                with m.If(no_steps_left):
                    m.d.sync += self.finished.eq(1)
                with m.Elif(self.sample_ready):
                    m.d.sync += self.start.eq(1)
                    m.next = "RUN"
                with m.Else():
                    m.d.sync += self.stalled.eq(1)
            with m.State("RUN"), m.If(timer_ends & ~self.start):
                m.d.sync += self.release.eq(1)
                m.next = "ADVANCE"
            with m.State("ADVANCE"):
                m.d.sync += [
                    self.steps_left.eq(self.steps_left - 1),
                    self.half.eq(~self.half),
                    key.eq(key + KEY_INCREMENT),
                    stage_steps_left.eq(stage_steps_left - 1),
                ]
                with m.If(stage_ends & ~last_stage):
                    m.d.sync += [
                        self.stage.eq(self.stage + 1),
                        stage_steps_left.eq(settings.stage_steps),
                    ]
                m.next = "SETTLE"

        dithers = {
            fineness: Cat(
                Const(0, MAX_FINENESS - fineness), Const(1), key[-DITHER_BITS - fineness :]
            )
            for fineness in range(MAX_FINENESS + 1)
        }
        m.d.sync += self.dither.eq(choose(settings.fineness[:2], dithers))
        return m
