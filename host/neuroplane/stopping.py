"""Ends work that another thread is doing. Whatever takes long or waits calls `check` often."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

_ASKED: ContextVar[Event | None] = ContextVar("stop", default=None)


class Stopped(BaseException):
    """Like Ctrl-C, it passes every handler of errors."""


def check() -> None:
    if (asked := _ASKED.get()) is not None and asked.is_set():
        raise Stopped


@contextmanager
def stopped_by(asked: Event) -> Iterator[None]:
    """Once `asked` is set, the block is left at its next `check`."""
    token = _ASKED.set(asked)
    try:
        yield
    except Stopped:
        pass
    finally:
        _ASKED.reset(token)
