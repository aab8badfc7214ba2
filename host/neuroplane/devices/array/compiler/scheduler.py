"""Places instructions in time, so that none meets another or reads a word before it is ready."""

import heapq
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from operator import add
from typing import Any

from neuroplane_hdl.instructions import MAX_COUNT, MIN_PERIOD

LANES, SCALAR = "lanes", "scalar"
Fields = dict[str, Any]

_PLACEMENTS, _MOST_SHAKEN = 40_000, 250
_SHAKE_CYCLES, _TOLERATED_CYCLES = (20, 60, 180), 30


@dataclass(frozen=True)
class Reservation:
    """The sole use of `resource` for some cycles; on an engine, by `instruction`."""

    resource: str
    offset: int
    cycles: int
    instruction: Fields | None = None


@dataclass(frozen=True)
class MemoryAccess:
    """`count` words of `store` from `address` on, one a cycle from `offset` on.

    A write's words can be read `latency` cycles later. A read has no latency.
    """

    store: Hashable
    address: int
    count: int
    offset: int
    latency: int | None = None

    def words(self) -> Iterator[tuple[tuple[Hashable, int], int]]:
        return (((self.store, self.address + n), self.offset + n) for n in range(self.count))


@dataclass
class Task:
    """Instructions whose distances in time are fixed. Offsets count from the task's start."""

    reservations: list[Reservation] = field(default_factory=list)
    accesses: list[MemoryAccess] = field(default_factory=list)
    settled: int = 0
    """The step must last until then, even if the task's instructions end sooner."""

    def issue(self, engine: str, offset: int, cycles: int = 0, **instruction: Any) -> None:
        cycles = max(cycles, instruction["count"], MIN_PERIOD)
        self.reservations.append(Reservation(engine, offset, cycles, instruction))

    @property
    def end(self) -> int:
        return max(self.settled, *(each.offset + each.cycles for each in self.reservations))


@dataclass(frozen=True)
class ScheduledStep:
    instructions: dict[str, list[Fields]]
    cycles: int


def _successors(tasks: list[Task]) -> list[dict[int, int]]:
    """For each task, the least distance to each later one that shares a word with it."""
    successors: list[dict[int, int]] = [{} for _ in tasks]
    written: dict[Hashable, tuple[int, int]] = {}
    read: dict[Hashable, list[tuple[int, int]]] = defaultdict(list)
    for index, task in enumerate(tasks):
        for access in task.accesses:
            for word, cycle in access.words():
                before = [written[word]] if word in written else []
                if access.latency is None:
                    read[word].append((index, cycle + 1))
                else:
                    before += read.pop(word, [])
                    written[word] = (index, cycle + access.latency)
                for earlier, free_from in before:
                    if earlier != index:
                        lag = free_from - cycle
                        successors[earlier][index] = max(lag, successors[earlier].get(index, lag))
    return successors


def _first_fit(task: Task, earliest: int, taken: dict[str, bytearray]) -> int:
    start = max(earliest, *(MIN_PERIOD - reservation.offset for reservation in task.reservations))
    while True:
        before = start
        for reservation in task.reservations:
            cycles, wanted = taken[reservation.resource], start + reservation.offset
            while (found := cycles.find(bytes(reservation.cycles), wanted)) < 0:
                cycles.extend(bytes(len(cycles) + reservation.cycles))
            start = found - reservation.offset
        if start == before:
            return start


def _with_periods(placed: list[tuple[int, Fields]]) -> list[Fields]:
    """Every program opens with an idle instruction, and more of them bridge long gaps."""
    placed = [(0, {"count": 0}), *sorted(placed, key=lambda entry: entry[0])]
    program = []
    for (start, instruction), (following, _) in pairwise(placed):
        gap = following - start
        while gap >= MAX_COUNT + MIN_PERIOD:
            program.append({**instruction, "period": MAX_COUNT})
            instruction, gap = {"count": 0}, gap - MAX_COUNT
        program.append({**instruction, "period": gap})
    return [*program, {**placed[-1][1], "period": MIN_PERIOD, "last": 1}]


