"""Places instructions in time, so that none meets another or reads a word before it is ready."""

import heapq
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from neuroplane_hdl.instructions import MAX_COUNT, MIN_PERIOD

LANES, SCALAR = "lanes", "scalar"
Fields = dict[str, Any]


@dataclass(frozen=True)
class Claim:
    """The sole use of `resource` for some cycles; on an engine, by `instruction`."""

    resource: str
    offset: int
    cycles: int
    instruction: Fields | None = None


@dataclass(frozen=True)
class Touch:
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

    claims: list[Claim] = field(default_factory=list)
    touches: list[Touch] = field(default_factory=list)

    def issue(self, engine: str, offset: int, **instruction: Any) -> None:
        self.claims.append(
            Claim(engine, offset, max(instruction["count"], MIN_PERIOD), instruction)
        )

    @property
    def end(self) -> int:
        return max(claim.offset + claim.cycles for claim in self.claims)


@dataclass(frozen=True)
class Timetable:
    instructions: dict[str, list[Fields]]
    end: int


def _successors(tasks: list[Task]) -> list[dict[int, int]]:
    """For each task, the least distance to each later one that shares a word with it."""
    successors: list[dict[int, int]] = [{} for _ in tasks]
    written: dict[Hashable, tuple[int, int]] = {}
    read: dict[Hashable, list[tuple[int, int]]] = defaultdict(list)
    for index, task in enumerate(tasks):
        for touch in task.touches:
            for word, cycle in touch.words():
                before = [written[word]] if word in written else []
                if touch.latency is None:
                    read[word].append((index, cycle + 1))
                else:
                    before += read.pop(word, [])
                    written[word] = (index, cycle + touch.latency)
                for earlier, free_from in before:
                    if earlier != index:
                        lag = free_from - cycle
                        successors[earlier][index] = max(lag, successors[earlier].get(index, lag))
    return successors


def _first_fit(task: Task, earliest: int, taken: dict[str, bytearray]) -> int:
    start = max(earliest, *(MIN_PERIOD - claim.offset for claim in task.claims))
    while True:
        before = start
        for claim in task.claims:
            cycles, wanted = taken[claim.resource], start + claim.offset
            while (found := cycles.find(bytes(claim.cycles), wanted)) < 0:
                cycles.extend(bytes(len(cycles) + claim.cycles))
            start = found - claim.offset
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


def arrange(tasks: list[Task]) -> Timetable:
    """Gives the result of running `tasks` one after another, in less time.

    The task with the longest chain behind it goes first, into the earliest gap that holds it.
    """
    successors = _successors(tasks)
    chain = [0] * len(tasks)
    waiting_for = [0] * len(tasks)
    for index in reversed(range(len(tasks))):
        chain[index] = max(
            [tasks[index].end, *(lag + chain[later] for later, lag in successors[index].items())]
        )
        for later in successors[index]:
            waiting_for[later] += 1

    ready = sorted((-chain[index], index) for index, count in enumerate(waiting_for) if not count)
    earliest = [0] * len(tasks)
    taken: dict[str, bytearray] = defaultdict(bytearray)
    placed: dict[str, list[tuple[int, Fields]]] = {LANES: [], SCALAR: []}
    end = 0
    while ready:
        _, index = heapq.heappop(ready)
        start = _first_fit(tasks[index], earliest[index], taken)
        end = max(end, start + tasks[index].end)
        for claim in tasks[index].claims:
            first = start + claim.offset
            taken[claim.resource][first : first + claim.cycles] = b"\1" * claim.cycles
            if claim.instruction is not None:
                placed[claim.resource].append((first, claim.instruction))
        for later, lag in successors[index].items():
            earliest[later] = max(earliest[later], start + lag)
            waiting_for[later] -= 1
            if not waiting_for[later]:
                heapq.heappush(ready, (-chain[later], later))
    return Timetable({engine: _with_periods(entries) for engine, entries in placed.items()}, end)
