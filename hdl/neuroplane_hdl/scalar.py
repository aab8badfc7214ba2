"""A tile's scalar unit: it turns sums into signals and errors, one a cycle."""

from typing import Any

from amaranth.hdl import Array, Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import (
    ACTIVATION_SHIFT,
    DERIVATIVE_SHIFT,
    ERROR_GAIN_BITS,
    FRACTION_BITS,
    GRID_SHIFT,
    HALF,
    ONE,
    OPERAND_MAX,
    SQUARE_BITS,
    SUM_BITS,
    TABLE_BITS,
    TABLE_SIZE,
    WORD_BITS,
)

from .geometry import Geometry
from .instructions import (
    COLUMN_BITS,
    ROW_BITS,
    ROW_TERMS,
    SCALAR_FUNCTION,
    WORD,
    Factor,
    Finish,
    Source,
    Target,
    scalar_operation,
)
from .pipeline import choose, delayed, delays, is_any, register, saturated
from .primitives import Primitives
from .timing import SHARED_LAG, WRITE_ADDRESS_LAG
from .timing import ScalarStage as Stage


def candidate_layout(geometry: Geometry) -> data.StructLayout:
    """As one unsigned number, the least is the nearest unit, and the first of those that tie."""
    distance_bits = SQUARE_BITS + geometry.row_words.bit_length()
    return data.StructLayout({"position": WORD_BITS, "distance": distance_bits, "absent": 1})


def _table_index(value: Value) -> Value:
    """Tables start at their most negative argument."""
    return Cat(value[: TABLE_BITS - 1], ~value[TABLE_BITS - 1])


def _rectified(m: Module, finish: Any, word: Value) -> Value:
    """From stage WORD to stage FINISH, beside the value table."""
    # OPERAND_MAX is a run of ones, so no comparator is needed.
    low, high = (OPERAND_MAX & -OPERAND_MAX).bit_length() - 1, OPERAND_MAX.bit_length()
    clipped = (finish == Finish.RELU) & (word[high:].any() | word[low:high].all())
    negative = is_any(finish, Finish.RECTIFY, Finish.RELU) & word[-1]
    clipped, negative = register(m, clipped, "clipped"), register(m, negative, "negative")
    rectified = Mux(negative, 0, Mux(clipped, OPERAND_MAX, register(m, word, "plain")))
    return delayed(m, rectified[:WORD_BITS], "rectified", Stage.FINISH - Stage.WORD - 1)


