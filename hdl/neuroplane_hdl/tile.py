"""A tile: a row of lanes that computes a layer in parallel, with its memory and scalar unit."""

from itertools import pairwise
from typing import Any

from amaranth.hdl import Module, Mux, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import MAX_EXTRA_FRACTION_BITS, SUM_BITS, WORD_BITS

from .compact_lane import CompactLane
from .encoder import StepEncoder, step_word
from .fused_lane import FusedLane
from .geometry import Geometry, bits_for
from .instructions import (
    DITHER_WIDTH,
    LOG_RATE_BITS,
    UPDATE_OPERAND,
    WORD,
    Change,
    lane_operation,
    scalar_operation,
)
from .lane import drive_controls
from .pipeline import delayed, register
from .primitives import Primitives
from .scalar import ScalarUnit, candidate_layout
from .timing import OPERAND_LAG, Latencies, ScalarStage


def broadcast(geometry: Geometry) -> data.StructLayout:
    """What every tile receives in every cycle."""
    return data.StructLayout(
        {
            "lanes": lane_operation(geometry),
            "scalar": scalar_operation(geometry),
            "dither": DITHER_WIDTH,
            "log_rate": LOG_RATE_BITS,
            "extra_fraction_bits": bits_for(MAX_EXTRA_FRACTION_BITS + 1),
            "selected_lanes": geometry.lanes,
        }
    )


class Tile(wiring.Component):
    """Lanes form a systolic row: each takes operand and control a cycle after the one before.

    Stage 0 of an operation comes `geometry.wire_cycles` after it is presented. `total` is the
    sum that the scalar unit takes, a cycle after stage COMPETE.
    """

    def __init__(self, geometry: Geometry, primitives: Primitives) -> None:
        self._geometry, self._latencies = geometry, Latencies(geometry)
        lane = CompactLane if geometry.compact else FusedLane
        self._lanes = [lane(geometry, primitives) for _ in range(geometry.lanes)]
        self._scalar, self._encoder = ScalarUnit(geometry, primitives), StepEncoder()
        # One memory, held twice so that both engines can read it while it is written.
        self._for_lanes = primitives.ram(WORD_BITS, geometry.tile_depth)
        self._for_scalar = primitives.ram(WORD_BITS, geometry.tile_depth)
        super().__init__(
            {
                "broadcast": In(broadcast(geometry)),
                "selected": In(1),
                "winner": In(WORD_BITS),
                "result": Out(WORD),
                "nearest": Out(candidate_layout(geometry)),
                "total": Out(signed(SUM_BITS)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.scalar = scalar = self._scalar
        m.submodules.encoder = encoder = self._encoder
        m.submodules.for_lanes = for_lanes = self._for_lanes
        m.submodules.for_scalar = for_scalar = self._for_scalar
        issued = self.broadcast

        def arrived(value: Any, name: str) -> Any:
            return delayed(m, value, name, self._geometry.wire_cycles)

        op, dither = arrived(issued.lanes, "op"), arrived(issued.dither, "dither")
        selected = arrived(Mux(self.selected, issued.selected_lanes, 0), "lane_selected")

        for memory, write in ((for_lanes, scalar.write_lanes), (for_scalar, scalar.write)):
            m.d.comb += [
                memory.address.eq(scalar.write_address),
                memory.write.eq(write),
                memory.write_data.eq(scalar.write_data),
            ]
        fetched = Mux(delayed(m, op.fetch, "fetch", ScalarStage.STORED), for_lanes.read_data, 0)
        sent = delayed(m, scalar.operation.step, "step", ScalarStage.STORED)
        m.d.comb += [
            for_lanes.read_address.eq(op.address),
            for_scalar.read_address.eq(scalar.operation.read_address),
            scalar.operation.eq(arrived(issued.scalar, "scalar_op")),
            scalar.selected.eq(arrived(self.selected, "tile_selected")),
            scalar.winner.eq(arrived(self.winner, "tile_winner")),
            scalar.stored.eq(for_scalar.read_data),
            encoder.error.eq(Mux(sent, for_scalar.read_data, fetched)),
            encoder.log_rate.eq(arrived(issued.log_rate, "log_rate")),
            self.result.eq(scalar.result),
            self.nearest.eq(scalar.nearest),
            self.total.eq(register(m, scalar.total, "partial")),
        ]

        feed = self._feed_compact if self._geometry.compact else self._feed_fused
        operand, error = feed(m, op, arrived(issued.extra_fraction_bits, "extra_fraction_bits"))
        operand, error = register(m, operand, "operand", WORD), register(m, error, "error", WORD)
        lanes = self._lanes
        carried = delayed(m, lanes[-1].sum, "round", self._latencies.ring - len(lanes))
        for index, lane in enumerate(lanes):
            m.submodules[f"lane_{index}"] = lane
            m.d.comb += [
                lane.operand.eq(operand),
                lane.new_error.eq(error),
                lane.dither.eq(dither),
                lane.selected.eq(selected[index]),
                lane.previous_sum.eq(carried),
                scalar.sums[index].eq(lane.sum),
            ]
            operand, carried = lane.next_operand, lane.sum
        drive_controls(m, lanes, op)
        return m

    def _operand(self, m: Module, local: Value, shared: Value, name: str, lag: int = 0) -> Value:
        chosen = delayed(m, local, name, OPERAND_LAG + lag)
        return Mux(chosen, self._for_lanes.read_data.as_signed(), shared)

    def _feed_compact(self, m: Module, op: Any, extra_bits: Value) -> tuple[Value, Value]:
        """The first lane's operand and every lane's error, a cycle before they are due."""
        shift = Mux(delayed(m, op.change == Change.UPDATE, "updating", OPERAND_LAG), extra_bits, 0)
        step = step_word(register(m, self._encoder.negative, "negative"), self._encoder.power)
        return self._operand(m, op.local, op.operand, "local") >> shift, self._scalar.error | step

    def _feed_fused(self, m: Module, op: Any, extra_bits: Value) -> tuple[Value, Value]:
        """The same, and feeds the updates too."""
        update = self._operand(m, op.local, op.update_operand, "local_update")
        update = update[: UPDATE_OPERAND.width].as_signed() >> extra_bits
        m.d.comb += self._lanes[0].update_operand.eq(register(m, update, "update_operand"))
        for lane, following in pairwise(self._lanes):
            m.d.comb += following.update_operand.eq(lane.next_update_operand)
        for lane in self._lanes:
            m.d.comb += lane.new_negative.eq(self._encoder.negative)
            m.d.comb += lane.new_power.eq(self._encoder.power)
        local, lag = op.local & (op.change == Change.NONE), self._latencies.product_lag
        return self._operand(m, local, op.operand, "local", lag), self._scalar.error
