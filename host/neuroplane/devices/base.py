"""What every device does."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

from neuroplane_reference.formats import Words
from neuroplane_reference.jobs import Job

Advance = Callable[[float], object]
"""Told how many more steps are done; a step that only some restarts have taken counts in part."""


def unwatched(steps: float) -> None:
    pass


class Device(ABC):
    name: str
    cycles: int | None = None
    """Clock cycles spent in runs so far, off the CPU."""

    @abstractmethod
    def train(
        self, job: Job, weights: Words, start: int, stop: int, advance: Advance = unwatched
    ) -> Words:
        """`weights`, one row for each restart, after the steps from `start` up to `stop`."""

    @abstractmethod
    def check(self, job: Job) -> None:
        """Raises CapacityError if the job does not fit."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
