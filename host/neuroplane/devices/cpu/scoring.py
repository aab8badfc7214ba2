"""Scoring networks over the rows, for random search."""

import numpy as np

from neuroplane_reference.formats import (
    DITHER_BITS,
    ERROR_GAIN_BITS,
    FRACTION_BITS,
    HALF,
    UPDATE_SHIFT,
    WORD_MAX,
    WORD_MIN,
    Words,
)
from neuroplane_reference.jobs import ScoreJob

from .backprop import forward
from .kernel import Kernel, Steps
from .layout import Layout


class Scoring(Kernel):
    """No step depends on another, so NumPy takes them all at once."""

    def __init__(self, job: ScoreJob, weights: Words, layout: Layout) -> None:
        self._job, self._layout = job, layout
        self._weights, self._accumulators = np.hsplit(weights, [job.network.weight_count])

    def advance(self, rows: Words, steps: Steps) -> None:
        network, rows = self._job.network, rows[steps.order]
        outputs = forward(network, self._weights, rows[:, : network.sizes[0]], None, self._layout)
        residuals = rows[:, self._job.first_target :].astype(np.int32) - outputs
        residuals = np.clip(residuals << ERROR_GAIN_BITS, WORD_MIN, WORD_MAX)
        sizes = np.clip(
            residuals * steps.rates[:, None] + HALF >> FRACTION_BITS, WORD_MIN, WORD_MAX
        )
        fractions = 2 * steps.dithers[:, None].astype(np.int32) + 1
        fractions <<= UPDATE_SHIFT - DITHER_BITS - steps.extra_bits - 1
        rises = sizes * (residuals >> steps.extra_bits) + fractions >> UPDATE_SHIFT
        # No rise is negative, so saturating once is the same as saturating at every step.
        totals = self._accumulators + rises.sum(axis=1, dtype=np.int64)
        self._accumulators = np.minimum(totals, WORD_MAX).astype(np.int16)

    def weights(self) -> Words:
        return np.hstack([self._weights, self._accumulators])
