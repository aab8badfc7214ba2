"""The `sync` clock and reset of an iCE40 board whose oscillator is on the PLL's own pin."""

from typing import Any

from amaranth.hdl import (
    ClockDomain,
    ClockSignal,
    Elaboratable,
    Instance,
    Module,
    ResetSignal,
    Signal,
)
from amaranth.lib.cdc import FFSynchronizer

_MIN_OSCILLATOR_HZ, _MAX_OSCILLATOR_HZ = 533_000_000, 1_066_000_000
# Block RAM reads zero for about 3 us after configuration.
_SETTLING_SECONDS = 15e-6


def dividers(reference_hz: int, clock_hz: int) -> tuple[int, int]:
    """DIVF and DIVQ, for a phase detector at the reference's own rate."""
    for halvings in range(1, 7):
        multiple, remainder = divmod(clock_hz << halvings, reference_hz)
        if not remainder and _MIN_OSCILLATOR_HZ <= clock_hz << halvings <= _MAX_OSCILLATOR_HZ:
            return multiple - 1, halvings
    raise ValueError(f"the PLL cannot make {clock_hz} Hz from {reference_hz} Hz")


class Ice40Clock(Elaboratable):
    def __init__(self, port: Any, reference_hz: int, clock_hz: int) -> None:
        self._port, self._clock_hz = port, clock_hz
        self._dividers = dividers(reference_hz, clock_hz)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        locked, steady = Signal(), Signal()
        m.submodules.pll = Instance(
            "SB_PLL40_PAD",
            p_FEEDBACK_PATH="SIMPLE",
            p_DIVR=0,
            p_DIVF=self._dividers[0],
            p_DIVQ=self._dividers[1],
            p_FILTER_RANGE=1,
            i_PACKAGEPIN=self._port.io,
            i_RESETB=1,
            i_BYPASS=0,
            o_PLLOUTGLOBAL=ClockSignal(),
            o_LOCK=locked,
        )
        m.domains.power_up = power_up = ClockDomain(reset_less=True, local=True)
        m.submodules.lock = FFSynchronizer(locked, steady, o_domain="power_up")
        waited = Signal(int(_SETTLING_SECONDS * self._clock_hz).bit_length() + 1)
        with m.If(~steady):
            m.d.power_up += waited.eq(0)
        with m.Elif(~waited[-1]):
            m.d.power_up += waited.eq(waited + 1)
        m.d.comb += [power_up.clk.eq(ClockSignal()), ResetSignal().eq(~waited[-1])]
        return m
