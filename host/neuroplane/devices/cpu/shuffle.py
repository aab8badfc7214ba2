"""The order in which an epoch visits the rows: a keyed permutation of shifts and adds."""

from collections.abc import Iterator

import numpy as np
from numba import njit

from neuroplane_reference.formats import Indices
from neuroplane_reference.sampling import (
    KEY_BITS,
    KEY_INCREMENT,
    KEY_MASK,
    SHUFFLE_FOLD_SHIFTS,
    SHUFFLE_KEY_ROTATION,
    SHUFFLE_ROUNDS,
    SHUFFLE_SPREAD_SHIFT,
    shuffle_key,
    shuffle_mask,
)


@njit(cache=True, nogil=True)
def _candidates(first_key: int, epochs: int, mask: int) -> Indices:
    """For each epoch, the permuted values of a counter that runs from 0 to `mask`."""
    near, middle, far = SHUFFLE_FOLD_SHIFTS
    values = np.empty((epochs, mask + 1), np.int64)
    for epoch in range(epochs):
        for counter in range(mask + 1):
            key = (first_key + epoch * KEY_INCREMENT) & KEY_MASK
            value = counter
            for _ in range(SHUFFLE_ROUNDS):
                value = (value + (value << SHUFFLE_SPREAD_SHIFT) + key) & mask
                value ^= (value >> near) ^ (value >> middle) ^ (value >> far)
                rotated = key >> SHUFFLE_KEY_ROTATION | key << (KEY_BITS - SHUFFLE_KEY_ROTATION)
                key = rotated & KEY_MASK
            values[epoch, counter] = value
    return values


def epoch_orders(seed: int, rows: int, first_epoch: int, epochs: int = 1) -> Indices:
    """The rows that `epochs` successive epochs visit, end to end."""
    values = _candidates(shuffle_key(seed, first_epoch), epochs, shuffle_mask(rows))
    return values[values < rows]


def counter_at(seed: int, rows: int, step: int) -> int:
    """The value of the shuffle's counter that gives the row of `step`."""
    epoch, position = divmod(step, rows)
    values = _candidates(shuffle_key(seed, epoch), 1, shuffle_mask(rows))[0]
    return int(np.flatnonzero(values < rows)[position])


def visits(seed: int, rows: int, start: int, stop: int, most: int) -> Iterator[tuple[int, Indices]]:
    """The rows of steps `start` to `stop`, as (first step, rows) in pieces of at most `most`."""
    step = start
    while step < stop:
        epoch, position = divmod(step, rows)
        epochs = -(-(position + min(most, stop - step)) // rows)
        order = epoch_orders(seed, rows, epoch, epochs)[position : position + stop - step]
        for offset in range(0, len(order), most):
            yield step + offset, order[offset : offset + most]
        step += len(order)
