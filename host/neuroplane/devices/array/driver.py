"""The driver of the gateware, on a board or in the simulator."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import fields
from itertools import groupby
from typing import Any

import numpy as np

from neuroplane.errors import DeviceError
from neuroplane_hdl import wire
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.wire import Space
from neuroplane_reference import sampling
from neuroplane_reference.formats import Indices, Words
from neuroplane_reference.grid import Grid
from neuroplane_reference.jobs import HebbianJob, Job, MapJob, Network, NetworkJob, ScoreJob
from neuroplane_reference.shuffle import counter_at, visits

from ..base import Advance, Device, unwatched
from .compiler.hebbian import compile_hebbian
from .compiler.maps import compile_map, compile_search, units_at
from .compiler.networks import compile_forward, compile_network
from .compiler.program import Program, compile_echo
from .link import Link

_log = logging.getLogger("neuroplane.device")

_LONGEST_RUN = 1 << 31
_LONGEST_NAP_SECONDS = 0.02
_STUCK_SECONDS = 20

_COMPILERS: dict[type, Callable[[Any, int, Geometry], Program]] = {
    NetworkJob: compile_network,
    ScoreJob: compile_network,
    MapJob: compile_map,
    HebbianJob: compile_hebbian,
}


def _lane_ranges(addresses: Indices) -> Iterator[tuple[int, int, Indices]]:
    """For each lane in use: its lowest address, the words up to its highest, and which are its."""
    lanes = addresses >> wire.ARRAY_ADDRESS["lane"].offset
    for lane in np.unique(lanes):
        held = np.flatnonzero(lanes == lane)
        low = int(addresses[held].min())
        yield low, int(addresses[held].max()) - low + 1, held


def _position(job: Job, step: int) -> dict[str, int]:
    """The settings that put the dither and the schedule where they are at `step`."""
    schedule = job.schedule
    return {
        "dither_key": sampling.dither_key(job.seed, step),
        "extra_fraction_bits": schedule.extra_fraction_bits,
        "stage": schedule.stages(step, step + 1)[0],
        "last_stage": len(schedule.rates) - 1,
        "stage_steps": schedule.stage_steps,
        "stage_steps_left": schedule.stage_steps - step % schedule.stage_steps,
    }


class ArrayDevice(Device):
    """Closing it releases whatever `resources` holds."""

    def __init__(self, link: Link, name: str) -> None:
        self.name, self.link = name, link
        self.resources = ExitStack()
        self._cycles = self.stalled_cycles = 0
        self._loaded: tuple[Job, int, Program] | None = None
        self._resident: Words | None = None
        self._contents: dict[Space, dict[int, Words]] = {}
        self._said_streamed = False

        status = link.greet()
        try:
            self.geometry = Geometry(
                **{field.name: status[field.name] for field in fields(Geometry)}
            )
        except ValueError as error:
            raise DeviceError(f"{name} reports an impossible array: {error}") from error
        self.clock_hz = status["clock_hz"]

    @property
    def cycles(self) -> int:
        return self._cycles

    def check(self, job: Job) -> None:
        self._compile(job, 1)

    def train(
        self, job: Job, weights: Words, start: int, stop: int, advance: Advance = unwatched
    ) -> Words:
        program = self._load(job, len(weights))
        at_once = len(program.weight_addresses)
        trained = []
        for first in range(0, len(weights), at_once):
            turn = weights[first : first + at_once]
            addresses = program.weight_addresses[: len(turn)].ravel()
            resident, self._resident = self._resident, None
            if resident is None or not np.array_equal(resident, turn):
                self._write_weights(addresses, turn.ravel())
            for steps in self._run_steps(job, program, start, stop):
                advance(steps * len(turn) / len(weights))
            self._resident = self._read_weights(addresses).reshape(turn.shape)
            trained.append(self._resident)
        self._confirm()
        return np.concatenate(trained)

    def forward(self, network: Network, weights: Words, inputs: Words, layer: int) -> Words:
        program = compile_forward(network, layer, self.geometry)
        return self._apply(program, weights, inputs, network.sizes[layer])

    def winners(self, grid: Grid, codebook: Words, rows: Words) -> Indices:
        program = compile_search(grid, rows.shape[1], self.geometry)
        return units_at(grid, self._apply(program, codebook.ravel(), rows, 1)[:, 0])

    def read_data(self, address: int, count: int) -> Words:
        """Words of the data memory, fetched the way that a run fetches them."""
        program = compile_echo(self.geometry)
        self._install(program)
        order = {"rows": self.geometry.data_words, "shuffle_counter": address}
        sum(self._run(program, count, 1, order))
        return self.link.read(wire.address(Space.RESULTS), count)

    def time_steps(self, job: Job, restarts: int, steps: int) -> int:
        """The cycles that `steps` take. They do not depend on the weights, so none are loaded."""
        program, before = self._load(job, restarts), self._cycles
        self._resident = None
        sum(self._run_steps(job, program, 0, steps))
        return (self._cycles - before) * -(-restarts // len(program.weight_addresses))

    def transfers(self, job: Job, restarts: int) -> tuple[list[int], list[int]]:
        """The words in each piece of the program, and of one checkpoint."""
        program = self._compile(job, restarts)
        lanes = _lane_ranges(program.weight_addresses[:restarts].ravel())
        return [words.size for words in program.loads.values()], [count for _, count, _ in lanes]

    def forget(self) -> None:
        """Stops any run, and counts on nothing that was loaded before."""
        self._loaded = self._resident = None
        self._contents.clear()
        self._switch(running=False)

    def close(self) -> None:
        self.resources.close()

    def _compile(self, job: Job, restarts: int) -> Program:
        return _COMPILERS[type(job)](job, restarts, self.geometry)

    def _apply(self, program: Program, weights: Words, rows: Words, outputs: int) -> Words:
        """Runs a program that changes no weights, and gathers its results for each row."""
        self._install(program)
        addresses = program.weight_addresses[0]
        self._write_weights(addresses, weights[: len(addresses)])
        most = min(
            self.geometry.transfer_words // outputs, self.geometry.data_words // rows.shape[1]
        )
        results = np.empty((len(rows), outputs), np.int16)
        for first in range(0, len(rows), most):
            batch = rows[first : first + most]
            self._write_rows(program, batch)
            sum(self._run(program, len(batch), rows.shape[1], {"rows": len(batch)}))
            words = self.link.read(wire.address(Space.RESULTS), len(batch) * outputs)
            results[first : first + most] = words.reshape(-1, outputs)
        self._confirm()
        return results

    def _confirm(self) -> None:
        """A device that has been reset still answers reads, but refuses the next write."""
        self._switch(running=False)

    def _install(self, program: Program) -> None:
        self._loaded = self._resident = None
        self._switch(running=False)
        for space, loads in groupby(
            sorted(program.loads.items()), lambda load: load[0] >> wire.SPACE_SHIFT
        ):
            self._fill(Space(space), dict(loads))

    def _fill(self, space: Space, loads: dict[int, Words]) -> None:
        """Skips what is there already, since one job often follows another on the same data."""
        held = self._contents.pop(space, {})
        if held.keys() != loads.keys() or not all(
            np.array_equal(held[at], loads[at]) for at in held
        ):
            for address, words in loads.items():
                self.link.write(address, words)
        # Runs write to these two.
        if space not in (Space.WEIGHTS, Space.TILE_MEMORY):
            self._contents[space] = loads

    def _write_rows(self, program: Program, rows: Words) -> None:
        self._fill(
            Space.DATA, {wire.address(Space.DATA): -rows if program.negated_rows else rows.copy()}
        )

    def _switch(self, running: bool) -> None:
        self.link.write(wire.address(Space.CONTROL), np.array([running], np.int16))

    def _holds(self, job: Job) -> bool:
        return job.rows.size <= self.geometry.data_words

    def _load(self, job: Job, restarts: int) -> Program:
        # An interrupted program may have left a run going.
        self._switch(running=False)
        if self._loaded is not None and self._loaded[:2] == (job, restarts):
            return self._loaded[2]
        program = self._compile(job, restarts)
        self._install(program)
        stages = np.stack([job.schedule.rates, job.schedule.inverse_squared_radii], axis=1)
        self.link.write(wire.address(Space.SCHEDULE), stages)
        if self._holds(job):
            self._write_rows(program, job.rows)
        elif not self._said_streamed:
            self._said_streamed = True
            _log.warning(
                f"The table has {job.rows.size:,} words and {self.name} holds "
                f"{self.geometry.data_words:,}, so it is streamed in every epoch. That is slower, "
                "and gives the same result."
            )
        self._loaded = job, restarts, program
        return program

    def _write_weights(self, addresses: Indices, weights: Words) -> None:
        for low, count, held in _lane_ranges(addresses):
            image = np.zeros(count, np.int16)
            image[addresses[held] - low] = weights[held]
            self.link.write(low, image)

    def _read_weights(self, addresses: Indices) -> Words:
        weights = np.empty(len(addresses), np.int16)
        for low, count, held in _lane_ranges(addresses):
            weights[held] = self.link.read(low, count)[addresses[held] - low]
        return weights

    def _run_steps(self, job: Job, program: Program, start: int, stop: int) -> Iterator[int]:
        """Yields numbers of steps as they are done."""
        rows, row_words = job.rows.shape
        if self._holds(job):
            for step in range(start, stop, _LONGEST_RUN):
                order = {
                    "rows": rows,
                    "shuffled": 1,
                    "shuffle_counter": counter_at(job.seed, rows, step),
                    "shuffle_key": sampling.shuffle_key(job.seed, step // rows),
                }
                steps = min(_LONGEST_RUN, stop - step)
                yield from self._run(program, steps, row_words, order | _position(job, step))
        else:
            most = self.geometry.data_words // row_words
            for step, visited in visits(job.seed, rows, start, stop, most):
                self._write_rows(program, job.rows[visited])
                order = {"rows": len(visited)}
                yield from self._run(program, len(visited), row_words, order | _position(job, step))

    def _run(
        self, program: Program, steps: int, row_words: int, settings: dict[str, int]
    ) -> Iterator[int]:
        settings = settings | {
            "steps": steps,
            "step_cycles": program.step_cycles,
            "row_words": row_words,
            "shuffle_mask": sampling.shuffle_mask(settings["rows"]),
        }
        packed = np.frombuffer(wire.pack(wire.SETTINGS, settings), "<i2")
        self.link.write(wire.address(Space.SETTINGS), packed)
        self._switch(running=True)

        began = moved = time.monotonic()
        left = steps
        while (status := self.link.status())["running"]:
            now = time.monotonic()
            if status["steps_left"] < left:
                yield left - status["steps_left"]
                left, moved = status["steps_left"], now
            elif now - moved > _STUCK_SECONDS:
                raise DeviceError(f"{self.name} answers, but its run has stopped advancing")
            time.sleep(min(_LONGEST_NAP_SECONDS, (now - began) / 8))
        # The counters were still moving while the last reply was put together.
        status = self.link.status()
        if status["cycles"] < steps * program.step_cycles:
            raise DeviceError(f"{self.name} has been reset in the middle of a run")
        self._cycles += status["cycles"]
        self.stalled_cycles += status["cycles"] - steps * program.step_cycles
        yield left
