"""A map on the array: its units are dealt out over all the lanes of all the tiles."""

from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np

from neuroplane.errors import CapacityError
from neuroplane_hdl import wire
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.instructions import (
    COLUMN_BITS,
    NO_UNIT,
    ROW_BITS,
    ROW_TERMS,
    Factor,
    Finish,
    Opcode,
    Shared,
    Source,
    Target,
)
from neuroplane_hdl.wire import Space
from neuroplane_reference.formats import Indices, Words
from neuroplane_reference.grid import Grid
from neuroplane_reference.jobs import MapJob

from .assembler import Assembler, Matrix, Span, scalar
from .program import NO_LIMIT, Program, addresses, everywhere, fits, link

# Offsets between two positions have to fit their fields, sign included.
_MOST_ROWS, _MOST_TICKS = 1 << ROW_BITS, 1 << COLUMN_BITS - 1
# Factors wait in the tile's memory for only a few passes.
_FACTOR_PASSES = 4


def _positions(grid: Grid) -> Indices:
    row, along = grid.positions
    return row << COLUMN_BITS | along


def units_at(grid: Grid, positions: Words) -> Indices:
    return np.searchsorted(_positions(grid), positions.view(np.uint16))


@dataclass(frozen=True)
class _Window:
    """For a winner in each row of the grid, the first of the `passes` passes that can move."""

    firsts: Indices
    passes: int


