"""The golden model of scoring networks over the rows, for random search."""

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
    """`weights` with their meters raised by the steps from `start` on."""
    stop, count, rows = start + len(order), job.network.weight_count, job.rows[order]
    outputs = forward(job.network, weights[:, :count], rows[:, : job.network.sizes[0]])
    misses = rows[:, job.first_target :].astype(np.int32) - outputs
    misses = np.clip(misses << ERROR_GAIN_BITS, WORD_MIN, WORD_MAX)
    steps = np.clip(
        misses * job.rates(start, stop)[:, None] + HALF >> FRACTION_BITS, WORD_MIN, WORD_MAX
    )
    dithers = 2 * job.dithers(start, stop).astype(np.int32) + 1 << UPDATE_SHIFT - DITHER_BITS - 1
    # No rise is negative, so saturating once is the same as saturating at every step.
    rises = (steps * misses + dithers[:, None] >> UPDATE_SHIFT).sum(axis=1, dtype=np.int64)
    meters = np.minimum(weights[:, count:] + rises, WORD_MAX).astype(np.int16)
    return np.hstack([weights[:, :count], meters])
