"""The rows that have an outcome, in the forms that the tests of factors need."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from neuroplane_reference.formats import Floats, Indices


@dataclass(frozen=True, eq=False)
class Study:
    features: Floats
    """On one scale, with heavy tails drawn in. NaN is a gap."""
    blocks: list[Indices]
    """For each factor, its features. It has several if it is text with more than two levels."""
    outcome: Floats
    """0 or 1 if `binary`, and otherwise as a network learns it."""
    measured: Floats
    """The same in its own units."""
    binary: bool
    groups: Indices
    """Rows of one specimen, or duplicates, share a number."""

    def __len__(self) -> int:
        return len(self.outcome)

    def part(self, rows: np.ndarray) -> "Study":
        outcomes, groups = (self.outcome[rows], self.measured[rows]), self.groups[rows]
        return Study(self.features[rows], self.blocks, *outcomes, self.binary, groups)

    def features_of(self, factors: list[int]) -> Indices:
        return np.concatenate([self.blocks[factor] for factor in factors])

    @cached_property
    def owners(self) -> Indices:
        """For each feature, its factor."""
        return np.repeat(np.arange(len(self.blocks)), [len(block) for block in self.blocks])

    @cached_property
    def quantiles(self) -> Floats:
        """Each cell's mid-rank in its column, between 0 and 1."""
        frame = pd.DataFrame(self.features, copy=False)
        return np.asarray((frame.rank().to_numpy() - 0.5) / np.maximum(frame.count().to_numpy(), 1))

    @cached_property
    def ranks(self) -> Floats:
        """With a mean of 0 and a deviation of 1, and 0 in gaps."""
        centred = np.nan_to_num(self.quantiles - 0.5).astype(np.float32)
        return np.asarray(centred / np.maximum(centred.std(axis=0), 1e-9))

    @cached_property
    def _membership(self) -> csr_array:
        groups = pd.factorize(self.groups)[0]
        return csr_array((np.ones(len(self), np.float32), (groups, np.arange(len(self)))))

    @property
    def specimens(self) -> int:
        return int(self._membership.shape[0])

    @property
    def information(self) -> float:
        """As many independent rows, evenly split if binary, as would tell as much."""
        share = self.outcome.mean()
        rows = len(self) / self.design_effect(self.outcome)
        return float(rows * (4 * share * (1 - share) if self.binary else 1))

    def design_effect(self, values: Floats) -> Floats:
        """How many times more a sum varies than it would over independent rows; at least 1."""
        if self.specimens == len(self):
            return np.ones(values.shape[1:])
        centred = values - values.mean(axis=0)
        grouped = ((self._membership @ centred) ** 2).sum(axis=0)
        return np.asarray(np.maximum(grouped / np.maximum((centred**2).sum(axis=0), 1e-30), 1))

    @cached_property
    def _factor_design_effects(self) -> Floats:
        effects = np.maximum(self.design_effect(self.ranks), self.design_effect(self.ranks**2))
        return np.asarray(np.maximum.reduceat(effects, [block[0] for block in self.blocks]))

    def inflation(self, residuals: Floats) -> Floats:
        """Moulton's, by factor: replicates count as one as far as both sides are alike in them."""
        size = (self._membership.sum(axis=1).astype(float) ** 2).sum() / len(self)
        alike = min(1.0, float((self.design_effect(residuals) - 1) / max(size - 1, 1e-9)))
        return np.asarray(1 + (self._factor_design_effects - 1) * alike)

    def standard_error(self, values: Floats, rows: Indices) -> float:
        """Of the mean of `values`, which belong to `rows`, with specimens counted once."""
        totals = np.bincount(pd.factorize(self.groups[rows])[0], values - values.mean())
        return float(np.sqrt((totals**2).sum() * len(totals) / max(len(totals) - 1, 1)) / len(rows))
