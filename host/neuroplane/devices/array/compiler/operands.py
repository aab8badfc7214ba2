"""What the assembler's operations work on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroplane_hdl import wire
from neuroplane_hdl.instructions import Target
from neuroplane_reference.formats import Indices


@dataclass(frozen=True)
class Span:
    """Consecutive words of a tile's memory or, unless `local`, of the sample."""

    address: int
    count: int
    local: bool = True

    def piece(self, first: int, count: int) -> "Span":
        return Span(self.address + first, count, self.local)

    def pieces(self, size: int) -> list["Span"]:
        return [self.piece(n, min(size, self.count - n)) for n in range(0, self.count, size)]


@dataclass(frozen=True)
class Scalar:
    """What the scalar unit does to each word: fields of its instruction, and the spans to walk."""

    function: dict[str, Any]
    read: Span | None = None
    write: Span | None = None
    sample: Span | None = None

    def piece(self, first: int, count: int) -> "Scalar":
        read, write = (span and span.piece(first, count) for span in (self.read, self.write))
        # A sample's span of one word serves every piece.
        sample = self.sample and self.sample.piece(first * (self.sample.count > 1), count)
        return Scalar(self.function, read, write, sample)


def scalar(
    read: Span | None = None, write: Span | None = None, sample: Span | None = None, **function: Any
) -> Scalar:
    if write is not None:
        function.setdefault("target", Target.MEMORY)
    return Scalar(function, read, write, sample)


@dataclass(frozen=True)
class Update:
    """weights += rate * outer(errors, operands). A sample's operands are the last sample's."""

    errors: Span
    operands: Span


@dataclass(frozen=True)
class Matrix:
    """Weights in the lanes: each pass holds one neuron a lane, in `columns` consecutive rows."""

    first_row: int
    neurons: int
    columns: int
    lanes: int

    def passes(self) -> list[tuple[int, int, int]]:
        """For each pass: its first row, its first neuron, and how many lanes it uses."""
        return [
            (self.first_row + index * self.columns, first, min(self.lanes, self.neurons - first))
            for index, first in enumerate(range(0, self.neurons, self.lanes))
        ]

    def addresses(self, tile: int = 0) -> Indices:
        """Shaped (neurons, columns)."""
        passes, lanes = np.divmod(np.arange(self.neurons), self.lanes)
        first = [wire.address(wire.Space.WEIGHTS, self.first_row, tile, n) for n in lanes.tolist()]
        return (np.array(first) + passes * self.columns)[:, None] + np.arange(self.columns)
