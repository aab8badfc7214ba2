"""Runs jobs on a device from checkpoint to checkpoint, and keeps account of them."""

import hashlib
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import tqdm

from neuroplane_reference.formats import Floats, Words, to_float
from neuroplane_reference.jobs import Job, Network

from ..devices import Device
from ..devices.cpu import backprop
from .progress import WATCHER, Progress

if TYPE_CHECKING:
    from ..data.classes import Classes

_GLIMPSE_SECONDS = 0.15


def doubling_epochs(last: int, most: int) -> list[int]:
    """Epoch 0, then at most `most` - 1 others that halve downwards from `last`."""
    return sorted({0, *(-(-last // 2**halvings) for halvings in range(most - 1))})


def mean_squared_errors(network: Network, weights: Words, rows: Words) -> Floats:
    outputs = backprop.forward(network, weights, rows[:, : network.sizes[0]])
    targets = to_float(rows[:, -network.sizes[-1] :])
    return np.array([((to_float(each) - targets) ** 2).mean() for each in outputs])


class Trainer:
    def __init__(self, device: Device, verbose: bool = False) -> None:
        self.device, self._verbose = device, verbose
        self._first_cycle = device.cycles
        self._watcher = WATCHER.get()
        self._digest = hashlib.sha256()

    @property
    def cycles(self) -> int | None:
        now = self.device.cycles
        return None if now is None else now - (self._first_cycle or 0)

    @property
    def weights_sha256(self) -> str:
        """Of the last weights of every restart of every job so far, as little-endian words."""
        return self._digest.hexdigest()

    def record(self, weights: Words) -> None:
        self._digest.update(np.ascontiguousarray(weights, "<i2").tobytes())

    def progress(self, steps: int, title: str) -> Any:
        # With disable=None, the bar shows only on a terminal.
        return tqdm(
            total=steps,
            desc=title,
            disable=None if self._verbose else True,
            leave=False,
            bar_format="{desc} {percentage:3.0f}% |{bar}| {elapsed}, at most {remaining} left",
        )

    def show(self, progress: Progress) -> None:
        if self._watcher is not None:
            self._watcher(progress)

    def checkpoints(
        self,
        job: Job,
        weights: Words,
        stops: Iterable[int],
        title: str,
        classes: "Classes | None" = None,
    ) -> Iterator[Words]:
        """The weights at each of the rising steps `stops`. The caller may leave at any of them."""
        stops, step = list(stops), 0
        self.device.check(job)
        self._stride = sys.maxsize if self._watcher is None else 8
        with self.progress(stops[-1], title) as bar:
            for stop in stops:
                while step < stop:
                    steps, began = min(stop - step, self._stride), time.monotonic()
                    weights = self.device.train(job, weights, step, step + steps, bar.update)
                    step += steps
                    self._pace(steps, time.monotonic() - began)
                    self.show(
                        Progress(
                            title,
                            job,
                            weights[0],
                            step,
                            stops[-1],
                            steps * len(weights),
                            0,
                            classes,
                        )
                    )
                yield weights

    def _pace(self, steps: int, seconds: float) -> None:
        """A watcher wants short stretches. Where they end has no effect on the weights."""
        if self._watcher is not None and steps == self._stride:
            self._stride = max(8, int(steps * min(4, _GLIMPSE_SECONDS / max(seconds, 1e-6))))
