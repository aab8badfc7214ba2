"""Times contestants in turn, so that a machine's slow moments fall on all of them."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

from neuroplane.devices.cpu import CpuDevice

from .workloads import Workload

Run = Callable[[], int]
"""Trains, and gives the number of samples, summed over restarts."""
Contestant = Callable[[int], Run]
"""Prepares a run of about so many steps."""

_FEWEST_STEPS = 256


def neuroplane(workload: Workload, threads: int = 1) -> Contestant:
    def prepare(steps: int) -> Run:
        job, weights = workload.test_job(steps)

        def run() -> int:
            with CpuDevice(threads) as device:
                device.train(job, weights, 0, steps)
            return steps * workload.restarts

        return run

    return prepare


def _timed(run: Run) -> tuple[int, float]:
    """On one core it counts CPU time, which other programs on that core do not add to."""
    pinned = hasattr(os, "sched_getaffinity") and len(os.sched_getaffinity(0)) == 1
    clock = time.process_time if pinned else time.perf_counter
    began = clock()
    return run(), clock() - began


def _calibrated(contestant: Contestant, seconds: float) -> Run:
    """A run that takes about `seconds`, and has been run once, so that it is compiled."""
    steps = _FEWEST_STEPS
    while True:
        run = contestant(steps)
        run()
        taken = _timed(run)[1]
        if taken >= seconds / 2:
            return run
        steps = int(steps * min(50, seconds / taken))


def race(
    contestants: dict[str, list[Contestant]], seconds: float, rounds: int = 4
) -> dict[str, float]:
    """Each name's best samples a second, over its settings and the rounds."""
    runs = [
        (name, _calibrated(each, seconds))
        for name, settings in contestants.items()
        for each in settings
    ]
    best = dict.fromkeys(contestants, 0.0)
    for _ in range(rounds):
        for name, run in runs:
            samples, taken = _timed(run)
            best[name] = max(best[name], samples / taken)
    return best


@contextmanager
def one_core() -> Iterator[None]:
    """Threads that start inside inherit the restriction, where the system has one."""
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    try:
        if allowed:
            os.sched_setaffinity(0, {max(allowed)})
        with threadpool_limits(1):
            yield
    finally:
        if allowed:
            os.sched_setaffinity(0, allowed)
