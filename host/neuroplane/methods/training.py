"""Runs jobs on a device from checkpoint to checkpoint, and keeps account of them."""

import hashlib
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from tqdm import tqdm

from neuroplane import stopping
from neuroplane.data.classes import Classes
from neuroplane.devices import Device
from neuroplane_reference.formats import MAX_STAGES, WORD_MAX, Floats, Words
from neuroplane_reference.jobs import Job, MapJob

from .progress import CALLBACK, Progress, share_at

_REPORT_SECONDS = 0.15
_FEWEST_STEPS = 8
_PINNED_SHARE = 0.01


def doubling_epochs(last: int, most: int) -> list[int]:
    """Epoch 0, then at most `most` - 1 others that halve downwards from `last`."""
    return sorted({0, *(-(-last // 2**halvings) for halvings in range(most - 1))})


def falling_rates(rate: float, stages: int = MAX_STAGES) -> Floats:
    """In a straight line towards zero."""
    return rate * (1 - np.arange(stages) / stages)


def saturation_notes(weights: Words) -> list[str]:
    pinned = float((np.abs(weights.astype(np.int32)) >= WORD_MAX - 8).mean())
    if pinned < _PINNED_SHARE:
        return []
    return [
        f"{pinned:.0%} of the weights are at their limit of ±8, which can hold training back. "
        "A lower rate or fewer epochs would avoid it."
    ]


class Trainer:
    def __init__(self, device: Device, verbose: bool = False) -> None:
        self.device, self._verbose = device, verbose
        self._first_cycle = device.cycles
        self._callback = CALLBACK.get()
        self._digest = hashlib.sha256()

    @property
    def cycles(self) -> int | None:
        return self.device.cycles_since(self._first_cycle)

    @property
    def weights_sha256(self) -> str:
        """Of the last weights of every restart of every job so far, as little-endian words."""
        return self._digest.hexdigest()

    def record(self, weights: Words) -> None:
        self._digest.update(np.ascontiguousarray(weights, "<i2").tobytes())

    def progress_bar(self, steps: int, title: str) -> Any:
        # With disable=None, the bar shows only on a terminal.
        return tqdm(
            total=steps,
            desc=title,
            disable=None if self._verbose else True,
            leave=False,
            bar_format="{desc} {percentage:3.0f}% |{bar}| {elapsed}, at most {remaining} left",
        )

    def report(self, progress: Progress) -> None:
        stopping.check()
        if self._callback is not None:
            share = share_at(progress.step / max(progress.last_step, 1))
            self._callback(replace(progress, share=share))

    def checkpoints(
        self,
        job: Job,
        weights: Words,
        stops: Iterable[int],
        title: str,
        classes: Classes | None = None,
    ) -> Iterator[Words]:
        """The weights at each of the rising steps `stops`. The caller may leave at any of them."""
        stops = list(stops)
        self.device.check(job)
        with self.progress_bar(stops[-1], title) as bar:
            if self._callback is None:
                yield from self.device.checkpoints(job, weights, 0, stops, bar.update)
                return
            # A callback wants short stretches. Where they end has no effect on the weights.
            step, stride = 0, _FEWEST_STEPS
            for stop in stops:
                while step < stop:
                    steps, began = min(stop - step, stride), time.monotonic()
                    weights = self.device.train(job, weights, step, step + steps, bar.update)
                    step += steps
                    if steps == stride:
                        speed_up = min(4, _REPORT_SECONDS / max(time.monotonic() - began, 1e-6))
                        stride = max(_FEWEST_STEPS, int(steps * speed_up))
                    counts = step, stops[-1], steps * len(weights)
                    self.report(Progress(title, job, weights[0], *counts, classes=classes))
                yield weights

    def codebooks(self, job: MapJob, codebook: Words, stops: Iterable[int]) -> Iterator[Words]:
        """The same for a map, shaped (units, columns)."""
        return map(job.codebook, self.checkpoints(job, job.checkpoint(codebook), stops, "Map"))
