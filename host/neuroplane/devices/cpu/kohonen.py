"""Self-organising maps, one unit a lane."""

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
    Indices,
    Words,
    largest_magnitude,
)
from neuroplane_reference.jobs import MapJob

from . import vectors as v
from .arithmetic import PAIR, empty_vectors, update_operand, updated
from .vectors import WIDTH

Pairs = NDArray[np.int32]

_FARTHEST = 2**31 - 1


class _Search(NamedTuple):
    """For each WIDTH units and each two columns, the codebook has two vectors of (x, y) pairs."""

    codebook: Words
    units: int
    run: int
    """How many pairs of columns can be summed in 32 bits."""
    parts: Pairs
    totals: Indices


class _Neighbours(NamedTuple):
    """`steps` is indexed by the winner's row parity, the row offset and the column offset.

    A step is stored twice over, as a pair, to match the codebook.
    """

    distances: NDArray[np.int32]
    kernel: Words
    steps: Pairs
    row_moves: NDArray[np.bool_]
    unit_steps: Words
    unit_pairs: Pairs
    """The same memory as `unit_steps`."""


def _paired(rows: Words) -> Pairs:
    even = np.pad(rows, ((0, 0), (0, 1))) if rows.shape[1] % PAIR else np.ascontiguousarray(rows)
    return even.view(np.int32)


