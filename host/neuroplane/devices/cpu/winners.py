"""The exact search for a map's nearest units, with one unit in each pair of lanes."""

from typing import NamedTuple

import numpy as np

from neuroplane.jit import compiled, inlined, pasted
from neuroplane_reference.formats import WORD_BITS, WORD_MAX, Indices, Words, largest_magnitude

from . import vectors as v
from .layout import ACROSS_RESTARTS, WIDTH, Allocator, words_at
from .vectors import PAIR, Memory, Sums, Vector

# Distances count up from here. A lane with no unit in it counts from zero, and so never wins.
_NEAREST = -(1 << 31)
_FARTHEST = (1 << 31) - 1
_AT_ONCE = 4
_LOW = (1 << WORD_BITS) - 1


class Codebook(NamedTuple):
    """A block is WIDTH units, and has a vector of `weights` for each pair of columns."""

    memory: Memory
    blocks: int
    pairs: int
    run: int
    """How many pairs of columns can be summed in 31 bits."""
    weights: int
    rows: int
    """Room for two."""
    row_vectors: int
    origins: int
    distances: int
    high_parts: int
    low_parts: int


def place_codebook(units: Words, largest_difference: int) -> Codebook:
    space, (count, columns) = Allocator(ACROSS_RESTARTS), units.shape
    blocks, pairs = -(-count // WIDTH), -(-columns // PAIR)
    padded = np.zeros((blocks * WIDTH, pairs * PAIR), np.int16)
    padded[:count, :columns] = units
    weights = space.place(padded.reshape(blocks, WIDTH, pairs, PAIR).swapaxes(1, 2))
    row_vectors = -(-pairs // WIDTH)
    rows = space.reserve(2 * row_vectors)
    origins = space.place(np.full(count, _NEAREST, np.int32).view(np.int16))
    scratch = [space.reserve(blocks) for _ in range(3)]
    run = _FARTHEST // max(largest_difference, 1) ** 2 // PAIR
    return Codebook(
        space.memory(), blocks, pairs, run, weights, rows, row_vectors, origins, *scratch
    )


def read_codebook(book: Codebook, units: int, columns: int) -> Words:
    words = words_at(book.memory, book.weights, book.blocks * book.pairs)
    by_unit = words.reshape(book.blocks, book.pairs, WIDTH, PAIR).swapaxes(1, 2)
    return by_unit.reshape(book.blocks * WIDTH, -1)[:units, :columns]


@inlined
def _squares(memory: Memory, at: int, sample: Vector) -> Sums:
    differences = sample - v.load(memory, at)
    return v.pair_products(differences, differences)


@pasted
def _distances(book: Codebook, row: int, first: int, stop: int) -> Sums:
    """Each unit's squared distance over some pairs of columns. Gives each lane's least."""
    memory, stride = book.memory, book.pairs
    least, grouped = v.splat_sums(memory, _FARTHEST), book.blocks & -_AT_ONCE
    # Four blocks share each pair of the sample, and the loop's own cost.
    for block in range(0, grouped, _AT_ONCE):
        at = book.origins + block
        a, b = v.load_sums(memory, at), v.load_sums(memory, at + 1)
        c, d = v.load_sums(memory, at + 2), v.load_sums(memory, at + 3)
        for pair in range(first, stop):
            at, sample = book.weights + block * stride + pair, v.repeat_pair(memory, row, pair)
            a += _squares(memory, at, sample)
            b += _squares(memory, at + stride, sample)
            c += _squares(memory, at + 2 * stride, sample)
            d += _squares(memory, at + 3 * stride, sample)
        at = book.distances + block
        v.store(memory, at, a)
        v.store(memory, at + 1, b)
        v.store(memory, at + 2, c)
        v.store(memory, at + 3, d)
        least = v.minimum(least, v.minimum(v.minimum(a, b), v.minimum(c, d)))
    for block in range(grouped, book.blocks):
        a = v.load_sums(memory, book.origins + block)
        for pair in range(first, stop):
            sample = v.repeat_pair(memory, row, pair)
            a += _squares(memory, book.weights + block * stride + pair, sample)
        v.store(memory, book.distances + block, a)
        least = v.minimum(least, a)
    return least


@inlined
def _carry(book: Codebook, first: bool) -> Sums:
    """Adds the distances to totals of high * 2**16 + low. Gives each lane's least high part."""
    memory, least = book.memory, v.splat_sums(book.memory, _FARTHEST)
    for block in range(book.blocks):
        part = v.load_sums(memory, book.distances + block)
        high, low = part >> WORD_BITS, part & _LOW
        if not first:
            low += v.load_sums(memory, book.low_parts + block)
            high += v.load_sums(memory, book.high_parts + block) + (low >> WORD_BITS)
        v.store(memory, book.high_parts + block, high)
        v.store(memory, book.low_parts + block, low & _LOW)
        least = v.minimum(least, high)
    return least


@inlined
def _rebase(book: Codebook, least_high: int) -> Sums:
    """Turns the totals into 32-bit distances that keep the nearest in order."""
    memory, least = book.memory, v.splat_sums(book.memory, _FARTHEST)
    for block in range(book.blocks):
        high = v.minimum(v.load_sums(memory, book.high_parts + block) - least_high, 1)
        distances = high << WORD_BITS | v.load_sums(memory, book.low_parts + block)
        v.store(memory, book.distances + block, distances)
        least = v.minimum(least, distances)
    return least


@pasted
def winner(book: Codebook, row: int) -> int:
    """The nearest unit to the row at `row`, and the lowest on a tie."""
    least, first = v.splat_sums(book.memory, 0), 0
    while first < book.pairs:
        least = _distances(book, row, first, min(first + book.run, book.pairs))
        if book.pairs > book.run:
            least = _carry(book, first == 0)
        first += book.run
    if book.pairs > book.run:
        least = _rebase(book, v.lowest(least))
    lowest = v.lowest(least)
    for block in range(book.blocks):
        nearest = v.set_lanes(v.equal(v.load_sums(book.memory, book.distances + block), lowest))
        if nearest:
            return int(block * WIDTH + v.trailing_zeros(nearest))
    return 0


@compiled(allocates=False)
def _rank(book: Codebook, origins: np.ndarray, rows: Words, nearest: Indices) -> None:
    for row in range(len(rows)):
        v.store_words(book.memory, book.rows, rows[row], rows.shape[1])
        for rank in range(nearest.shape[1]):
            nearest[row, rank] = winner(book, book.rows)
            origins[nearest[row, rank]] = 0
        for unit in nearest[row]:
            origins[unit] = _NEAREST


def nearest_units(codebook: Words, rows: Words, count: int = 1) -> Indices:
    """The `count` nearest units to each row, nearest first. Rows lie within -1..2."""
    if rows.shape[1] != codebook.shape[1]:
        raise ValueError(f"the map has {codebook.shape[1]} columns, got {rows.shape[1]}")
    if count > len(codebook):
        raise ValueError(f"the map has {len(codebook)} units, so not {count} nearest ones")
    if (spread := largest_magnitude(rows) + largest_magnitude(codebook)) > WORD_MAX:
        raise ValueError("these rows lie too far from the map for a word to hold a difference")
    book = place_codebook(codebook, spread)
    origins = words_at(book.memory, book.origins, book.blocks).view(np.int32)
    nearest = np.empty((len(rows), count), np.int64)
    _rank(book, origins, np.ascontiguousarray(rows, np.int16), nearest)
    return nearest
