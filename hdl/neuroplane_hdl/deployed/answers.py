"""Makes a row's answer of what the array put out."""

from typing import Any

from amaranth.hdl import Array, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import HALF, WORD_BITS

from ..geometry import Geometry, bits_for
from ..instructions import COLUMN_BITS, WORD
from ..pipeline import delayed, register
from ..primitives import RAM_LATENCY, Primitives
from ..scalar import candidate_layout
from ..settings import setting, setting_write
from .frames import ANSWER_BITS, ANSWERS, MODEL_SETTINGS


class Answerer(wiring.Component):
    """Gathers results from `clear` on, and sends the answer after `start`.

    A network's results are the same number of words from each member, and the answer is their
    exact sums. A map's answer is the winner's row and column, its squared distance, and whether
    that passes the limit. Throughput: a word in 4 cycles, and one more for each member.
    """

    def __init__(self, geometry: Geometry, primitives: Primitives) -> None:
        self._results = primitives.ram(WORD_BITS, geometry.transfer_words)
        self._bits = bits_for(geometry.transfer_words)
        super().__init__(
            {
                "settings": In(setting_write(MODEL_SETTINGS)),
                "clear": In(1),
                "result": In(WORD),
                "result_valid": In(1),
                "winner": In(WORD_BITS),
                "distance": In(candidate_layout(geometry)["distance"].width),
                "start": In(1),
                "answers": Out(ANSWERS),
            }
        )

    def _held(self, m: Module, name: str, width: int | None = None) -> Signal:
        return setting(m, self.settings, name, width, MODEL_SETTINGS)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.results = results = self._results
        m.d.comb += [results.write.eq(self.result_valid), results.write_data.eq(self.result)]
        m.d.sync += results.address.eq(Mux(self.clear, 0, results.address + results.write))

        answers, address = self.answers, results.read_address
        count, last_member = (self._held(m, n, self._bits) for n in ("answer_words", "last_member"))
        index = Signal(self._bits, reset_less=True)
        is_map, of_map = self._held(m, "is_map", 1), self._map_words(m)[index[:2]]
        reading, last_read = Signal(), Signal()
        total = Signal.like(answers.payload.data, reset_less=True)
        m.d.comb += answers.payload.data.eq(total)
        m.d.sync += answers.payload.last.eq(register(m, index + 1, "sent", self._bits) == count)
        with m.If(delayed(m, reading, "arriving", RAM_LATENCY)):
            m.d.sync += total.eq(total + results.read_data.as_signed())
        added = delayed(m, last_read, "added", RAM_LATENCY)

        with m.FSM():
            with m.State("IDLE"):
                m.d.sync += index.eq(0)
                with m.If(self.start):
                    m.next = "BEGIN"
            with m.State("BEGIN"):
                m.d.sync += [address.eq(index), total.eq(0)]
                m.next = "READ"
            with m.State("READ"):
                m.d.comb += [reading.eq(~is_map), last_read.eq(address >= last_member)]
                m.d.sync += address.eq(address + count)
                with m.If(last_read):
                    m.next = "ADD"
            with m.State("ADD"):
                with m.If(is_map):
                    m.d.sync += total.eq(of_map)
                with m.If(added):
                    m.d.sync += answers.valid.eq(1)
                    m.next = "OFFER"
            with m.State("OFFER"):
                m.d.sync += answers.valid.eq(~answers.ready)
                with m.If(answers.ready & answers.payload.last):
                    m.next = "IDLE"
                with m.Elif(answers.ready):
                    m.d.sync += index.eq(index + 1)
                    m.next = "BEGIN"
        return m

    def _map_words(self, m: Module) -> Array:
        # Learning goes on to use the search for its own ends, so the distance is kept here.
        exact = register(m, self.distance - HALF, "exact", len(self.distance))
        squared, outlier = Signal(ANSWER_BITS, reset_less=True), Signal(reset_less=True)
        beyond = register(m, exact > self._held(m, "limit", len(exact)), "beyond")
        with m.If(self.start):
            m.d.sync += squared.eq(Mux(exact[ANSWER_BITS:].any(), -1, exact))
        with m.If(register(m, self.start, "started")):
            m.d.sync += outlier.eq(beyond)
        column = self.winner[:COLUMN_BITS] >> self._held(m, "hexagonal", 1)
        return Array([self.winner[COLUMN_BITS:], column, squared, outlier])
