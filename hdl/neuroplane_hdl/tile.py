"""A tile: a row of lanes that computes a layer in parallel, with its memory and scalar unit."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import MAX_EXTRA_FRACTION_BITS, WORD_BITS

from .geometry import Geometry, bits_for
from .instructions import WORD, Opcode, lane_operation, scalar_operation
from .lane import CONTROL_STAGES, DITHER_WIDTH, Lane, Multiplicand, lane_control
from .pipeline import choose, delayed, delays, is_any
from .primitives import Primitives
from .scalar import ScalarUnit, candidate_layout
from .timing import OPERAND_LAG, LaneStage


def broadcast(geometry: Geometry) -> data.StructLayout:
    """What every tile receives in every cycle."""
    return data.StructLayout(
        {
            "lanes": lane_operation(geometry),
            "scalar": scalar_operation(geometry),
            "dither": DITHER_WIDTH,
            "extra_fraction_bits": bits_for(MAX_EXTRA_FRACTION_BITS + 1),
            "selected_lanes": geometry.lanes,
        }
    )


class Tile(wiring.Component):
    """Lanes form a systolic row: each takes operand and control a cycle after the one before.

    Stage 0 of an operation comes `geometry.wire_cycles` after it is presented.
    """

    def __init__(self, geometry: Geometry, primitives: Primitives) -> None:
        self._geometry = geometry
        self._lanes = [Lane(geometry, primitives) for _ in range(geometry.lanes)]
        self._scalar = ScalarUnit(geometry, primitives)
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
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.scalar = scalar = self._scalar
        m.submodules.for_lanes = for_lanes = self._for_lanes
        m.submodules.for_scalar = for_scalar = self._for_scalar
        issued = self.broadcast

        def arrived(value: Any, name: str) -> Any:
            return delayed(m, value, name, self._geometry.wire_cycles)

        op, dither = arrived(issued.lanes, "op"), arrived(issued.dither, "dither")
        extra_fraction_bits = arrived(issued.extra_fraction_bits, "extra_fraction_bits")
        selected = arrived(Mux(self.selected, issued.selected_lanes, 0), "lane_selected")

        for memory in (for_lanes, for_scalar):
            m.d.comb += [
                memory.address.eq(scalar.write_address),
                memory.write.eq(scalar.write),
                memory.write_data.eq(scalar.write_data),
            ]
        m.d.comb += [
            for_lanes.read_address.eq(op.address),
            for_scalar.read_address.eq(scalar.operation.read_address),
            scalar.operation.eq(arrived(issued.scalar, "scalar_op")),
            scalar.selected.eq(arrived(self.selected, "tile_selected")),
            scalar.winner.eq(arrived(self.winner, "tile_winner")),
            scalar.stored.eq(for_scalar.read_data),
            self.result.eq(scalar.result),
            self.nearest.eq(scalar.nearest),
        ]

        local = delayed(m, op.local, "local", OPERAND_LAG)
        shift = delayed(
            m, Mux(op.opcode == Opcode.UPDATE, extra_fraction_bits, 0), "shift", OPERAND_LAG
        )
        operand = Mux(local, for_lanes.read_data.as_signed(), op.operand) >> shift
        last_lane = len(self._lanes) - 1
        operands = delays(m, operand, "operand", LaneStage.OPERAND + last_lane, first=OPERAND_LAG)
        control = delays(
            m, self._decode(m, op), "control", max(CONTROL_STAGES.values()) + last_lane
        )
        ring_opens = delayed(
            m, (op.opcode == Opcode.BACK) & op.clear, "ring_opens", CONTROL_STAGES["clear"]
        )

        for index, lane in enumerate(self._lanes):
            m.submodules[f"lane_{index}"] = lane
            for name, stage in CONTROL_STAGES.items():
                # One delay line of rows serves both reading and writing.
                field = "read_row" if name == "write_row" else name
                m.d.comb += lane.control[name].eq(control[stage + index][field])
            m.d.comb += [
                lane.operand.eq(operands[LaneStage.OPERAND + index]),
                lane.new_error.eq(scalar.new_error),
                lane.dither.eq(dither),
                lane.selected.eq(selected[index]),
                lane.previous_sum.eq(self._lanes[index - 1].sum),
                scalar.sums[index].eq(lane.sum),
            ]
        # Sums that run across the lanes form a ring, which only the first lane can break.
        with m.If(ring_opens):
            m.d.comb += self._lanes[0].control.clear.eq(1)
        return m

    def _decode(self, m: Module, op: Any) -> Any:
        control = Signal(lane_control(self._geometry))
        changes = is_any(op.opcode, Opcode.UPDATE, Opcode.MOVE)
        writes = changes | (op.opcode == Opcode.STORE)
        multiplicands = {
            Opcode.DOT: Multiplicand.WEIGHT,
            Opcode.BACK: Multiplicand.ERROR,
            Opcode.UPDATE: Multiplicand.ERROR,
            Opcode.DISTANCE: Multiplicand.OPERAND,
            Opcode.MOVE: Multiplicand.ERROR,
        }
        m.d.comb += [
            control.read_row.eq(op.row),
            control.add_weight.eq(is_any(op.opcode, Opcode.BACK, Opcode.DISTANCE, Opcode.MOVE)),
            control.load.eq(op.load),
            control.multiplicand.as_value().eq(choose(op.opcode, multiplicands)),
            control.keep_weight.eq(changes),
            control.store.eq(op.opcode == Opcode.STORE),
            control.dithered.eq(changes),
            control.clear.eq(writes | (op.clear & (op.opcode != Opcode.BACK))),
            control.across.eq(op.opcode == Opcode.BACK),
            control.write.eq(writes),
        ]
        return control
