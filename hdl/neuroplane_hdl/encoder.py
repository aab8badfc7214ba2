"""Turns an error into a step: the hardware form of golden.power_of_two_step."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import LOG_FRACTION_BITS, STEP_MAX, WORD_BITS

from .geometry import bits_for
from .instructions import LOG_RATE_BITS, WORD
from .pipeline import delayed, register
from .timing import ENCODER_LATENCY

POWER = data.StructLayout({"exponent": bits_for(WORD_BITS), "nonzero": 1})
_GROUP_BITS = 4


def _leading(bits: Value, group: int) -> tuple[Value, Value]:
    """The index of the highest group that is not zero, and that group over the bits below it.

    The lowest LOG_FRACTION_BITS of `bits` belong to no group.
    """
    groups = (len(bits) - LOG_FRACTION_BITS) // group
    windows = [bits[group * n : group * (n + 1) + LOG_FRACTION_BITS] for n in range(groups)]
    index, window = Const(0, bits_for(groups)), windows[0]
    for n, higher in enumerate(windows[1:], 1):
        found = higher[LOG_FRACTION_BITS:].any()
        index, window = Mux(found, n, index), Mux(found, higher, window)
    return index, window


def step_word(negative: Value, power: Any) -> Value:
    exponent = power.exponent
    bits = Cat(Mux(negative, exponent <= n, exponent == n) for n in range(WORD_BITS))
    return Mux(power.nonzero, bits, 0)


class StepEncoder(wiring.Component):
    """Latency: ENCODER_LATENCY, and a cycle less for `negative`. Throughput: one a cycle."""

    error: In(WORD)
    log_rate: In(LOG_RATE_BITS)
    negative: Out(1)
    power: Out(POWER)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # The one's complement comes with the register, which leaves only the carry to add.
        sign = register(m, self.error[-1], "sign")
        flipped = register(m, self.error[:-1] ^ self.error[-1].replicate(WORD_BITS - 1), "flipped")
        magnitude = register(m, flipped + sign, "magnitude")
        m.d.comb += self.negative.eq(delayed(m, sign, "negative", ENCODER_LATENCY - 2))

        group, window = _leading(Cat(Const(0, LOG_FRACTION_BITS), magnitude), _GROUP_BITS)
        group, window = register(m, group, "group"), register(m, window, "window")
        place, top = _leading(window, 1)
        log = register(m, Cat(top[:LOG_FRACTION_BITS], place, group), "log")
        nonzero = delayed(m, top[LOG_FRACTION_BITS], "nonzero", 2)

        biased = register(m, (log + self.log_rate)[LOG_FRACTION_BITS:], "biased")
        exponent, (reaches_one, too_large) = biased[:-2], biased[-2:]
        largest = STEP_MAX.bit_length() - 1 + self.negative
        m.d.sync += [
            self.power.exponent.eq(Mux(too_large | exponent.all(), largest, exponent)),
            self.power.nonzero.eq(nonzero & (reaches_one | too_large)),
        ]
        return m
