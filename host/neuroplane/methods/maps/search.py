"""Trains a map, and keeps the best-fitting one that is still in order."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from neuroplane.data.splitting import subsample
from neuroplane.methods.progress import in_parts, part
from neuroplane.methods.training import Trainer
from neuroplane_reference.formats import Words
from neuroplane_reference.grid import Grid

from . import measures
from .plan import RATES_FOR_FEW_ROWS, RATES_FOR_MANY_ROWS, Plan

MOST_TOPOGRAPHIC_ERROR = 0.05

_SCORED_ROWS = 10_000
# Below this many weights times rows, scoring is cheap enough to try many candidates.
_THOROUGH_WORK, _THOROUGH_UNITS = 5e7, 400
_TOUCH_UPS, _TOUCH_UP_STEPS = 45, 1500


@dataclass
class Search:
    trainer: Trainer
    rows: Words
    judged: Words
    """The rows that score a map: those that it learns from, and the odd ones."""
    grid: Grid
    shape: str
    seed: int
    best: Words = field(init=False)
    radius: float = field(init=False)
    steps: int = 0

    def __post_init__(self) -> None:
        self._scored = self.judged[subsample(_SCORED_ROWS, np.arange(len(self.judged)))]
        # On a sample of the rows, leave room for its error.
        self._limit = MOST_TOPOGRAPHIC_ERROR * (
            1 if len(self._scored) == len(self.judged) else 0.85
        )
        self._merit = np.inf, np.inf
        self._scores: list[tuple[int, int, float, float, float]] = []
        self._runs = self._kept = 0

    def run(self, plan: Plan, codebook: Words, steps: int) -> None:
        job = plan.job(self.rows, self.grid, self.shape, steps, self.seed + self._runs)
        stops = [min(steps, stage * job.schedule.stage_steps) for stage in plan.checkpoints]
        trained = self.trainer.codebooks(job, codebook, stops)
        for stage, stop, weights in zip(plan.checkpoints, stops, trained, strict=False):
            radius = float(plan.radii[max(stage - 1, 0)])
            quantisation, topographic_error = measures.errors(self.grid, weights, self._scored)
            self._scores.append((self._runs, stop, radius, quantisation, topographic_error))
            if stage in plan.candidates:
                if (merit := (max(topographic_error, self._limit), quantisation)) < self._merit:
                    self._merit, self.best, self.radius = merit, weights, radius
                    self._kept = len(self._scores) - 1
                if (
                    topographic_error > 3 * self._merit[0]
                    and stage > plan.candidates[len(plan.candidates) // 3]
                ):
                    break
        self.steps += self._scores[-1][1]
        self._runs += 1

    def descend(self, rate: float, codebook: Words, steps: int, may_repeat: bool) -> None:
        """A small map gets several descents and then some touching up, if it `may_repeat`."""
        work = codebook.size * len(self._scored)
        if self.grid.units > _THOROUGH_UNITS or work > _THOROUGH_WORK or not may_repeat:
            plan = Plan.descent(rate, RATES_FOR_MANY_ROWS[0], self.grid, self.shape, 13)
            self.run(plan, codebook, steps)
            return
        rates = RATES_FOR_FEW_ROWS if len(self.rows) < 5 * self.grid.units else RATES_FOR_MANY_ROWS
        with part(0, 0.6):
            for shares in in_parts(rates):
                self.run(Plan.descent(rate, shares, self.grid, self.shape, 4), codebook, steps)
        with part(0.6, 1):
            for attempt in in_parts(range(_TOUCH_UPS)):
                radius = self.radius
                self.run(Plan.touch_up(rate, radius, attempt), self.best, _TOUCH_UP_STEPS)
                # A short try at a low radius leaves the map about as stiff as it was.
                self.radius = max(self.radius, 0.93 * radius)

    @property
    def history(self) -> pd.DataFrame:
        columns = ["run", "step", "radius", "quantization_error", "topographic_error"]
        return pd.DataFrame(self._scores, columns=columns).assign(
            kept=np.arange(len(self._scores)) == self._kept
        )
