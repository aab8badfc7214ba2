"""Several devices, or a cluster's CPUs, sharing a job's restarts."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any

import numpy as np

from neuroplane_reference.formats import Indices, Words
from neuroplane_reference.grid import Grid
from neuroplane_reference.jobs import Job, Network

from .base import Advance, Device, unwatched
from .cpu import WIDTH, CpuDevice
from .workers import Workers


class _Abandoned(Exception):
    pass


class DevicePool(Device):
    """Restarts are independent, so any split gives the bits of a single device."""

    def __init__(self, members: Sequence[Device]) -> None:
        self._members = members
        self.name = ",".join(member.name for member in members)

    @property
    def cycles(self) -> int | None:
        counts = [member.cycles for member in self._members if member.cycles is not None]
        return sum(counts) if counts else None

    def __reduce__(self) -> tuple[Any, ...]:
        return list, ([member.name for member in self._members],)

    def check(self, job: Job) -> None:
        for member in self._members:
            member.check(job)

    def train(
        self, job: Job, weights: Words, start: int, stop: int, advance: Advance = unwatched
    ) -> Words:
        abandoned = Event()

        def work(member: Device, share: Words) -> Words:
            def report(steps: float) -> None:
                if abandoned.is_set():
                    raise _Abandoned
                advance(steps * len(share) / len(weights))

            try:
                return member.train(job, share, start, stop, report) if len(share) else share
            except _Abandoned:
                return share
            except BaseException:
                abandoned.set()
                raise

        with ThreadPoolExecutor(len(self._members)) as pool:
            try:
                return np.concatenate(
                    list(pool.map(work, self._members, np.array_split(weights, len(self._members))))
                )
            finally:
                abandoned.set()

    def forward(self, network: Network, weights: Words, inputs: Words, layer: int) -> Words:
        return self._members[0].forward(network, weights, inputs, layer)

    def winners(self, grid: Grid, codebook: Words, rows: Words) -> Indices:
        return self._members[0].winners(grid, codebook, rows)

    def close(self) -> None:
        for member in self._members:
            member.close()


def _train_share(job: Job, weights: Words, start: int, stop: int) -> Words:
    with CpuDevice(threads=1) as device:
        return device.train(job, weights, start, stop)


class ClusterDevice(CpuDevice):
    """Each vector's worth of restarts is one task."""

    def __init__(self, workers: Workers) -> None:
        super().__init__()
        self._workers = workers

    def workers(self, count: int | None) -> Workers:
        return self._workers

    def train(
        self, job: Job, weights: Words, start: int, stop: int, advance: Advance = unwatched
    ) -> Words:
        tasks = (
            (job, weights[first : first + WIDTH], start, stop)
            for first in range(0, len(weights), WIDTH)
        )
        shares = []
        for share in self._workers.map(_train_share, tasks):
            advance((stop - start) * len(share) / len(weights))
            shares.append(share)
        return np.concatenate(shares)
