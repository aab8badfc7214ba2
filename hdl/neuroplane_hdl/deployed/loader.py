"""Loads an image into a deployed core, and reads and writes its weights."""

from enum import IntEnum
from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import WORD_BITS

from ..bus import ACCESS
from ..geometry import Geometry, bits_for
from ..instructions import WORD
from ..pipeline import register
from ..wire import Space
from .frames import ANSWERS, REQUESTS, TARGET, Fault, core_signature


class _Field(IntEnum):
    """What an image's next word is."""

    SIGNATURE_LOW = 0
    SIGNATURE_HIGH = 1
    TARGET = 2
    LAST = 3
    WORD = 4


class Loader(wiring.Component):
    """Pulse one of `load`, `write` and `read`. It ends with a pulse of `done`, and its `fault`.

    `access` is steady from before `start` until `finished`. Throughput: a word in 35 cycles.
    """

    load: In(1)
    write: In(1)
    read: In(1)
    words: In(REQUESTS)
    weights: Out(ANSWERS)
    loaded: Out(1)
    done: Out(1)
    fault: Out(Fault)

    access: Out(ACCESS)
    start: Out(1)
    finished: In(1)
    result: In(WORD)
    result_valid: In(1)

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, given = self._geometry, self.words.payload
        bits = max(
            geometry.address_bits, *map(bits_for, (geometry.lane_depth, geometry.program_depth))
        )
        target, word = Signal(TARGET, reset_less=True), Signal(WORD, reset_less=True)
        # After a load, `last` stays as the weights' record left it.
        offset, last = (Signal(bits, name=name, reset_less=True) for name in ("offset", "last"))
        writing, ended = Signal(reset_less=True), Signal(reset_less=True)
        field = Signal(range(len(_Field)), reset_less=True)
        in_weights = register(m, target.space == Space.WEIGHTS, "in_weights")
        run_ends = register(m, offset == last, "run_ends")
        last_lane = register(m, target.lane == geometry.lanes - 1, "last_lane")
        last_tile = register(m, target.tile == geometry.tiles - 1, "last_tile")
        complete = register(m, in_weights & run_ends & last_lane & last_tile, "complete")
        m.d.comb += [
            self.access.offset.eq(offset),
            self.access.as_value()[WORD_BITS : 2 * WORD_BITS].eq(target),
            self.access.write.eq(writing),
            self.access.data.eq(word),
            self.weights.payload.data.eq(word),
            self.weights.payload.last.eq(complete),
        ]
        m.d.sync += [self.start.eq(0), self.done.eq(0)]

        def end(fault: Any) -> None:
            m.d.sync += [self.done.eq(1), self.fault.eq(fault)]
            m.next = "IDLE"

        def take(expected: Any) -> None:
            m.d.sync += [field.eq(expected), self.words.ready.eq(1)]
            m.next = "TAKE"

        high, low = divmod(core_signature(geometry), 1 << WORD_BITS)
        is_low = field == _Field.SIGNATURE_LOW
        foreign = register(m, word.as_unsigned() != Mux(is_low, low, high), "foreign")
        with m.FSM():
            with m.State("IDLE"):
                m.d.sync += [
                    target.eq(TARGET.const({"space": Space.WEIGHTS})),
                    offset.eq(0),
                    writing.eq(~self.read),
                ]
                with m.If(self.load):
                    take(_Field.SIGNATURE_LOW)
                with m.If(self.write):
                    take(_Field.WORD)
                with m.If(self.read):
                    m.next = "START"
            with m.State("TAKE"):
                m.d.sync += [word.eq(given.data), ended.eq(given.last)]
                with m.If(self.words.valid):
                    m.d.sync += self.words.ready.eq(0)
                    m.next = "USE"
            with m.State("USE"):
                with m.If(field == _Field.WORD):
                    m.next = "START"
                with m.Elif(ended):
                    end(Fault.WRONG_LENGTH)
                with m.Elif(field == _Field.TARGET):
                    m.d.sync += [self.loaded.eq(0), target.eq(word), offset.eq(0)]
                    take(_Field.LAST)
                with m.Elif(field == _Field.LAST):
                    m.d.sync += last.eq(word)
                    take(_Field.WORD)
                with m.Else():
                    m.next = "COMPARE"
            with m.State("COMPARE"):
                with m.If(foreign):
                    end(Fault.WRONG_CORE)
                with m.Else():
                    take(Mux(is_low, _Field.SIGNATURE_HIGH, _Field.TARGET))
            with m.State("START"):
                m.d.sync += self.start.eq(1)
                m.next = "AWAIT"
            with m.State("AWAIT"):
                with m.If(self.result_valid & ~writing):
                    m.d.sync += word.eq(self.result)
                with m.If(self.finished & writing):
                    m.next = "WRITTEN"
                with m.Elif(self.finished):
                    m.d.sync += self.weights.valid.eq(1)
                    m.next = "OFFER"
            with m.State("WRITTEN"):
                m.next = "ADVANCE"
                with m.If(ended & complete):
                    m.d.sync += self.loaded.eq(1)
                    end(Fault.NONE)
                with m.Elif(ended | complete):
                    # Half of one model and half of another must never answer.
                    m.d.sync += self.loaded.eq(0)
                    end(Fault.WRONG_LENGTH)
            with m.State("OFFER"):
                m.d.sync += self.weights.valid.eq(~self.weights.ready)
                with m.If(self.weights.ready & complete):
                    end(Fault.NONE)
                with m.Elif(self.weights.ready):
                    m.next = "ADVANCE"
            with m.State("ADVANCE"):
                m.d.sync += offset.eq(offset + 1)
                with m.If(run_ends):
                    m.d.sync += [offset.eq(0), target.lane.eq(target.lane + 1)]
                    with m.If(last_lane):
                        m.d.sync += [target.lane.eq(0), target.tile.eq(target.tile + 1)]
                with m.If(run_ends & ~in_weights):
                    take(_Field.TARGET)
                with m.Elif(writing):
                    take(_Field.WORD)
                with m.Else():
                    m.next = "START"
        return m
