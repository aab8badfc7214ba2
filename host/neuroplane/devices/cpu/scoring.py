"""Scoring networks over the rows, for random search."""

import numpy as np

from neuroplane_reference.formats import (
    FRACTION_BITS,
    HALF,
    WORD_MAX,
    WORD_MIN,
    Words,
)
from neuroplane_reference.jobs import ScoreJob

from .backprop import forward
from .kernel import Kernel, Steps
from .layout import Layout


def _saturate(values: np.ndarray) -> np.ndarray:
    return np.clip(values, WORD_MIN, WORD_MAX)


class Scoring(Kernel):
    """No step depends on another, so NumPy takes them all at once."""

    def __init__(self, job: ScoreJob, weights: Words, layout: Layout) -> None:
        self._job, self._layout = job, layout
        self._weights, self._skipped, self._accumulators = np.hsplit(
            weights, [job.network.weight_count, -1]
        )

    def advance(self, rows: Words, steps: Steps) -> None:
        network, rows = self._job.network, rows[steps.order[:-1]]
        outputs = forward(network, self._weights, rows[:, : network.sizes[0]], None, self._layout)
        residuals = _saturate(rows[:, self._job.first_target :].astype(np.int32) - outputs)
        rates = self._job.schedule.rates[steps.stages, None]
        scaled = _saturate(residuals * rates + HALF >> FRACTION_BITS).astype(np.int64)
        rises = _saturate(np.einsum("ijk,ijk->ij", scaled, scaled) + HALF >> FRACTION_BITS)
        if self._job.row_folds is not None:
            rises *= self._skipped != self._job.row_folds[steps.order[:-1]]
        # No rise is negative, so saturating once is the same as saturating at every step.
        totals = self._accumulators + rises.sum(axis=1, keepdims=True)
        self._accumulators = _saturate(totals).astype(np.int16)

    def weights(self) -> Words:
        return np.hstack([self._weights, self._skipped, self._accumulators])
