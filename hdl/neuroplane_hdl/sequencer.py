"""The sequencer: it runs the two programs once for each sample, on all tiles in lockstep."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import MAX_STAGES, ONE, WORD_BITS

from .bus import LOADER, data_port
from .fetcher import Fetcher
from .geometry import Geometry
from .instructions import (
    SCALAR_FUNCTION,
    UPDATE_OPERAND,
    WORD,
    Change,
    Product,
    Shared,
    Target,
    lane_instruction,
    lane_operation,
    scalar_instruction,
    scalar_operation,
)
from .issuer import Issuer
from .pipeline import choose, delayed, register
from .primitives import RAM_LATENCY, Primitives
from .samples import BankedRing, CompactRing
from .settings import decode_setting, setting
from .stepper import Stepper
from .tile import broadcast
from .timing import ISSUE_LATENCY, SAMPLE_LATENCY, SHARED_LAG, WRITE_ADDRESS_LAG, Latencies
from .wire import STATUS


class Sequencer(wiring.Component):
    """Does the steps that `settings` asks for while `running`, then raises `finished`.

    `nearest` and `total` come from the array's trees. `winner` holds what a search found.
    """

    def __init__(self, geometry: Geometry, primitives: Primitives) -> None:
        self._geometry, self._primitives = geometry, primitives
        self._latencies = Latencies(geometry)
        self._samples = (CompactRing if geometry.compact else BankedRing)(geometry, primitives)
        self._stepper = Stepper()
        super().__init__(
            {
                "settings": In(LOADER),
                "running": In(1),
                "lane_program": In(LOADER),
                "scalar_program": In(LOADER),
                "schedule": In(LOADER),
                "memory": Out(data_port(geometry)),
                "nearest": In(WORD_BITS),
                "total": In(WORD),
                "winner": Out(WORD_BITS),
                "broadcast": Out(broadcast(geometry)),
                "steps_left": Out(STATUS["steps_left"].width),
                "finished": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, stepper, samples = self._geometry, self._stepper, self._samples
        fetcher, settings = Fetcher(geometry), decode_setting(m, self.settings)
        while_running = ResetInserter(register(m, ~self.running, "idle"))
        m.submodules.fetcher = while_running(fetcher)
        m.submodules.stepper = while_running(stepper)
        m.submodules.samples = while_running(samples)
        wiring.connect(m, fetcher.memory, wiring.flipped(self.memory))
        wiring.connect(m, fetcher.rows, samples.rows)
        m.d.comb += [
            fetcher.settings.eq(settings),
            fetcher.advance.eq(stepper.advance),
            samples.advance.eq(stepper.advance),
            stepper.settings.eq(settings),
            stepper.sample_ready.eq(fetcher.ready),
            self.steps_left.eq(stepper.steps_left),
            self.finished.eq(stepper.finished),
            self.broadcast.dither.eq(stepper.dither),
            self.broadcast.extra_fraction_bits.eq(stepper.extra_fraction_bits),
            self.broadcast.selected_lanes.eq(-1),
        ]

        def engine(name: str, layout: Any, loader: Any) -> Issuer:
            issuer = Issuer(layout, geometry.program_depth, self._primitives)
            m.submodules[f"{name}_issuer"] = issuer
            wiring.connect(m, wiring.flipped(loader), issuer.loader)
            m.d.comb += [issuer.running.eq(self.running), issuer.start.eq(stepper.start)]
            return issuer

        self._drive_lanes(m, engine("lane", lane_instruction(geometry), self.lane_program))
        scalar = engine("scalar", scalar_instruction(geometry), self.scalar_program)
        self._drive_scalar(m, scalar)

        # Until a run learns, it keeps the winner that the host gave it.
        winner = setting(m, settings, "winner")
        taken = scalar.instruction.clear & scalar.first & stepper.learning
        with m.If(delayed(m, taken, "taken", self._latencies.tile)):
            m.d.sync += winner.eq(self.nearest)
        m.d.comb += self.winner.eq(winner)
        return m

    def _drive_lanes(self, m: Module, issuer: Issuer) -> None:
        given, op = issuer.instruction, Signal(lane_operation(self._geometry))
        samples, issued, lag = self._samples, self.broadcast.lanes, self._latencies.product_lag
        is_bias, across = given.bias & issuer.final, given.product == Product.BACK
        m.d.comb += [
            op.clear.eq(given.clear & (issuer.first | across)),
            op.load.eq(issuer.first),
            op.fetch.eq(given.change == Change.MOVE),
            op.row.eq(given.row + issuer.index),
            op.address.eq(given.address + issuer.index),
            samples.column.eq(issuer.index),
            samples.age.eq(choose(given.change, {Change.UPDATE: 1, Change.MOVE: 2})),
        ]
        with m.If(issuer.active):
            m.d.comb += [
                op.change.eq(given.change),
                op.product.eq(given.product),
                op.local.eq(given.local & ~is_bias),
            ]
        first = register(m, op, "lane_op")
        second = delayed(m, first, "lane_issued", ISSUE_LATENCY - 1)
        m.d.comb += issued.eq(second)

        is_bias = delayed(m, is_bias, "is_bias", SAMPLE_LATENCY)
        aged = Mux(is_bias, ONE, samples.aged)
        if self._geometry.compact:
            # The weight reaches the multiplier through the operand's adder.
            operand = Mux(delayed(m, across, "across", SAMPLE_LATENCY), 0, aged)
        else:
            operand = Mux(is_bias, ONE, samples.present)
            m.d.comb += issued.update_operand.eq(register(m, aged, "aged", UPDATE_OPERAND))
            late_address = delayed(m, first.address, "late_address", lag)
            with m.If(delayed(m, first.local & (first.change == Change.NONE), "reads_late", lag)):
                m.d.sync += second.address.eq(late_address)
        m.d.comb += issued.operand.eq(delayed(m, operand, "operand", 1 + lag))

    def _drive_scalar(self, m: Module, issuer: Issuer) -> None:
        given, op = issuer.instruction, Signal(scalar_operation(self._geometry))
        walked = Mux(given.shared == Shared.SAMPLE_WORD, 0, issuer.index)
        m.d.comb += [op[name].eq(given[name]) for name in SCALAR_FUNCTION]
        m.d.comb += [
            op.clear.eq(given.clear & issuer.first),
            op.lane.eq(Mux(given.chained, self._geometry.lanes - 1, issuer.index)),
            op.read_address.eq(given.read_address + issuer.index),
            op.write_address.eq(given.write_address + issuer.index),
            self._samples.scalar_column.eq(given.sample_address + walked),
        ]
        with m.If(~issuer.active):
            m.d.comb += [op.target.eq(Target.NOWHERE), op.step.eq(0)]

        choices = {Shared.SCHEDULE: self._scheduled(m), Shared.WINNER: self.winner}
        if self._geometry.tiles > 1:
            choices[Shared.TOTAL] = self.total
        choice = delayed(m, given.shared, "choice", self._latencies.shared)
        shared = choose(choice, choices, self._samples.scalar_word)[:WORD_BITS]

        issued, delay = delayed(m, op, "scalar_issued", ISSUE_LATENCY), self._primitives.delay
        shared_wait = ISSUE_LATENCY + SHARED_LAG - self._latencies.shared
        m.d.comb += [
            self.broadcast.scalar.eq(issued),
            self.broadcast.scalar.shared.eq(delay(m, shared, "shared", shared_wait)),
            self.broadcast.scalar.write_address.eq(
                delay(m, op.write_address, "write_address", ISSUE_LATENCY + WRITE_ADDRESS_LAG)
            ),
        ]

    def _scheduled(self, m: Module) -> Value:
        """The second of a stage's two words. The first is the rate's logarithm.

        That is read as a step opens, while both programs idle, and before the stage advances. So
        it is the rate of the step before, whose updates this one makes.
        """
        stepper, latency = self._stepper, self._latencies.shared
        m.submodules.schedule = schedule = self._primitives.ram(WORD_BITS, 2 * MAX_STAGES)
        entry = Cat(~stepper.advance, stepper.stage)
        m.d.comb += [
            schedule.address.eq(self.schedule.offset),
            schedule.write_data.eq(self.schedule.data),
            schedule.write.eq(self.schedule.write),
            schedule.read_address.eq(delayed(m, entry, "entry", latency - RAM_LATENCY)),
        ]
        log_rate = Signal.like(self.broadcast.log_rate, reset_less=True)
        with m.If(delayed(m, stepper.advance, "rate_read", latency)):
            m.d.sync += log_rate.eq(Mux(stepper.learning, schedule.read_data, 0))
        m.d.comb += self.broadcast.log_rate.eq(log_rate)
        return schedule.read_data
