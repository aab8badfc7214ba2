"""The lane that changes a weight and multiplies by it in one operation."""

from typing import Any, ClassVar

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import HALF, WORD_BITS

from .encoder import POWER
from .geometry import Geometry
from .instructions import DITHER_SHIFT, DITHER_WIDTH, UPDATE_OPERAND, WORD, Change, Product
from .lane import Lane
from .pipeline import delays, is_any, register, saturated
from .primitives import Primitives
from .timing import FusedStage as Stage


class FusedLane(Lane):
    """A step is a power of two, so an update is a shift and an add, with no multiplier."""

    CONTROLS: ClassVar = {
        "read_row": ("row", Stage.READ),
        "load_sign": ("load", Stage.SIGN),
        "load_power": ("load", Stage.CHANGE),
        "move": ("move", Stage.CHANGE),
        "changes": ("changes", Stage.SHIFT),
        "store": ("store", Stage.SATURATE),
        "write": ("write", Stage.SATURATE),
        "write_row": ("row", Stage.WRITE),
        "backward": ("across", Stage.OPERAND),
        "hold": ("hold", Stage.OPERAND),
        "subtract": ("distance", Stage.OPERAND),
        "square": ("distance", Stage.MULTIPLY),
        "clear": ("clear", Stage.ADD),
        "across": ("across", Stage.ADD),
    }

    def __init__(self, geometry: Geometry, primitives: Primitives) -> None:
        self._direct = primitives.subtractor(UPDATE_OPERAND.width)
        self._offset = primitives.subtractor(WORD_BITS)
        super().__init__(
            geometry,
            primitives,
            update_operand=In(UPDATE_OPERAND),
            next_update_operand=Out(UPDATE_OPERAND),
            new_negative=In(1),
            new_power=In(POWER),
        )

    @staticmethod
    def decode(op: Any) -> dict[str, Value]:
        across = op.product == Product.BACK
        return {
            "row": op.row,
            "load": op.load,
            "move": op.change == Change.MOVE,
            "changes": is_any(op.change, Change.UPDATE, Change.MOVE),
            "store": op.change == Change.STORE,
            "write": op.change != Change.NONE,
            "hold": across & ~op.load,
            "distance": op.product == Product.DISTANCE,
            "clear": op.clear & ~across,
            "across": across,
        }

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.weights = weights = self._weights
        m.submodules.multiplier = multiplier = self._multiplier
        control = self.control

        stored = delays(m, weights.read_data.as_signed(), "stored", Stage.OPERAND, Stage.CHANGE)
        weight = self._changed(m, stored)
        m.d.comb += [
            weights.read_address.eq(control.read_row),
            weights.address.eq(control.write_row),
            weights.write_data.eq(weight),
            weights.write.eq(register(m, control.write & self.selected, "write")),
        ]

        # A backward pass has no operand to hand on, so that register holds the lane's error.
        held = Signal(WORD, reset_less=True)
        with m.If(~control.hold):
            m.d.sync += held.eq(Mux(control.backward, self.new_error, self.operand))
        m.submodules.offset = subtractor = self._offset
        offset = register(m, subtractor.result, "less_operand", WORD)
        m.d.comb += [
            # Errors go back through the weights that the forward pass used.
            subtractor.a.eq(Mux(control.backward, stored[Stage.OPERAND], weight)),
            subtractor.b.eq(self.operand),
            subtractor.subtract.eq(control.subtract),
            subtractor.carry.eq(control.subtract),
            self.next_operand.eq(held),
            multiplier.a.eq(Mux(control.square, offset, held)),
            multiplier.b.eq(offset),
        ]

        # A sum starts from HALF, so that cutting off its fraction rounds it.
        addend = Mux(control.clear, HALF, Mux(control.across, self.previous_sum, self.sum))
        m.d.comb += self.sum.eq(register(m, addend + multiplier.product, "total", self.sum.shape()))
        return m

    def _changed(self, m: Module, stored: dict[int, Value]) -> Value:
        """The weight, from stage CHANGE to stage WRITE."""
        control, operand = self.control, self.update_operand
        m.d.comb += self.next_update_operand.eq(register(m, operand, "passed"))
        negative, power = Signal(reset_less=True), Signal(POWER, reset_less=True)
        with m.If(control.load_sign):
            m.d.sync += negative.eq(self.new_negative)
        with m.If(control.load_power):
            m.d.sync += power.eq(self.new_power)

        # u, -u or, for a move, whose step is always negative, u - w.
        m.submodules.direct = subtractor = self._direct
        m.d.comb += [
            subtractor.a.eq(operand),
            subtractor.b.eq(stored[Stage.CHANGE]),
            subtractor.invert.eq(negative & ~control.move),
            subtractor.subtract.eq(control.move),
            subtractor.carry.eq(negative),
        ]
        directed = register(m, subtractor.result, "directed", UPDATE_OPERAND)

        most = (1 << len(power.exponent)) - 1
        shifted = (directed << most - DITHER_SHIFT) >> ~power.exponent
        change = register(m, Mux(control.changes & power.nonzero, shifted, 0), "change")

        weight = stored[Stage.DITHER]
        total = register(m, (Cat(self.dither, weight).as_signed() + change)[DITHER_WIDTH:], "raw")
        return register(m, Mux(control.store, self.operand, saturated(total, WORD_BITS)), "changed")
