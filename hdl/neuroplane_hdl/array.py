"""The array: tiles in lockstep, and the trees that gather, compare and add their words."""

from collections.abc import Callable
from typing import Any

from amaranth.hdl import Const, Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import FRACTION_BITS, HALF, SUM_BITS, WORD_BITS

from .geometry import Geometry, bits_for
from .instructions import WORD, Target
from .pipeline import delayed, register, saturated
from .primitives import Primitives
from .scalar import candidate_layout
from .tile import Tile, broadcast
from .timing import Latencies


def _reduce(values: list[Value], combine: Callable[[Value, Value], Value]) -> Value:
    """A balanced tree. An odd value out is paired with itself, which keeps it in step."""
    while len(values) > 1:
        pairs = [values[index : index + 2] for index in range(0, len(values), 2)]
        values = [combine(pair[0], pair[-1]) for pair in pairs]
    return values[0]


class TileArray(wiring.Component):
    """`result` ORs the selected tiles' results, and `total` adds all the tiles' sums.

    `nearest` is the position of the nearest unit so far, and `winner` the one that tiles are given.
    With `measuring`, `distance` is that unit's sum, which started from HALF.
    """

    def __init__(self, geometry: Geometry, primitives: Primitives, measuring: bool = False) -> None:
        self._measuring = measuring
        distance = Out(candidate_layout(geometry)["distance"].width)
        self._latencies = Latencies(geometry)
        self._tiles = [Tile(geometry, primitives) for _ in range(geometry.tiles)]
        super().__init__(
            {
                "broadcast": In(broadcast(geometry)),
                "selected_tiles": In(geometry.tiles),
                "result": Out(WORD),
                "result_valid": Out(1),
                "nearest": Out(WORD_BITS),
                "winner": In(WORD_BITS),
                "total": Out(WORD),
                **({"distance": distance} if measuring else {}),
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
            self.nearest.eq(nearest[:WORD_BITS]),
            self.result.eq(result),
            self.result_valid.eq(delayed(m, asked, "asked", self._latencies.result)),
        ]
        if self._measuring:
            m.d.comb += self.distance.eq(nearest[WORD_BITS:])
        if len(self._tiles) > 1:
            m.d.comb += self.total.eq(self._total(m))
        return m

    def _total(self, m: Module) -> Value:
        """Partial sums may wrap on the way, since the whole is proved to fit."""
        sums = [tile.total for tile in self._tiles]
        sums += [Const(0)] * ((1 << bits_for(len(sums))) - len(sums))
        total = _reduce(sums, lambda a, b: register(m, a + b, "added", SUM_BITS))
        # Every tile's sum started from HALF, and the rounding needs just one.
        total = register(m, total - (len(self._tiles) - 1) * HALF, "corrected", SUM_BITS)
        padding = self._latencies.total - self._latencies.unpadded_total
        return delayed(m, saturated(total[FRACTION_BITS:], WORD_BITS), "total", 1 + padding)
