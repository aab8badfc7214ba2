"""What every device does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

from neuroplane_reference.formats import Indices, Words
from neuroplane_reference.grid import Grid
from neuroplane_reference.jobs import Job, Network

if TYPE_CHECKING:
    from .workers import Workers

Advance = Callable[[float], object]
"""Told how many more steps are done; a step that only some restarts have taken counts in part."""


def unwatched(steps: float) -> None:
    pass


class Device(ABC):
    name: str

    @property
    def cycles(self) -> int | None:
        """Clock cycles spent in runs so far; None on the CPU."""
        return None

    def cycles_since(self, earlier: int | None) -> int | None:
        return None if self.cycles is None else self.cycles - (earlier or 0)

    def workers(self, count: int | None) -> "Workers | None":
        """Processes that can each stand in for this device, with a cpu device of their own."""
        return None

    @abstractmethod
    def train(
        self, job: Job, weights: Words, start: int, stop: int, advance: Advance = unwatched
    ) -> Words:
        """`weights`, one row for each restart, after the steps from `start` up to `stop`."""

    def checkpoints(
        self,
        job: Job,
        weights: Words,
        start: int,
        stops: Sequence[int],
        advance: Advance = unwatched,
    ) -> Iterator[Words]:
        """What `train` gives at each of the rising steps `stops`. A device may train on meanwhile.

        The caller may leave at any of them, and may use the device between two.
        """
        for stop in stops:
            if stop > start:
                weights, start = self.train(job, weights, start, stop, advance), stop
            yield weights

    @abstractmethod
    def forward(self, network: Network, weights: Words, inputs: Words, layer: int) -> Words:
        """The outputs of one network's `layer` for each row of `inputs`."""

    @abstractmethod
    def winners(self, grid: Grid, codebook: Words, rows: Words) -> Indices:
        """The nearest unit to each row, and the lowest on a tie."""

    @abstractmethod
    def check(self, job: Job) -> None:
        """Raises CapacityError if the job does not fit."""

    @abstractmethod
    def close(self) -> None: ...

    def __deepcopy__(self, memo: object) -> Self:
        """Clones of an estimator share its device."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """An open port cannot be pickled, so a pickled estimator keeps its device's name."""
        return str, (self.name,)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
