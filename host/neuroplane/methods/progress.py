"""Lets a caller look at training while it goes on, and stop it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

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


Callback = Callable[[Progress], None]
"""Called several times a second. An exception that it raises ends the training."""
CALLBACK: ContextVar[Callback | None] = ContextVar("callback", default=None)


@contextmanager
def reporting_to(callback: Callback) -> Iterator[None]:
    """Shows `callback` all training that starts in this block. It changes no result."""
    token = CALLBACK.set(callback)
    try:
        yield
    finally:
        CALLBACK.reset(token)
