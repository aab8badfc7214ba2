"""Checkpoints that wait in the data memory for the link, while training goes on."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence

from neuroplane_hdl import wire
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.timing import Latencies
from neuroplane_hdl.wire import Space
from neuroplane_reference.formats import Indices, Words

from .link import Link
from .run import Run, naps
from .transfers import snapshot_rows, snapshot_transfers

# Besides the array's own latency, each word waits for the data memory and the copier's registers.
_WORD_OVERHEAD_CYCLES = 20


def await_snapshot(link: Link) -> None:
    for _ in naps():
        if not link.status()["copying"]:
            return


class Snapshots:
    """The data memory from `first_free` on, as room for `slots` copies of the weights."""

    def __init__(self, link: Link, geometry: Geometry, addresses: Indices, first_free: int) -> None:
        self._link, self._first_free = link, first_free
        self._rows = snapshot_rows(addresses)
        self._words = self._rows * geometry.total_lanes
        self._most_words = wire.most_words(geometry.transfer_words)
        self.transfers = snapshot_transfers(addresses, geometry)
        latencies = Latencies(geometry)
        read = latencies.sum_delay + geometry.lanes + latencies.result
        self.cycles = self._words * (read + _WORD_OVERHEAD_CYCLES)
        self.slots = 0 if geometry.compact else (geometry.data_words - first_free) // self._words

    def take(self, slot: int) -> None:
        fields = {"address": self._first_free + slot * self._words, "last_row": self._rows - 1}
        self._link.write_fields(Space.SNAPSHOT, wire.SNAPSHOT, fields)
        await_snapshot(self._link)

    def read(self, slot: int, checkpoint: Words) -> Iterator[None]:
        """Puts the weights into the flat `checkpoint`, and pauses after each request."""
        base = wire.address(Space.DATA, self._first_free + slot * self._words)
        for transfer in self.transfers:
            for first in range(0, transfer.count, self._most_words):
                count = min(self._most_words, transfer.count - first)
                words = self._link.read(base + transfer.address + first, count)
                low, high = transfer.offsets.searchsorted([first, first + count])
                checkpoint[transfer.held[low:high]] = words[transfer.offsets[low:high] - first]
                yield

    def train_through(
        self,
        stretches: Sequence[tuple[int, int]],
        launch: Callable[[int, int, Run | None], Run],
        advance: Callable[[int], object],
        words: Words,
    ) -> Iterator[tuple[Run, Words]]:
        """For each stretch of steps: its run, and a copy of `words` with its last weights."""
        waiting, finished = deque(stretches), list[Run]()
        run: Run | None = launch(*waiting.popleft(), None)

        def keep_going(read: int) -> None:
            nonlocal run
            if run is not None and not run.done:
                advance(run.poll())
            if run is not None and run.done and len(finished) - read < self.slots:
                self.take(len(finished) % self.slots)
                finished.append(run)
                run = launch(*waiting.popleft(), run) if waiting else None

        for index in range(len(stretches)):
            for _ in naps():
                keep_going(index)
                if len(finished) > index:
                    break
            checkpoint = words.copy()
            for _ in self.read(index % self.slots, checkpoint):
                keep_going(index)
            yield finished[index], checkpoint
