"""A map on the array: its units are dealt out over all the lanes of all the tiles."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from neuroplane_hdl import wire
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.instructions import (
    COLUMN_BITS,
    NO_UNIT,
    ROW_BITS,
    ROW_TERMS,
    Factor,
    Finish,
    Kind,
    Shared,
    Source,
    Target,
)
from neuroplane_hdl.wire import Space
from neuroplane_reference.formats import Indices, Words
from neuroplane_reference.grid import Grid
from neuroplane_reference.jobs import MapJob

from ..errors import CapacityError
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


def _assemble(
    geometry: Geometry, units: int, columns: int, learning: bool
) -> tuple[Assembler, Matrix, Span]:
    code, lanes = Assembler(geometry), geometry.lanes
    codebook = code.matrix(-(-units // geometry.total_lanes) * lanes, columns)
    positions, sample = code.span(codebook.neurons), Span(0, columns, local=False)
    code.accumulate(Kind.DISTANCE, codebook, sample, scalar(positions, target=Target.NEAREST))
    if not learning:
        code.elementwise(
            1, scalar(source=Source.SHARED, shared=Shared.WINNER, target=Target.RESULTS)
        )
        return code, codebook, positions

    kernel = {
        "source": Source.GRID,
        "factor": Factor.SHARED,
        "shared": Shared.REACH,
        "finish": Finish.TABLE,
    }
    factors = code.span(_FACTOR_PASSES * lanes).pieces(lanes)
    for index, (row, first, _) in enumerate(codebook.passes()):
        waiting = factors[index % _FACTOR_PASSES]
        code.elementwise(
            lanes, scalar(Span(positions.address + first, lanes), waiting, None, **kernel)
        )
        code.change(Kind.MOVE, Matrix(row, lanes, columns, lanes), sample, waiting)
    return code, codebook, positions


def _fits(geometry: Geometry, units: int, columns: int) -> bool:
    weights_fit = -(-units // geometry.total_lanes) * columns <= geometry.lane_depth
    return weights_fit and fits(_assemble(geometry, units, columns, learning=True)[0], columns)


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


def _link(grid: Grid, columns: int, geometry: Geometry, tables: dict[int, Words] | None) -> Program:
    _check(grid, columns, geometry)
    code, codebook, positions = _assemble(
        geometry, grid.units, columns, learning=tables is not None
    )
    tiles, lanes = geometry.tiles, geometry.lanes
    # Units are dealt pass by pass, then tile by tile, so each tile meets its own in rising order.
    dealt = np.full(codebook.neurons * tiles, NO_UNIT)
    dealt[: grid.units] = _positions(grid)
    by_tile = dealt.astype(np.int16).reshape(-1, tiles, lanes)
    constants = {
        wire.address(Space.TILE_MEMORY, positions.address, tile): by_tile[:, tile]
        for tile in range(tiles)
    }
    places = np.stack(
        [addresses(codebook, tile).reshape(-1, lanes, columns) for tile in range(tiles)], axis=1
    )
    weight_addresses = places.reshape(1, -1)[:, : grid.units * columns]
    return replace(link(code, constants | (tables or {}), weight_addresses), negated_rows=True)


def _signed_offsets(bits: int) -> Indices:
    """The value of each `bits`-bit pattern in turn."""
    half = 1 << bits - 1
    return (np.arange(2 * half) ^ half) - half


def compile_map(job: MapJob, restarts: int, geometry: Geometry) -> Program:
    near = job.neighbourhood
    tables = {
        everywhere(Space.VALUE_TABLE): near.kernel,
        everywhere(Space.SLOPE_TABLE): near.column_terms(_signed_offsets(COLUMN_BITS)),
        everywhere(Space.SLOPE_TABLE) + ROW_TERMS: near.row_terms(_signed_offsets(ROW_BITS + 1)),
    }
    return _link(near.grid, job.rows.shape[1], geometry, tables)


def compile_search(grid: Grid, columns: int, geometry: Geometry) -> Program:
    """Its result is the winner's position; `units_at` turns that into a unit."""
    return _link(grid, columns, geometry, None)
