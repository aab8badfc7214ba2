"""Lets a caller look at training while it goes on, and stop it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from neuroplane_reference.formats import Words
from neuroplane_reference.jobs import Job

if TYPE_CHECKING:
    from .classes import Classes


@dataclass(frozen=True)
class Glimpse:
    """One restart, part of the way through a job."""

    title: str
    job: Job
    weights: Words
    step: int
    last_step: int
    samples: int
    """Trained since the glimpse before, summed over restarts."""
    restart: int = 0
    classes: "Classes | None" = None
    """For a view: the class of each of the job's rows."""


class Watcher(Protocol):
    def __call__(self, glimpse: Glimpse) -> None:
        """Called several times a second. An exception that it raises ends the training."""


WATCHER: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Shows `watcher` all training that starts in this block. It changes no result."""
    token = WATCHER.set(watcher)
    try:
        yield
    finally:
        WATCHER.reset(token)