def _place(tasks: list[Task], successors: list[dict[int, int]], urgency: list[float]) -> list[int]:
    """Starts for all tasks: the most urgent one that is ready goes into the first gap that fits."""
    waiting_for = Counter(later for each in successors for later in each)
    ready = sorted(
        (-urgency[index], index) for index in range(len(tasks)) if not waiting_for[index]
    )
    starts = [0] * len(tasks)
    taken: dict[str, bytearray] = defaultdict(bytearray)
    while ready:
        _, index = heapq.heappop(ready)
        start = starts[index] = _first_fit(tasks[index], starts[index], taken)
        for reservation in tasks[index].reservations:
            first = start + reservation.offset
            taken[reservation.resource][first : first + reservation.cycles] = (
                b"\1" * reservation.cycles
            )
        for later, lag in successors[index].items():
            starts[later] = max(starts[later], start + lag)
            waiting_for[later] -= 1
            if not waiting_for[later]:
                heapq.heappush(ready, (-urgency[later], later))
    return starts


class _Graph:
    """The order that tasks must keep, within a step and from one step to the next."""

    def __init__(self, tasks: list[Task]) -> None:
        count, twice = len(tasks), _successors(tasks + tasks)
        self.successors = [
            {n: lag for n, lag in each.items() if n < count} for each in twice[:count]
        ]
        self._lengths = [task.end for task in tasks]
        self._carried = [
            (earlier, later - count, lag)
            for earlier, each in enumerate(twice[:count])
            for later, lag in each.items()
            if later >= count
        ]
        self.chains = [0.0] * count
        for index in reversed(range(count)):
            onwards = (lag + self.chains[later] for later, lag in self.successors[index].items())
            self.chains[index] = max([self._lengths[index], *onwards])

    def cycles(self, starts: list[int]) -> int:
        carried = (starts[earlier] + lag - starts[later] for earlier, later, lag in self._carried)
        return max([*map(add, starts, self._lengths), *carried])


def estimate_cycles(tasks: list[Task]) -> int:
    """Quickly: `schedule_tasks` may take fewer."""
    graph = _Graph(tasks)
    return graph.cycles(_place(tasks, graph.successors, graph.chains))


def _annealed(tasks: list[Task]) -> tuple[list[int], int]:
    """The best starts found, and their step's cycles. Each round shifts a few tasks of the last."""
    graph, shake, count = _Graph(tasks), random.Random(0), len(tasks)
    best = starts = _place(tasks, graph.successors, graph.chains)
    least = cycles = graph.cycles(starts)
    rounds = min(_PLACEMENTS // count, 2 * count**2) if count <= _MOST_SHAKEN else 0
    for left in range(rounds, 0, -1):
        if least <= max(graph.chains) + MIN_PERIOD:
            break
        first, shift = shake.randrange(count), shake.gauss(0, shake.choice(_SHAKE_CYCLES))
        shifted = range(first, first + shake.choice((1, 1, 2, 4, count)))
        urgency = [shift * (index in shifted) - start for index, start in enumerate(starts)]
        tried = _place(tasks, graph.successors, urgency)
        if (
            taken := graph.cycles(tried)
        ) <= cycles + _TOLERATED_CYCLES * shake.random() * left / rounds:
            starts, cycles = tried, taken
        if taken < least:
            best, least = tried, taken
    return best, least


def schedule_tasks(tasks: list[Task]) -> ScheduledStep:
    """Gives the result of running `tasks` one after another, step after step, in less time.

    The longest chain goes first. A short program is then improved by annealing that order.
    """
    return _scheduled(tasks, *_annealed(tasks))


def schedule_phases(first: list[Task], gap: int, second: list[Task]) -> tuple[ScheduledStep, int]:
    """`second` begins `gap` cycles after `first` has ended. Also gives the cycles of `first`."""
    (early, cycles), (late, more) = _annealed(first), _annealed(second)
    starts = [*early, *(cycles + gap + start for start in late)]
    return _scheduled(first + second, starts, cycles + gap + more), cycles


def _scheduled(tasks: list[Task], starts: list[int], cycles: int) -> ScheduledStep:
    placed: dict[str, list[tuple[int, Fields]]] = {LANES: [], SCALAR: []}
    for task, start in zip(tasks, starts, strict=True):
        for reservation in task.reservations:
            if reservation.instruction is not None:
                placed[reservation.resource].append(
                    (start + reservation.offset, reservation.instruction)
                )
    return ScheduledStep({engine: _with_periods(each) for engine, each in placed.items()}, cycles)
