"""Everything that a seed decides: sample order, dither and initial weights.

Each is a function of the seed and a position, so a job can be cut anywhere and go on elsewhere.
"""

import hashlib

import numpy as np

from .formats import Words

KEY_BITS = 32
KEY_MASK = (1 << KEY_BITS) - 1
# 2**32 over the golden ratio: its multiples fill the range more evenly than random numbers do.
KEY_INCREMENT = 0x9E3779B9

SHUFFLE_ROUNDS = 8
SHUFFLE_KEY_ROTATION = 7
SHUFFLE_SPREAD_SHIFT = 2
SHUFFLE_XOR_SHIFTS = (1, 4, 9)


def seeded_bytes(seed: int, purpose: str, count: int) -> bytes:
    """Unlike NumPy's generators, a hash is certain to give the same stream in every version."""
    return hashlib.shake_128(f"{seed}/{purpose}".encode()).digest(count)


def seeded_words(seed: int, purpose: str, count: int, limit: int) -> Words:
    """`count` words, uniform within +-`limit`."""
    draws = np.frombuffer(seeded_bytes(seed, purpose, 4 * count), "<u4").astype(np.int64)
    return ((draws * (2 * limit + 1) >> 32) - limit).astype(np.int16)


def _key(seed: int, purpose: str, position: int) -> int:
    first = int.from_bytes(seeded_bytes(seed, purpose, KEY_BITS // 8), "little")
    return (first + position * KEY_INCREMENT) & KEY_MASK


def shuffle_key(seed: int, epoch: int) -> int:
    return _key(seed, "order", epoch)


def dither_key(seed: int, step: int) -> int:
    return _key(seed, "dither", step)


def shuffle_mask(rows: int) -> int:
    """The shuffle permutes 0..mask and skips the values that are not rows."""
    return (1 << (rows - 1).bit_length()) - 1


def dithers(seed: int, start: int, stop: int, bits: int) -> Words:
    """The top `bits` bits of each step's dither key."""
    increments = np.arange(stop - start, dtype=np.uint32) * np.uint32(KEY_INCREMENT)
    keys = increments + np.uint32(dither_key(seed, start))
    return (keys >> (KEY_BITS - bits)).astype(np.int16)
