"""The array's instructions, and the per-cycle operations that they expand to.

Two engines run side by side, each from its own program: the lanes, and the scalar unit that
finishes their sums. The host places every instruction in time, by the latencies in timing.py.
"""

from amaranth.hdl import signed
from amaranth.lib import data, enum

from neuroplane_reference.formats import WORD_BITS

from .geometry import Geometry, bits_for

WORD = signed(WORD_BITS)


class Opcode(enum.Enum, shape=3):  # type: ignore[call-arg]
    """What every lane does with its weight w, its error e and the broadcast operand x."""

    IDLE = 0
    DOT = 1
    """sum += w * x"""
    BACK = 2
    """sum = the previous lane's sum + w * e; the first lane follows the last unless `clear`."""
    UPDATE = 3
    """w += e * x"""
    DISTANCE = 4
    """sum += (w + x) ** 2; the host negates the data."""
    MOVE = 5
    """w += e * (w + x)"""
    STORE = 6
    """w = x, in the selected lane."""


class Source(enum.Enum, shape=2):  # type: ignore[call-arg]
    SUM = 0
    MEMORY = 1
    SHARED = 2
    GRID = 3
    """The squared grid distance from the position in memory to the winner's."""


class Factor(enum.Enum, shape=2):  # type: ignore[call-arg]
    ONE = 0
    DERIVATIVE = 1
    """The derivative table's entry for the word in memory."""
    SHARED = 2


class Finish(enum.Enum, shape=2):  # type: ignore[call-arg]
    PLAIN = 0
    TABLE = 1
    RECTIFY = 2


class Target(enum.Enum, shape=3):  # type: ignore[call-arg]
    NOWHERE = 0
    MEMORY = 1
    LANES = 2
    """The error of each lane in turn."""
    RESULTS = 3
    NEAREST = 4
    """The sum competes to be the least, for the position in memory."""
    VALUE_TABLE = 5
    DERIVATIVE_TABLE = 6


class Shared(enum.Enum, shape=2):  # type: ignore[call-arg]
    """The word that the sequencer gives to all tiles."""

    SAMPLE = 0
    RATE = 1
    INVERSE_SQUARED_RADIUS = 2
    WINNER = 3


# An instruction lasts `count` cycles, and the next one starts `period` cycles after it.
COUNT_BITS = 10
PERIOD_BITS = 10
MIN_PERIOD = 3
MAX_COUNT = (1 << PERIOD_BITS) - 1 - MIN_PERIOD
_TIMING = {"count": COUNT_BITS, "period": PERIOD_BITS, "last": 1}

SCALAR_FUNCTION = {
    "source": Source,
    "subtract": 1,  # shared - source
    "factor": Factor,
    "gain": 1,  # from the format of data to that of errors
    "finish": Finish,
    "target": Target,
    "clear": 1,  # forget the least sum so far
}


def lane_instruction(geometry: Geometry) -> data.StructLayout:
    """Walks `count` weight rows and operands."""
    return data.StructLayout(
        {
            **_TIMING,
            "opcode": Opcode,
            "clear": 1,  # start a new sum
            "local": 1,  # operands come from the tile's memory, not from the sample
            "bias": 1,  # the final operand is one
            "windowed": 1,  # rows count from the winner's window
            "row": bits_for(geometry.lane_depth),
            "address": geometry.address_bits,
        }
    )


def scalar_instruction(geometry: Geometry) -> data.StructLayout:
    """Computes finish(source * factor) `count` times, walking all three addresses."""
    return data.StructLayout(
        {
            **_TIMING,
            **SCALAR_FUNCTION,
            "chained": 1,  # every sum comes from the last lane, not from each lane in turn
            "windowed": 1,  # the read address counts from the winner's window
            "shared": Shared,
            "read_address": bits_for(geometry.tile_depth),
            "write_address": bits_for(geometry.tile_depth),
            "sample_address": bits_for(geometry.row_words),
        }
    )


def lane_operation(geometry: Geometry) -> data.StructLayout:
    return data.StructLayout(
        {
            "opcode": Opcode,
            "clear": 1,
            "load": 1,  # take a new error
            "local": 1,
            "row": bits_for(geometry.lane_depth),
            "address": bits_for(geometry.tile_depth),
            "operand": WORD,
        }
    )


def scalar_operation(geometry: Geometry) -> data.StructLayout:
    return data.StructLayout(
        {
            **SCALAR_FUNCTION,
            "lane": bits_for(geometry.lanes),
            "read_address": bits_for(geometry.tile_depth),
            "write_address": geometry.address_bits,
            "shared": WORD,
        }
    )


# A map unit's position is (row << COLUMN_BITS | column). On a hexagonal grid, columns count halves.
COLUMN_BITS = 9
ROW_BITS = WORD_BITS - COLUMN_BITS
NO_UNIT = -1
# For GRID, the derivative table holds the column offset's term, and from here on the row offset's.
ROW_TERMS = 1 << COLUMN_BITS
