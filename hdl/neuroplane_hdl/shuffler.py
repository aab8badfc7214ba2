"""On-chip shuffling: the hardware form of neuroplane_reference.shuffle."""

from typing import Any

from amaranth.hdl import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.sampling import (
    KEY_BITS,
    KEY_INCREMENT,
    SHUFFLE_KEY_ROTATION,
    SHUFFLE_ROUNDS,
    SHUFFLE_SPREAD_SHIFT,
    SHUFFLE_XOR_SHIFTS,
)

from .geometry import Geometry
from .pipeline import register
from .settings import SETTING_WRITE, setting


class Shuffler(wiring.Component):
    """Gives the row of each step, epoch after epoch, from its reset on.

    Latency: 20 cycles a candidate, and fewer than two candidates a row on average.
    """

    def __init__(self, geometry: Geometry) -> None:
        self._bits = geometry.data_bits
        super().__init__({"settings": In(SETTING_WRITE), "rows": Out(stream.Signature(self._bits))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        settings, bits = self.settings, self._bits
        mask, counter = (setting(m, settings, f"shuffle_{n}", bits) for n in ("mask", "counter"))
        rows, shuffled = setting(m, settings, "rows", bits + 1), setting(m, settings, "shuffled", 1)
        epoch_key = setting(m, settings, "shuffle_key")
        value, key = Signal(bits, reset_less=True), Signal(KEY_BITS, reset_less=True)
        rounds = Signal(range(SHUFFLE_ROUNDS), reset_less=True)
        is_row = register(m, value < rows, "is_row")
        epoch_ends = register(m, counter == mask, "epoch_ends")
        m.d.comb += self.rows.payload.eq(value)

        with m.FSM():
            with m.State("BEGIN"):
                m.d.sync += [value.eq(counter), key.eq(epoch_key), rounds.eq(0)]
                with m.If(shuffled):
                    m.next = "SPREAD"
                with m.Else():
                    m.next = "COMPARE"
            with m.State("SPREAD"):
                m.d.sync += value.eq((value + (value << SHUFFLE_SPREAD_SHIFT) + key) & mask)
                m.next = "FOLD"
            with m.State("FOLD"):
                near, middle, far = (value >> shift for shift in SHUFFLE_XOR_SHIFTS)
                m.d.sync += [
                    value.eq(value ^ near ^ middle ^ far),
                    key.eq(key.rotate_right(SHUFFLE_KEY_ROTATION)),
                    rounds.eq(rounds + 1),
                ]
                with m.If(rounds == SHUFFLE_ROUNDS - 1):
                    m.next = "COMPARE"
                with m.Else():
                    m.next = "SPREAD"
            with m.State("COMPARE"):
                m.next = "OFFER"
            with m.State("OFFER"):
                m.d.comb += self.rows.valid.eq(is_row)
                with m.If(self.rows.ready | ~is_row):
                    m.next = "COUNT"
            with m.State("COUNT"):
                m.d.sync += counter.eq((counter + 1) & mask)
                with m.If(epoch_ends):
                    m.d.sync += epoch_key.eq(epoch_key + KEY_INCREMENT)
                m.next = "BEGIN"
        return m
