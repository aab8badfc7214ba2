"""The golden model of a self-organising map, one unit a lane."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import vectors as v
from .arithmetic import PAIR, compiled, empty_vectors, inlined, update_operand, updated
from .formats import (
    ACTIVATION_SHIFT,
    FRACTION_BITS,
    GRID_SHIFT,
    HALF,
    MAP_MAX,
    TABLE_SIZE,
    Indices,
    Words,
    largest_magnitude,
)
from .jobs import MapJob
from .vectors import WIDTH


class _Search(NamedTuple):
    """The codebook holds, for each WIDTH units, one vector for each column."""

    codebook: Words
    units: int
    run: int
    sample: Words
    parts: NDArray[np.int32]
    totals: Indices


class _Neighbours(NamedTuple):
    """`steps` is indexed by the winner's row parity, the row offset and the column offset."""

    distances: NDArray[np.int32]
    kernel: Words
    steps: Words
    row_moves: NDArray[np.bool_]
    unit_steps: Words


def _search(codebook: Words, largest_difference: int) -> _Search:
    units, columns = codebook.shape
    padded = np.pad(codebook, ((0, -units % WIDTH), (0, columns % PAIR)))
    vectors = empty_vectors(padded.size // WIDTH)
    vectors[:] = padded.reshape(-1, WIDTH, padded.shape[1]).swapaxes(1, 2).reshape(-1, WIDTH)
    run = (2**31 - 1) // max(largest_difference, 1) ** 2 // PAIR * PAIR
    parts, totals = np.zeros(len(padded), np.int32), np.zeros(units, np.int64)
    return _Search(vectors, units, run, empty_vectors(padded.shape[1]), parts, totals)


@inlined
def _first_least(values: np.ndarray, count: int) -> int:
    # Two passes without a branch, which the compiler turns into vector instructions.
    least = values[0]
    for index in range(count):
        least = min(least, values[index])
    first = np.int32(count)
    for index in range(count):
        first = min(first, np.int32(index) if values[index] == least else np.int32(count))
    return int(first)


@inlined
def _squared_distances(search: _Search, first: int, stop: int) -> None:
    """Each unit's squared distance from the sample over some columns, into `parts`."""
    columns = len(search.sample)
    for block in range(len(search.parts) // WIDTH):
        part = v.splat_sums(0)
        for column in range(first, stop, PAIR):
            at = block * columns + column
            one = v.subtract(v.load(search.codebook, at), v.load(search.sample, column))
            two = v.subtract(v.load(search.codebook, at + 1), v.load(search.sample, column + 1))
            part = v.add_sums(part, v.two_products(one, one, two, two))
        v.store_sums(search.parts, block, part)


@inlined
def _winner(search: _Search, row: Words, barred: int) -> int:
    """The nearest unit other than `barred`, and the lowest on a tie. Distances are exact."""
    columns = len(search.sample)
    for column in range(len(row)):
        v.store(search.sample, column, v.splat(row[column]))
    if columns <= search.run:
        _squared_distances(search, 0, columns)
        if barred >= 0:
            search.parts[barred] = 2**31 - 1
        return _first_least(search.parts, search.units)
    for first in range(0, columns, search.run):
        _squared_distances(search, first, min(first + search.run, columns))
        for unit in range(search.units):
            search.totals[unit] = search.parts[unit] + (search.totals[unit] if first else 0)
    if barred >= 0:
        search.totals[barred] = 2**63 - 1
    return _first_least(search.totals, search.units)


@inlined
def _begin_stage(near: _Neighbours, rate: int, reach: int) -> None:
    middle = TABLE_SIZE // 2
    parities, row_offsets, column_offsets = near.steps.shape
    for parity in range(parities):
        for row in range(row_offsets):
            near.row_moves[parity, row] = False
            for column in range(column_offsets):
                index = (
                    near.distances[parity, row, column] * reach >> GRID_SHIFT >> ACTIVATION_SHIFT
                )
                factor = near.kernel[middle + max(-middle, min(index, middle - 1))]
                step = (np.int64(factor) * rate + HALF) >> FRACTION_BITS
                near.steps[parity, row, column] = step
                near.row_moves[parity, row] |= step != 0


@inlined
def _move(search: _Search, near: _Neighbours, flat_steps: Words, winner: int, dither: int) -> None:
    parities, row_offsets, column_offsets = near.steps.shape
    rows, width, columns = (row_offsets + 1) // 2, (column_offsets + 1) // 2, len(search.sample)
    winner_row = np.uint32(winner) // np.uint32(width)
    parity, left = winner_row & (parities - 1), width - 1 - (winner - winner_row * width)
    for row in range(rows):
        offset = rows - 1 + row - winner_row
        if near.row_moves[parity, offset]:
            steps = near.steps[parity, offset]
            for column in range(width):
                flat_steps[np.uint64(row * width + column)] = steps[np.uint64(left + column)]
    for block in range(len(near.unit_steps)):
        step = v.load(near.unit_steps, block)
        if v.any_set(step):
            v.store(near.unit_steps, block, v.splat(0))
            for column in range(columns):
                at = block * columns + column
                weight = v.load(search.codebook, at)
                away = update_operand(v.subtract(weight, v.load(search.sample, column)), 0)
                v.store(search.codebook, at, updated(weight, step, away, dither, 0))


@compiled
def _train(
    search: _Search,
    near: _Neighbours,
    flat_steps: Words,
    rows: Words,
    order: Indices,
    schedule: tuple[Words, Words, Words],
) -> None:
    rates, reaches, dithers = schedule
    for step in range(len(order)):
        if step == 0 or rates[step] != rates[step - 1] or reaches[step] != reaches[step - 1]:
            _begin_stage(near, rates[step], reaches[step])
        _move(search, near, flat_steps, _winner(search, rows[order[step]], -1), dithers[step])


@compiled
def _rank(search: _Search, rows: Words, nearest: Indices) -> None:
    for index in range(len(rows)):
        barred = np.int64(-1)
        for rank in range(nearest.shape[1]):
            barred = nearest[index, rank] = _winner(search, rows[index], barred)


def _neighbours(job: MapJob) -> _Neighbours:
    tables, grid = job.neighbourhood, job.neighbourhood.grid
    parity, row, column = np.ogrid[
        : grid.ticks, 1 - grid.rows : grid.rows, 1 - grid.columns : grid.columns
    ]
    ticks = column * grid.ticks + (parity + row) % grid.ticks - parity
    distances = (tables.row_terms(row) + tables.column_terms(ticks)).astype(np.int32)
    return _Neighbours(
        distances=distances,
        kernel=tables.kernel,
        steps=np.zeros(distances.shape, np.int16),
        row_moves=np.zeros(distances.shape[:2], np.bool_),
        unit_steps=empty_vectors(-(-grid.units // WIDTH)),
    )


def train(job: MapJob, weights: Words, start: int, order: Indices) -> Words:
    """The weights after the steps from `start` on, which visit the rows `order`."""
    stop, (units, columns) = start + len(order), (job.neighbourhood.grid.units, job.rows.shape[1])
    if weights.min() < 0 or weights.max() > MAP_MAX:
        raise ValueError("a map's weights must lie between 0 and 1")
    search, near = _search(weights.reshape(units, columns), MAP_MAX), _neighbours(job)
    reaches = job.schedule.reaches[job.schedule.stages(start, stop)]
    schedule = job.rates(start, stop), reaches, job.dithers(start, stop)
    _train(search, near, near.unit_steps.ravel(), np.ascontiguousarray(job.rows), order, schedule)
    by_unit = search.codebook.reshape(-1, len(search.sample), WIDTH).swapaxes(1, 2)
    return by_unit.reshape(-1, len(search.sample))[:units, :columns].reshape(1, -1)


def nearest_units(codebook: Words, rows: Words, count: int = 1) -> Indices:
    """Each row's winner and, with a `count` of 2, its runner-up. Rows lie within -1..2."""
    if rows.shape[1] != codebook.shape[1]:
        raise ValueError(f"the map has {codebook.shape[1]} columns, got {rows.shape[1]}")
    spread = max(int(rows.max(initial=0)), largest_magnitude(codebook)) - int(rows.min(initial=0))
    nearest = np.empty((len(rows), count), np.int64)
    _rank(_search(codebook, spread), np.ascontiguousarray(rows), nearest)
    return nearest
