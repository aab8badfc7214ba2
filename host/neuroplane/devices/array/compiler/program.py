"""A compiled job: what to load into the array, and where its weights lie."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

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
from neuroplane_hdl.timing import SCALAR_LATENCY
from neuroplane_hdl.wire import Space
from neuroplane_reference.formats import SUM_BITS, WORD_MIN, Indices, Words
from neuroplane_reference.grid import Grid

from .assembler import Assembler
from .operands import Span, scalar
from .scheduler import LANES, SCALAR, ScheduledStep, schedule_tasks

# The most products of any two words whose sum is certain to fit a lane's accumulator.
MOST_FULL_TERMS = (2 ** (SUM_BITS - 1) - 1) // (WORD_MIN * WORD_MIN)

NO_LIMIT = "The cpu device has no such limit"


@dataclass(frozen=True)
class Program:
    loads: dict[int, Words]
    """Instructions, tables and constants, by their address."""
    step_cycles: int
    weight_addresses: Indices
    """For each model that the array trains at once, the address of each word of its checkpoint."""
    lateness: int = 0
    """The steps from the one that meets a sample to the one that changes weights for it."""
    grid: Grid | None = None
    """A map's. The winner follows the words of its checkpoint."""
    negated_rows: bool = False
    extra_columns: list[Words] = field(default_factory=list)

    def table(self, rows: Words) -> Words:
        """The rows as the data memory holds them."""
        return np.column_stack([-rows if self.negated_rows else rows, *self.extra_columns])


@dataclass(frozen=True)
class Placement:
    code: Assembler
    weight_addresses: Indices


def needs(assembler: Assembler, row_words: int, phases: int = 1) -> dict[str, int]:
    """The least of each depth of a Geometry."""
    reservations = [each for task in assembler.tasks for each in task.reservations]
    cycles = [each.cycles for each in reservations if each.instruction is not None]
    engines = Counter(each.resource for each in reservations)
    # Idle instructions bridge the gaps, which are no longer than everything else together.
    idle = 2 * phases + (sum(cycles) + 2 * SCALAR_LATENCY * len(cycles)) // MAX_COUNT
    return {
        "lane_depth": assembler.rows_used,
        "tile_depth": assembler.words_used,
        "row_words": row_words,
        "program_depth": max(engines[LANES], engines[SCALAR]) + idle,
    }


def fits(assembler: Assembler, row_words: int, phases: int = 1) -> bool:
    reservations = (each for task in assembler.tasks for each in task.reservations)
    longest = max(each.cycles for each in reservations if each.instruction is not None)
    depths = needs(assembler, row_words, phases).items()
    return longest <= MAX_COUNT and all(n <= getattr(assembler.geometry, of) for of, n in depths)


def everywhere(space: Space) -> int:
    return wire.address(space, tile=wire.ALL_TILES)


def schedule_load(log_rates: Words, shared_words: Words) -> dict[int, Words]:
    return {wire.address(Space.SCHEDULE): np.stack([log_rates, shared_words], axis=1)}


def constants(assembler: Assembler) -> dict[int, Words]:
    loads = {}
    if assembler.words:
        low, tiles = min(assembler.words), assembler.geometry.tiles
        images = np.zeros((tiles, max(assembler.words) + 1 - low), np.int16)
        for address, by_tile in assembler.words.items():
            images[:, address - low] = by_tile
        loads = {wire.address(Space.TILE_MEMORY, low, n): images[n] for n in range(tiles)}
    for matrix, values in assembler.matrices.items():
        loads |= zip(matrix.addresses(wire.ALL_TILES)[:, 0].tolist(), values, strict=True)
    return loads


def link(placement: Placement, tables: dict[int, Words], **fields: Any) -> Program:
    scheduled = schedule_tasks(placement.code.tasks)
    loads = tables | constants(placement.code) | machine_code(scheduled, placement.code.geometry)
    step_cycles = max(scheduled.cycles, wire.MIN_STEP_CYCLES)
    return Program(loads, step_cycles, placement.weight_addresses, **fields)


def machine_code(scheduled: ScheduledStep, geometry: Geometry) -> dict[int, Words]:
    loads = {}
    for engine, space, layout in (
        (LANES, Space.LANE_PROGRAM, lane_instruction(geometry)),
        (SCALAR, Space.SCALAR_PROGRAM, scalar_instruction(geometry)),
    ):
        code = b"".join(
            wire.pack(layout, instruction, wire.INSTRUCTION_WORDS)
            for instruction in scheduled.instructions[engine]
        )
        loads[wire.address(space)] = np.frombuffer(code, "<i2")
    return loads


def interleaved(
    geometry: Geometry,
    restarts: int,
    row_words: int,
    one_restart: Callable[[Assembler], Indices],
    spread: bool = False,
) -> Placement | None:
    """As many restarts in each tile as are wanted and fit.

    `one_restart` assembles a restart's step, and gives its addresses in the first tile or, if it
    is `spread`, in all of them.
    """
    tiles = range(1 if spread else geometry.tiles)
    wanted, most = -(-restarts // len(tiles)), 0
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
    shift = wire.ARRAY_ADDRESS["tile"].offset
    return Placement(code, np.stack([slot + (tile << shift) for slot in slots for tile in tiles]))


def compile_echo(geometry: Geometry) -> Program:
    """Puts out the first word of each sample."""
    code = Assembler(geometry)
    code.elementwise(
        1, scalar(sample=Span(0, 1, local=False), source=Source.SHARED, target=Target.RESULTS)
    )
    return link(Placement(code, np.empty((0, 0), np.int64)), {})
