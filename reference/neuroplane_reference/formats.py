"""The fixed-point formats that every device shares. docs/number-formats.md gives the reasons."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Words = NDArray[np.int16]
Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

WORD_BITS = 16
WORD_MIN = -(1 << (WORD_BITS - 1))
WORD_MAX = (1 << (WORD_BITS - 1)) - 1

# Weights, data and activations are all Q3.12.
FRACTION_BITS = 12
ONE = 1 << FRACTION_BITS
HALF = ONE // 2

# Backpropagated errors are Q1.14: this many more fraction bits.
ERROR_GAIN_BITS = 2

# A weight moves by (step * (operand >> f) + dither) >> UPDATE_SHIFT, where the step has f extra
# fraction bits.
UPDATE_SHIFT = 16
MAX_EXTRA_FRACTION_BITS = 3
# Operands of an update stay inside +-2, which lets a CPU do it in 16-bit lanes.
OPERAND_HEADROOM_BITS = 2
# Just short of 2, which leaves room to add the dither to the largest product.
OPERAND_MAX = 8160
# This many plus f bits of the dither vary; the next bit is set.
DITHER_BITS = OPERAND_HEADROOM_BITS + 1

# A step is a power of two, found by adding logarithms that have this many fraction bits.
LOG_FRACTION_BITS = 3
# Added to a rate's logarithm, so that it is never negative, and 0 stands for a rate of 0.
LOG_RATE_BIAS = WORD_BITS << LOG_FRACTION_BITS
# The largest powers of two that a word holds are -2**15 and this.
STEP_MAX = 1 << WORD_BITS - 2

SUM_BITS = 40

TABLE_BITS = 10
TABLE_SIZE = 1 << TABLE_BITS
# The activation table spans +-4 and the derivative table +-1, or 0 to 2 for ReLU.
ACTIVATION_SHIFT = 5
DERIVATIVE_SHIFT = 3
DERIVATIVE_MIDDLE = 1 << DERIVATIVE_SHIFT - 1

# A squared grid distance over a map's squared radius keeps more bits than other products do.
GRID_SHIFT = 4

# A map scales each column to 0..MAP_MAX. A new row may lie as much again beyond either end.
MAP_MAX = ONE
SQUARE_BITS = 2 * (FRACTION_BITS + 1)

MAX_STAGES = 256


def quantise(values: ArrayLike, fraction_bits: int = FRACTION_BITS) -> Words:
    """Round to the nearest word, saturating at the ends of the range."""
    scaled = np.rint(np.asarray(values, dtype=np.float64) * 2.0**fraction_bits)
    return np.clip(scaled, WORD_MIN, WORD_MAX).astype(np.int16)


def to_float(words: ArrayLike) -> Floats:
    return np.asarray(words, dtype=np.float64) / ONE


def largest_magnitude(words: Words) -> int:
    return max(int(words.max(initial=0)), -int(words.min(initial=0)))
