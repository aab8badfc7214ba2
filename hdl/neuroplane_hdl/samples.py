"""The ring of samples: the present one, the two before it, and those that are being fetched."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import WORD_BITS

from .geometry import Geometry, bits_for
from .pipeline import delayed, register
from .primitives import RAM_LATENCY, Primitives

_AGES = 3


def rows_ahead(geometry: Geometry) -> int:
    """With room for two, one row's fetch overlaps the next's, and a refresh stalls no step."""
    return 1 if geometry.compact else 2


def row_stream(geometry: Geometry) -> wiring.Signature:
    column = bits_for(geometry.row_words)
    return wiring.Signature(
        {"write": Out(1), "column": Out(column), "last": Out(1), "data": Out(WORD_BITS)}
    )


class SampleRing(wiring.Component):
    """From its reset on, each `advance` makes the next row the present one.

    `aged` is word `column` of the row `age` before that, after SAMPLE_LATENCY. `scalar_word` is
    word `scalar_column` of the present row, after `Latencies.shared`.
    """

    def __init__(self, geometry: Geometry, primitives: Primitives, **members: Any) -> None:
        self._geometry, self._primitives = geometry, primitives
        self._slots = _AGES + rows_ahead(geometry)
        column = bits_for(geometry.row_words)
        super().__init__(
            {
                "rows": In(row_stream(geometry)),
                "advance": In(1),
                "column": In(column),
                "age": In(range(_AGES)),
                "aged": Out(WORD_BITS),
                "scalar_column": In(column),
                "scalar_word": Out(WORD_BITS),
                **members,
            }
        )


class CompactRing(SampleRing):
    """One RAM for each engine. The scalar unit's holds only the present row and the next."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        rows = self.rows
        filling, present = (
            Signal(range(self._slots)),
            Signal(range(self._slots), init=self._slots - 1),
        )
        m.d.sync += filling.eq(filling + (rows.write & rows.last))
        m.d.sync += present.eq(present + self.advance)
        for name, slots, address, word in (
            ("lane", self._slots, Cat(self.column, present - self.age), self.aged),
            ("scalar", 2, Cat(self.scalar_column, present), self.scalar_word),
        ):
            ram = self._primitives.ram(WORD_BITS, slots * self._geometry.row_words)
            m.submodules[f"{name}_samples"] = ram
            m.d.comb += [
                ram.address.eq(Cat(rows.column, filling)),
                ram.write.eq(rows.write),
                ram.write_data.eq(rows.data),
                ram.read_address.eq(register(m, address, f"{name}_address")),
                word.eq(ram.read_data),
            ]
        return m


def _selected(one_hot: Value, words: list[Value]) -> Value:
    chosen = Mux(one_hot[0], words[0], 0)
    for bit, word in zip(one_hot[1:], words[1:], strict=True):
        chosen |= Mux(bit, word, 0)
    return chosen


class BankedRing(SampleRing):
    """One RAM for each row, so the lanes get the `present` row's word beside the aged one."""

    def __init__(self, geometry: Geometry, primitives: Primitives) -> None:
        super().__init__(geometry, primitives, present=Out(WORD_BITS))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        rows, slots, depth = self.rows, self._slots, self._geometry.row_words
        filling, present = Signal(slots, init=1), Signal(slots, init=1 << slots - 1)
        with m.If(rows.write & rows.last):
            m.d.sync += filling.eq(filling.rotate_left(1))
        with m.If(self.advance):
            m.d.sync += present.eq(present.rotate_left(1))

        banks = [self._primitives.dual_port_ram(WORD_BITS, depth) for _ in range(slots)]
        word = register(m, rows.data, "word")
        for index, bank in enumerate(banks):
            m.submodules[f"bank_{index}"] = bank
            # The present row is never written, which leaves its first port to the scalar unit.
            address = Mux(present[index], self.scalar_column, rows.column)
            m.d.comb += [
                bank.address.eq(register(m, address, "address")),
                bank.write.eq(register(m, rows.write & filling[index], "write")),
                bank.write_data.eq(word),
                bank.read_address.eq(self.column),
            ]

        aged = present
        for age in range(1, _AGES):
            aged = Mux(self.age == age, present.rotate_right(age), aged)
        for_lanes, for_scalar = [bank.read_data for bank in banks], [bank.data for bank in banks]
        for name, chosen, latency, words in (
            ("aged", aged, RAM_LATENCY, for_lanes),
            ("present", present, RAM_LATENCY, for_lanes),
            ("scalar_word", present, 1 + RAM_LATENCY, for_scalar),
        ):
            word = _selected(delayed(m, chosen, f"{name}_bank", latency), words)
            m.d.comb += getattr(self, name).eq(register(m, word, f"{name}_chosen"))
        return m
