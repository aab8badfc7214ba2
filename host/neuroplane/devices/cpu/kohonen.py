"""Training a self-organising map."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuroplane.jit import compiled, inlined
from neuroplane_reference.formats import (
    ACTIVATION_SHIFT,
    FRACTION_BITS,
    GRID_SHIFT,
    HALF,
    MAP_MAX,
    TABLE_SIZE,
    Words,
)
from neuroplane_reference.jobs import MapJob

from . import vectors as v
from .arithmetic import Rounding, aligned, updated
from .kernel import Kernel, Steps
from .layout import WIDTH, Layout
from .vectors import PAIR
from .winners import Codebook, place_codebook, read_codebook, winner


class _Neighbours(NamedTuple):
    """Each step is stored twice over, as a pair, to match the codebook."""

    distances: NDArray[np.int32]
    """By the parity of the winner's row, the offset in rows and the offset in columns."""
    kernel: Words
    steps: Words
    """In the same order, for the present stage."""
    unit_steps: Words
    """For the present winner, with a vector to spare at each end."""


def _neighbours(job: MapJob) -> _Neighbours:
    tables, grid = job.neighbourhood, job.neighbourhood.grid
    parity, row, column = np.ogrid[
        : grid.ticks, 1 - grid.rows : grid.rows, 1 - grid.columns : grid.columns
    ]
    ticks = column * grid.ticks + (parity + row) % grid.ticks - parity
    distances = (tables.row_terms(row) + tables.column_terms(ticks)).astype(np.int32)
    steps = np.zeros(PAIR * (distances.size + WIDTH), np.int16)
    return _Neighbours(
        distances, tables.kernel, steps, np.zeros(PAIR * (grid.units + 2 * WIDTH), np.int16)
    )


@inlined
def _begin_stage(near: _Neighbours, rate: int, inverse_squared_radius: int) -> int:
    """Gives how many rows above or below the winner's have a unit that moves."""
    middle, span, at = TABLE_SIZE // 2, 0, 0
    parities, row_offsets, column_offsets = near.distances.shape
    for parity in range(parities):
        for row in range(row_offsets):
            for column in range(column_offsets):
                scaled = near.distances[parity, row, column] * inverse_squared_radius >> GRID_SHIFT
                index = max(-middle, min(scaled >> ACTIVATION_SHIFT, middle - 1))
                step = np.int64(near.kernel[middle + index]) * rate + HALF >> FRACTION_BITS
                near.steps[at] = near.steps[at + 1] = step
                at += PAIR
                if step:
                    span = max(span, abs(row - row_offsets // 2))
    return span


@inlined
def _spread(book: Codebook, near: _Neighbours, unit: int, span: int) -> tuple[int, int]:
    """Fills in `unit_steps` round a winner, and gives the range of blocks that they are for."""
    parities, row_offsets, column_offsets = near.distances.shape
    rows, width = row_offsets // 2 + 1, column_offsets // 2 + 1
    row = unit // width
    top, bottom = max(row - span, 0), min(row + span + 1, rows)
    source = ((row & parities - 1) * row_offsets + rows - 1 - row) * column_offsets
    source += width - 1 - (unit - row * width)
    zero = v.splat(book.memory, 0)
    v.store(near.unit_steps, PAIR * top * width, zero)
    # A row's last vector may run over into the next row, which is written after it.
    for other in range(top, bottom):
        for column in range(0, width, WIDTH):
            at = source + other * column_offsets + column
            steps = v.load_at_word(book.memory, near.steps, PAIR * at)
            v.store(near.unit_steps, PAIR * (WIDTH + other * width + column), steps)
    v.store(near.unit_steps, PAIR * (WIDTH + bottom * width), zero)
    return top * width // WIDTH, -(-bottom * width // WIDTH)


@compiled(allocates=False)
def _train(book: Codebook, near: _Neighbours, rows: Words, steps: Steps) -> None:
    memory, rates, radii, span = book.memory, steps.rates, steps.inverse_squared_radii, 0
    for step in range(len(steps.order)):
        if step == 0 or rates[step] != rates[step - 1] or radii[step] != radii[step - 1]:
            span = _begin_stage(near, rates[step], radii[step])
        first, stop = _spread(book, near, winner(book, rows[steps.order[step]]), span)
        rounding = Rounding(steps.dithers[step], 0)
        for block in range(first, stop):
            pulls = v.load_at_word(memory, near.unit_steps, PAIR * WIDTH * (block + 1))
            if not v.any_set(pulls):
                continue
            for pair in range(book.pairs):
                at = book.weights + block * book.pairs + pair
                weights = v.load(memory, at)
                offsets = aligned(weights - v.repeat_pair(memory, book.row, pair), 0)
                v.store(memory, at, updated(weights, pulls, offsets, rounding))


class MapTraining(Kernel):
    """A map has no restarts, and a layout of its own."""

    def __init__(self, job: MapJob, weights: Words, layout: Layout) -> None:
        if weights.min() < 0 or weights.max() > MAP_MAX:
            raise ValueError("a map's weights must lie between 0 and 1")
        self._shape = job.neighbourhood.grid.units, job.rows.shape[1]
        self._book = place_codebook(weights.reshape(self._shape), MAP_MAX)
        self._near = _neighbours(job)

    def advance(self, rows: Words, steps: Steps) -> None:
        _train(self._book, self._near, rows, steps)

    def weights(self) -> Words:
        return read_codebook(self._book, *self._shape).reshape(1, -1)
