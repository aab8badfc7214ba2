"""The array: tiles in lockstep, and the trees that gather their results and find the winner."""

from collections.abc import Callable
from typing import Any

from amaranth.hdl import Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import WORD_BITS

from .geometry import Geometry
from .instructions import WORD, Target
from .pipeline import delayed, register
from .primitives import Primitives
from .tile import Tile, broadcast
from .timing import result_latency


def _reduce(values: list[Value], combine: Callable[[Value, Value], Value]) -> Value:
    """A balanced tree. An odd value out is paired with itself, which keeps it in step."""
    while len(values) > 1:
        pairs = [values[index : index + 2] for index in range(0, len(values), 2)]
        values = [combine(pair[0], pair[-1]) for pair in pairs]
    return values[0]


class TileArray(wiring.Component):
    """`result` ORs the selected tiles' results; `winner` is the nearest unit's position."""

    def __init__(self, geometry: Geometry, primitives: Primitives) -> None:
        self._geometry = geometry
        self._tiles = [Tile(geometry, primitives) for _ in range(geometry.tiles)]
        super().__init__(
            {
                "broadcast": In(broadcast(geometry)),
                "selected_tiles": In(geometry.tiles),
                "result": Out(WORD),
                "result_valid": Out(1),
                "winner": Out(WORD_BITS),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for index, tile in enumerate(self._tiles):
            m.submodules[f"tile_{index}"] = tile
            m.d.comb += [
                tile.broadcast.eq(self.broadcast),
                tile.selected.eq(self.selected_tiles[index]),
                tile.winner.eq(self.winner),
            ]

        def lesser(left: Value, right: Value) -> Value:
            # Candidates hold still once a search ends, so the choice may lag the comparison.
            left, right = register(m, left, "left"), register(m, right, "right")
            return register(m, Mux(register(m, right < left, "swap"), right, left), "lesser")

        nearest = _reduce([tile.nearest.as_value() for tile in self._tiles], lesser)
        result = _reduce(
            [tile.result for tile in self._tiles], lambda a, b: register(m, a | b, "gathered")
        )
        asked = self.broadcast.scalar.target == Target.RESULTS
        m.d.comb += [
            self.winner.eq(register(m, nearest[:WORD_BITS], "position")),
            self.result.eq(result),
            self.result_valid.eq(delayed(m, asked, "asked", result_latency(self._geometry))),
        ]
        return m