def _search(codebook: Words, largest_difference: int) -> _Search:
    units = len(codebook)
    pairs = np.pad(_paired(codebook), ((0, -units % WIDTH), (0, 0)))
    vectors = empty_vectors(pairs.size * PAIR // WIDTH)
    vectors.view(np.int32).ravel()[:] = (
        pairs.reshape(-1, WIDTH, pairs.shape[1]).swapaxes(1, 2).ravel()
    )
    run = (_FARTHEST - 1) // max(largest_difference, 1) ** 2 // PAIR
    return _Search(
        vectors,
        units,
        run,
        empty_vectors(PAIR * len(pairs) // WIDTH).view(np.int32).ravel(),
        np.zeros(units, np.int64),
    )


@inlined
def _first_least(parts: Pairs, least: v.Sums, unseen: int) -> int:
    """`least` is the lane-wise minimum of the blocks before `unseen`."""
    for block in range(unseen, len(parts) // WIDTH):
        least = v.lesser(least, v.load_sums(parts, block))
    lowest = v.lowest(least)
    for block in range(len(parts) // WIDTH):
        lane = v.first_equal(v.load_sums(parts, block), lowest)
        if lane < WIDTH:
            return int(block * WIDTH + lane)
    return 0


@inlined
def _squares(total: v.Sums, codebook: Words, at: int, sample: v.Vector) -> v.Sums:
    first, second = v.load(codebook, at), v.load(codebook, at + 1)
    return v.add_sums(
        total, v.paired_squares(v.subtract(sample, first), v.subtract(sample, second))
    )


@inlined
def _in_fours(search: _Search) -> int:
    """How many blocks make whole fours with no padding in them."""
    return search.units // WIDTH & -4


@inlined
def _squared_distances(search: _Search, row: Pairs, first: int, stop: int) -> v.Sums:
    """Each unit's squared distance from `row` over some pairs of columns, into `parts`.

    Gives the lane-wise minimum of the blocks that are taken in fours.
    """
    least = v.splat_sums(_FARTHEST)
    blocks, stride = len(search.parts) // WIDTH, PAIR * len(row)
    # Four blocks share each pair of the sample, and the loop's own cost.
    for block in range(0, _in_fours(search), 4):
        a = b = c = d = v.splat_sums(0)
        for pair in range(first, stop):
            at, sample = block * stride + PAIR * pair, v.splat_pair(row[np.uint64(pair)])
            a, b = (
                _squares(a, search.codebook, at, sample),
                _squares(b, search.codebook, at + stride, sample),
            )
            at += 2 * stride
            c, d = (
                _squares(c, search.codebook, at, sample),
                _squares(d, search.codebook, at + stride, sample),
            )
        for offset, part in enumerate((a, b, c, d)):
            v.store_sums(search.parts, block + offset, part)
            least = v.lesser(least, part)
    for block in range(_in_fours(search), blocks):
        a = v.splat_sums(0)
        for pair in range(first, stop):
            a = _squares(a, search.codebook, block * stride + PAIR * pair, v.splat_pair(row[pair]))
        v.store_sums(search.parts, block, a)
    return least


@inlined
def _winner(search: _Search, row: Pairs, barred: int) -> int:
    """The nearest unit other than `barred`, and the lowest on a tie. Distances are exact."""
    if len(row) <= search.run:
        least, seen = _squared_distances(search, row, 0, len(row)), _in_fours(search)
        for unit in range(search.units, len(search.parts)):
            search.parts[np.uint64(unit)] = _FARTHEST
        if barred >= 0:
            search.parts[barred] = _FARTHEST
            least, seen = v.splat_sums(_FARTHEST), 0
        return _first_least(search.parts, least, seen)
    for first in range(0, len(row), search.run):
        _squared_distances(search, row, first, min(first + search.run, len(row)))
        for unit in range(search.units):
            search.totals[unit] = search.parts[unit] + (search.totals[unit] if first else 0)
    winner = 1 if barred == 0 else 0
    for unit in range(search.units):
        if unit != barred and search.totals[unit] < search.totals[winner]:
            winner = unit
    return winner


@inlined
def _begin_stage(near: _Neighbours, rate: int, inverse_radius: int) -> None:
    middle = TABLE_SIZE // 2
    parities, row_offsets, column_offsets = near.steps.shape
    for parity in range(parities):
        for row in range(row_offsets):
            near.row_moves[parity, row] = False
            for column in range(column_offsets):
                index = (
                    near.distances[parity, row, column] * inverse_radius
                    >> GRID_SHIFT
                    >> ACTIVATION_SHIFT
                )
                factor = near.kernel[middle + max(-middle, min(index, middle - 1))]
                step = (np.int64(factor) * rate + HALF) >> FRACTION_BITS
                near.steps[parity, row, column] = step << 16 | step & 0xFFFF
                near.row_moves[parity, row] |= step != 0


@inlined
def _pull(codebook: Words, at: int, step: v.Vector, sample: v.Vector, dither: int) -> None:
    weight = v.load(codebook, at)
    v.store(
        codebook,
        at,
        updated(weight, step, update_operand(v.subtract(weight, sample), 0), dither, 0),
    )


@inlined
def _move(search: _Search, near: _Neighbours, row: Pairs, winner: int, dither: int) -> None:
    parities, row_offsets, column_offsets = near.steps.shape
    rows, width = (row_offsets + 1) // 2, (column_offsets + 1) // 2
    winner_row = np.int64(np.uint32(winner) // np.uint32(width))
    parity, left = winner_row & (parities - 1), width - 1 - (winner - winner_row * width)
    lowest, highest = rows, -1
    for grid_row in range(rows):
        offset = np.uint64(rows - 1 + grid_row - winner_row)
        if near.row_moves[np.uint64(parity), offset]:
            lowest, highest, steps = min(lowest, grid_row), grid_row, near.steps[parity, offset]
            for column in range(width):
                near.unit_pairs[np.uint64(grid_row * width + column)] = steps[
                    np.uint64(left + column)
                ]

    for block in range(lowest * width // WIDTH, -(-(highest + 1) * width // WIDTH)):
        first, second = (
            v.load(near.unit_steps, PAIR * block),
            v.load(near.unit_steps, PAIR * block + 1),
        )
        if v.any_set(first) or v.any_set(second):
            for pair in range(len(row)):
                at, sample = PAIR * (block * len(row) + pair), v.splat_pair(row[pair])
                _pull(search.codebook, at, first, sample, dither)
                _pull(search.codebook, at + 1, second, sample, dither)
            v.store(near.unit_steps, PAIR * block, v.splat(0))
            v.store(near.unit_steps, PAIR * block + 1, v.splat(0))


@compiled(allocates=False)
def _train(
    search: _Search,
    near: _Neighbours,
    rows: Pairs,
    order: Indices,
    schedule: tuple[Words, Words, Words],
) -> None:
    rates, inverse_radii, dithers = schedule
    for step in range(len(order)):
        if (
            step == 0
            or rates[step] != rates[step - 1]
            or inverse_radii[step] != inverse_radii[step - 1]
        ):
            _begin_stage(near, rates[step], inverse_radii[step])
        row = rows[order[step]]
        _move(search, near, row, _winner(search, row, -1), dithers[step])


@compiled(allocates=False)
def _rank(search: _Search, rows: Pairs, nearest: Indices) -> None:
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
    unit_steps = empty_vectors(PAIR * -(-grid.units // WIDTH))
    return _Neighbours(
        distances=distances,
        kernel=tables.kernel,
        steps=np.zeros(distances.shape, np.int32),
        row_moves=np.zeros(distances.shape[:2], np.bool_),
        unit_steps=unit_steps,
        unit_pairs=unit_steps.view(np.int32).ravel(),
    )


def train(job: MapJob, weights: Words, start: int, order: Indices) -> Words:
    """The weights after the steps from `start` on, which visit the rows `order`."""
    stop, (units, columns) = start + len(order), (job.neighbourhood.grid.units, job.rows.shape[1])
    if weights.min() < 0 or weights.max() > MAP_MAX:
        raise ValueError("a map's weights must lie between 0 and 1")
    search, near = _search(weights.reshape(units, columns), MAP_MAX), _neighbours(job)
    inverse_radii = job.schedule.inverse_squared_radii[job.schedule.stages(start, stop)]
    schedule = job.rates(start, stop), inverse_radii, job.dithers(start, stop)
    # Only the rows that are visited, so that a short call on a long table stays cheap.
    rows, order = (
        (job.rows[order], np.arange(len(order)))
        if len(order) < len(job.rows)
        else (job.rows, order)
    )
    _train(search, near, _paired(rows), order, schedule)
    by_unit = search.codebook.view(np.int32).reshape(-1, -(-columns // PAIR), WIDTH).swapaxes(1, 2)
    words = np.ascontiguousarray(by_unit).view(np.int16).reshape(-1, columns + columns % PAIR)
    return words[:units, :columns].reshape(1, -1)


def nearest_units(codebook: Words, rows: Words, count: int = 1) -> Indices:
    """Each row's winner and, with a `count` of 2, its runner-up. Rows lie within -1..2."""
    if rows.shape[1] != codebook.shape[1]:
        raise ValueError(f"the map has {codebook.shape[1]} columns, got {rows.shape[1]}")
    spread = max(int(rows.max(initial=0)), largest_magnitude(codebook)) - int(rows.min(initial=0))
    nearest = np.empty((len(rows), count), np.int64)
    _rank(_search(codebook, spread), _paired(rows), nearest)
    return nearest
