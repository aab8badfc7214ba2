"""The array's vector operations, as tasks with the latencies that the gateware has."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.instructions import MIN_PERIOD, Change, Product, Shared, Source, Target
from neuroplane_hdl.timing import SCALAR_LATENCY, Latencies
from neuroplane_reference.formats import Words

from .operands import Matrix, Scalar, Span, Update, scalar
from .scheduler import LANES, SCALAR, MemoryAccess, Reservation, Task

_MEMORY, _WEIGHTS, _NEAREST, _RESULTS = "memory", "weights", "nearest", "results"
_ERROR_BUS, _OPERAND_PORT, _GATE = "error bus", "operand port", "gate"


class Assembler:
    """Allocates a tile's memories, and collects the tasks of one step in their logical order.

    `words` and `matrices` are the constants: each word's value in every tile, and fixed weights.
    """

    def __init__(self, geometry: Geometry) -> None:
        self.geometry, self.latencies = geometry, Latencies(geometry)
        self.tasks: list[Task] = []
        self.rows_used = self.words_used = 0
        self.words: dict[int, Sequence[int]] = {}
        self.matrices: dict[Matrix, Words] = {}

    def span(self, count: int) -> Span:
        self.words_used += count
        return Span(self.words_used - count, count)

    def preset(self, span: Span, by_tile: Sequence[int]) -> Span:
        self.words |= dict.fromkeys(range(span.address, span.address + span.count), by_tile)
        return span

    def matrix(self, neurons: int, columns: int) -> Matrix:
        matrix = Matrix(self.rows_used, neurons, columns, self.geometry.lanes)
        self.rows_used += columns * len(matrix.passes())
        return matrix

    def constant_matrix(self, values: Words) -> Matrix:
        """One copy serves all of a tile's restarts. Ask for it before any weights that train."""
        for matrix, held in self.matrices.items():
            if np.array_equal(held, values):
                return matrix
        self.matrices[matrix := self.matrix(*values.shape)] = values
        return matrix

    def elementwise(self, count: int, operation: Scalar) -> None:
        """In pieces, which fit the gaps between other work."""
        for piece in Span(0, count).pieces(self.geometry.lanes):
            self._scalar(self._task(), 0, piece.count, operation.piece(piece.address, piece.count))

    def where_zero(self, condition: Scalar, count: int, operation: Scalar) -> None:
        """`operation`, in those tiles where `condition` gives zero."""
        task = self._task()
        task.reservations.append(Reservation(_GATE, 0, MIN_PERIOD + count))
        self._scalar(task, 0, 1, condition, target=Target.GATE)
        self._scalar(task, MIN_PERIOD, count, operation, gated=1)

    def in_tiles(self, tiles: range, count: int, operation: Scalar) -> None:
        flag = self.preset(self.span(1), [tile not in tiles for tile in range(self.geometry.tiles)])
        self.where_zero(scalar(flag, source=Source.MEMORY), count, operation)

    def accumulate(
        self,
        product: Any,
        matrix: Matrix,
        operands: Span,
        finish: Scalar,
        update: Update | None = None,
        over_tiles: bool = False,
    ) -> None:
        """DOT or DISTANCE of each neuron, after `update`; a column beyond the operands is a bias.

        With an update, `operands` are the sample's. With `over_tiles`, all tiles' sums are added.
        """
        if update is not None and self.geometry.compact:
            self.update(matrix, update)
            update = None
        for row, first, lanes in matrix.passes():
            task, walked, fields = self._task(), operands, {"product": product, "clear": 1}
            if update is not None:
                self._load(task, 0, update.errors.piece(first, lanes), steps=True)
                walked, fields["change"] = update.operands, Change.UPDATE
            self._lanes(task, 0, row, matrix.columns, walked, **fields)
            ready = matrix.columns - 1 + self.latencies.sum_delay
            self._take_sums(task, ready, lanes, finish.piece(first, lanes), over_tiles)

    def transposed(
        self,
        matrix: Matrix,
        columns: int,
        errors: Span,
        finish: Scalar,
        inputs: Span | None = None,
        over_tiles: bool = False,
    ) -> None:
        """For each of the first `columns` columns, the sum over neurons of weight times error.

        With `inputs`, the matrix is also updated by those and the errors. Partial sums travel
        round the ring of lanes, so several passes take one lap's columns at a time.
        """
        update = None if inputs is None or self.geometry.compact else Update(errors, inputs)
        ring, passes = self.latencies.ring, matrix.passes()
        walked = matrix.columns if update else columns
        blocks = -(-walked // ring) if len(passes) > 1 or over_tiles else 1
        for index in range(blocks):
            low, high = walked * index // blocks, walked * (index + 1) // blocks
            task, fields = self._task(), dict[str, Any](product=Product.BACK)
            if update is not None:
                operands = update.operands.piece(low, min(high, update.operands.count) - low)
                fields |= {"change": Change.UPDATE, "operands": operands}
            for lap, (row, first, used) in enumerate(passes):
                self._load(task, lap * ring, errors.piece(first, used), bool(update), errors=True)
                self._lanes(task, lap * ring, row + low, high - low, clear=lap == 0, **fields)
            ready = ring * (len(passes) - 1) + matrix.lanes - 1 + self.latencies.sum_delay
            count = min(high, columns) - low
            self._take_sums(task, ready, count, finish.piece(low, count), over_tiles, chained=1)
        if inputs is not None and self.geometry.compact:
            self.update(matrix, Update(errors, inputs))

    def move_and_search(self, passes: list[tuple[Matrix, Span]], finishes: list[Scalar]) -> None:
        """A map's step. Each pass's pulls lie in the lanes' memory, at its span's address.

        Steps are made of the words that the instruction before a MOVE walks past as it ends. So
        fused passes follow without a gap, with their spans as far apart as they are in time.
        """
        lanes = self.geometry.lanes
        if self.geometry.compact:
            self.move(passes)
            for (matrix, _), finish in zip(passes, finishes, strict=True):
                self.accumulate(Product.DISTANCE, matrix, Span(0, matrix.columns, False), finish)
            return
        task = self._task()
        for (matrix, pulls), finish in zip(passes, finishes, strict=True):
            offset, period = pulls.address - passes[0][1].address, max(matrix.columns, lanes)
            self._move(task, offset, matrix, pulls, period, product=Product.DISTANCE, clear=1)
            self._scalar(
                task, offset + matrix.columns - 1 + self.latencies.sum_delay, lanes, finish
            )

    def put_out_winner(self) -> None:
        task = self._task()
        self._scalar(task, 0, 1, scalar(clear=1))
        winner = scalar(source=Source.SHARED, shared=Shared.WINNER, target=Target.RESULTS)
        self._scalar(task, MIN_PERIOD, 1, winner)

    def move(self, passes: list[tuple[Matrix, Span]]) -> None:
        """In passes of its own, as compact lanes need."""
        least = self.geometry.lanes - self.latencies.step_lead
        for matrix, pulls in passes:
            self._move(self._task(), 0, matrix, pulls, max(matrix.columns, least))

    def update(self, matrix: Matrix, update: Update) -> None:
        """In passes of its own, as compact lanes need."""
        for row, first, lanes in matrix.passes():
            task = self._task()
            self._load(task, 0, update.errors.piece(first, lanes), steps=True)
            self._lanes(task, 0, row, matrix.columns, update.operands, change=Change.UPDATE)

    def _task(self) -> Task:
        self.tasks.append(Task())
        return self.tasks[-1]

    def _move(
        self, task: Task, offset: int, matrix: Matrix, pulls: Span, cycles: int, **fields: Any
    ) -> None:
        lead = self.latencies.step_lead
        if offset == 0:
            task.issue(LANES, -lead, lead, count=0, change=Change.MOVE, address=pulls.address)
        task.accesses.append(MemoryAccess(_MEMORY, pulls.address, pulls.count, offset - lead))
        fields |= {"address": (pulls.address + lead) % self.geometry.tile_depth, "cycles": cycles}
        self._lanes(task, offset, matrix.first_row, matrix.columns, change=Change.MOVE, **fields)

    def _load(self, task: Task, offset: int, span: Span, steps: bool, errors: bool = False) -> None:
        """For the lane instruction at `offset`. In fused lanes, the two leads are the same."""
        lead = self.latencies.error_lead if errors else self.latencies.step_lead
        if errors or self.geometry.compact:
            # Every lane takes a word from the bus, and the unused ones must find it zero.
            task.reservations.append(Reservation(_ERROR_BUS, offset, self.geometry.lanes))
        target = Target.LANES if errors else Target.NOWHERE
        work = scalar(span, source=Source.MEMORY, target=target, step=steps)
        self._scalar(task, offset - lead, span.count, work)

    def _take_sums(
        self, task: Task, offset: int, count: int, finish: Scalar, over_tiles: bool, **fields: Any
    ) -> None:
        if over_tiles:
            self._scalar(task, offset, count, scalar(), **fields)
            offset += self.latencies.total
            fields = {"source": Source.SHARED, "shared": Shared.TOTAL}
        self._scalar(task, offset, count, finish, **fields)

    def _lanes(
        self,
        task: Task,
        offset: int,
        row: int,
        count: int,
        operands: Span | None = None,
        **fields: Any,
    ) -> None:
        changes = "change" in fields
        if operands is not None:
            fields["bias"] = count > operands.count
        if operands is not None and operands.local:
            fields |= {"address": operands.address, "local": 1}
            read = offset + (0 if changes else self.latencies.product_lag)
            task.accesses.append(MemoryAccess(_MEMORY, operands.address, operands.count, read))
            task.reservations.append(Reservation(_OPERAND_PORT, read, operands.count))
        latency = self.latencies.weight if changes else None
        task.accesses.append(MemoryAccess(_WEIGHTS, row, count, offset, latency))
        if changes:
            task.settled = max(task.settled, offset + count + self.latencies.drain)
        task.issue(LANES, offset, row=row, count=count, **fields)

    def _scalar(self, task: Task, offset: int, count: int, work: Scalar, **fields: Any) -> None:
        fields, accesses = work.function | fields, task.accesses
        if work.read is not None:
            fields["read_address"] = work.read.address
            accesses.append(MemoryAccess(_MEMORY, work.read.address, count, offset))
        if work.write is not None:
            fields["write_address"] = work.write.address
            accesses.append(
                MemoryAccess(_MEMORY, work.write.address, count, offset, SCALAR_LATENCY)
            )
        if work.sample is not None:
            fields["sample_address"] = work.sample.address

        last = offset + count - 1
        if fields.get("clear"):
            accesses.append(MemoryAccess(_NEAREST, 0, 1, offset + 1 - self.latencies.winner))
        if fields.get("target") == Target.NEAREST:
            # Searches keep their order, since the first of equal units wins.
            accesses.append(MemoryAccess(_NEAREST, 0, 1, last, 1))
        if fields.get("target") == Target.RESULTS:
            accesses.append(MemoryAccess(_RESULTS, 0, 1, last, 1))
        task.issue(SCALAR, offset, count=count, **fields)