def _window(job: MapJob, geometry: Geometry) -> _Window | None:
    """None if a step may move units in nearly every pass."""
    grid, lanes = job.neighbourhood.grid, geometry.total_lanes
    rows = np.arange(grid.rows)
    row_span = job.neighbourhood.rows_reached(job.schedule.inverse_squared_radii)
    lowest = np.maximum(rows - row_span, 0) * grid.columns // lanes
    highest = (np.minimum(rows + row_span + 1, grid.rows) * grid.columns - 1) // lanes
    passes, all_passes = int((highest - lowest).max()) + 1, -(-grid.units // lanes)
    if grid.toroidal or passes >= all_passes:
        return None
    return _Window(np.minimum(lowest, all_passes - passes), passes)


@dataclass(frozen=True)
class _Plan:
    """Each pass has a row of weights for each column, and a position for each lane."""

    code: Assembler
    passes: list[tuple[Matrix, Span]]
    stride: int


def _search(geometry: Geometry, units: int, columns: int, windowed: bool = False) -> _Plan:
    code, lanes = Assembler(geometry), geometry.lanes
    # One window serves both memories, so they then advance alike from pass to pass.
    stride = max(columns, lanes)
    passes = []
    for index in range(-(-units // geometry.total_lanes)):
        if windowed:
            code.rows_used = code.words_used = index * stride
        weights, positions = code.matrix(lanes, columns), code.span(lanes)
        compete = scalar(positions, target=Target.NEAREST, clear=index == 0)
        code.accumulate(Opcode.DISTANCE, weights, Span(0, columns, local=False), compete)
        passes.append((weights, positions))
    return _Plan(code, passes, stride)


def _learning(geometry: Geometry, units: int, columns: int, window: _Window | None = None) -> _Plan:
    plan = _search(geometry, units, columns, windowed := window is not None)
    code, lanes = plan.code, geometry.lanes
    kernel = {
        "factor": Factor.SHARED,
        "shared": Shared.INVERSE_SQUARED_RADIUS,
        "finish": Finish.TABLE,
    }
    factors = code.span(_FACTOR_PASSES * lanes).pieces(lanes)
    for index, (weights, positions) in enumerate(plan.passes[: window.passes if window else None]):
        waiting = factors[index % _FACTOR_PASSES]
        code.elementwise(
            lanes, scalar(positions, waiting, None, source=Source.GRID, windowed=windowed, **kernel)
        )
        code.change(Opcode.MOVE, weights, Span(0, columns, local=False), waiting, windowed=windowed)
    return plan


def _fits(geometry: Geometry, units: int, columns: int) -> bool:
    weights_fit = -(-units // geometry.total_lanes) * columns <= geometry.lane_depth
    return weights_fit and fits(_learning(geometry, units, columns).code, columns)


def _check(grid: Grid, columns: int, geometry: Geometry) -> None:
    if grid.rows > _MOST_ROWS or grid.columns * grid.ticks > _MOST_TICKS:
        raise CapacityError(
            f"a {grid.rows}x{grid.columns} map does not fit this device; its grids are at most "
            f"{_MOST_ROWS}x{_MOST_TICKS // grid.ticks}. {NO_LIMIT}"
        )
    if not _fits(geometry, grid.units, columns):
        passes = range(1, -(-grid.units // geometry.total_lanes))
        most = bisect_left(
            passes, True, key=lambda n: not _fits(geometry, n * geometry.total_lanes, columns)
        )
        units = most * geometry.total_lanes
        side = int(units**0.5)
        largest = (
            f"{units:,} units, such as {side}x{side}" if units else f"{geometry.row_words} columns"
        )
        raise CapacityError(
            f"a {grid.rows}x{grid.columns} map of {columns} columns does not fit this device, "
            f"which holds at most {largest}. {NO_LIMIT}"
        )


def _link(grid: Grid, plan: _Plan, tables: dict[int, Words]) -> Program:
    tiles, lanes = plan.code.geometry.tiles, plan.code.geometry.lanes
    # Units are dealt pass by pass, then tile by tile, so each tile meets its own in rising order.
    dealt = np.full((len(plan.passes), tiles, lanes), NO_UNIT, np.int16)
    dealt.ravel()[: grid.units] = _positions(grid)
    images = np.zeros((tiles, plan.passes[-1][1].address + lanes), np.int16)
    for (_, positions), units in zip(plan.passes, dealt, strict=True):
        images[:, positions.address : positions.address + lanes] = units
    constants = {
        wire.address(Space.TILE_MEMORY, tile=tile): image for tile, image in enumerate(images)
    }
    places = [addresses(weights, tile) for weights, _ in plan.passes for tile in range(tiles)]
    weight_addresses = np.concatenate(places)[: grid.units].reshape(1, -1)
    return replace(link(plan.code, constants | tables, weight_addresses), negated_rows=True)


def _signed_offsets(bits: int) -> Indices:
    """The value of each `bits`-bit pattern in turn."""
    half = 1 << bits - 1
    return (np.arange(2 * half) ^ half) - half


def compile_map(job: MapJob, restarts: int, geometry: Geometry) -> Program:
    near = job.neighbourhood
    tables = {
        everywhere(Space.VALUE_TABLE): near.kernel,
        everywhere(Space.DERIVATIVE_TABLE): near.column_terms(_signed_offsets(COLUMN_BITS)),
        everywhere(Space.DERIVATIVE_TABLE) + ROW_TERMS: near.row_terms(
            _signed_offsets(ROW_BITS + 1)
        ),
    }
    _check(near.grid, columns := job.rows.shape[1], geometry)
    if window := _window(job, geometry):
        plan = _learning(geometry, near.grid.units, columns, window)
        if fits(plan.code, columns):
            windows = (window.firsts * plan.stride).astype(np.int16)
            return _link(near.grid, plan, tables | {wire.address(Space.WINDOWS): windows})
    return _link(near.grid, _learning(geometry, near.grid.units, columns), tables)


def compile_search(grid: Grid, columns: int, geometry: Geometry) -> Program:
    """Its result is the winner's position; `units_at` turns that into a unit."""
    _check(grid, columns, geometry)
    plan = _search(geometry, grid.units, columns)
    plan.code.elementwise(
        1, scalar(source=Source.SHARED, shared=Shared.WINNER, target=Target.RESULTS)
    )
    return _link(grid, plan, {})
