"""Checks a device's link, memories and every operation against the golden model."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from neuroplane.errors import NeuroplaneError
from neuroplane_hdl import wire
from neuroplane_hdl.wire import Space
from neuroplane_reference import golden, random_jobs
from neuroplane_reference.formats import WORD_MAX, Words
from neuroplane_reference.grid import Grid
from neuroplane_reference.jobs import MapJob, Network, NetworkJob
from neuroplane_reference.random_jobs import TestJob
from neuroplane_reference.sampling import seeded_words
from neuroplane_reference.tables import RELU

from .array.driver import ArrayDevice

_STEPS = 400
_BURST_WORDS = 24
_TIMED_SECONDS = 0.5


class _Mismatch(Exception):
    pass


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str


def _compare(place: str, got: np.ndarray, expected: np.ndarray) -> None:
    if len(wrong := np.flatnonzero(got != expected)):
        first = wrong[0]
        raise _Mismatch(
            f"{place}: {len(wrong)} of {expected.size} words differ; word {first} is "
            f"{got.flat[first]}, not {expected.flat[first]}"
        )


def _noise(place: object, count: int) -> Words:
    return seeded_words(0, f"selftest/{place}", count, WORD_MAX)


def _link(device: ArrayDevice) -> str:
    link, words = device.link, _noise("link", min(20_000, device.geometry.data_words))
    began, moved = time.monotonic(), link.bytes_moved
    link.write(wire.address(Space.DATA), words)
    return f"{(link.bytes_moved - moved) / (time.monotonic() - began) / 1000:,.0f} kB/s"


def _array_memory(device: ArrayDevice, space: Space, depth: int, lanes: int) -> str:
    """All are written before any is read, so that two that share an address are found out."""
    places = list(product(range(device.geometry.tiles), range(lanes)))
    for tile, lane in places:
        device.link.write(wire.address(space, 0, tile, lane), _noise((tile, lane), depth))
    for tile, lane in places:
        words = device.link.read(wire.address(space, 0, tile, lane), depth)
        _compare(f"tile {tile}, lane {lane}", words, _noise((tile, lane), depth))
    return f"{len(places) * depth:,} words"


def _data_memory(device: ArrayDevice) -> str:
    """A burst for each address line, so that a dead line makes two of them collide."""
    size = device.geometry.data_words
    lines = range(_BURST_WORDS.bit_length(), device.geometry.data_bits)
    starts = [0, *(1 << line for line in lines), size - _BURST_WORDS]
    for start in starts:
        device.link.write(wire.address(Space.DATA, start), _noise(start, _BURST_WORDS))
    for start in starts:
        _compare(
            f"address {start:#x}",
            device.read_data(start, _BURST_WORDS),
            _noise(start, _BURST_WORDS),
        )
    return f"{len(starts)} bursts across {size:,} words"


def _operation(device: ArrayDevice, test_job: TestJob) -> str:
    job, weights = test_job
    expected = golden.train(job, weights, 0, _STEPS)
    *_, halfway = device.checkpoints(job, weights, 0, [_STEPS // 4, _STEPS // 2])
    _compare("weights", device.train(job, halfway, _STEPS // 2, _STEPS), expected)
    if isinstance(job, MapJob):
        codebook = job.codebook(expected)
        winners = device.winners(job.neighbourhood.grid, codebook, job.rows)
        _compare("winners", winners, golden.nearest_units(codebook, job.rows)[:, 0])
    if isinstance(job, NetworkJob):
        network, inputs = job.network, job.rows[:, : job.network.sizes[0]]
        outputs = device.forward(network, expected[0], inputs, len(network.sizes) - 1)
        _compare("outputs", outputs, golden.forward(network, expected[:1], inputs)[0])
    return f"{_STEPS} steps, {expected.size:,} weights"


def _throughput(device: ArrayDevice) -> str:
    job, weights = random_jobs.random_network_job(
        (13, 16, 8, 2, 8, 16, 13), 2 * device.geometry.tiles
    )
    weights, steps = device.train(job, weights, 0, 1), 64
    while True:
        began, cycles = time.monotonic(), device.cycles
        weights = device.train(job, weights, 0, steps)
        if (seconds := time.monotonic() - began) >= _TIMED_SECONDS:
            break
        steps *= 4
    samples, origin = steps * len(weights), "on the board" if device.clock_hz else "in simulation"
    return (
        f"{samples / seconds:,.0f} samples/s timed {origin}, checkpoint included; "
        f"{(device.cycles - cycles) / samples:.1f} cycles a sample"
    )


def selftest(device: ArrayDevice) -> Iterator[Check]:
    geometry = device.geometry
    tiles, side = geometry.tiles, 2 * int(geometry.total_lanes**0.5)
    classifier = Network((7, 19, 9, 3), RELU, cross_entropy=True)
    weighted, weights = random_jobs.with_weights_and_folds(
        random_jobs.random_network_job(classifier.sizes, tiles)
    )
    assert isinstance(weighted, NetworkJob)
    jobs = {
        "backpropagation": random_jobs.random_network_job((7, 19, 9, 3), tiles),
        "saturation": random_jobs.random_network_job((7, 19, 9, 3), tiles, rate=2),
        "ReLU, weights and folds": (replace(weighted, network=classifier), weights),
        "a network over all tiles": random_jobs.random_network_job((50, 5 * tiles + 1, 3)),
        "map on a hexagonal torus": random_jobs.random_map_job(Grid(side, side + 1, True, True), 5),
        "map with a small radius": random_jobs.random_map_job(
            Grid(side + 4, side), 3, "step", (1.45, 1.45)
        ),
        "MLHL": random_jobs.random_hebbian_job(9, 3, restarts=tiles),
        "CMLHL": random_jobs.random_hebbian_job(9, 5, lateral_steps=3, restarts=tiles),
    }
    checks: dict[str, Callable[[], str]] = {
        "link": partial(_link, device),
        "weight memory": partial(
            _array_memory, device, Space.WEIGHTS, geometry.lane_depth, geometry.lanes
        ),
        "tile memory": partial(_array_memory, device, Space.TILE_MEMORY, geometry.tile_depth, 1),
        "data memory": partial(_data_memory, device),
        **{name: partial(_operation, device, job) for name, job in jobs.items()},
        "throughput": partial(_throughput, device),
    }
    device.forget()
    for name, check in checks.items():
        try:
            yield Check(name, True, check())
        except _Mismatch as mismatch:
            yield Check(name, False, str(mismatch))
        except NeuroplaneError as error:
            yield Check(name, False, str(error))
            return
