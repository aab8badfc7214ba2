"""The driver of the gateware, on a board or in the simulator."""

import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, fields
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from neuroplane.devices.base import Advance, Device, unwatched
from neuroplane.errors import CapacityError, DeviceError
from neuroplane_hdl import wire
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.wire import Space
from neuroplane_reference.formats import Indices, Words
from neuroplane_reference.grid import Grid
from neuroplane_reference.jobs import HebbianJob, Job, MapJob, Network, NetworkJob, ScoreJob
from neuroplane_reference.shuffle import visits

from .compiler.hebbian import compile_hebbian
from .compiler.maps import compile_map, compile_search, positions, units_at
from .compiler.networks import compile_forward, compile_network
from .compiler.program import NO_LIMIT, Program, compile_echo
from .link import Link
from .run import LONGEST_RUN, Run, naps, position, shuffled_order, switch
from .snapshots import Snapshots, await_snapshot
from .transfers import array_transfers

_log = logging.getLogger("neuroplane.device")

_COMPILERS: dict[type, Callable[[Any, int, Geometry], Program]] = {
    NetworkJob: compile_network,
    ScoreJob: compile_network,
    MapJob: compile_map,
    HebbianJob: compile_hebbian,
}


@dataclass(frozen=True)
class _Loaded:
    job: Job
    restarts: int
    program: Program
    table: Words


@dataclass(frozen=True)
class LinkLoad:
    """The words in each transfer of a job."""

    upload: list[int]
    """Its program and first weights."""
    checkpoint: list[int]
    snapshot_cycles: int
    """What a snapshot takes, after which training goes on; 0 if it must wait for the link."""


def _winner(program: Program, checkpoint: Words) -> int:
    """A map's checkpoint ends with a grid row and column, which the array holds as a position."""
    if program.grid is None:
        return 0
    row, column = checkpoint[0, -2:].tolist()
    return int(positions(program.grid)[row * program.grid.columns + column])


def _with_winner(program: Program, words: Words, winner: int) -> Words:
    if program.grid is None:
        return words
    unit = units_at(program.grid, np.array([winner], np.uint16).view(np.int16))
    return np.column_stack([words, *divmod(unit, program.grid.columns)]).astype(np.int16)


