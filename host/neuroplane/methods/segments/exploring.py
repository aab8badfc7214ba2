"""Asks a model about the settings between a file's rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from neuroplane.data.splitting import seeded_order, subsample
from neuroplane.devices import Device
from neuroplane.errors import InputError
from neuroplane_reference.formats import Floats

from .aim import Aim
from .search import search
from .space import Space
from .support import Support

_STARTING_ROWS, _FEWEST_FEASIBLE, _SLICE_STEPS = 1000, 100, 90
_GENERATIONS, _GENERATIONS_FOR_A_GOAL = 60, 400


@dataclass(frozen=True)
class Slice:
    """Two factors' grid, with the others held. Responses are NaN far from the file's rows."""

    across: str
    up: str
    grid: pd.DataFrame
    """With `up` changing fastest."""
    held: dict[str, str]


def _distinct(settings: Floats) -> Floats:
    return np.asarray(pd.DataFrame(settings).drop_duplicates().to_numpy())


class Explorer:
    """`names` are those of the features and then of `responses`, kept apart from each other."""

    def __init__(
        self, model: Any, space: Space, responses: list[str], names: list[str], extrapolate: bool
    ) -> None:
        self._model, self.space, self.responses, self._names = model, space, responses, names
        self._support = None if extrapolate else Support.of(space)
        self.share_left_out, self.spreads = 0.0, pd.Series(1.0, names)

    def columns(self, settings: Floats, device: Device | str = "cpu") -> pd.DataFrame:
        """Like checkpoints, candidates are scored on the host, which gives every device's bits."""
        model, features = self._model.set_params(device=device), self.space.features(settings)
        predicted = model.predict_frame(model.as_fitted(features))[self.responses]
        return pd.DataFrame(np.hstack([features, predicted]), columns=self._names)

    def _supported(self, settings: Floats) -> np.ndarray:
        return self._support.holds(settings) if self._support else np.ones(len(settings), bool)

    def _sweep(self, random: np.random.RandomState) -> Floats:
        space = self.space
        held = self._supported(swept := space.sweep(random))
        self.share_left_out = float(1 - held.mean())
        if held.mean() >= 0.25:
            return swept[held]
        blends = space.blends(random, space.sweep_size // 2)
        swept = _distinct(np.vstack([swept[held], blends[self._supported(blends)]]))
        if not len(swept):
            raise InputError(
                "the file has no rows near the values at which the limits hold its factors. "
                "--extrapolate asks the model all the same"
            )
        return swept

    def settings(self, aim: Aim, seed: int) -> Floats:
        """A sweep, and what a search from there adds for a goal or for limits that few meet."""
        # RandomState's streams are the same in every NumPy.
        space, random = self.space, np.random.RandomState(seeded_order(seed, "search", 64))
        swept = self._sweep(random)
        if not (aim.limits or aim.goal):
            return swept
        rows = space.snapped(space.rows[subsample(_STARTING_ROWS, np.arange(len(space.rows)))])
        starts = np.vstack([swept, rows[self._supported(rows)]])
        first = self.columns(starts)
        self.spreads = spreads = first.std(ddof=0)

        def costs_of(settings: Floats) -> Floats:
            costs = aim.costs(self.columns(settings), spreads)
            costs[~self._supported(settings), 0] = np.inf
            return costs

        costs = aim.costs(first, spreads)
        # A region that the sweep all but missed is shown by the search's first finds in it.
        wanted = max(0, _FEWEST_FEASIBLE - int((costs[: len(swept), 0] == 0).sum()))
        if not (wanted or aim.goal):
            return swept
        generations = _GENERATIONS_FOR_A_GOAL if aim.goal else _GENERATIONS
        best, feasible = search(space, costs_of, starts, costs, generations, random)
        return _distinct(np.vstack([swept, _distinct(feasible)[:wanted], best]))

    def slice_through(self, setting: Floats, aim: Aim) -> Slice | None:
        """Along the two numeric factors that move the goal and the limited responses most."""
        space = self.space
        numeric = np.flatnonzero(space.free & ~space.text)
        if len(numeric) < 2:
            return None
        watched = aim.columns
        moved = np.tile(setting, (len(numeric), 5, 1))
        moved[np.arange(len(numeric)), :, numeric] = np.linspace(space.low, space.high, 5).T[
            numeric
        ]
        table = self.columns(moved.reshape(-1, len(setting)))[watched]
        shares = (table / self.spreads[watched].replace(0, 1)).to_numpy()
        effects = np.ptp(shares.reshape(len(numeric), 5, -1), axis=1).sum(axis=1)
        pair = np.sort(numeric[np.argsort(-effects, kind="stable")[:2]])
        steps = _SLICE_STEPS if len(setting) <= 100 else _SLICE_STEPS // 3
        axes = np.meshgrid(*(space.steps(factor, steps) for factor in pair), indexing="ij")
        settings = np.tile(setting, (axes[0].size, 1))
        settings[:, pair] = np.column_stack([axis.ravel() for axis in axes])
        grid = self.columns(settings)
        grid.loc[~self._supported(settings), self._names[-len(self.responses) :]] = np.nan
        across, up = (space.factors[factor].columns[0] for factor in pair)
        others = (at for at in range(len(setting)) if at not in pair)
        held = {space.factors[at].name: space.factors[at].text(setting[at]) for at in others}
        return Slice(across, up, grid, held)
