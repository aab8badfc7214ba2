"""How a map's rate and radius fall."""

from dataclasses import dataclass

import numpy as np

from neuroplane.methods.training import falling_rates
from neuroplane_reference.formats import MAX_STAGES, Floats, Words
from neuroplane_reference.grid import Grid
from neuroplane_reference.jobs import MapJob, map_schedule
from neuroplane_reference.neighbourhoods import neighbourhood

_STEPS_A_UNIT, _FEWEST_STEPS, _MOST_UPDATES = 500, 40_000, 8e10
_ORDERING_STAGES = 48
# A sharp edge pulls its neighbours about as hard as a Gaussian of half its radius.
_DESCENT_RADII = {"gaussian": (1.8, 0.28), "bubble": (4.0, 0.9), "step": (4.0, 0.9)}

# The rate at the start and end of each descent, as shares of the first rate. Many rows to a unit
# want it low; few want it high, which lets the map shake out its folds.
RATES_FOR_MANY_ROWS = ((0.25, 0.06), (0.5, 0.2), (0.25, 0.06), (0.1, 0.03))
RATES_FOR_FEW_ROWS = ((1.0, 0.5), (1.2, 1.0), (0.5, 0.2)) * 2


@dataclass(frozen=True)
class Plan:
    rates: Floats
    radii: Floats
    checkpoints: list[int]
    """The stages after which the map is scored."""
    candidates: list[int]
    """Those of them at which it may be kept."""

    @classmethod
    def straight(cls, rate: float, radii: tuple[float, float], stages: int = MAX_STAGES) -> "Plan":
        checkpoints = sorted({-(-stages * part // 12) for part in range(13)})
        return cls(falling_rates(rate, stages), np.geomspace(*radii, stages), checkpoints, [stages])

    @classmethod
    def descent(
        cls, rate: float, shares: tuple[float, float], grid: Grid, shape: str, stride: int
    ) -> "Plan":
        """The map is ordered; then its radius falls slowly, with a candidate every `stride` stages.

        A smaller radius fits the rows better until the map begins to tear, and where that happens
        depends on the data.
        """
        top, bottom = _DESCENT_RADII[shape]
        side, later = max(grid.rows, grid.columns), MAX_STAGES - _ORDERING_STAGES
        top *= max(1.0, side / 15)
        rates = np.concatenate(
            [np.geomspace(1, shares[0], _ORDERING_STAGES), np.geomspace(*shares, later)]
        )
        radii = np.concatenate(
            [
                np.geomspace(max(side / 2, top), top, _ORDERING_STAGES),
                np.geomspace(top, bottom, later),
            ]
        )
        ends = list(range(_ORDERING_STAGES, MAX_STAGES + 1, stride))
        return cls(rate * rates, radii, [0, _ORDERING_STAGES // 2, *ends], ends)

    @classmethod
    def touch_up(cls, rate: float, radius: float, attempt: int) -> "Plan":
        """A short try at a better fit, with another mix of rate and radius each time."""
        rate *= (1, 0.4, 0.1)[attempt % 3]
        radius *= (1, 0.85, 0.7, 0.5, 1.1)[attempt % 5]
        return cls(falling_rates(rate, 8), np.full(8, radius), [8], [8])

    def job(self, rows: Words, grid: Grid, shape: str, steps: int, seed: int) -> MapJob:
        near, reaches = neighbourhood(grid, shape, self.radii)
        schedule = map_schedule(self.rates, reaches, max(1, -(-steps // len(self.rates))))
        return MapJob(rows=rows, schedule=schedule, seed=seed, neighbourhood=near)


def default_steps(rows: Words, grid: Grid) -> int:
    wanted = max(_FEWEST_STEPS, _STEPS_A_UNIT * min(grid.units, len(rows)), 2 * len(rows))
    return int(min(wanted, max(_FEWEST_STEPS // 2, _MOST_UPDATES // (grid.units * rows.shape[1]))))
