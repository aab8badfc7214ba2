"""A compiled job: what to load into the array, and where its weights lie."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from neuroplane_hdl import wire
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.instructions import (
    MAX_COUNT,
    Source,
    Target,
    lane_instruction,
    scalar_instruction,
)
from neuroplane_hdl.timing import SCALAR_LATENCY, drain_cycles
from neuroplane_hdl.wire import Space
from neuroplane_reference.formats import SUM_BITS, WORD_MIN, Indices, Words

from .assembler import Assembler, Matrix, Span, scalar
from .scheduler import LANES, SCALAR, schedule_tasks

# The most products of any two words whose sum is certain to fit a lane's accumulator.
MOST_FULL_TERMS = (2 ** (SUM_BITS - 1) - 1) // (WORD_MIN * WORD_MIN)

NO_LIMIT = "The cpu device has no such limit"


@dataclass(frozen=True)
class Program:
    loads: dict[int, Words]
    """Instructions, tables and constants, by their address."""
    step_cycles: int
    weight_addresses: Indices
    """For each model that the array trains at once, the address of each of its weights."""
    negated_rows: bool = False


def fits(assembler: Assembler, row_words: int) -> bool:
    geometry = assembler.geometry
    reservations = [reservation for task in assembler.tasks for reservation in task.reservations]
    engines = [reservation.resource for reservation in reservations]
    # Idle instructions bridge the gaps, which are no longer than everything else together.
    idle = (
        2
        + sum(reservation.cycles + 2 * SCALAR_LATENCY for reservation in reservations) // MAX_COUNT
    )
    return (
        assembler.rows_used <= geometry.lane_depth
        and assembler.words_used <= geometry.tile_depth
        and row_words <= geometry.row_words
        and max(reservation.cycles for reservation in reservations) <= MAX_COUNT
        and max(engines.count(LANES), engines.count(SCALAR)) + idle <= geometry.program_depth
    )


def addresses(matrix: Matrix, tile: int = 0) -> Indices:
    """Shaped (neurons, columns)."""
    passes, lanes = np.divmod(np.arange(matrix.neurons), matrix.lanes)
    first = [wire.address(Space.WEIGHTS, matrix.first_row, tile, lane) for lane in lanes.tolist()]
    return (np.array(first) + passes * matrix.columns)[:, None] + np.arange(matrix.columns)


def places(matrices: list[Matrix], tile: int = 0) -> Indices:
    return np.concatenate([addresses(matrix, tile).ravel() for matrix in matrices])


def everywhere(space: Space) -> int:
    return wire.address(space, tile=wire.ALL_TILES)


def link(assembler: Assembler, constants: dict[int, Words], weight_addresses: Indices) -> Program:
    geometry: Geometry = assembler.geometry
    scheduled = schedule_tasks(assembler.tasks)
    loads = dict(constants)
    for engine, space, layout in (
        (LANES, Space.LANE_PROGRAM, lane_instruction(geometry)),
        (SCALAR, Space.SCALAR_PROGRAM, scalar_instruction(geometry)),
    ):
        code = b"".join(
            wire.pack(layout, instruction, wire.INSTRUCTION_WORDS)
            for instruction in scheduled.instructions[engine]
        )
        loads[wire.address(space)] = np.frombuffer(code, "<i2")
    step_cycles = max(scheduled.end + drain_cycles(geometry), wire.MIN_STEP_CYCLES)
    return Program(loads, step_cycles, weight_addresses)


def interleaved(
    geometry: Geometry,
    restarts: int,
    row_words: int,
    one_restart: Callable[[Assembler], Indices],
) -> tuple[Assembler, Indices] | None:
    """As many restarts in each tile as are wanted and fit, and their weights' addresses.

    `one_restart` assembles a restart's step, and gives its weights' addresses in the first tile.
    """
    wanted, most = -(-restarts // geometry.tiles), 0
    trial = Assembler(geometry)
    while most < wanted:
        one_restart(trial)
        if not fits(trial, row_words):
            break
        most += 1
    if not most:
        return None
    # When the restarts need several turns on the array, make the turns equal.
    turns = -(-wanted // most)
    code = Assembler(geometry)
    slots = [one_restart(code) for _ in range(-(-wanted // turns))]
    tiles = [tile << wire.ARRAY_ADDRESS["tile"].offset for tile in range(geometry.tiles)]
    return code, np.stack([slot + tile for slot in slots for tile in tiles])


def compile_echo(geometry: Geometry) -> Program:
    """Puts out the first word of each sample."""
    code = Assembler(geometry)
    code.elementwise(
        1, scalar(sample=Span(0, 1, local=False), source=Source.SHARED, target=Target.RESULTS)
    )
    return link(code, {}, np.empty((0, 0), np.int64))
