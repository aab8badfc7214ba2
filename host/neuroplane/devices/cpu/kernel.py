"""What the cpu device asks of each kind of job."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from neuroplane_reference.formats import Indices, Words
from neuroplane_reference.jobs import Job


class Steps(NamedTuple):
    """A piece of a run. Each array has an entry for every step."""

    order: Indices
    rates: Words
    inverse_squared_radii: Words
    dithers: Words
    extra_bits: int


def steps_of(job: Job, start: int, order: Indices) -> Steps:
    schedule, stop = job.schedule, start + len(order)
    stages = schedule.stages(start, stop)
    return Steps(
        order,
        schedule.rates[stages],
        schedule.inverse_squared_radii[stages],
        job.dithers(start, stop),
        schedule.extra_fraction_bits,
    )


class Kernel(ABC):
    """Holds the weights of as many restarts as share a vector, in the layout that it works in."""

    @abstractmethod
    def advance(self, rows: Words, steps: Steps) -> None: ...

    @abstractmethod
    def weights(self) -> Words: ...
