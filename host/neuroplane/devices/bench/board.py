"""A board's figures, computed from simulated cycles and the clock that its routed design meets."""

from typing import Any

from neuroplane_hdl import wire

from ..array.driver import ArrayDevice
from .workloads import ROWS, Workload

JOB_STEPS, JOB_CHECKPOINTS = 1_000_000, 12
# One USB frame for each request to turn round, with the serial chip in low-latency mode.
_TURNAROUND_SECONDS = 0.001
_SIMULATED_STEPS, _SIMULATED_ROWS = 200, 100


def _link_seconds(transfers: list[int], most_words: int) -> float:
    requests = sum(-(-words // most_words) for words in transfers)
    framing = wire.REQUEST_HEADER.size + wire.REPLY_HEADER.size + 2 * (wire.CRC.size + 2)
    # Two byte values in 256 take an escape.
    sent = (2 * sum(transfers) + framing * requests) * (1 + 2 / 256)
    return sent * 10 / wire.BAUD + requests * _TURNAROUND_SECONDS


def board_figures(device: ArrayDevice, clock_hz: int, workload: Workload) -> dict[str, Any]:
    job, _ = workload.test_job(_SIMULATED_STEPS, _SIMULATED_ROWS)
    cycles = device.time_steps(job, workload.restarts, _SIMULATED_STEPS) / _SIMULATED_STEPS
    program, weights = device.transfers(job, workload.restarts)
    most = wire.most_words(device.geometry.transfer_words)
    upload = _link_seconds([*program, *weights, ROWS * job.rows.shape[1]], most)
    seconds = (
        upload + JOB_CHECKPOINTS * _link_seconds(weights, most) + JOB_STEPS * cycles / clock_hz
    )
    return {
        "board": workload.restarts * clock_hz / cycles,
        "cycles_per_step": cycles,
        "board_cycles_per_step": cycles,
        "board_lanes_busy": workload.restarts
        * workload.multiplications
        / (cycles * device.geometry.total_lanes),
        "board_job_seconds": seconds,
    }
