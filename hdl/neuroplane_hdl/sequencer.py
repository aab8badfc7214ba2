"""The sequencer: it runs the two programs once for each sample, on all tiles in lockstep."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import MAX_STAGES, ONE, WORD_BITS

from .bus import LOADER, data_port
from .fetcher import Fetcher
from .geometry import Geometry, bits_for
from .instructions import (
    COLUMN_BITS,
    ROW_BITS,
    WORD,
    Opcode,
    Shared,
    Target,
    lane_instruction,
    lane_operation,
    scalar_instruction,
    scalar_operation,
)
from .issuer import Issuer
from .pipeline import choose, delayed, register
from .primitives import Primitives, Ram
from .settings import decode_setting
from .stepper import Stepper
from .tile import broadcast
from .timing import ISSUE_LATENCY, SAMPLE_LATENCY, SHARED_LAG, WRITE_ADDRESS_LAG
from .wire import STATUS


def _load(m: Module, ram: Ram, loader: Any) -> None:
    m.d.comb += [
        ram.address.eq(loader.offset),
        ram.write_data.eq(loader.data),
        ram.write.eq(loader.write),
    ]


class Sequencer(wiring.Component):
    """Does the steps that `settings` asks for while `running`, then raises `finished`."""

    def __init__(self, geometry: Geometry, primitives: Primitives) -> None:
        self._geometry, self._primitives = geometry, primitives
        super().__init__(
            {
                "settings": In(LOADER),
                "running": In(1),
                "lane_program": In(LOADER),
                "scalar_program": In(LOADER),
                "schedule": In(LOADER),
                "windows": In(LOADER),
                "memory": Out(data_port(geometry)),
                "winner": In(WORD_BITS),
                "broadcast": Out(broadcast(geometry)),
                "steps_left": Out(STATUS["steps_left"].width),
                "finished": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, primitives = self._geometry, self._primitives
        fetcher, stepper = Fetcher(geometry), Stepper()
        settings = decode_setting(m, self.settings)
        while_running = ResetInserter(register(m, ~self.running, "idle"))
        m.submodules.fetcher = while_running(fetcher)
        m.submodules.stepper = while_running(stepper)
        wiring.connect(m, fetcher.memory, wiring.flipped(self.memory))
        m.d.comb += [
            fetcher.settings.eq(settings),
            fetcher.release.eq(stepper.release),
            stepper.settings.eq(settings),
            stepper.sample_ready.eq(fetcher.ready),
            self.steps_left.eq(stepper.steps_left),
            self.finished.eq(stepper.finished),
            self.broadcast.dither.eq(stepper.dither),
            self.broadcast.extra_fraction_bits.eq(stepper.extra_fraction_bits),
            self.broadcast.selected_lanes.eq(-1),
        ]

        # A small neighbourhood touches few rows of weights: those from its row's window on.
        window_bits = bits_for(max(geometry.lane_depth, geometry.tile_depth))
        m.submodules.windows = windows = primitives.ram(window_bits, 1 << ROW_BITS)
        _load(m, windows, self.windows)
        m.d.comb += windows.read_address.eq(self.winner[COLUMN_BITS:])
        self._window = register(m, windows.read_data, "window")

        def engine(name: str, layout: Any, loader: Any, address: str) -> tuple[Issuer, Any]:
            """An issuer, and the word of the sample that its `address` field walks over."""
            issuer = Issuer(layout, geometry.program_depth, primitives)
            samples = primitives.ram(WORD_BITS, 2 * geometry.row_words)
            m.submodules[f"{name}_issuer"], m.submodules[f"{name}_samples"] = issuer, samples
            wiring.connect(m, wiring.flipped(loader), issuer.loader)
            _load(m, samples, fetcher.samples)
            column = (issuer.instruction[address] + issuer.index)[: bits_for(geometry.row_words)]
            m.d.comb += [
                issuer.running.eq(self.running),
                issuer.start.eq(stepper.start),
                samples.read_address.eq(register(m, Cat(column, stepper.half), f"{name}_column")),
            ]
            return issuer, samples.read_data

        self._drive_lanes(
            m, *engine("lane", lane_instruction(geometry), self.lane_program, "address")
        )
        self._drive_scalar(
            m,
            *engine("scalar", scalar_instruction(geometry), self.scalar_program, "sample_address"),
            stepper.stage,
        )
        return m

    def _issued(self, m: Module, op: Any, address: str, windowed: Any) -> Any:
        """`op` after ISSUE_LATENCY, with the window added to one of its addresses."""
        first = register(m, op, f"{address}_op")
        issued = register(m, first, f"{address}_issued")
        offset = Mux(register(m, windowed, f"{address}_windowed"), self._window, 0)
        m.d.sync += issued[address].eq(first[address] + offset)
        return issued

    def _drive_lanes(self, m: Module, issuer: Issuer, sample: Any) -> None:
        given, op = issuer.instruction, Signal(lane_operation(self._geometry))
        is_bias = given.bias & issuer.final
        across = given.opcode == Opcode.BACK
        m.d.comb += [
            op.clear.eq(given.clear & (issuer.first | across)),
            op.load.eq(issuer.first),
            op.local.eq(given.local & ~is_bias),
            op.row.eq(given.row + issuer.index),
            op.address.eq(given.address + issuer.index),
        ]
        with m.If(issuer.active):
            m.d.comb += op.opcode.eq(given.opcode)
        operand = Mux(
            delayed(m, across, "across", SAMPLE_LATENCY),
            0,
            Mux(delayed(m, is_bias, "is_bias", SAMPLE_LATENCY), ONE, sample),
        )
        m.d.comb += [
            self.broadcast.lanes.eq(self._issued(m, op, "row", given.windowed)),
            self.broadcast.lanes.operand.eq(register(m, operand, "operand", WORD)),
        ]

    def _drive_scalar(self, m: Module, issuer: Issuer, sample: Any, stage: Any) -> None:
        given, op = issuer.instruction, Signal(scalar_operation(self._geometry))
        for name in ("source", "subtract", "factor", "gain", "finish"):
            m.d.comb += op[name].eq(given[name])
        m.d.comb += [
            op.clear.eq(given.clear & issuer.first),
            op.lane.eq(Mux(given.chained, self._geometry.lanes - 1, issuer.index)),
            op.read_address.eq(given.read_address + issuer.index),
            op.write_address.eq(given.write_address + issuer.index),
        ]
        with m.If(issuer.active):
            m.d.comb += op.target.eq(given.target)
        with m.Else():
            m.d.comb += op.target.eq(Target.NOWHERE)

        # A stage is two words, the rate and the inverse squared radius.
        m.submodules.schedule = schedule = self._primitives.ram(WORD_BITS, 2 * MAX_STAGES)
        _load(m, schedule, self.schedule)
        entry = Cat(given.shared == Shared.INVERSE_SQUARED_RADIUS, stage)
        m.d.comb += schedule.read_address.eq(register(m, entry, "entry"))
        shared = choose(
            delayed(m, given.shared, "choice", SAMPLE_LATENCY),
            {Shared.SAMPLE: sample, Shared.WINNER: self.winner},
            schedule.read_data,
        )

        issued = self._issued(m, op, "read_address", given.windowed)
        shared_wait = ISSUE_LATENCY + SHARED_LAG - SAMPLE_LATENCY
        m.d.comb += [
            self.broadcast.scalar.eq(issued),
            self.broadcast.scalar.shared.eq(
                self._primitives.delay(m, shared[:WORD_BITS], "shared", shared_wait)
            ),
            self.broadcast.scalar.write_address.eq(
                self._primitives.delay(m, issued.write_address, "write_address", WRITE_ADDRESS_LAG)
            ),
        ]
