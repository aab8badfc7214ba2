"""The errors that a user can cause and mend. The CLI prints them as one message."""

from collections.abc import Iterator
from contextlib import contextmanager


class NeuroplaneError(Exception):
    pass


class InputError(NeuroplaneError, ValueError):
    """A file, a column or an option is not usable."""


class CapacityError(InputError):
    """The job does not fit the device."""


class DeviceError(NeuroplaneError):
    """The device cannot be reached, or does not behave."""


@contextmanager
def needing_extra(extra: str, user: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f'run `pip install ".[{extra}]"` in the checkout'
        raise InputError(
            f"{user} needs {error.name}, from the `{extra}` extra: {advice}"
        ) from error
