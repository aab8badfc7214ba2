"""A board's figures, computed from simulated cycles and the clock that its routed design meets."""

from typing import Any

import numpy as np

from neuroplane_hdl import wire

from ..array.driver import ArrayDevice
from .workloads import ROWS, Workload

JOB_STEPS, JOB_CHECKPOINTS = 1_000_000, 12
# One USB frame for each request to turn round, with the serial chip in low-latency mode.
_TURNAROUND_SECONDS = 0.001
# To notice that a run has ended, take its snapshot and start the next: a nap, and some requests.
_RELAUNCH_SECONDS = 0.03
_STATUS_WORDS = wire.word_count(wire.STATUS)
_SIMULATED_STEPS, _SIMULATED_ROWS = 200, 100


def _requests(transfers: list[int], most_words: int) -> int:
    return sum(-(-words // most_words) for words in transfers)


def _link_seconds(transfers: list[int], most_words: int) -> float:
    requests = _requests(transfers, most_words)
    framing = wire.REQUEST_HEADER.size + wire.REPLY_HEADER.size + 2 * (wire.CRC.size + 2)
    # Two byte values in 256 take an escape.
    sent = (2 * sum(transfers) + framing * requests) * (1 + 2 / 256)
    return sent * 10 / wire.BAUD + requests * _TURNAROUND_SECONDS


def board_figures(device: ArrayDevice, clock_hz: int, workload: Workload) -> dict[str, Any]:
    job, _ = workload.test_job(_SIMULATED_STEPS, _SIMULATED_ROWS)
    # The difference leaves out the start and the end of a run.
    short, long = (device.time_steps(job, workload.restarts, n) for n in (1, 1 + _SIMULATED_STEPS))
    cycles = (long - short) / _SIMULATED_STEPS
    load = device.link_load(job, workload.restarts)
    most = wire.most_words(device.geometry.transfer_words)
    training = _link_seconds([*load.upload, ROWS * job.rows.shape[1]], most)
    reading = _link_seconds(load.checkpoint, most)
    # Each checkpoint comes after twice the steps of the one before.
    seconds = 0.0
    for steps in np.diff([0, *(JOB_STEPS >> n for n in reversed(range(JOB_CHECKPOINTS)))]).tolist():
        training += steps * cycles / clock_hz
        if load.snapshot_cycles:
            training += load.snapshot_cycles / clock_hz + _RELAUNCH_SECONDS
            # Between two of its requests, the driver asks whether the run has ended.
            seconds = (
                max(seconds, training)
                + reading
                + _link_seconds([_STATUS_WORDS] * _requests(load.checkpoint, most), most)
            )
        else:
            seconds = training = training + reading
    return {
        "board": workload.restarts * clock_hz / cycles,
        "cycles_per_step": cycles,
        "board_cycles_per_step": cycles,
        "board_lanes_busy": workload.restarts
        * workload.multiplications
        / (cycles * device.geometry.total_lanes),
        "board_job_seconds": seconds,
    }
