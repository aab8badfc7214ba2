"""The array's instructions, and the per-cycle operations that they expand to.

Two engines run side by side, each from its own program: the lanes, and the scalar unit that
finishes their sums. The host places every instruction in time, by the latencies in timing.py.
"""

from amaranth.hdl import signed
from amaranth.lib import data, enum

from neuroplane_reference.formats import (
    DITHER_BITS,
    LOG_RATE_BIAS,
    MAX_EXTRA_FRACTION_BITS,
    OPERAND_HEADROOM_BITS,
    UPDATE_SHIFT,
    WORD_BITS,
)

from .geometry import Geometry, bits_for

WORD = signed(WORD_BITS)
UPDATE_OPERAND = signed(WORD_BITS - OPERAND_HEADROOM_BITS)
LOG_RATE_BITS = bits_for(2 * LOG_RATE_BIAS)
# Only the top bits of the dither word are ever set.
DITHER_WIDTH = DITHER_BITS + MAX_EXTRA_FRACTION_BITS + 1
DITHER_SHIFT = UPDATE_SHIFT - DITHER_WIDTH


class Change(enum.Enum, shape=2):  # type: ignore[call-arg]
    """What every lane first does to its weight w, with its step s and the broadcast operand u."""

    NONE = 0
    UPDATE = 1
    """w += s * u, where u is local or from the sample before this one."""
    MOVE = 2
    """w += s * (w - u), where u is from the sample two before. Steps are fetched, not sent."""
    STORE = 3
    """w = x, in the selected lane. Only for the host, whose operand holds still."""


class Product(enum.Enum, shape=2):  # type: ignore[call-arg]
    """What it then does with w, its error e and the operand x. A compact lane does one or other."""

    NONE = 0
    DOT = 1
    """sum += w * x"""
    BACK = 2
    """sum = the previous lane's sum + w * e, with w as it was before the change. The first lane
    follows the last unless `clear`."""
    DISTANCE = 3
    """sum += (w - x) ** 2"""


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
    HALF = 3


class Finish(enum.Enum, shape=2):  # type: ignore[call-arg]
    PLAIN = 0
    TABLE = 1
    RECTIFY = 2
    RELU = 3
    """Rectified, and clipped to an update's largest operand."""


class Target(enum.Enum, shape=3):  # type: ignore[call-arg]
    NOWHERE = 0
    MEMORY = 1
    LANES = 2
    """The error of each lane in turn. It takes no finish."""
    RESULTS = 3
    NEAREST = 4
    """The sum competes to be the least, for the position in memory. The word goes to the lanes'
    copy of the memory alone, so a unit's pull can lie at the address of its position."""
    VALUE_TABLE = 5
    DERIVATIVE_TABLE = 6
    GATE = 7
    """The tile's gate opens if the source, or the difference, is zero, and closes otherwise."""


class Shared(enum.Enum, shape=3):  # type: ignore[call-arg]
    """The word that the sequencer gives to all tiles."""

    SAMPLE = 0
    SAMPLE_WORD = 1
    """The sample's word at the first address, throughout."""
    SCHEDULE = 2
    WINNER = 4
    TOTAL = 5
    """The sums that an earlier operation took in all the tiles, added up and rounded once."""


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
    "gated": 1,  # there is no target while the tile's gate is closed
    "step": 1,  # the word in memory, times the rate, is the step of each lane in turn
    "clear": 1,  # the last search gives the winner, and a new one begins
}


def lane_instruction(geometry: Geometry) -> data.StructLayout:
    """Walks `count` weight rows and operands. A sample's operands start at its first word.

    Until the next instruction, a MOVE walks on through the tile's memory and makes steps of it.
    """
    return data.StructLayout(
        {
            **_TIMING,
            "change": Change,
            "product": Product,
            "clear": 1,  # start a new sum
            "local": 1,  # u, or x if nothing changes, comes from the tile's memory
            "bias": 1,  # the final operands are one
            "row": bits_for(geometry.lane_depth),
            "address": bits_for(geometry.tile_depth),
        }
    )


def scalar_instruction(geometry: Geometry) -> data.StructLayout:
    """Computes finish(source * factor) `count` times, walking all three addresses."""
    return data.StructLayout(
        {
            **_TIMING,
            **SCALAR_FUNCTION,
            "chained": 1,  # every sum comes from the last lane, not from each lane in turn
            "shared": Shared,
            "read_address": bits_for(geometry.tile_depth),
            "write_address": bits_for(geometry.tile_depth),
            "sample_address": bits_for(geometry.row_words),
        }
    )


def lane_operation(geometry: Geometry) -> data.StructLayout:
    """Compact lanes take both x and u as `operand`."""
    return data.StructLayout(
        {
            "change": Change,
            "product": Product,
            "clear": 1,
            "load": 1,  # take a new step and error
            "local": 1,
            "fetch": 1,  # make a step of the word at `address`
            "row": bits_for(geometry.lane_depth),
            "address": bits_for(geometry.tile_depth),
            "operand": WORD,
            **({} if geometry.compact else {"update_operand": UPDATE_OPERAND}),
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
