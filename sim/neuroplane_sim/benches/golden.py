"""The golden model's vector arithmetic, callable on single words."""

import numpy as np
from numba import njit

from neuroplane.devices.cpu import arithmetic
from neuroplane.devices.cpu import vectors as v
from neuroplane_reference.formats import WORD_MAX, WORD_MIN, Words


def extreme_words(random: np.random.Generator, count: int, limit: int = WORD_MAX) -> list[int]:
    """Words of every size, a quarter of them at or beside zero and the ends of the range."""
    sizes = random.integers(-limit - 1, limit + 1, count) >> random.integers(0, 10, count)
    edges = random.choice([max(WORD_MIN, -limit - 1), -limit, -1, 0, 1, limit], count)
    return np.where(random.random(count) < 0.25, edges, sizes).tolist()


@njit(cache=True)
def _first(vector: v.Vector) -> int:
    words = np.empty((1, v.WIDTH), np.int16)
    v.store(words, 0, vector)
    return int(words[0, 0])


@njit(cache=True)
def _dot(weights: Words, operands: Words) -> int:
    run = arithmetic.safe_run(operands, 0, len(operands))
    return _first(arithmetic.dot(weights, 0, 1, operands, 0, len(operands), run))


def dot(weights: list[int], operands: list[int]) -> int:
    return _dot(
        *(arithmetic.to_vectors(np.array([each], np.int16)) for each in (weights, operands))
    )


@njit(cache=True)
def multiply(a: int, b: int) -> int:
    return _first(arithmetic.multiply(v.splat(a), v.splat(b)))


@njit(cache=True)
def subtract(a: int, b: int) -> int:
    return _first(v.subtract(v.splat(a), v.splat(b)))


@njit(cache=True)
def activation_index(total: int) -> int:
    return _first(arithmetic.activation_index(v.splat(total)))


@njit(cache=True)
def updated(weight: int, step: int, operand: int, dither: int, fineness: int) -> int:
    aligned = arithmetic.update_operand(v.splat(operand), fineness)
    return _first(arithmetic.updated(v.splat(weight), v.splat(step), aligned, dither, fineness))
