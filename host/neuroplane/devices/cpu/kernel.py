"""What the cpu device asks of each kind of job."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from neuroplane.jit import inlined
from neuroplane_reference.formats import Indices, Words
from neuroplane_reference.jobs import Job
from neuroplane_reference.shuffle import visits

from . import vectors as v
from .layout import LINE_WORDS
from .shuffle import permutations


class Steps(NamedTuple):
    """A piece of a run, with an entry for each step in every array."""

    order: Indices
    """The rows, and then that of the step after the last."""
    stages: Indices
    log_rates: Words
    dithers: Words
    extra_bits: int


def pieces(job: Job, start: int, stop: int, most: int) -> Iterator[Steps]:
    schedule, order = job.schedule, np.empty(0, np.int64)
    for _, visited in visits(job.seed, len(job.rows), start, stop + 1, most, permutations):
        order = np.concatenate([order[-1:], visited])
        if count := len(order) - 1:
            stages = schedule.stages(start, start + count)
            log_rates, dithers = schedule.log_rates[stages], job.dithers(start, start + count)
            yield Steps(order, stages, log_rates, dithers, schedule.extra_fraction_bits)
            start += count


@inlined
def prefetch_row(rows: Words, steps: Steps, step: int) -> None:
    """Rows come in a random order, which the CPU cannot foresee."""
    row = rows[steps.order[min(step, len(steps.order) - 1)]]
    for word in range(0, len(row) + LINE_WORDS - 1, LINE_WORDS):
        v.prefetch(row, word)


class Kernel(ABC):
    """Holds the weights of as many restarts as share a vector, in the layout that it works in."""

    @abstractmethod
    def advance(self, rows: Words, steps: Steps) -> None: ...

    @abstractmethod
    def weights(self) -> Words: ...