class ArrayDevice(Device):
    """Closing it releases whatever `resources` holds."""

    def __init__(self, link: Link, name: str) -> None:
        self.name, self.link = name, link
        self.resources = ExitStack()
        self._cycles = self.stalled_cycles = 0
        self._loaded: _Loaded | None = None
        self._resident: Words | None = None
        self._contents: dict[Space, dict[int, Words]] = {}
        self._said_streamed = False
        self._stops = 0
        self._may_be_copying = True

        status = link.greet()
        status["compact"] = bool(status["compact"])
        sizes: dict[str, Any] = {field.name: status[field.name] for field in fields(Geometry)}
        try:
            self.geometry = Geometry(**sizes)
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
        loaded = self._load(job, len(weights))
        program, trained = loaded.program, []
        at_once = len(program.weight_addresses)
        for first in range(0, len(weights), at_once):
            turn = weights[first : first + at_once]
            addresses, words = self._put(program, turn)

            def report(steps: float, share: float = len(turn) / len(weights)) -> None:
                advance(steps * share)

            winner = self._run_steps(loaded, start, stop, _winner(program, turn), report)
            self._resident = self._read_words(addresses).reshape(words.shape)
            trained.append(_with_winner(program, self._resident, winner))
        self.link.confirm()
        return np.concatenate(trained)

    def checkpoints(
        self,
        job: Job,
        weights: Words,
        start: int,
        stops: Sequence[int],
        advance: Advance = unwatched,
    ) -> Iterator[Words]:
        """Runs ahead, unless the caller turns out to need the device between two checkpoints."""
        stops = list(stops)
        while stops and stops[0] <= start:
            del stops[0]
            yield weights
        if len(stops) > 1 and all(0 < b - a < LONGEST_RUN for a, b in pairwise([start, *stops])):
            with closing(self._run_ahead(job, weights, [start, *stops], advance)) as ahead:
                for reached in ahead:
                    weights, start = reached, stops.pop(0)
                    yield weights
        yield from super().checkpoints(job, weights, start, stops, advance)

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
        self._finish(Run(self.link, program, count, 1, order))
        return self.link.read(wire.address(Space.RESULTS), count)

    def time_steps(self, job: Job, restarts: int, steps: int) -> int:
        """The cycles that `steps` take. They do not depend on the weights, so none are loaded."""
        loaded, before = self._load(job, restarts), self._cycles
        self._resident = None
        self._run_steps(loaded, 0, steps, 0, unwatched)
        return (self._cycles - before) * -(-restarts // len(loaded.program.weight_addresses))

    def link_load(self, job: Job, restarts: int) -> LinkLoad:
        loaded = self._prepare(job, restarts)
        addresses = loaded.program.weight_addresses[:restarts].ravel()
        direct, snapshots = array_transfers(addresses), self._snapshots(loaded)
        upload = [words.size for words in loaded.program.loads.values()]
        checkpoint = [each.count for each in (snapshots.transfers if snapshots else direct)]
        upload += [each.count for each in direct]
        return LinkLoad(upload, checkpoint, snapshots.cycles if snapshots else 0)

    def forget(self) -> None:
        """Stops any run, and counts on nothing that was loaded before."""
        self._loaded = self._resident = None
        self._contents.clear()
        self._stop()

    def close(self) -> None:
        self.resources.close()

    def _compile(self, job: Job, restarts: int) -> Program:
        program = _COMPILERS[type(job)](job, restarts, self.geometry)
        row_words = job.rows.shape[1] + len(program.extra_columns)
        if min(len(job.rows), program.lateness + 1) * row_words > self.geometry.data_words:
            raise CapacityError(
                f"{self.name} must hold {program.lateness + 1} rows of {row_words} words at once, "
                f"and has room for {self.geometry.data_words} words. {NO_LIMIT}"
            )
        return program

    def _prepare(self, job: Job, restarts: int) -> _Loaded:
        if self._loaded and (self._loaded.job, self._loaded.restarts) == (job, restarts):
            return self._loaded
        program = self._compile(job, restarts)
        return _Loaded(job, restarts, program, program.table(job.rows))

    def _load(self, job: Job, restarts: int) -> _Loaded:
        # An interrupted program may have left a run going.
        self._stop()
        loaded = self._prepare(job, restarts)
        if loaded is not self._loaded:
            self._install(loaded.program)
            if loaded.table.size <= self.geometry.data_words:
                self._write_rows(loaded.table)
            elif not self._said_streamed:
                self._said_streamed = True
                _log.warning(
                    f"The table has {loaded.table.size:,} words and {self.name} holds "
                    f"{self.geometry.data_words:,}, so it is streamed in every epoch. That is "
                    "slower, and gives the same result."
                )
            self._loaded = loaded
        return loaded

    def _snapshots(self, loaded: _Loaded) -> Snapshots | None:
        """None unless there is room for some, and they would hold all that a run changes."""
        addresses = loaded.program.weight_addresses
        if loaded.restarts > len(addresses) or isinstance(loaded.job, ScoreJob):
            return None
        addresses = addresses[: loaded.restarts].ravel()
        snapshots = Snapshots(self.link, self.geometry, addresses, loaded.table.size)
        return snapshots if snapshots.slots > 0 else None

    def _run_ahead(
        self, job: Job, weights: Words, steps: list[int], advance: Advance
    ) -> Generator[Words, None, None]:
        """Checkpoints at `steps[1:]`, for as long as snapshots can give them."""
        loaded = self._load(job, len(weights))
        if (snapshots := self._snapshots(loaded)) is None:
            return
        program, row_words = loaded.program, loaded.table.shape[1]
        _, words = self._put(program, weights)
        self._may_be_copying = True

        def launch(start: int, stop: int, last: Run | None) -> Run:
            settings = shuffled_order(job, start) | position(job, program, start)
            settings["winner"] = last.winner if last else _winner(program, weights)
            return Run(self.link, program, stop - start, row_words, settings)

        reported, stopped = steps[0], self._stops

        def report(more: int) -> None:
            nonlocal reported
            reported += more
            advance(more)

        results = snapshots.train_through(list(pairwise(steps)), launch, report, words.ravel())
        for step, (run, trained) in zip(steps[1:], results, strict=True):
            self.link.confirm()
            self._count(run)
            try:
                yield _with_winner(program, trained.reshape(words.shape), run.winner)
            except GeneratorExit:
                # The device may have been closed, or given other work, by now.
                if self._stops == stopped:
                    with suppress(DeviceError):
                        self._stop()
                raise
            if self._stops != stopped:
                advance(step - reported)
                return

    def _apply(self, program: Program, weights: Words, rows: Words, outputs: int) -> Words:
        """Runs a program that changes no weights, and gathers its results for each row."""
        self._install(program)
        addresses = program.weight_addresses[0]
        self._write_words(addresses, weights[: len(addresses)])
        most = min(
            self.geometry.transfer_words // outputs, self.geometry.data_words // rows.shape[1]
        )
        results = np.empty((len(rows), outputs), np.int16)
        for first in range(0, len(rows), most):
            batch = rows[first : first + most]
            self._write_rows(program.table(batch))
            self._finish(Run(self.link, program, len(batch), rows.shape[1], {"rows": len(batch)}))
            words = self.link.read(wire.address(Space.RESULTS), len(batch) * outputs)
            results[first : first + most] = words.reshape(-1, outputs)
        self.link.confirm()
        return results

    def _stop(self) -> None:
        self._stops += 1
        if self._may_be_copying:
            await_snapshot(self.link)
            self._may_be_copying = False
        switch(self.link, running=False)

    def _install(self, program: Program) -> None:
        self._loaded = self._resident = None
        self._stop()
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

    def _write_rows(self, table: Words) -> None:
        self._fill(Space.DATA, {wire.address(Space.DATA): table})

    def _put(self, program: Program, turn: Words) -> tuple[Indices, Words]:
        """Loads these restarts unless they are there, and gives their addresses and words."""
        addresses = program.weight_addresses[: len(turn)]
        resident, self._resident, words = self._resident, None, turn[:, : addresses.shape[1]]
        if resident is None or not np.array_equal(resident, words):
            self._write_words(addresses.ravel(), words.ravel())
        return addresses.ravel(), words

    def _write_words(self, addresses: Indices, words: Words) -> None:
        for transfer in array_transfers(addresses):
            image = np.zeros(transfer.count, np.int16)
            image[transfer.offsets] = words[transfer.held]
            self.link.write(transfer.address, image)

    def _read_words(self, addresses: Indices) -> Words:
        words = np.empty(len(addresses), np.int16)
        for each in array_transfers(addresses):
            words[each.held] = self.link.read(each.address, each.count)[each.offsets]
        return words

    def _stretches(
        self, loaded: _Loaded, start: int, stop: int
    ) -> Iterator[tuple[int, int, dict[str, int]]]:
        """For each run: its first step, how many, and its order. Streams its rows if need be."""
        job, table, late = loaded.job, loaded.table, loaded.program.lateness
        if table.size <= self.geometry.data_words:
            for step in range(start, stop, LONGEST_RUN):
                yield step, min(LONGEST_RUN, stop - step), shuffled_order(job, step)
            return
        # A run meets some samples that only the next one learns from.
        most, met = self.geometry.data_words // table.shape[1] - late, np.empty(0, np.int64)
        for step, visited in visits(job.seed, len(table), start, stop + late, most):
            first, met = step - len(met), np.append(met, visited)
            if (steps := len(met) - late) > 0:
                self._write_rows(table[met])
                yield first, steps, {"rows": len(met)}
                met = met[steps:]

    def _run_steps(
        self, loaded: _Loaded, start: int, stop: int, winner: int, advance: Advance
    ) -> int:
        """Returns the winner that a map goes on with."""
        program, row_words = loaded.program, loaded.table.shape[1]
        for step, steps, order in self._stretches(loaded, start, stop):
            settings = order | position(loaded.job, program, step) | {"winner": winner}
            run = Run(self.link, program, steps, row_words, settings)
            self._finish(run, advance)
            winner = run.winner
        return winner

    def _finish(self, run: Run, advance: Advance = unwatched) -> None:
        for _ in naps():
            if steps := run.poll():
                advance(steps)
            if run.done:
                break
        self._count(run)

    def _count(self, run: Run) -> None:
        self._cycles += run.cycles
        self.stalled_cycles += run.stalled_cycles
