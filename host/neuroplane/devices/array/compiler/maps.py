"""A map on the array: its units are dealt out over all the lanes of all the tiles.

A step moves the units for the sample two before, and finds their distances from this one. As each
unit competes, the scalar unit works out its pull towards the last winner, for the next step.
"""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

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
    Product,
    Shared,
    Source,
    Target,
)
from neuroplane_hdl.wire import Space
from neuroplane_reference.formats import Indices, Words
from neuroplane_reference.grid import Grid
from neuroplane_reference.jobs import MapJob
from neuroplane_reference.neighbourhoods import Neighbourhood

from .assembler import Assembler
from .operands import Matrix, Span, scalar
from .program import NO_LIMIT, Placement, Program, everywhere, fits, link, schedule_load

# Offsets between two positions have to fit their fields, sign included.
_MOST_ROWS, _MOST_TICKS = 1 << ROW_BITS, 1 << COLUMN_BITS - 1

PULL: dict[str, Any] = {
    "source": Source.GRID,
    "factor": Factor.SHARED,
    "shared": Shared.SCHEDULE,
    "finish": Finish.TABLE,
}


def positions(grid: Grid) -> Indices:
    row, along = grid.positions
    return row << COLUMN_BITS | along


def units_at(grid: Grid, words: Words) -> Indices:
    return np.searchsorted(positions(grid), words.view(np.uint16))


@dataclass(frozen=True)
class MapPlan:
    """Each pass has a row of weights for each column, and a position for each lane."""

    code: Assembler
    passes: list[tuple[Matrix, Span]]


def _allocate(geometry: Geometry, units: int, columns: int, stride: int) -> MapPlan:
    code, lanes = Assembler(geometry), geometry.lanes
    passes = []
    for index in range(-(-units // geometry.total_lanes)):
        code.words_used = index * stride
        passes.append((code.matrix(lanes, columns), code.span(lanes)))
    return MapPlan(code, passes)


def _learning(geometry: Geometry, units: int, columns: int) -> MapPlan:
    stride = geometry.lanes if geometry.compact else max(columns, geometry.lanes)
    plan = _allocate(geometry, units, columns, stride)
    finishes = [
        scalar(span, span, None, target=Target.NEAREST, clear=index == 0, **PULL)
        for index, (_, span) in enumerate(plan.passes)
    ]
    plan.code.move_and_search(plan.passes, finishes)
    return plan


def _fits(geometry: Geometry, units: int, columns: int) -> bool:
    weights_fit = -(-units // geometry.total_lanes) * columns <= geometry.lane_depth
    return weights_fit and fits(_learning(geometry, units, columns).code, columns)


def check_grid(grid: Grid) -> None:
    if grid.rows > _MOST_ROWS or grid.columns * grid.ticks > _MOST_TICKS:
        raise CapacityError(
            f"a {grid.rows}x{grid.columns} map does not fit this device; its grids are at most "
            f"{_MOST_ROWS}x{_MOST_TICKS // grid.ticks}. {NO_LIMIT}"
        )


def _check(grid: Grid, columns: int, geometry: Geometry) -> None:
    check_grid(grid)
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


def deal_units(grid: Grid, plan: MapPlan) -> tuple[Placement, dict[int, Words]]:
    """Also gives the loads that tell each tile its units' positions."""
    geometry = plan.code.geometry
    tiles, lanes = geometry.tiles, geometry.lanes
    # Units are dealt pass by pass, then tile by tile, so each tile meets its own in rising order.
    dealt = np.full((len(plan.passes), tiles, lanes), NO_UNIT, np.int16)
    dealt.ravel()[: grid.units] = positions(grid)
    images = np.zeros((tiles, plan.code.words_used), np.int16)
    for (_, span), units in zip(plan.passes, dealt, strict=True):
        images[:, span.address : span.address + lanes] = units
    loads = {wire.address(Space.TILE_MEMORY, tile=tile): images[tile] for tile in range(tiles)}
    places = [weights.addresses(tile) for weights, _ in plan.passes for tile in range(tiles)]
    return Placement(plan.code, np.concatenate(places)[: grid.units].reshape(1, -1)), loads


def _link(grid: Grid, plan: MapPlan, tables: dict[int, Words], /, **fields: Any) -> Program:
    placement, loads = deal_units(grid, plan)
    return link(placement, tables | loads, negated_rows=plan.code.geometry.compact, **fields)


def _signed_offsets(bits: int) -> Indices:
    """The value of each `bits`-bit pattern in turn."""
    half = 1 << bits - 1
    return (np.arange(2 * half) ^ half) - half


def neighbourhood_tables(near: Neighbourhood) -> dict[int, Words]:
    return {
        everywhere(Space.VALUE_TABLE): -near.kernel,
        everywhere(Space.DERIVATIVE_TABLE): near.column_terms(_signed_offsets(COLUMN_BITS)),
        everywhere(Space.DERIVATIVE_TABLE) + ROW_TERMS: near.row_terms(
            _signed_offsets(ROW_BITS + 1)
        ),
    }


def searching(geometry: Geometry, units: int, columns: int) -> MapPlan:
    """The distance passes alone."""
    plan = _allocate(geometry, units, columns, geometry.lanes)
    for index, (weights, span) in enumerate(plan.passes):
        compete = scalar(span, target=Target.NEAREST, clear=index == 0)
        plan.code.accumulate(Product.DISTANCE, weights, Span(0, columns, local=False), compete)
    return plan


def compile_map(job: MapJob, restarts: int, geometry: Geometry) -> Program:
    near, schedule = job.neighbourhood, job.schedule
    tables = schedule_load(schedule.log_rates, schedule.inverse_squared_radii)
    tables |= neighbourhood_tables(near)
    _check(near.grid, columns := job.rows.shape[1], geometry)
    plan = _learning(geometry, near.grid.units, columns)
    return _link(near.grid, plan, tables, lateness=2, grid=near.grid)


def compile_search(grid: Grid, columns: int, geometry: Geometry) -> Program:
    """Its result is the winner's position; `units_at` turns that into a unit."""
    _check(grid, columns, geometry)
    plan = searching(geometry, grid.units, columns)
    plan.code.put_out_winner()
    return _link(grid, plan, {})
