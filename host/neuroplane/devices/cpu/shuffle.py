"""The shuffle's permutation, compiled: a small map's step is quicker than NumPy's shuffle of it."""

import numpy as np

from neuroplane.jit import compiled
from neuroplane_reference.sampling import (
    KEY_BITS,
    KEY_INCREMENT,
    SHUFFLE_KEY_ROTATION,
    SHUFFLE_ROUNDS,
    SHUFFLE_SPREAD_SHIFT,
    SHUFFLE_XOR_SHIFTS,
)


@compiled(allocates=False)
def _permute(first_key: int, values: np.ndarray) -> None:
    near, middle, far = SHUFFLE_XOR_SHIFTS
    epochs, count = values.shape
    for epoch in range(epochs):
        for counter in range(count):
            key, value = np.uint32(first_key + epoch * KEY_INCREMENT), np.uint32(counter)
            for _ in range(SHUFFLE_ROUNDS):
                value = np.uint32((value + (value << SHUFFLE_SPREAD_SHIFT) + key) & (count - 1))
                value = np.uint32(value ^ (value >> near) ^ (value >> middle) ^ (value >> far))
                key = np.uint32(
                    key >> SHUFFLE_KEY_ROTATION | key << KEY_BITS - SHUFFLE_KEY_ROTATION
                )
            values[epoch, counter] = value


def permutations(first_key: int, epochs: int, mask: int) -> np.ndarray:
    values = np.empty((epochs, mask + 1), np.uint32)
    _permute(first_key, values)
    return values
