"""Keeps a job's checkpoints on disk, so that an interrupted command goes on where it stopped."""

import hashlib
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from neuroplane_reference.formats import Indices, Words
from neuroplane_reference.grid import Grid
from neuroplane_reference.jobs import Job, Network

from .base import Advance, Device, unwatched
from .workers import Workers

_log = logging.getLogger("neuroplane.device")

# Quicker stretches of training are cheaper to repeat than to store.
_WORTH_SECONDS = 0.05
_KEPT_DAYS = 14


def _absorb(digest: Any, value: Any) -> None:
    if isinstance(value, np.ndarray):
        digest.update(f"{value.shape}{value.dtype}".encode())
        digest.update(np.ascontiguousarray(value).data)
    elif is_dataclass(value):
        digest.update(type(value).__name__.encode())
        for field in fields(value):
            _absorb(digest, getattr(value, field.name))
    else:
        digest.update(repr(value).encode())


class ResumableDevice(Device):
    """Files each checkpoint under a hash of everything that decides its result.

    Running the same command again therefore finds its checkpoints, and no other command can.
    """

    def __init__(self, device: Device, folder: Path, version: str) -> None:
        self._device, self._folder, self._version = device, folder, version
        self.name = device.name
        self._files: list[Path] = []
        self._hashed: tuple[Job, Any] | None = None
        self._resumed = False

    @property
    def cycles(self) -> int | None:
        return self._device.cycles

    @property
    def checkpoints_kept(self) -> int:
        return len(self._files)

    def _file(self, job: Job, weights: Words, start: int, stop: int) -> Path:
        if self._hashed is None or self._hashed[0] is not job:
            # With the device's name, a comparison of two devices really runs on both.
            device = self.name.partition(":")[0] in ("cpu", "sim") and self.name
            self._hashed = job, hashlib.sha256(f"{self._version} {device}".encode())
            _absorb(self._hashed[1], job)
        digest = self._hashed[1].copy()
        for part in (weights, start, stop):
            _absorb(digest, part)
        return self._folder / f"{digest.hexdigest()[:32]}.npz"

    def _stored(self, file: Path) -> Words | None:
        # A checkpoint that is missing or damaged is simply trained again.
        with suppress(Exception), np.load(file) as stored:
            trained: Words = stored["weights"]
            if not self._resumed:
                _log.info("Resuming from the checkpoints of an interrupted run.")
            self._resumed = True
            self._files.append(file)
            return trained
        return None

    def _store(self, file: Path, trained: Words) -> None:
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            np.savez(file, weights=trained)
            self._files.append(file)

    def train(
        self, job: Job, weights: Words, start: int, stop: int, advance: Advance = unwatched
    ) -> Words:
        (trained,) = self.checkpoints(job, weights, start, [stop], advance)
        return trained

    def checkpoints(
        self,
        job: Job,
        weights: Words,
        start: int,
        stops: Sequence[int],
        advance: Advance = unwatched,
    ) -> Iterator[Words]:
        """The device takes over after the last of `stops` that has a file, and may run ahead."""
        files = [self._file(job, weights, start, stop) for stop in stops]
        done = max((n + 1 for n, file in enumerate(files) if file.exists()), default=0)
        for file, stop in zip(files[:done], stops, strict=False):
            if (stored := self._stored(file)) is not None:
                advance(stop - start)
            elif stop > start:
                stored = self._device.train(job, weights, start, stop, advance)
            weights, start = weights if stored is None else stored, stop
            yield weights
        began = time.monotonic()
        later = self._device.checkpoints(job, weights, start, stops[done:], advance)
        for trained, file in zip(later, files[done:], strict=True):
            if time.monotonic() - began > _WORTH_SECONDS:
                self._store(file, trained)
            yield trained
            began = time.monotonic()

    def forget(self) -> None:
        """For when the command has finished. Clears out long-abandoned jobs too."""
        stale = time.time() - _KEPT_DAYS * 24 * 3600
        with suppress(OSError):
            for file in [
                *self._files,
                *(f for f in self._folder.glob("*.npz") if f.stat().st_mtime < stale),
            ]:
                file.unlink(missing_ok=True)

    def workers(self, count: int | None) -> Workers | None:
        return self._device.workers(count)

    def check(self, job: Job) -> None:
        self._device.check(job)

    def forward(self, network: Network, weights: Words, inputs: Words, layer: int) -> Words:
        return self._device.forward(network, weights, inputs, layer)

    def winners(self, grid: Grid, codebook: Words, rows: Words) -> Indices:
        return self._device.winners(grid, codebook, rows)

    def close(self) -> None:
        self._device.close()
