"""A controller for 16-bit SDR SDRAM of 32 MB or more, at half the system's clock.

The memory's clock is an output register like any other pin, and rises half-way between changes
of the others. Commands so have a whole system cycle of set-up and of hold, and read data is taken
as the next rising edge leaves. No PLL phase needs tuning to a board. docs/boards.md has the sums.
"""

from math import ceil
from typing import Any

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import data, enum, wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import WORD_BITS

from .bus import data_port
from .geometry import Geometry
from .pipeline import delayed, register

ADDRESS = data.StructLayout({"column": 9, "bank": 2, "row": 13})
SDRAM_WORDS = 1 << ADDRESS.size

# Nanoseconds: the worst of the parts that ULX3S boards are built with.
_POWER_UP, _PRECHARGE, _ACTIVATE, _WRITE_RECOVERY, _ROW_OPEN, _REFRESH = 200_000, 20, 20, 20, 44, 70
# The data sheets ask for 7,800; the rest is for a command that is under way.
_REFRESH_INTERVAL = 7_400
_FIRST_REFRESHES = 8
_CAS_LATENCY = 2
_MODE = _CAS_LATENCY << 4
_ALL_BANKS = 1 << 10
# The pins are at the chip's edge, so each way has one register for the distance.
_HOP = 1
# From a READ's register here: out through its pin, half a memory cycle, the latency, and back.
_READ_CYCLES = _HOP + 1 + 1 + 2 * _CAS_LATENCY + _HOP


class Command(enum.Enum, shape=3):  # type: ignore[call-arg]
    """The bits say which of RAS, CAS and WE are active, from the top."""

    NOP = 0b000
    READ = 0b010
    WRITE = 0b011
    ACTIVATE = 0b100
    PRECHARGE = 0b101
    REFRESH = 0b110
    LOAD_MODE = 0b111


# Each of these goes through one register in its pin, `dq_in` too.
PINS = wiring.Signature(
    {
        "clock": Out(1),
        "command": Out(Command),
        "bank": Out(ADDRESS["bank"].width),
        "address": Out(ADDRESS["row"].width),
        "dqm": Out(1, init=1),
        "dq_out": Out(WORD_BITS),
        "dq_oe": Out(1),
        "dq_in": In(WORD_BITS),
    }
)


class Sdram(wiring.Component):
    """Keeps one row open. Throughput: a word in 2 cycles, and about 12 more to change rows."""

    def __init__(self, geometry: Geometry, clock_hz: int) -> None:
        self._clock_hz = clock_hz
        super().__init__({"port": In(data_port(geometry)), "pins": Out(PINS)})

    def _ticks(self, nanoseconds: float) -> int:
        return ceil(nanoseconds * self._clock_hz / 2e9)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        request, pins = self.port.request, PINS.create(path=("near",))
        for name, member in PINS.members.items():
            near, far = getattr(pins, name), getattr(self.pins, name)
            source, sink = (near, far) if member.flow == Out else (far, near)
            hop = Signal(member.shape, init=member.init, name=f"{name}_hop", reset_less=True)
            m.d.sync += hop.eq(source)
            m.d.comb += sink.eq(hop)
        # Commands change when the clock falls: in the cycle after `tick`.
        tick = pins.clock
        m.d.sync += tick.eq(~tick)

        held, holding = Signal.like(request.payload, reset_less=True), Signal()
        place = Signal(ADDRESS)
        m.d.comb += place.eq(held.address)
        # A change of direction closes the row too, which gives the data bus time to turn round.
        wanted = Cat(place.bank, place.row, held.write)
        opened, is_open = Signal.like(wanted, reset_less=True), Signal()
        pause, free = Signal(self._ticks(_REFRESH)), Signal()
        refreshes_due = Signal(range(_FIRST_REFRESHES + 1), init=_FIRST_REFRESHES)
        timer = Signal(range(self._ticks(_POWER_UP) + 1), init=self._ticks(_POWER_UP))
        expired, must_refresh = (
            register(m, timer == 0, "expired"),
            register(m, refreshes_due != 0, "due"),
        )

        serving = Signal()
        can_serve = holding & is_open & (wanted == opened) & ~pause[0] & ~refreshes_due.any()
        m.d.sync += [
            serving.eq(~tick & can_serve),
            request.ready.eq(~tick & (can_serve | ~holding)),
            free.eq(~tick & ~pause[0]),
        ]
        with m.If(request.ready):
            m.d.sync += [held.eq(request.payload), holding.eq(request.valid)]

        def issue(command: Any, address: Any, nanoseconds: float = 0) -> None:
            waits = max(self._ticks(nanoseconds), 1) - 1
            m.d.sync += [
                pins.command.eq(command),
                pins.address.eq(address),
                pause.eq((1 << waits) - 1),
            ]

        with m.If(tick):
            m.d.sync += [
                pins.command.eq(Command.NOP),
                pins.dq_oe.eq(serving & held.write),
                pins.dq_out.eq(held.data),
                pins.bank.eq(place.bank),
                pause.eq(pause >> 1),
                timer.eq(timer - 1),
            ]
            with m.If(expired):
                m.d.sync += timer.eq(self._ticks(_REFRESH_INTERVAL) - 1)

        with m.FSM() as machine:
            with m.State("POWER_UP"), m.If(tick & expired):
                m.next = "CLOSE"
            with m.State("CLOSE"), m.If(free):
                issue(Command.PRECHARGE, _ALL_BANKS, _PRECHARGE)
                m.next = "CLOSED"
            with m.State("CLOSED"), m.If(free):
                with m.If(must_refresh):
                    issue(Command.REFRESH, 0, _REFRESH)
                    m.d.sync += refreshes_due.eq(refreshes_due - 1)
                with m.Elif(pins.dqm):
                    issue(Command.LOAD_MODE, _MODE, _REFRESH)
                    m.d.sync += [pins.dqm.eq(0), pins.bank.eq(0)]
                with m.Elif(holding):
                    issue(Command.ACTIVATE, place.row, _ACTIVATE)
                    m.d.sync += [opened.eq(wanted), is_open.eq(1)]
                    m.next = "OPEN"
            with m.State("OPEN"):
                with m.If(serving & held.write):
                    issue(Command.WRITE, place.column)
                with m.Elif(serving):
                    issue(Command.READ, place.column)
                with m.Elif(free & (holding | must_refresh)):
                    issue(Command.NOP, 0, max(_WRITE_RECOVERY, _ROW_OPEN - _ACTIVATE))
                    m.d.sync += is_open.eq(0)
                    m.next = "CLOSE"
        with m.If(tick & expired & ~machine.ongoing("POWER_UP") & ~must_refresh):
            m.d.sync += refreshes_due.eq(1)

        reading = register(m, serving & ~held.write, "reading")
        m.d.comb += [
            self.port.response.payload.eq(register(m, pins.dq_in, "word")),
            self.port.response.valid.eq(delayed(m, reading, "returning", _READ_CYCLES + 1)),
        ]
        return m
