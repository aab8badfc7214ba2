"""Counts a run's steps, and keeps what changes from one step to the next."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import DITHER_BITS, MAX_EXTRA_FRACTION_BITS, MAX_STAGES
from neuroplane_reference.sampling import KEY_INCREMENT

from .instructions import DITHER_WIDTH
from .pipeline import choose, delayed, register
from .settings import SETTING_WRITE, setting
from .timing import START_LATENCY
from .wire import STATUS

STEP_CYCLE_BITS = 20
MOST_FROZEN_STEPS = 2
# The cycles of a step that pass outside its timer.
_OVERHEAD = 3


def dither_word(key: Value, extra_fraction_bits: Value) -> Value:
    dithers = {
        extra: Cat(Const(0, MAX_EXTRA_FRACTION_BITS - extra), Const(1), key[-DITHER_BITS - extra :])
        for extra in range(MAX_EXTRA_FRACTION_BITS + 1)
    }
    return choose(extra_fraction_bits, dithers)


class Stepper(wiring.Component):
    """From its reset on, pulses `start` every `step_cycles` cycles while a sample is ready.

    `advance` pulses with a step's first instruction. `stage` then moves on, and `dither` and
    `learning` take their values for the step.
    """

    settings: In(SETTING_WRITE)
    sample_ready: In(1)
    start: Out(1)
    advance: Out(1)
    learning: Out(1)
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
        frozen = setting(m, settings, "frozen", MOST_FROZEN_STEPS)
        timer = Signal(STEP_CYCLE_BITS, reset_less=True)
        # A step is long, so these have settled by the time that they are used.
        no_steps_left = register(m, ~self.steps_left.any(), "no_steps_left")
        stage_ends = register(m, stage_steps_left == 1, "stage_ends")
        last_stage = register(m, self.stage == final_stage, "last_stage")
        timer_ends = register(m, timer == _OVERHEAD, "timer_ends")

        m.d.sync += [self.start.eq(0), timer.eq(timer - 1)]
        with m.FSM():
            with m.State("WAIT"):
                m.d.sync += timer.eq(step_cycles)
                with m.If(no_steps_left):
                    m.d.sync += self.finished.eq(1)
                with m.Elif(self.sample_ready):
                    m.d.sync += self.start.eq(1)
                    m.next = "RUN"
            with m.State("RUN"), m.If(timer_ends):
                m.next = "WAIT"

        m.d.comb += self.advance.eq(delayed(m, self.start, "starting", START_LATENCY))
        with m.If(self.advance):
            m.d.sync += [
                steps_left.eq(steps_left - 1),
                self.dither.eq(dither_word(key, extra_fraction_bits)),
                key.eq(key + KEY_INCREMENT),
                self.learning.eq(~frozen[0]),
                frozen.eq(frozen >> 1),
                stage_steps_left.eq(stage_steps_left - 1),
            ]
            with m.If(stage_ends & ~last_stage):
                m.d.sync += [stage.eq(stage + 1), stage_steps_left.eq(stage_steps)]
        return m
