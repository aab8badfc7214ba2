"""The jobs that are timed."""

from dataclasses import dataclass
from itertools import pairwise

from neuroplane_reference.grid import Grid
from neuroplane_reference.random_jobs import TestJob, random_map_job, random_network_job

ROWS = 2000


@dataclass(frozen=True)
class NetworkLoad:
    sizes: tuple[int, ...]
    restarts: int = 32

    def test_job(self, steps: int, rows: int = ROWS) -> TestJob:
        return random_network_job(self.sizes, self.restarts, rows, stage_steps=max(1, steps // 16))

    @property
    def multiplications(self) -> float:
        """For one sample of one restart: forwards and backwards. An update needs none."""
        layers = list(pairwise(self.sizes))
        return sum((inputs + 1) * neurons for inputs, neurons in layers) + sum(
            a * b for a, b in layers[1:]
        )


@dataclass(frozen=True)
class MapLoad:
    side: int
    columns: int
    shape: str
    radii: tuple[float, float]
    restarts = 1

    def test_job(self, steps: int, rows: int = ROWS) -> TestJob:
        grid = Grid(self.side, self.side)
        return random_map_job(
            grid, self.columns, self.shape, self.radii, rows, stage_steps=max(1, steps // 16)
        )

    @property
    def multiplications(self) -> float:
        """The search. A move needs none."""
        return self.side**2 * self.columns


Workload = NetworkLoad | MapLoad


def _bottleneck(inputs: int, outputs: int, restarts: int = 32) -> NetworkLoad:
    return NetworkLoad((inputs, 16, 8, 2, 8, 16, outputs), restarts)


WORKLOADS: dict[str, Workload] = {
    "narrow": _bottleneck(13, 13),
    "wide": _bottleneck(216, 2),
    "large": NetworkLoad((784, 128, 10), restarts=1),
    "single": NetworkLoad((64, 64, 10), restarts=1),
    "map-small": MapLoad(35, 8, "bubble", (1.45, 1.45)),
    "map-deep": MapLoad(16, 64, "gaussian", (8, 1)),
}

# The corners of the range that the CPU is meant to cover.
OTHER_SHAPES: dict[str, Workload] = {
    **{
        f"{columns} columns, {restarts} restarts": _bottleneck(columns, 2, restarts)
        for columns in (3, 60, 500)
        for restarts in (1, 8, 64)
    },
    **{
        f"{side}x{side} map, {columns} columns": MapLoad(side, columns, "gaussian", (side / 2, 1))
        for side, columns in ((5, 3), (5, 500), (24, 30), (60, 3), (60, 100))
    },
}