class ScalarUnit(wiring.Component):
    """Computes finish(source * factor). Throughput: one operation a cycle.

    `total` is at stage COMPETE, `error` at stage WORD, and the writes at stage WRITE.
    """

    def __init__(self, geometry: Geometry, primitives: Primitives) -> None:
        self._derivatives = primitives.table(
            TABLE_SIZE, range(ROW_TERMS, ROW_TERMS + (2 << ROW_BITS))
        )
        self._values = primitives.table(TABLE_SIZE)
        self._multiplier = primitives.multiplier()
        self._geometry, self._primitives = geometry, primitives
        super().__init__(
            {
                "operation": In(scalar_operation(geometry)),
                "selected": In(1),
                "stored": In(WORD),
                "sums": In(signed(SUM_BITS)).array(geometry.lanes),
                "winner": In(WORD_BITS),
                "total": Out(signed(SUM_BITS)),
                "error": Out(WORD),
                "write": Out(1),
                "write_lanes": Out(1),
                "write_address": Out(geometry.address_bits),
                "write_data": Out(WORD),
                "result": Out(WORD),
                "nearest": Out(candidate_layout(geometry)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.derivatives = derivatives = self._derivatives
        m.submodules.values = values = self._values
        m.submodules.multiplier = multiplier = self._multiplier

        # Only the fields that later stages need, which is also what a simulator has to shift.
        carried = Signal(data.StructLayout({**SCALAR_FUNCTION, "lane": len(self.operation.lane)}))
        m.d.comb += [carried[name].eq(self.operation[name]) for name, _ in carried.shape()]
        op = delays(m, carried, "op", Stage.WRITE)
        stored = delays(m, self.stored, "stored", Stage.SOURCE, first=Stage.STORED)
        shared = delays(m, self.operation.shared, "shared", Stage.SUBTRACT, first=SHARED_LAG)
        write_address = self.operation.write_address

        def writes(*targets: Any) -> Value:
            wanted = is_any(op[WRITE_ADDRESS_LAG].target, *targets) & self.selected
            return register(m, wanted, f"write_{targets[-1].name.lower()}")

        self._address_derivatives(m, op, writes(Target.DERIVATIVE_TABLE))
        total = register(m, Array(self.sums)[op[Stage.SUM].lane], "total")
        self._find_nearest(m, op, stored, total)
        rounded = register(m, saturated(total[FRACTION_BITS:], WORD_BITS), "rounded")

        sources = {
            Source.SUM: rounded,
            Source.MEMORY: stored[Stage.SOURCE],
            Source.SHARED: shared[Stage.SOURCE],
        }
        grid_distance = derivatives.data + derivatives.read_data
        in_grid = op[Stage.SOURCE].source == Source.GRID
        source = register(
            m, Mux(in_grid, grid_distance, choose(op[Stage.SOURCE].source, sources)), "source", WORD
        )
        factors = {
            Factor.DERIVATIVE: derivatives.data,
            Factor.SHARED: shared[Stage.SOURCE],
            Factor.HALF: HALF,
        }
        factor = register(m, choose(op[Stage.SOURCE].factor, factors, ONE), "factor", WORD)

        difference = Mux(
            op[Stage.SUBTRACT].subtract,
            saturated(shared[Stage.SUBTRACT] - source, WORD_BITS),
            source,
        )
        gained = Mux(op[Stage.SUBTRACT].gain, factor << ERROR_GAIN_BITS, factor)
        difference = register(m, difference, "difference", WORD)
        m.d.comb += [
            multiplier.a.eq(difference),
            multiplier.b.eq(register(m, gained, "gained", WORD)),
        ]

        is_open = Signal(reset_less=True)
        with m.If(op[Stage.MULTIPLY].target == Target.GATE):
            m.d.sync += is_open.eq(difference == 0)
        with m.If(op[Stage.MULTIPLY].gated & ~is_open):
            m.d.sync += op[Stage.MULTIPLY + 1].target.eq(Target.NOWHERE)

        product = multiplier.product
        nearest_word = product[FRACTION_BITS:].as_signed() + product[FRACTION_BITS - 1]
        scaled = register(
            m,
            Mux(
                op[Stage.PRODUCT].source == Source.GRID,
                product[GRID_SHIFT:].as_signed(),
                nearest_word,
            ),
            "scaled",
        )
        word = register(m, saturated(scaled, WORD_BITS), "word", WORD)
        rectified = _rectified(m, op[Stage.WORD].finish, word)
        index = _table_index(saturated(scaled[ACTIVATION_SHIFT:], TABLE_BITS))
        finished = Mux(op[Stage.FINISH].finish == Finish.TABLE, values.read_data, rectified)

        # Zero between errors, so that lanes beyond the end of a layer stay still.
        to_lanes = Mux(op[Stage.WORD].target == Target.LANES, word, 0)
        to_results = Mux(
            (op[Stage.WRITE].target == Target.RESULTS) & self.selected, self.write_data, 0
        )
        m.d.comb += [
            values.read_address.eq(register(m, index, "index")),
            self.total.eq(total),
            self.error.eq(to_lanes),
            self.write_data.eq(register(m, finished, "finished", WORD)),
            self.write_address.eq(register(m, write_address, "address")),
            self.write.eq(writes(Target.MEMORY)),
            self.write_lanes.eq(writes(Target.MEMORY, Target.NEAREST)),
            self.result.eq(register(m, to_results, "to_results", WORD)),
            values.address.eq(self.write_address),
            values.write_data.eq(self.write_data),
            values.write.eq(writes(Target.VALUE_TABLE)),
        ]
        return m

    def _address_derivatives(self, m: Module, op: dict[int, Any], write: Value) -> None:
        """The derivative table's two ports give a grid offset's two terms at once."""
        position = self.stored.as_unsigned()
        columns = (position[:COLUMN_BITS] - self.winner[:COLUMN_BITS])[:COLUMN_BITS]
        rows = (position[COLUMN_BITS:] - self.winner[COLUMN_BITS:])[: ROW_BITS + 1]
        address = Mux(
            op[WRITE_ADDRESS_LAG].target == Target.DERIVATIVE_TABLE,
            self.operation.write_address,
            Mux(
                op[Stage.STORED].source == Source.GRID,
                columns,
                _table_index(position[DERIVATIVE_SHIFT:]),
            ),
        )
        m.d.comb += [
            self._derivatives.address.eq(register(m, address, "derivative_address", TABLE_BITS)),
            self._derivatives.read_address.eq(Const(ROW_TERMS) | register(m, rows, "row_offset")),
            self._derivatives.write_data.eq(self.write_data),
            self._derivatives.write.eq(write),
        ]

    def _find_nearest(
        self, m: Module, op: dict[int, Any], stored: dict[int, Any], total: Value
    ) -> None:
        """A tile meets its units in rising order, so only a strictly nearer one takes over."""
        candidate, nearest = (
            Signal(self.nearest.shape(), name=n, reset_less=True) for n in ("candidate", "least")
        )
        m.d.comb += [
            candidate.position.eq(stored[Stage.COMPETE]),
            candidate.distance.eq(total),
            candidate.absent.eq(register(m, stored[Stage.SUM].all(), "absent")),
            self.nearest.eq(nearest),
        ]
        competing = register(m, op[Stage.SUM].target == Target.NEAREST, "competing")
        offered, held = candidate.as_value(), nearest.as_value()
        distance, least = offered[WORD_BITS:], held[WORD_BITS:]
        if self._geometry.wire_cycles:
            # On a crowded chip the comparison needs a cycle to itself. The candidate before may
            # take over in that cycle, so this one is compared with both.
            rival, rival_won = register(m, distance, "rival"), Signal(reset_less=True)
            beats_rival = register(m, (distance - rival)[-1], "beats_rival")
            beats_least = register(m, (distance - least)[-1], "beats_least")
            nearer = Mux(rival_won, beats_rival, beats_least)
            taken = register(m, competing, "competed") & (op[Stage.COMPETE + 1].clear | nearer)
            m.d.sync += rival_won.eq(taken)
            offered = Cat(stored[Stage.COMPETE + 1], rival)
        else:
            taken = competing & (op[Stage.COMPETE].clear | self._primitives.less(distance, least))
        self._primitives.load(m, held, offered, taken)
