"""Lets a caller look at training while it goes on, and stop it."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TypeVar

from neuroplane.data.classes import Classes
from neuroplane_reference.formats import Words
from neuroplane_reference.jobs import Job


@dataclass(frozen=True)
class Progress:
    """One restart, part of the way through a job."""

    title: str
    job: Job
    weights: Words
    step: int
    last_step: int
    samples: int
    """Trained since the report before, summed over restarts."""
    restart: int = 0
    classes: Classes | None = None
    """For a view: the class of each of the job's rows."""
    share: float = 0.0
    """How much of the analysis's training is behind it, from 0 to 1. A job may end early."""


Item = TypeVar("Item")
Callback = Callable[[Progress], None]
"""Called several times a second. An exception that it raises ends the training."""
CALLBACK: ContextVar[Callback | None] = ContextVar("callback", default=None)
_PART = ContextVar("part", default=(0.0, 1.0))


@contextmanager
def reporting_to(callback: Callback) -> Iterator[None]:
    """Shows `callback` all training that starts in this block. It changes no result."""
    token = CALLBACK.set(callback)
    try:
        yield
    finally:
        CALLBACK.reset(token)


def share_at(fraction: float) -> float:
    """From a fraction of the present part to a share of the whole."""
    start, end = _PART.get()
    return start + min(fraction, 1) * (end - start)


@contextmanager
def part(start: float, end: float) -> Iterator[None]:
    """Says roughly which stretch of the enclosing part, from 0 to 1, this block trains."""
    enclosing = _PART.get()
    _PART.set((share_at(start), share_at(end)))
    try:
        yield
    finally:
        _PART.set(enclosing)


def in_parts(items: Collection[Item], sizes: Collection[float] | None = None) -> Iterator[Item]:
    """Makes a `part` of each turn of a loop. They are equal, unless they have `sizes`."""
    ends = [0, *accumulate([1] * len(items) if sizes is None else sizes)]
    for item, (start, end) in zip(items, pairwise(ends), strict=True):
        with part(start / ends[-1], end / ends[-1]):
            yield item
