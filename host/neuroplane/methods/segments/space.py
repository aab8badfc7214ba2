"""The settings that the factors can take. A setting is one row, with a column for each factor."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from neuroplane.data.factors import Factor
from neuroplane.data.tables.column import Column
from neuroplane.errors import InputError
from neuroplane_reference.formats import Floats

from .limits import Limit

_SETTINGS, _FEWEST_SETTINGS, _MOST_CELLS = 8500, 500, 500_000
_GRID_LEVELS = range(5, 201)
_FEW_LEVELS = 5


def is_count(factor: Factor, column: Column) -> bool:
    """Counts are whole and lie close: 1, 2, 4. Levels of 40, 50 or -1, 1 or 1.0, 2.0 are not."""
    levels = factor.levels
    if len(levels) < 2 or levels[0] < 0 or (levels % 1).any() or np.diff(levels).min() > 2:
        return False
    pointed = any(text.endswith((".0", ",0", ".00", ",00")) for text in column.given)
    return bool(levels[-1] == 1 or len(levels) > _FEW_LEVELS or not pointed)


class Space:
    """Each factor runs through its range in the file, unless a limit holds it at one value."""

    def __init__(
        self, factors: list[Factor], counts: Collection[str], limits: Sequence[Limit]
    ) -> None:
        self.factors = factors
        levels = [factor.levels for factor in factors]
        if empty := [f.name for f, each in zip(factors, levels, strict=True) if not len(each)]:
            raise InputError(f"column {empty[0]!r} is empty, so it has no range to search")
        self.low, self.high = np.array([each[[0, -1]] for each in levels]).T
        self.text = np.array([bool(factor.labels) for factor in factors])
        self.whole = self.text | [factor.name in counts for factor in factors]
        self._least_gap = np.array([np.diff(each).min(initial=np.inf) for each in levels])
        for limit in (limit for limit in limits if limit.relation == "="):
            for at, factor in enumerate(factors):
                if limit.column in factor.columns:
                    self._hold(at, limit)
        rows = np.column_stack([factor.values for factor in factors])
        typical = np.nanquantile(rows, 0.5, axis=0, method="lower")
        self.rows = np.unique(np.where(np.isnan(rows), typical, rows), axis=0)
        """The file's own settings."""

    def _hold(self, at: int, limit: Limit) -> None:
        factor = self.factors[at]
        if not factor.labels:
            self.low[at] = self.high[at] = limit.value
        elif (
            len(
                met := np.flatnonzero(limit.met(pd.DataFrame(factor.coded, columns=factor.columns)))
            )
            == 1
        ):
            self.low[at] = self.high[at] = met[0]

    @property
    def free(self) -> np.ndarray:
        return np.asarray(self.high > self.low)

    def features(self, settings: Floats) -> pd.DataFrame:
        blocks = [f.features(values) for f, values in zip(self.factors, settings.T, strict=True)]
        return pd.DataFrame(np.hstack(blocks), columns=[c for f in self.factors for c in f.columns])

    def snapped(self, settings: Floats) -> Floats:
        """Within range, and with the digits that are printed: what is shown is what was tried."""
        size = np.minimum(np.maximum(np.abs(settings), self._least_gap), self.high - self.low)
        digits = 3 - np.floor(np.log10(np.where(size > 0, size, 1)))
        scale = 10.0 ** np.where(self.whole, 0, np.clip(digits, 0, 300))
        return np.asarray(np.clip(np.rint(settings * scale) / scale + 0.0, self.low, self.high))

    def at(self, shares: Floats) -> Floats:
        """From 0 to 1 through each range, with as much room for each whole value."""
        half = self.whole / 2
        return self.snapped(self.low - half + shares * (self.high - self.low + 2 * half))

    def steps(self, factor: int, count: int) -> Floats:
        """At most `count` even steps through a number's range, or all of a text's levels."""
        count = len(self.factors[factor].labels) or count
        return np.unique(self.snapped(np.linspace(self.low, self.high, count))[:, factor])

    @property
    def sweep_size(self) -> int:
        columns = sum(len(factor.columns) for factor in self.factors)
        return int(np.clip(_MOST_CELLS // columns, _FEWEST_SETTINGS, _SETTINGS))

    def sweep(self, random: np.random.RandomState) -> Floats:
        """The finest grid that is small enough or, with many factors, a Latin hypercube."""
        values = np.where(self.whole | ~self.free, self.high - self.low + 1, np.inf)
        for count in reversed(_GRID_LEVELS):
            sizes = np.where(self.text, values, np.minimum(values, count))
            if np.log(sizes).sum() < np.log(self.sweep_size):
                axes = [self.steps(factor, count) for factor in range(len(values))]
                return pd.MultiIndex.from_product(axes).to_frame().to_numpy(float)
        ranks = random.random_sample((self.sweep_size, len(values))).argsort(axis=0)
        return self.at((ranks + 0.5) / self.sweep_size)

    def blends(self, random: np.random.RandomState, count: int) -> Floats:
        """Between pairs of the file's rows. They keep what those keep, such as a mixture's sum."""
        first, second = self.rows[random.randint(len(self.rows), size=(2, count))]
        shares = random.random_sample((count, 1)) * ~self.text
        return self.snapped(first + shares * (second - first))
