"""What the two kinds of lane have in common. A lane is one neuron or map unit at a time."""

from abc import ABCMeta, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from amaranth.hdl import Module, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import SUM_BITS, WORD_BITS

from .geometry import Geometry, bits_for
from .instructions import DITHER_WIDTH, WORD
from .pipeline import delayed, delays
from .primitives import Primitives


class Lane(wiring.Component, metaclass=ABCMeta):
    """One weight RAM, one multiplier and one accumulator. Throughput: one operation a cycle.

    `next_operand` is for the next lane, which works a cycle later.
    """

    CONTROLS: ClassVar[dict[str, tuple[str, int]]]
    """For each field of `control`: its decoded signal, and the stage at which it acts."""

    def __init__(self, geometry: Geometry, primitives: Primitives, **members: Any) -> None:
        self._weights = primitives.ram(WORD_BITS, geometry.lane_depth)
        self._multiplier = primitives.multiplier()
        row = bits_for(geometry.lane_depth)
        control = {name: row if of == "row" else 1 for name, (of, _) in self.CONTROLS.items()}
        super().__init__(
            {
                "control": In(data.StructLayout(control)),
                "operand": In(WORD),
                "next_operand": Out(WORD),
                "new_error": In(WORD),
                "dither": In(DITHER_WIDTH),
                "selected": In(1),
                "previous_sum": In(signed(SUM_BITS)),
                "sum": Out(signed(SUM_BITS)),
                **members,
            }
        )

    @staticmethod
    @abstractmethod
    def decode(op: Any) -> dict[str, Value]:
        """The signals that CONTROLS names, at stage 0 of a lane operation."""


def drive_controls(m: Module, lanes: Sequence[Lane], op: Any) -> None:
    """One delay line for each decoded signal serves every stage of every lane."""
    controls, decoded = lanes[0].CONTROLS, lanes[0].decode(op)
    for signal, value in decoded.items():
        stages = {name: stage for name, (of, stage) in controls.items() if of == signal}
        line = delays(m, value, signal, max(stages.values()) + len(lanes) - 1)
        for name, stage in stages.items():
            m.d.comb += [lane.control[name].eq(line[stage + n]) for n, lane in enumerate(lanes)]
    # Sums that run across the lanes form a ring, which only the first lane can break.
    opens = decoded["clear"] | op.clear
    m.d.comb += lanes[0].control.clear.eq(delayed(m, opens, "ring_opens", controls["clear"][1]))
