"""A run of the array, which goes on by itself while the host does other things."""

import time
from collections.abc import Iterator

import numpy as np

from neuroplane.errors import DeviceError
from neuroplane_hdl import wire
from neuroplane_hdl.wire import Space
from neuroplane_reference import sampling
from neuroplane_reference.jobs import Job
from neuroplane_reference.shuffle import counter_at

from .compiler.program import Program
from .link import Link

LONGEST_RUN = 1 << 31
_LONGEST_NAP_SECONDS = 0.02
_STUCK_SECONDS = 20


def switch(link: Link, running: bool) -> None:
    link.write(wire.address(Space.CONTROL), np.array([running], np.int16))


def shuffled_order(job: Job, step: int) -> dict[str, int]:
    """The settings that make the sample of `step` a run's first."""
    rows = len(job.rows)
    return {
        "rows": rows,
        "shuffled": 1,
        "shuffle_counter": counter_at(job.seed, rows, step),
        "shuffle_key": sampling.shuffle_key(job.seed, step // rows),
    }


def position(job: Job, program: Program, step: int) -> dict[str, int]:
    """The settings that put the dither and the schedule where a run from `step` needs them.

    The array opens a step with the rate and dither of the sample that it learns from, and then
    advances the stage.
    """
    schedule, step = job.schedule, step - max(program.lateness, 1)
    stage = max(step, 0) // schedule.stage_steps
    return {
        "dither_key": sampling.dither_key(job.seed, step),
        "extra_fraction_bits": schedule.extra_fraction_bits,
        "stage": min(stage, len(schedule.rates) - 1),
        "last_stage": len(schedule.rates) - 1,
        "stage_steps": schedule.stage_steps,
        "stage_steps_left": (stage + 1) * schedule.stage_steps - step,
    }


def naps() -> Iterator[None]:
    """They grow longer, so that a short wait ends soon and a long one is cheap."""
    began = time.monotonic()
    while True:
        yield
        time.sleep(min(_LONGEST_NAP_SECONDS, (time.monotonic() - began) / 8))


class Run:
    """Starts at once. It meets `program.lateness` more samples than it learns from.

    `cycles`, `stalled_cycles` and `winner` are there once it is `done`.
    """

    def __init__(
        self, link: Link, program: Program, steps: int, row_words: int, settings: dict[str, int]
    ) -> None:
        self._link, self._left, self._moved = link, steps, time.monotonic()
        self._least_cycles = (steps + program.lateness) * program.step_cycles
        self.done = False
        self.cycles = self.stalled_cycles = self.winner = 0
        settings = settings | {
            "steps": steps + program.lateness,
            "frozen": (1 << program.lateness) - 1,
            "step_cycles": program.step_cycles,
            "row_words": row_words,
            "shuffle_mask": sampling.shuffle_mask(settings["rows"]),
        }
        link.write_fields(Space.SETTINGS, wire.SETTINGS, settings)
        switch(link, running=True)

    def poll(self) -> int:
        """How many steps have been done since the last poll."""
        status, before = self._link.status(), self._left
        if not status["running"]:
            # The counters were still moving while that reply was put together.
            status = self._link.status()
            if status["cycles"] < self._least_cycles:
                raise DeviceError(f"{self._link.name} has been reset in the middle of a run")
            self.done, self._left = True, 0
            self.cycles, self.winner = status["cycles"], status["winner"]
            self.stalled_cycles = self.cycles - self._least_cycles
        elif status["steps_left"] < self._left:
            self._left, self._moved = status["steps_left"], time.monotonic()
        elif time.monotonic() - self._moved > _STUCK_SECONDS:
            raise DeviceError(f"{self._link.name} answers, but its run has stopped advancing")
        return before - self._left
