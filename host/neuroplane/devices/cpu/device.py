"""The vector kernels as a device."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from joblib import cpu_count

from neuroplane.errors import CapacityError
from neuroplane_reference.formats import Indices, Words
from neuroplane_reference.grid import Grid
from neuroplane_reference.jobs import HebbianJob, Job, MapJob, Network, NetworkJob, ScoreJob
from neuroplane_reference.shuffle import visits

from ..base import Advance, Device, unwatched
from ..workers import LocalWorkers, Workers
from . import backprop, hebbian, kohonen, scoring
from .arithmetic import MAX_TERMS
from .folding import lanes_per_restart
from .shuffle import permutations
from .vectors import WIDTH

# Compiled code cannot be interrupted, so it is given about this many weight updates at a time.
_UPDATES_AT_A_TIME = 1 << 26

_KERNELS: dict[type, Callable[[Any, Words, int, Indices], Words]] = {
    NetworkJob: backprop.train,
    ScoreJob: scoring.train,
    MapJob: kohonen.train,
    HebbianJob: hebbian.train,
}


class CpuDevice(Device):
    """Restarts fill the vector lanes first, and then the cores."""

    name = "cpu"

    def __init__(self, threads: int | None = None) -> None:
        self._threads = threads or cpu_count()
        self._pool = ThreadPoolExecutor(self._threads)

    def workers(self, count: int | None) -> Workers:
        return LocalWorkers(count)

    def check(self, job: Job) -> None:
        if isinstance(job, NetworkJob) and max(job.network.sizes) >= MAX_TERMS:
            raise CapacityError(
                f"a layer has at most {MAX_TERMS - 1} inputs or neurons, "
                f"got {max(job.network.sizes)}"
            )

    def train(
        self, job: Job, weights: Words, start: int, stop: int, advance: Advance = unwatched
    ) -> Words:
        self.check(job)
        size = self._group_size(job, len(weights))
        groups = [weights[first : first + size] for first in range(0, len(weights), size)]
        most = max(1, _UPDATES_AT_A_TIME // max(weights.shape[1], 500))
        for step, order in visits(job.seed, len(job.rows), start, stop, most, permutations):
            running = [
                self._pool.submit(_KERNELS[type(job)], job, group, step, order) for group in groups
            ]
            groups = [future.result() for future in running]
            advance(len(order))
        return np.concatenate(groups)

    def _group_size(self, job: Job, restarts: int) -> int:
        """Half a vector of restarts takes about half the time if the first layer is most of it."""
        if isinstance(job, NetworkJob) and restarts <= self._threads * WIDTH // 2:
            network = job.network
            lanes_each = lanes_per_restart(network, WIDTH // 2) > 1
            if lanes_each and network.layer_starts[1] >= 0.75 * network.weight_count:
                return WIDTH // 2
        return WIDTH

    def forward(self, network: Network, weights: Words, inputs: Words, layer: int) -> Words:
        return np.asarray(backprop.forward(network, weights[None], inputs, layer)[0])

    def winners(self, grid: Grid, codebook: Words, rows: Words) -> Indices:
        return kohonen.nearest_units(codebook, rows)[:, 0]

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
