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
    Indices,
    Words,
)
from neuroplane_reference.jobs import ScoreJob

from .backprop import forward


def train(job: ScoreJob, weights: Words, start: int, order: Indices) -> Words:
    """`weights` with their accumulators raised by the steps from `start` on."""
    stop, count, rows = start + len(order), job.network.weight_count, job.rows[order]
    outputs = forward(job.network, weights[:, :count], rows[:, : job.network.sizes[0]])
    residuals = rows[:, job.first_target :].astype(np.int32) - outputs
    residuals = np.clip(residuals << ERROR_GAIN_BITS, WORD_MIN, WORD_MAX)
    steps = np.clip(
        residuals * job.rates(start, stop)[:, None] + HALF >> FRACTION_BITS, WORD_MIN, WORD_MAX
    )
    extra_bits = job.schedule.extra_fraction_bits
    dithers = 2 * job.dithers(start, stop).astype(np.int32) + 1
    dithers <<= UPDATE_SHIFT - DITHER_BITS - extra_bits - 1
    # No rise is negative, so saturating once is the same as saturating at every step.
    rises = (steps * (residuals >> extra_bits) + dithers[:, None] >> UPDATE_SHIFT).sum(
        axis=1, dtype=np.int64
    )
    accumulators = np.minimum(weights[:, count:] + rises, WORD_MAX).astype(np.int16)
    return np.hstack([weights[:, :count], accumulators])
