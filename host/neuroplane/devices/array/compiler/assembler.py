"""The array's vector operations, as tasks with the latencies that the gateware has."""

from dataclasses import dataclass
from typing import Any

from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.instructions import Factor, Opcode, Shared, Source, Target
from neuroplane_hdl.timing import (
    ERROR_LEAD,
    SCALAR_LATENCY,
    SUM_DELAY,
    WEIGHT_LATENCY,
    WINDOW_LATENCY,
    winner_latency,
)

from .scheduler import LANES, SCALAR, MemoryAccess, Reservation, Task

_MEMORY, _WEIGHTS, _NEAREST, _RESULTS = "memory", "weights", "nearest", "results"
_ERROR_BUS = "error bus"


@dataclass(frozen=True)
class Span:
    """Consecutive words of a tile's memory or, unless `local`, of the sample."""

    address: int
    count: int
    local: bool = True

    def pieces(self, size: int) -> list["Span"]:
        return [
            Span(self.address + first, min(size, self.count - first), self.local)
            for first in range(0, self.count, size)
        ]


@dataclass(frozen=True)
class Scalar:
    """What the scalar unit does to each word: fields of its instruction, and the spans to walk."""

    function: dict[str, Any]
    read: Span | None = None
    write: Span | None = None
    sample: Span | None = None

    def piece(self, first: int, count: int) -> "Scalar":
        read, write, sample = (
            span and Span(span.address + first, count, span.local)
            for span in (self.read, self.write, self.sample)
        )
        return Scalar(self.function, read, write, sample)


def scalar(
    read: Span | None = None, write: Span | None = None, sample: Span | None = None, **function: Any
) -> Scalar:
    if write is not None:
        function["target"] = Target.MEMORY
    return Scalar(function, read, write, sample)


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


class Assembler:
    """Allocates a tile's memories, and collects the tasks of one step in their logical order."""

    def __init__(self, geometry: Geometry) -> None:
        self.geometry = geometry
        self.tasks: list[Task] = []
        self.rows_used = self.words_used = 0

    def span(self, count: int) -> Span:
        self.words_used += count
        return Span(self.words_used - count, count)

    def matrix(self, neurons: int, columns: int) -> Matrix:
        matrix = Matrix(self.rows_used, neurons, columns, self.geometry.lanes)
        self.rows_used += columns * len(matrix.passes())
        return matrix

    def elementwise(self, count: int, operation: Scalar) -> None:
        self._scalar(self._task(), 0, count, operation)

    def accumulate(self, opcode: Any, matrix: Matrix, operands: Span, finish: Scalar) -> None:
        """DOT or DISTANCE of each neuron; a column beyond the operands is a bias."""
        for row, first, lanes in matrix.passes():
            task = self._task()
            self._lanes(task, 0, opcode, row, matrix.columns, operands, clear=1)
            piece = finish.piece(first, lanes)
            self._scalar(task, matrix.columns - 1 + SUM_DELAY, lanes, piece)

    def transposed(self, matrix: Matrix, columns: int, errors: Span, finish: Scalar) -> None:
        """For each of the first `columns` columns, the sum over neurons of weight times error.

        Partial sums travel round the ring of lanes, so several passes take one lap's columns at
        a time.
        """
        lanes, passes = matrix.lanes, matrix.passes()
        for block in Span(0, columns).pieces(lanes if len(passes) > 1 else columns):
            task = self._task()
            for row, first, used in passes:
                self._load_errors(task, first, used, scalar(errors).piece(first, used))
                self._lanes(
                    task, first, Opcode.BACK, row + block.address, block.count, clear=first == 0
                )
            sums_ready = lanes * len(passes) - 1 + SUM_DELAY
            piece = finish.piece(block.address, block.count)
            self._scalar(task, sums_ready, block.count, piece, chained=1)

    def change(
        self, opcode: Any, matrix: Matrix, operands: Span, errors: Span, **fields: Any
    ) -> None:
        """UPDATE or MOVE each neuron by its error times the schedule's rate."""
        steps = scalar(errors, factor=Factor.SHARED, shared=Shared.RATE)
        for row, first, lanes in matrix.passes():
            task = self._task()
            self._load_errors(task, 0, lanes, steps.piece(first, lanes))
            self._lanes(task, 0, opcode, row, matrix.columns, operands, **fields)

    def _task(self) -> Task:
        self.tasks.append(Task())
        return self.tasks[-1]

    def _load_errors(self, task: Task, offset: int, count: int, errors: Scalar) -> None:
        # Every lane takes a word from the bus, and the unused ones must find it zero.
        task.reservations.append(Reservation(_ERROR_BUS, offset, self.geometry.lanes))
        self._scalar(
            task, offset - ERROR_LEAD, count, errors, source=Source.MEMORY, target=Target.LANES
        )

    def _lanes(
        self,
        task: Task,
        offset: int,
        opcode: Any,
        row: int,
        count: int,
        operands: Span | None = None,
        **fields: Any,
    ) -> None:
        if operands is not None:
            fields |= {"address": operands.address, "local": operands.local}
            fields["bias"] = count > operands.count
            if operands.local:
                task.accesses.append(
                    MemoryAccess(_MEMORY, operands.address, operands.count, offset)
                )
        latency = WEIGHT_LATENCY if opcode in (Opcode.UPDATE, Opcode.MOVE) else None
        task.accesses.append(MemoryAccess(_WEIGHTS, row, count, offset, latency))
        task.issue(LANES, offset, opcode=opcode, row=row, count=count, **fields)

    def _scalar(self, task: Task, offset: int, count: int, work: Scalar, **fields: Any) -> None:
        fields = work.function | fields
        if work.read is not None:
            fields["read_address"] = work.read.address
            task.accesses.append(MemoryAccess(_MEMORY, work.read.address, count, offset))
        if work.write is not None:
            fields["write_address"] = work.write.address
            task.accesses.append(
                MemoryAccess(_MEMORY, work.write.address, count, offset, SCALAR_LATENCY)
            )
        if work.sample is not None:
            fields["sample_address"] = work.sample.address

        last = offset + count - 1
        if fields.get("target") == Target.NEAREST:
            # Searches keep their order, since the first of equal units wins.
            task.accesses.append(MemoryAccess(_NEAREST, 0, 1, last, 1))
        if fields.get("target") == Target.RESULTS:
            task.accesses.append(MemoryAccess(_RESULTS, 0, 1, last, 1))
        if fields.get("source") == Source.GRID or fields.get("shared") == Shared.WINNER:
            latency = winner_latency(self.geometry) + WINDOW_LATENCY * fields.get("windowed", 0)
            task.accesses.append(MemoryAccess(_NEAREST, 0, 1, offset + 1 - latency))
        task.issue(SCALAR, offset, count=count, **fields)
