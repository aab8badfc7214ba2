"""Opens the devices that a command names."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from neuroplane.cache import cache_folder
from neuroplane.devices import Device, open_device
from neuroplane.devices.resumable import ResumableDevice
from neuroplane.errors import InputError

if TYPE_CHECKING:
    from neuroplane.devices.workers import Workers


class Attachment:
    """Opens nothing unasked, so that a bad file is refused before a simulator compiles."""

    def __init__(self, arguments: Namespace, resources: ExitStack) -> None:
        self._names: list[str] = getattr(arguments, "device", None) or ["cpu"]
        self._scheduler: str | None = getattr(arguments, "scheduler", None)
        self._resources = resources
        self.journal: ResumableDevice | None = None
        if self._scheduler and self._names != ["cpu"]:
            raise InputError("--scheduler runs on a cluster's CPUs, and cannot go with --device")

    @cached_property
    def cluster(self) -> "Workers | None":
        if not self._scheduler:
            return None
        from neuroplane.devices.workers import cluster

        return self._resources.enter_context(cluster(self._scheduler))

    @property
    def device(self) -> Device:
        if self.journal is None:
            from importlib.metadata import version

            from neuroplane.devices.pool import ClusterDevice

            opened = ClusterDevice(self.cluster) if self.cluster else open_device(self._names)
            self._resources.enter_context(opened)
            self.journal = ResumableDevice(
                opened, cache_folder("checkpoints"), version("neuroplane")
            )
        return self.journal


@contextmanager
def attached(arguments: Namespace, resumable: bool) -> Iterator[Attachment]:
    """Checkpoints outlive a command only if it is `resumable` and does not finish."""
    with ExitStack() as resources:
        attachment, finished = Attachment(arguments, resources), False
        try:
            yield attachment
            finished = True
        except KeyboardInterrupt as interruption:
            if attachment.journal is not None and attachment.journal.checkpoints_kept:
                interruption.add_note("the same command resumes from the last checkpoint")
            raise
        finally:
            if attachment.journal is not None and (finished or not resumable):
                attachment.journal.forget()
