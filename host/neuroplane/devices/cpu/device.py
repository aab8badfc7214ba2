"""The vector kernels as a device."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from joblib import cpu_count

from neuroplane import stopping
from neuroplane.devices.base import Advance, Device, unwatched
from neuroplane.devices.workers import LocalWorkers, Workers
from neuroplane.errors import CapacityError
from neuroplane_reference.formats import Indices, Words
from neuroplane_reference.grid import Grid
from neuroplane_reference.jobs import HebbianJob, Job, MapJob, Network, NetworkJob, ScoreJob

from .backprop import Backpropagation, forward
from .hebbian import HebbianLearning
from .kernel import Kernel, Steps, pieces
from .kohonen import MapTraining
from .layout import Layout, choose_layout
from .runs import MAX_TERMS
from .scoring import Scoring
from .winners import nearest_units

# Compiled code cannot be interrupted, so it is given about this many weight updates at a time.
_UPDATES_AT_A_TIME = 1 << 30
_MOST_STEPS_AT_A_TIME = 1 << 16

_KERNELS: dict[type, Callable[[Any, Words, Layout], Kernel]] = {
    NetworkJob: Backpropagation,
    ScoreJob: Scoring,
    MapJob: MapTraining,
    HebbianJob: HebbianLearning,
}


def _layer_sizes(job: Job) -> tuple[int, ...]:
    if isinstance(job, HebbianJob):
        return job.rows.shape[1], job.outputs
    return job.network.sizes if isinstance(job, NetworkJob) else ()


class CpuDevice(Device):
    """It chooses a `layout` for each job unless it is given one. The bits are the same in all."""

    name = "cpu"

    def __init__(self, threads: int | None = None, layout: Layout | None = None) -> None:
        self._threads, self._layout = threads or cpu_count(), layout
        self._pool = ThreadPoolExecutor(self._threads)

    def workers(self, count: int | None) -> Workers:
        return LocalWorkers(count)

    def check(self, job: Job) -> None:
        if (widest := max(_layer_sizes(job), default=0)) >= MAX_TERMS:
            raise CapacityError(
                f"a layer has at most {MAX_TERMS - 1} inputs or neurons, got {widest}"
            )

    def train(
        self, job: Job, weights: Words, start: int, stop: int, advance: Advance = unwatched
    ) -> Words:
        self.check(job)
        layout = self._layout or choose_layout(_layer_sizes(job), len(weights), self._threads)
        kernels = [
            _KERNELS[type(job)](job, weights[first : first + layout.restarts], layout)
            for first in range(0, len(weights), layout.restarts)
        ]
        rows = np.ascontiguousarray(job.rows, np.int16)
        most = min(
            _UPDATES_AT_A_TIME // (weights.shape[1] * layout.restarts) + 1, _MOST_STEPS_AT_A_TIME
        )
        for steps in pieces(job, start, stop, most):
            stopping.check()
            self._each(kernels, rows, steps)
            advance(len(steps.stages))
        return np.concatenate([kernel.weights() for kernel in kernels])

    def _each(self, kernels: list[Kernel], rows: Words, steps: Steps) -> None:
        if self._threads == 1 or len(kernels) == 1:
            for kernel in kernels:
                kernel.advance(rows, steps)
        else:
            list(self._pool.map(lambda kernel: kernel.advance(rows, steps), kernels))

    def forward(self, network: Network, weights: Words, inputs: Words, layer: int) -> Words:
        stopping.check()
        return np.asarray(forward(network, weights[None], inputs, layer, self._layout)[0])

    def winners(self, grid: Grid, codebook: Words, rows: Words) -> Indices:
        stopping.check()
        return nearest_units(codebook, rows)[:, 0]

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
