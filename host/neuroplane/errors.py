"""The errors that a user can cause and mend. The CLI prints them as one message."""


class NeuroplaneError(Exception):
    pass


class InputError(NeuroplaneError, ValueError):
    """A file, a column or an option is not usable."""


class CapacityError(InputError):
    """The job does not fit the device."""


class DeviceError(NeuroplaneError):
    """The device cannot be reached, or does not behave."""
