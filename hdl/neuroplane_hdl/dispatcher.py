"""Turns the two programs and a sample into the operations that all tiles receive."""

from abc import ABCMeta, abstractmethod
from typing import Any

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import ONE, WORD_BITS

from .bus import LOADER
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
from .primitives import Primitives
from .samples import SampleRing
from .tile import broadcast
from .timing import ISSUE_LATENCY, SAMPLE_LATENCY, SHARED_LAG, WRITE_ADDRESS_LAG, Latencies


class Dispatcher(wiring.Component, metaclass=ABCMeta):
    """A subclass decides where samples come from, and when a step starts.

    `nearest` and `total` come from the array's trees. `winner` holds what a search found.
    """

    def __init__(
        self, geometry: Geometry, primitives: Primitives, samples: SampleRing, **members: Any
    ) -> None:
        self._geometry, self._primitives, self._samples = geometry, primitives, samples
        self._latencies = Latencies(geometry)
        super().__init__(
            {
                "running": In(1),
                "lane_program": In(LOADER),
                "scalar_program": In(LOADER),
                "nearest": In(WORD_BITS),
                "total": In(WORD),
                "winner": Out(WORD_BITS),
                "broadcast": Out(broadcast(geometry)),
                **members,
            }
        )

    @abstractmethod
    def _scheduled(self, m: Module) -> Value:
        """The word that Shared.SCHEDULE stands for."""

    def _issue(self, m: Module, start: Value) -> Value:
        """Runs both programs once for each `start`. Returns a pulse for the end of each search."""
        geometry = self._geometry

        def engine(name: str, layout: Any, loader: Any) -> Issuer:
            issuer = Issuer(layout, geometry.program_depth, self._primitives)
            m.submodules[f"{name}_issuer"] = issuer
            wiring.connect(m, wiring.flipped(loader), issuer.loader)
            m.d.comb += [issuer.running.eq(self.running), issuer.start.eq(start)]
            return issuer

        self._drive_lanes(m, engine("lane", lane_instruction(geometry), self.lane_program))
        scalar = engine("scalar", scalar_instruction(geometry), self.scalar_program)
        self._drive_scalar(m, scalar)
        return scalar.instruction.clear & scalar.first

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
