"""The golden model of a deployed core: it answers each row, and then may learn from it.

Learning is a step of `golden.train`. Unlike a job, a map moves for a row before it meets the next.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from . import golden
from .formats import MAP_MAX, WORD_MIN, Indices, Words
from .jobs import MapJob, Network, NetworkJob, Schedule
from .neighbourhoods import Neighbourhood

MOST_SQUARED_DISTANCE = 2**32 - 1


class _Steady(Schedule):
    """Its one rate is given as the logarithm that the hardware takes."""

    @cached_property
    def log_rates(self) -> Words:
        return self.rates


@dataclass(eq=False, kw_only=True)
class Learner(ABC):
    """`weights` has a row for each member of an ensemble, or each unit of a map."""

    weights: Words
    input_range: tuple[int, int]
    log_rate: int
    inverse_squared_radius: int = 0
    extra_fraction_bits: int = 0
    seed: int = 0
    steps: int = 0

    @property
    @abstractmethod
    def inputs(self) -> int: ...

    @property
    def row_words(self) -> int:
        """Of a row to learn from."""
        return self.inputs

    @abstractmethod
    def predict(self, row: ArrayLike) -> list[int]:
        """The words of the answer."""

    def learn(self, row: ArrayLike, rate: int = 0, radius: int = 0) -> list[int]:
        """The same, from before the weights change. A rate or radius of 0 is the model's own."""
        answer = self.predict(row)
        codes = [rate or self.log_rate], [radius or self.inverse_squared_radius]
        rates, radii = np.array(codes).astype(np.int16)
        schedule = _Steady(rates, radii, 1, self.extra_fraction_bits)
        self.weights = self._learnt(self._clipped(row), answer, schedule)
        self.steps += 1
        return answer

    @abstractmethod
    def _learnt(self, row: Words, answer: list[int], schedule: Schedule) -> Words: ...

    def _clipped(self, row: ArrayLike) -> Words:
        words = np.array(row, np.int16)
        words[: self.inputs] = words[: self.inputs].clip(*self.input_range)
        return words


@dataclass(frozen=True)
class Choice:
    """Of `count` outputs from `first` on, the one with the highest sum, and the first on a tie.

    A single output stands for two classes, and the second wins if its mean is above `middle`.
    """

    first: int
    count: int
    middle: int = 0

    def made(self, outputs: Indices) -> int:
        sums = outputs[:, self.first : self.first + self.count].sum(axis=0)
        return int(sums[0] > len(outputs) * self.middle if self.count == 1 else sums.argmax())


@dataclass(eq=False, kw_only=True)
class NetworkLearner(Learner):
    """An answer is each output's sum over the members, and then each choice's class.

    A row to learn from is the inputs, the targets and, if `weighted`, the row's weight.
    """

    network: Network
    choices: tuple[Choice, ...] = ()
    weighted: bool = False

    @property
    def inputs(self) -> int:
        return self.network.sizes[0]

    @property
    def row_words(self) -> int:
        return self.inputs + self.network.sizes[-1] + self.weighted

    def predict(self, row: ArrayLike) -> list[int]:
        inputs = self._clipped(row)[None, : self.inputs]
        outputs = golden.forward(self.network, self.weights, inputs)[:, 0].astype(np.int64)
        return [*outputs.sum(axis=0).tolist(), *(choice.made(outputs) for choice in self.choices)]

    def _learnt(self, row: Words, answer: list[int], schedule: Schedule) -> Words:
        job = NetworkJob(
            rows=row[None, : self.row_words - self.weighted],
            row_weights=row[-1:] if self.weighted else None,
            largest_input=-WORD_MIN,
            network=self.network,
            schedule=schedule,
            seed=self.seed,
        )
        return golden.train(job, self.weights, self.steps, self.steps + 1)


@dataclass(eq=False, kw_only=True)
class MapLearner(Learner):
    """An answer is the winner's row and column, its squared distance, and if that is over `limit`.

    Units move towards the row as clipped to the range that weights have.
    """

    neighbourhood: Neighbourhood
    limit: int | None = None

    @property
    def inputs(self) -> int:
        return int(self.weights.shape[1])

    def predict(self, row: ArrayLike) -> list[int]:
        distances = ((self.weights.astype(np.int64) - self._clipped(row)) ** 2).sum(axis=1)
        squared = int(distances.min())
        winner = divmod(int(distances.argmin()), self.neighbourhood.grid.columns)
        outlier = self.limit is not None and squared > self.limit
        return [*winner, min(squared, MOST_SQUARED_DISTANCE), int(outlier)]

    def _learnt(self, row: Words, answer: list[int], schedule: Schedule) -> Words:
        rows = row.clip(0, MAP_MAX)[None]
        job = MapJob(rows=rows, neighbourhood=self.neighbourhood, schedule=schedule, seed=self.seed)
        checkpoint = np.append(self.weights, answer[:2]).astype(np.int16)[None]
        return job.codebook(golden.train(job, checkpoint, self.steps, self.steps + 1))
