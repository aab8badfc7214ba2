"""The `sync` clock and reset of an ECP5 board."""

from dataclasses import dataclass
from itertools import product
from typing import Any

from amaranth.hdl import ClockDomain, ClockSignal, Instance, Module, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In

_MIN_DETECTOR_HZ = 10_000_000
_MIN_OSCILLATOR_HZ, _MAX_OSCILLATOR_HZ = 400_000_000, 800_000_000
_MAX_DIVIDER = 128


@dataclass(frozen=True)
class Dividers:
    """The oscillator runs at reference / `reference` * `loop`, and the clock at that / `output`."""

    reference: int
    loop: int
    output: int

    @classmethod
    def between(cls, reference_hz: int, clock_hz: int) -> "Dividers":
        """The exact setting whose oscillator is nearest the middle of its range."""
        middle = (_MIN_OSCILLATOR_HZ + _MAX_OSCILLATOR_HZ) // 2
        found = []
        for reference, output in product(
            range(1, reference_hz // _MIN_DETECTOR_HZ + 1), range(1, _MAX_DIVIDER + 1)
        ):
            oscillator = clock_hz * output
            loop, remainder = divmod(oscillator * reference, reference_hz)
            in_range = _MIN_OSCILLATOR_HZ <= oscillator <= _MAX_OSCILLATOR_HZ
            if in_range and not remainder and loop <= _MAX_DIVIDER:
                found.append((abs(oscillator - middle), reference, loop, output))
        if not found:
            raise ValueError(f"the PLL cannot make {clock_hz} Hz from {reference_hz} Hz")
        return cls(*min(found)[1:])


class Ecp5Clock(wiring.Component):
    """Drives the `sync` domain, and holds it in reset until the PLL has locked.

    The loop closes through an output of its own, which keeps the phase detector fast.
    """

    reference: In(1)

    def __init__(self, reference_hz: int, clock_hz: int) -> None:
        self._dividers = Dividers.between(reference_hz, clock_hz)
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        dividers = self._dividers
        feedback, locked = Signal(), Signal()
        m.submodules.pll = Instance(
            "EHXPLLL",
            # The loop filter that Project Trellis's ecppll always sets.
            a_ICP_CURRENT="12",
            a_LPF_RESISTOR="8",
            a_MFG_ENABLE_FILTEROPAMP="1",
            a_MFG_GMCREF_SEL="2",
            p_CLKI_DIV=dividers.reference,
            p_CLKFB_DIV=1,
            p_FEEDBK_PATH="CLKOP",
            p_CLKOP_ENABLE="ENABLED",
            p_CLKOP_DIV=dividers.loop,
            p_CLKOP_CPHASE=dividers.loop - 1,
            p_CLKOS_ENABLE="ENABLED",
            p_CLKOS_DIV=dividers.output,
            p_CLKOS_CPHASE=dividers.output - 1,
            i_CLKI=self.reference,
            i_CLKFB=feedback,
            i_RST=0,
            i_STDBY=0,
            o_CLKOP=feedback,
            o_CLKOS=ClockSignal(),
            o_LOCK=locked,
        )
        # The PLL is in a corner. Plain registers carry its reset across the chip in short hops.
        m.domains.power_up = power_up = ClockDomain(reset_less=True, local=True)
        m.d.comb += power_up.clk.eq(ClockSignal())
        m.submodules.reset = FFSynchronizer(
            ~locked, ResetSignal(), o_domain="power_up", init=1, stages=5
        )
        return m
