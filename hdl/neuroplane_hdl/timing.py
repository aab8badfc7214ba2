"""The pipelines' stages, and every latency that follows from them.

Nothing interlocks: the gateware is built from these stages, and the compiler places instructions
by these latencies. A stage counts cycles from the moment that an operation reaches a tile.
"""

from enum import IntEnum

from .geometry import MAX_LANES, MAX_TILES, Geometry, bits_for
from .instructions import MIN_PERIOD
from .primitives import MULTIPLIER_LATENCY, RAM_LATENCY


class LaneStage(IntEnum):
    """For lane 0. Lane n works n cycles later, so sums come out, and errors go in, one a cycle."""

    READ = 1
    OPERAND = READ + RAM_LATENCY
    """The weight, the operand and a new error arrive."""
    MULTIPLY = OPERAND + 1
    DITHER = MULTIPLY + 1
    ADD = MULTIPLY + MULTIPLIER_LATENCY
    SUM = ADD + 1
    WRITE = SUM + 1


class ScalarStage(IntEnum):
    STORED = RAM_LATENCY
    """The word from the tile's memory arrives."""
    SUM = STORED + 1
    """A lane's sum is taken, and the derivative table is addressed."""
    COMPETE = SUM + 1
    SOURCE = SUM + RAM_LATENCY
    SUBTRACT = SOURCE + 1
    MULTIPLY = SUBTRACT + 1
    PRODUCT = MULTIPLY + MULTIPLIER_LATENCY
    SATURATE = PRODUCT + 1
    WORD = SATURATE + 1
    """The value table is addressed."""
    ERROR = WORD + 1
    """The word is on the lanes' error bus."""
    FINISH = WORD + RAM_LATENCY
    WRITE = FINISH + 1
    RESULT = WRITE + 1


START_LATENCY = 2
"""From the start of a step to its first instruction at an issuer's output."""
SAMPLE_LATENCY = 1 + RAM_LATENCY
"""From an issuer's output to a word of the sample: the address, then the RAM."""
ISSUE_LATENCY = 2
"""From an issuer's output to the sequencer's."""
TREE_LEVEL_LATENCY = 3
"""In the search for the winner: the distance between tiles, the comparison and the choice."""

# Fields that follow the rest of their operation, so that tiles need not each delay them.
OPERAND_LAG = RAM_LATENCY
SHARED_LAG = int(ScalarStage.SOURCE)
WRITE_ADDRESS_LAG = int(ScalarStage.FINISH)

SUM_DELAY = LaneStage.SUM - ScalarStage.SUM
"""From a lane operation to the scalar operation that takes lane 0's sum."""
ERROR_LEAD = ScalarStage.ERROR - LaneStage.OPERAND
"""From the scalar operation that makes lane 0's error to the lane instruction that loads it."""
SCALAR_LATENCY = ScalarStage.WRITE + 1
"""From a scalar operation to any operation that reads its result."""
WEIGHT_LATENCY = LaneStage.WRITE + 1 - LaneStage.READ
"""From an operation that changes a weight to one that reads it."""
WINDOW_LATENCY = RAM_LATENCY + SAMPLE_LATENCY
"""What a windowed operation adds to the winner's latency: the look-up, then the address."""
DITHER_DELAY = SCALAR_LATENCY + 1
"""From the start of a step to the change of dither, before any update of that step can use it."""


def winner_latency(geometry: Geometry) -> int:
    """From the last NEAREST operation to one that uses the winner."""
    # A register holds each tile's nearest unit, another the winner, and a third crosses the chip.
    return ScalarStage.COMPETE + 3 + TREE_LEVEL_LATENCY * bits_for(geometry.tiles)


def result_latency(geometry: Geometry) -> int:
    """From an operation at the array's input to its result at the output."""
    return geometry.wire_cycles + ScalarStage.RESULT + bits_for(geometry.tiles)


def drain_cycles(geometry: Geometry) -> int:
    """From a step's last operation to the next step: its weights must be in, its dither used."""
    dither_used = ISSUE_LATENCY + LaneStage.DITHER + geometry.lanes
    return max(WEIGHT_LATENCY - MIN_PERIOD, dither_used - DITHER_DELAY)


_LARGEST = Geometry(MAX_TILES, MAX_LANES)
RUN_TAIL_CYCLES = (
    START_LATENCY
    + SAMPLE_LATENCY
    + ISSUE_LATENCY
    + max(result_latency(_LARGEST), LaneStage.WRITE + _LARGEST.lanes)
)
"""From the end of a run's last step until any array's weights and results are all in."""
