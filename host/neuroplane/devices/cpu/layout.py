"""Where a kernel's numbers lie in its memory of vectors.

Neurons go in pairs. Either each pair of a vector's lanes holds the same two neurons of another
restart, or they hold the successive neurons of a single one. The arithmetic is the same for both.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from neuroplane_reference.formats import Words

from .emitter import REGISTER_WORDS
from .vectors import PAIR, Memory

WIDTH = 16
"""The restarts that train side by side."""

LINE_WORDS = 32
_LAYER_COST, _NEURON_COST = 40, 14


@dataclass(frozen=True)
class Layout:
    restarts: int
    neurons: int
    """In one vector."""

    @property
    def words(self) -> int:
        return self.restarts * self.neurons

    @property
    def dtype(self) -> np.dtype:
        return np.dtype([("neurons" if self.restarts == 1 else "restarts", np.int16, self.words)])

    def vectors(self, neurons: int) -> int:
        return -(-neurons // self.neurons)

    def padded(self, values: Words, *multiples: int) -> Words:
        sizes = zip(values.shape, (self.restarts, *multiples), strict=True)
        padded = np.zeros([size + -size % multiple for size, multiple in sizes], np.int16)
        padded[tuple(map(slice, values.shape))] = values
        return padded

    def pack_signals(self, values: Words) -> Words:
        """From (restarts, neurons)."""
        return self.padded(values, self.neurons).reshape(self.restarts, -1, PAIR).swapaxes(0, 1)

    def unpack_signals(self, words: Words) -> Words:
        """Any leading axes stay, after the axis of restarts."""
        *leading, pairs = *words.shape[:-1], words.shape[-1] // (self.restarts * PAIR)
        paired = np.moveaxis(words.reshape(*leading, pairs, self.restarts, PAIR), -2, 0)
        return paired.reshape(self.restarts, *leading, pairs * PAIR)

    def pack_matrix(self, matrix: Words) -> Words:
        """From (restarts, neurons, inputs).

        For each vector of neurons and each pair of inputs, there is one vector of weights for the
        first neuron of every pair, and then one for the second.
        """
        padded = self.padded(matrix, self.neurons, PAIR).view(np.int32)
        split = padded.reshape(self.restarts, -1, self.neurons // PAIR, PAIR, padded.shape[2])
        return np.ascontiguousarray(split.transpose(1, 4, 3, 0, 2)).view(np.int16)

    def unpack_matrix(self, words: Words, inputs: int) -> Words:
        pairs = -(-inputs // PAIR)
        split = words.view(np.int32).reshape(-1, pairs, PAIR, self.restarts, self.neurons // PAIR)
        matrix = np.ascontiguousarray(split.transpose(3, 0, 4, 2, 1)).view(np.int16)
        return matrix.reshape(self.restarts, -1, PAIR * pairs)[..., :inputs]


ACROSS_RESTARTS = Layout(WIDTH, PAIR)
ALONG_LAYERS = Layout(1, REGISTER_WORDS)


def _step_cost(layout: Layout, sizes: tuple[int, ...]) -> float:
    """Roughly, in the time that one register of weights takes."""
    registers = layout.words / REGISTER_WORDS
    return sum(
        _LAYER_COST + registers * layout.vectors(neurons) * (inputs + _NEURON_COST)
        for inputs, neurons in pairwise(sizes)
    )


def choose_layout(sizes: tuple[int, ...], restarts: int, threads: int = 1) -> Layout:
    """The quicker one for networks with layers of these sizes."""
    return min(
        (ALONG_LAYERS, ACROSS_RESTARTS),
        key=lambda layout: -(-restarts // (layout.restarts * threads)) * _step_cost(layout, sizes),
    )


class Allocator:
    """Hands out vectors, and then makes the memory that holds them."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self._used = layout, 0
        self._contents: dict[int, Words] = {}

    def reserve(self, vectors: int) -> int:
        self._used += vectors
        return self._used - vectors

    def place(self, words: Words) -> int:
        self._contents[self._used] = words.ravel()
        return self.reserve(-(-words.size // self.layout.words))

    def memory(self) -> Memory:
        """It starts on a cache line, so that no load straddles two."""
        size = self._used * self.layout.words
        spare = np.zeros(size + LINE_WORDS, np.int16)
        words = spare[-(spare.ctypes.data // 2) % LINE_WORDS :][:size]
        for at, contents in self._contents.items():
            words[at * self.layout.words :][: len(contents)] = contents
        return words.view(self.layout.dtype)


def words_at(memory: Memory, at: int, vectors: int) -> Words:
    return memory[at : at + vectors].view(np.int16)
