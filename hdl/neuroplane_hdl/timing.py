"""The pipelines' stages, and every latency that follows from them.

Nothing interlocks: the gateware is built from these stages, and the compiler places instructions
by these latencies. A stage counts cycles from the moment that an operation reaches a tile.
"""

from dataclasses import dataclass
from enum import IntEnum

from .geometry import MAX_LANES, MAX_TILES, Geometry, bits_for
from .primitives import MULTIPLIER_LATENCY, RAM_LATENCY


class FusedStage(IntEnum):
    """For lane 0. Lane n works n cycles later, so sums come out, and errors go in, one a cycle."""

    READ = 1
    CHANGE = READ + RAM_LATENCY
    """The weight, the update's operand and a new step arrive."""
    SIGN = CHANGE - 1
    """The new step's sign comes ahead of it."""
    SHIFT = CHANGE + 1
    DITHER = SHIFT + 1
    SATURATE = DITHER + 1
    WRITE = SATURATE + 1
    OPERAND = WRITE
    """The changed weight meets the product's operand, and a new error arrives."""
    MULTIPLY = OPERAND + 1
    ADD = MULTIPLY + MULTIPLIER_LATENCY
    SUM = ADD + 1


class CompactStage(IntEnum):
    READ = 1
    OPERAND = READ + RAM_LATENCY
    """The weight, the operand and a new error arrive."""
    CHANGE = OPERAND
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


ENCODER_LATENCY = 6
"""From an error to its step."""
START_LATENCY = 2
"""From the start of a step to its first instruction at an issuer's output."""
SAMPLE_LATENCY = 1 + RAM_LATENCY
"""From an issuer's output to the lanes' word of the sample."""
ISSUE_LATENCY = 2
"""From an issuer's output to the sequencer's."""
TREE_LEVEL_LATENCY = 3
"""In the search for the winner: the distance between tiles, the comparison and the choice."""

# Fields that follow the rest of their operation, so that tiles need not each delay them.
OPERAND_LAG = RAM_LATENCY
SHARED_LAG = int(ScalarStage.SOURCE)
WRITE_ADDRESS_LAG = int(ScalarStage.FINISH)

SCALAR_LATENCY = ScalarStage.WRITE + 1
"""From a scalar operation to any operation that reads its result."""


@dataclass(frozen=True)
class Latencies:
    """Those that depend on the array's size, or on its kind of lane."""

    geometry: Geometry

    @property
    def _lane(self) -> type[CompactStage | FusedStage]:
        return CompactStage if self.geometry.compact else FusedStage

    @property
    def product_lag(self) -> int:
        """How much later a product's operand is read than an update's."""
        return self._lane.OPERAND - self._lane.CHANGE

    @property
    def sum_delay(self) -> int:
        """From a lane operation to the scalar operation that takes lane 0's sum."""
        return self._lane.SUM - ScalarStage.SUM

    @property
    def error_lead(self) -> int:
        """From the scalar operation that makes lane 0's error to the instruction that loads it."""
        return ScalarStage.ERROR - self._lane.OPERAND

    @property
    def step_lead(self) -> int:
        """The same for its step. Compact lanes take that as a word, from the error bus."""
        on_the_bus = ScalarStage.STORED + ENCODER_LATENCY + self.geometry.compact
        return on_the_bus - self._lane.CHANGE

    @property
    def weight(self) -> int:
        """From an operation that changes a weight to one that reads it."""
        return self._lane.WRITE + 1 - self._lane.READ

    @property
    def ring(self) -> int:
        """A backward sum's lap of the lanes. One register more makes room for a bias column."""
        return self.geometry.lanes + (not self.geometry.compact)

    @property
    def shared(self) -> int:
        """From an issuer's output to the choice of the shared word."""
        return SAMPLE_LATENCY + (not self.geometry.compact)

    @property
    def tile(self) -> int:
        """From an issuer's output to stage 0, by way of the array's input register."""
        return ISSUE_LATENCY + 1 + self.geometry.wire_cycles

    @property
    def winner(self) -> int:
        """From the last NEAREST operation to the `clear` that takes its winner."""
        in_tile = ScalarStage.COMPETE + 1 + self.geometry.wire_cycles
        return in_tile + TREE_LEVEL_LATENCY * bits_for(self.geometry.tiles)

    @property
    def unpadded_total(self) -> int:
        # The tile's output, the tree, and then one stage each to correct and to saturate.
        summed = ScalarStage.COMPETE + 1 + bits_for(self.geometry.tiles) + 2
        return summed + self.tile - self.shared

    @property
    def total(self) -> int:
        """From an operation that takes a sum to the one that gets its TOTAL; at least a lap."""
        return max(self.unpadded_total, self.ring)

    @property
    def result(self) -> int:
        """From an operation at the array's input to its result at the output."""
        return self.geometry.wire_cycles + ScalarStage.RESULT + bits_for(self.geometry.tiles)

    @property
    def access(self) -> int:
        """The host's: the array's input register, then the slowest lane, then the way back."""
        return self.sum_delay + self.geometry.lanes + 2 + self.result

    @property
    def drain(self) -> int:
        """From the end of a change to the next step, which replaces the dither and the rate."""
        return ISSUE_LATENCY + self._lane.DITHER + self.geometry.lanes - START_LATENCY


RUN_TAIL_CYCLES = (
    START_LATENCY
    + SAMPLE_LATENCY
    + ISSUE_LATENCY
    + max(Latencies(Geometry(MAX_TILES)).result, CompactStage.WRITE + MAX_LANES)
)
"""From the end of a run's last step until any array's weights and results are all in."""
