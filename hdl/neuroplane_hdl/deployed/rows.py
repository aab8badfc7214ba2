"""A row's way in: it is counted, clipped and held for the two programs."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import FRACTION_BITS, MAP_MAX, WORD_BITS

from ..geometry import Geometry, bits_for
from ..instructions import WORD
from ..pipeline import delayed, register
from ..primitives import RAM_LATENCY
from ..samples import SampleRing, row_stream
from ..settings import setting, setting_write
from .frames import MODEL_SETTINGS, REQUESTS

_MOVE_AGE = 2


class RowReceiver(wiring.Component):
    """Takes a frame after `start`, and then pulses `accepted` or, for a wrong length, `refused`.

    A row to predict may carry its targets too. Throughput: one word a cycle.
    """

    def __init__(self, geometry: Geometry) -> None:
        self._bits = bits_for(geometry.row_words)
        super().__init__(
            {
                "settings": In(setting_write(MODEL_SETTINGS)),
                "start": In(1),
                "learning": In(1),
                "words": In(REQUESTS),
                "rows": Out(row_stream(geometry)),
                "accepted": Out(1),
                "refused": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()

        def held(name: str, width: int) -> Signal:
            return setting(m, self.settings, name, width, MODEL_SETTINGS)

        words, column, is_input = self.words, Signal(self._bits, reset_less=True), Signal()
        taken = words.valid & words.ready
        inputs_end, row_ends = (column == held(n, self._bits) for n in ("last_input", "last_word"))
        whole = words.payload.last & (row_ends | inputs_end & ~self.learning)
        m.d.sync += [self.accepted.eq(0), self.refused.eq(0)]
        with m.If(self.start):
            m.d.sync += [words.ready.eq(1), column.eq(0), is_input.eq(1)]
        with m.Elif(taken):
            m.d.sync += [column.eq(column + 1), is_input.eq(is_input & ~inputs_end)]
            with m.If(words.payload.last | row_ends):
                m.d.sync += [words.ready.eq(0), self.accepted.eq(whole), self.refused.eq(~whole)]

        # Clipped as `predict` clips them, so that no input can make an update wrap.
        low, high = (held(f"{end}_input", WORD_BITS).as_signed() for end in ("lowest", "highest"))
        word = register(m, words.payload.data, "word", WORD)
        clipping = register(m, is_input, "clipping")
        below = register(m, clipping & (word < low), "below")
        above = register(m, clipping & (word > high), "above")
        clipped = Mux(below, low, Mux(above, high, register(m, word, "compared")))
        # Compact lanes add a map's row to its weights, where they should subtract it.
        negated = held("is_map", 1)
        flipped = register(m, clipped ^ negated.replicate(WORD_BITS), "flipped", WORD_BITS)
        m.d.comb += [
            self.rows.data.eq(flipped + negated),
            self.rows.column.eq(delayed(m, column, "column", 3)),
            self.rows.write.eq(delayed(m, taken, "taken", 3)),
        ]
        return m


class OneRow(SampleRing):
    """The row at hand serves every age. A move reads it clipped to the range of a map's weights."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        read = {}
        for name, column in (("lane", self.column), ("scalar", self.scalar_column)):
            ram = self._primitives.ram(WORD_BITS, self._geometry.row_words)
            m.submodules[f"{name}_row"] = ram
            m.d.comb += [
                ram.address.eq(self.rows.column),
                ram.write.eq(self.rows.write),
                ram.write_data.eq(self.rows.data),
                ram.read_address.eq(
                    column if name == "lane" else register(m, column, "scalar_address")
                ),
            ]
            read[name] = ram.read_data
        word = read["lane"]
        inside = Mux(word[-1], Mux(word[FRACTION_BITS:].all(), word, -MAP_MAX), 0)
        moving = delayed(m, self.age == _MOVE_AGE, "moving", RAM_LATENCY)
        m.d.comb += [
            self.aged.eq(register(m, Mux(moving, inside, word), "operand", WORD_BITS)),
            self.scalar_word.eq(read["scalar"]),
        ]
        return m
