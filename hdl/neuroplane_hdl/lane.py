"""A lane: one neuron or map unit at a time."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, enum, wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import (
    DITHER_BITS,
    HALF,
    MAX_EXTRA_FRACTION_BITS,
    SUM_BITS,
    UPDATE_SHIFT,
    WORD_BITS,
)

from .geometry import Geometry, bits_for
from .instructions import WORD
from .pipeline import register, saturated
from .primitives import Primitives
from .timing import LaneStage

# Only the top bits of the dither word are ever set.
DITHER_WIDTH = DITHER_BITS + MAX_EXTRA_FRACTION_BITS + 1
DITHER_SHIFT = UPDATE_SHIFT - DITHER_WIDTH


class Multiplicand(enum.Enum, shape=2):  # type: ignore[call-arg]
    ZERO = 0
    WEIGHT = 1
    ERROR = 2
    OPERAND = 3


# The stage at which each control acts.
CONTROL_STAGES: dict[str, int] = {
    "read_row": LaneStage.READ,
    "add_weight": LaneStage.OPERAND,
    "load": LaneStage.OPERAND,
    "multiplicand": LaneStage.MULTIPLY,
    "keep_weight": LaneStage.MULTIPLY,
    "store": LaneStage.MULTIPLY,
    "dithered": LaneStage.DITHER,
    "clear": LaneStage.ADD,
    "across": LaneStage.ADD,
    "write": LaneStage.SUM,
    "write_row": LaneStage.WRITE,
}


def lane_control(geometry: Geometry) -> data.StructLayout:
    row = bits_for(geometry.lane_depth)
    shapes = {"read_row": row, "write_row": row, "multiplicand": Multiplicand}
    return data.StructLayout({name: shapes.get(name, 1) for name in CONTROL_STAGES})


class Lane(wiring.Component):
    """One weight RAM, one multiplier and one accumulator. Throughput: one operation a cycle.

    An update borrows the accumulator's adder: ({weight, dither} + product) >> 16.
    """

    def __init__(self, geometry: Geometry, primitives: Primitives) -> None:
        self._weights = primitives.ram(WORD_BITS, geometry.lane_depth)
        self._multiplier = primitives.multiplier()
        super().__init__(
            {
                "control": In(lane_control(geometry)),
                "operand": In(WORD),
                "new_error": In(WORD),
                "dither": In(DITHER_WIDTH),
                "selected": In(1),
                "previous_sum": In(signed(SUM_BITS)),
                "sum": Out(signed(SUM_BITS)),
            }
        )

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

        m.d.comb += multiplier.b.eq(operand)
        with m.Switch(control.multiplicand):
            for choice, value in (
                (Multiplicand.WEIGHT, weight),
                (Multiplicand.ERROR, error),
                (Multiplicand.OPERAND, operand),
            ):
                with m.Case(choice):
                    m.d.comb += multiplier.a.eq(value)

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
