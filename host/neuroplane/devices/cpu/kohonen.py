"""Training a self-organising map."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuroplane.jit import compiled, pasted
from neuroplane_reference.formats import (
    ACTIVATION_SHIFT,
    GRID_SHIFT,
    MAP_MAX,
    TABLE_SIZE,
    Words,
)
from neuroplane_reference.jobs import MapJob

from . import vectors as v
from .arithmetic import Rounding, aligned, power_of_two_step, updated
from .kernel import Kernel, Steps, prefetch_row
from .layout import WIDTH, Layout
from .vectors import PAIR
from .winners import Codebook, place_codebook, read_codebook, winner


class _Neighbours(NamedTuple):
    """Each step is stored twice over, as a pair, to match the codebook."""

    distances: NDArray[np.int32]
    """By the parity of the winner's row, the offset in rows and the offset in columns."""
    kernel: Words
    inverse_squared_radii: Words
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
        distances,
        tables.kernel,
        job.schedule.inverse_squared_radii,
        steps,
        np.zeros(PAIR * (grid.units + 2 * WIDTH), np.int16),
    )


@pasted
def _begin_stage(
    book: Codebook, near: _Neighbours, log_rate: int, inverse_squared_radius: int
) -> int:
    """Gives how many rows above or below the winner's have a unit that moves."""
    middle, at = TABLE_SIZE // 2, 0
    for distance in near.distances.flat:
        scaled = int(distance) * inverse_squared_radius >> GRID_SHIFT
        index = max(-middle, min(scaled >> ACTIVATION_SHIFT, middle - 1))
        near.steps[at] = near.steps[at + 1] = -near.kernel[middle + index]
        at += PAIR
    for word in range(0, at, PAIR * WIDTH):
        factors = v.load_at_word(book.memory, near.steps, word)
        v.store(near.steps, word, power_of_two_step(factors, log_rate))

    parities, row_offsets, column_offsets = near.distances.shape
    span = 0
    for row in range(parities * row_offsets):
        # A row's nearest unit is in the winner's column.
        if near.steps[PAIR * (row * column_offsets + column_offsets // 2)]:
            span = max(span, abs(row % row_offsets - row_offsets // 2))
    return span


@pasted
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


@pasted
def _move(book: Codebook, near: _Neighbours, row: int, first: int, stop: int, dither: int) -> None:
    memory, rounding = book.memory, Rounding(dither, 0)
    # Downwards from where the search has ended, so that more is still in the cache.
    for block in range(stop - 1, first - 1, -1):
        pulls = v.load_at_word(memory, near.unit_steps, PAIR * WIDTH * (block + 1))
        if v.any_set(pulls):
            for pair in range(book.pairs):
                at = book.weights + block * book.pairs + pair
                weights = v.load(memory, at)
                offsets = aligned(weights - v.repeat_pair(memory, row, pair), 0)
                v.store(memory, at, updated(weights, pulls, offsets, rounding))


@compiled(allocates=False)
def _train(book: Codebook, near: _Neighbours, rows: Words, steps: Steps, unit: int) -> int:
    """Takes the first step's winner, and gives that of the step after the last."""
    row, following, span = book.rows, book.rows + book.row_vectors, 0
    v.store_words(book.memory, row, rows[steps.order[0]], rows.shape[1])
    for step, stage in enumerate(steps.stages):
        if step == 0 or stage != steps.stages[step - 1]:
            span = _begin_stage(
                book, near, steps.log_rates[step], near.inverse_squared_radii[stage]
            )
        v.store_words(book.memory, following, rows[steps.order[step + 1]], rows.shape[1])
        prefetch_row(rows, steps, step + 2)
        first, stop = _spread(book, near, unit, span)
        unit = winner(book, following)
        _move(book, near, row, first, stop, steps.dithers[step])
        row, following = following, row
    return unit


class MapTraining(Kernel):
    """A map has no restarts, and a layout of its own."""

    def __init__(self, job: MapJob, weights: Words, layout: Layout) -> None:
        self._grid, self._columns = job.neighbourhood.grid, job.rows.shape[1]
        if weights.shape != (1, self._grid.units * self._columns + 2):
            raise ValueError(
                f"this is no checkpoint of a {self._columns}-column map on {self._grid}"
            )
        codebook = job.codebook(weights)
        if codebook.min() < 0 or codebook.max() > MAP_MAX:
            raise ValueError("a map's weights must lie between 0 and 1")
        self._book, self._near = place_codebook(codebook, MAP_MAX), _neighbours(job)
        self._winner = int(
            np.ravel_multi_index(weights[0, -2:], (self._grid.rows, self._grid.columns))
        )

    def advance(self, rows: Words, steps: Steps) -> None:
        self._winner = _train(self._book, self._near, rows, steps, self._winner)

    def weights(self) -> Words:
        codebook = read_codebook(self._book, self._grid.units, self._columns)
        return np.append(codebook, divmod(self._winner, self._grid.columns)).astype(np.int16)[None]
