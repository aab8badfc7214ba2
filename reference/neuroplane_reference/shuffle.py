"""The golden model of the order in which an epoch visits the rows.

A counter runs from 0 to a mask. Rounds of shifts, adds and XORs, each of them invertible, permute
its values under the epoch's key, and the values that are not rows are skipped.
"""

from collections.abc import Callable, Iterator

import numpy as np

from .formats import Indices
from .sampling import (
    KEY_BITS,
    KEY_INCREMENT,
    SHUFFLE_KEY_ROTATION,
    SHUFFLE_ROUNDS,
    SHUFFLE_SPREAD_SHIFT,
    SHUFFLE_XOR_SHIFTS,
    shuffle_key,
    shuffle_mask,
)

Permute = Callable[[int, int, int], np.ndarray]


def permutations(first_key: int, epochs: int, mask: int) -> np.ndarray:
    """For each of `epochs` successive epochs, the permuted values of the counter."""
    near, middle, far = SHUFFLE_XOR_SHIFTS
    keys: np.ndarray = np.arange(epochs, dtype=np.uint32)[:, None] * KEY_INCREMENT + first_key
    values: np.ndarray = np.arange(mask + 1, dtype=np.uint32)
    for _ in range(SHUFFLE_ROUNDS):
        values = (values + (values << SHUFFLE_SPREAD_SHIFT) + keys) & mask
        values ^= (values >> near) ^ (values >> middle) ^ (values >> far)
        keys = keys >> SHUFFLE_KEY_ROTATION | keys << (KEY_BITS - SHUFFLE_KEY_ROTATION)
    return values


def sample_order(
    seed: int, rows: int, start: int, stop: int, permute: Permute = permutations
) -> Indices:
    """The row of each step from `start` up to `stop`."""
    epoch, position = divmod(start, rows)
    values = permute(shuffle_key(seed, epoch), -(-stop // rows) - epoch, shuffle_mask(rows))
    return values[values < rows][position : position + stop - start].astype(np.int64)


def visits(
    seed: int, rows: int, start: int, stop: int, most: int, permute: Permute = permutations
) -> Iterator[tuple[int, Indices]]:
    """`sample_order` as (first step, rows), in pieces of at most `most` steps."""
    while start < stop:
        # On to an epoch's end, so that no epoch is shuffled twice.
        end = min(stop, -(-(start + most) // rows) * rows)
        order = sample_order(seed, rows, start, end, permute)
        for offset in range(0, len(order), most):
            yield start + offset, order[offset : offset + most]
        start = end


def counter_at(seed: int, rows: int, step: int) -> int:
    """The value of the counter that gives the row of `step`."""
    epoch, position = divmod(step, rows)
    values = permutations(shuffle_key(seed, epoch), 1, shuffle_mask(rows))[0]
    return int(np.flatnonzero(values < rows)[position])
