"""The lane for the smallest chips: it takes a cycle of its multiplier for an update."""

from typing import Any, ClassVar

from amaranth.hdl import Cat, Module, Mux, Signal, Value

from neuroplane_reference.formats import HALF, UPDATE_SHIFT, WORD_BITS

from .instructions import DITHER_SHIFT, DITHER_WIDTH, WORD, Change, Product
from .lane import Lane
from .pipeline import is_any, register, saturated
from .timing import CompactStage as Stage


class CompactLane(Lane):
    """A step arrives as an error does, and an update borrows the accumulator's adder.

    The lane forms w + x where the other kind forms w - x, so the host negates a map's rows.
    """

    CONTROLS: ClassVar = {
        "read_row": ("row", Stage.READ),
        "add_weight": ("add_weight", Stage.OPERAND),
        "load": ("load", Stage.OPERAND),
        "by_error": ("by_error", Stage.MULTIPLY),
        "by_operand": ("by_operand", Stage.MULTIPLY),
        "keep_weight": ("changes", Stage.MULTIPLY),
        "store": ("store", Stage.MULTIPLY),
        "dithered": ("changes", Stage.DITHER),
        "clear": ("clear", Stage.ADD),
        "across": ("across", Stage.ADD),
        "write": ("write", Stage.SUM),
        "write_row": ("row", Stage.WRITE),
    }

    @staticmethod
    def decode(op: Any) -> dict[str, Value]:
        across, distance = op.product == Product.BACK, op.product == Product.DISTANCE
        changes, write = is_any(op.change, Change.UPDATE, Change.MOVE), op.change != Change.NONE
        store = op.change == Change.STORE
        return {
            "row": op.row,
            "add_weight": across | distance | (op.change == Change.MOVE),
            "load": op.load,
            # Both together stand for zero, and neither for the weight.
            "by_error": across | write,
            "by_operand": distance | store,
            "changes": changes,
            "store": store,
            "clear": write | (op.clear & ~across),
            "across": across,
            "write": write,
        }

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.weights = weights = self._weights
        m.submodules.multiplier = multiplier = self._multiplier
        control = self.control

        m.d.comb += weights.read_address.eq(control.read_row)
        stored = weights.read_data.as_signed()

        weight = register(m, stored, "weight")
        operand = register(m, self.operand + Mux(control.add_weight, stored, 0), "biased", WORD)
        error = Signal(WORD, reset_less=True)
        with m.If(control.load):
            m.d.sync += error.eq(self.new_error)

        by_operand = control.by_operand
        m.d.comb += [
            self.next_operand.eq(register(m, self.operand, "passed")),
            multiplier.a.eq(
                Mux(control.by_error, Mux(by_operand, 0, error), Mux(by_operand, operand, weight))
            ),
            multiplier.b.eq(operand),
        ]

        # A sum starts from HALF, so that cutting off its fraction rounds it.
        kept = Mux(control.keep_weight, weight, 0) | Mux(control.store, operand, 0)
        fraction = Mux(control.dithered, self.dither, HALF >> DITHER_SHIFT)[:DITHER_WIDTH]
        start = register(m, Cat(fraction, register(m, kept, "kept", WORD)).as_signed(), "start")

        carried = Mux(control.across, self.previous_sum, self.sum)
        addend = Mux(control.clear, start << DITHER_SHIFT, carried)
        m.d.comb += self.sum.eq(register(m, addend + multiplier.product, "total", self.sum.shape()))

        # An update's product is at most 2**14 after the shift, so one more bit holds the result.
        changed = saturated(self.sum[UPDATE_SHIFT : UPDATE_SHIFT + WORD_BITS + 1], WORD_BITS)
        m.d.comb += [
            weights.write_data.eq(register(m, changed, "changed")),
            weights.write.eq(register(m, control.write & self.selected, "write")),
            weights.address.eq(control.write_row),
        ]
        return m
