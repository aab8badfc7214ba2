"""The golden model as a device."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from joblib import cpu_count

from neuroplane_reference import backprop
from neuroplane_reference.arithmetic import MAX_TERMS
from neuroplane_reference.formats import Words
from neuroplane_reference.jobs import Job, NetworkJob
from neuroplane_reference.shuffle import visits
from neuroplane_reference.vectors import WIDTH

from ..errors import CapacityError
from .base import Advance, Device, unwatched

# Compiled code cannot be interrupted, so it is given about this many weight updates at a time.
_UPDATES_AT_A_TIME = 1 << 25


class CpuDevice(Device):
    """Restarts fill the vector lanes first, and then the cores."""

    name = "cpu"

    def __init__(self, threads: int | None = None) -> None:
        self._pool = ThreadPoolExecutor(threads or cpu_count())

    def check(self, job: Job) -> None:
        if isinstance(job, NetworkJob) and max(job.network.sizes) >= MAX_TERMS:
            raise CapacityError(
                f"a layer has at most {MAX_TERMS - 1} inputs or neurons, "
                f"got {max(job.network.sizes)}"
            )

    def train(
        self, job: Job, weights: Words, start: int, stop: int, advance: Advance = unwatched
    ) -> Words:
        assert isinstance(job, NetworkJob)
        self.check(job)
        groups = [weights[first : first + WIDTH] for first in range(0, len(weights), WIDTH)]
        most = max(1, _UPDATES_AT_A_TIME // weights.shape[1])
        for step, order in visits(job.seed, len(job.rows), start, stop, most):
            running = [self._pool.submit(backprop.train, job, group, step, order) for group in groups]
            groups = [future.result() for future in running]
            advance(len(order))
        return np.concatenate(groups)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
