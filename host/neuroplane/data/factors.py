"""A table's features as the columns that its author knows, with a text column once."""

from dataclasses import dataclass

import numpy as np

from neuroplane.wording import figure
from neuroplane_reference.formats import Floats

from .sentinels import without_sentinels
from .tables import Table
from .tables.features import NUMBER, feature_names


@dataclass(frozen=True, eq=False)
class Factor:
    name: str
    columns: list[str]
    """The features that code it."""
    values: Floats
    """For each row: a number, or an index into `labels`. NaN is a gap or a code for one."""
    labels: list[str]
    """A text column's levels; none for numbers."""
    coded: Floats
    """Each level's features."""

    @classmethod
    def of_numbers(cls, name: str, values: Floats) -> "Factor":
        return cls(name, [name], values, [], np.empty((0, 1)))

    @property
    def levels(self) -> Floats:
        return np.unique(self.values[~np.isnan(self.values)])

    @property
    def span(self) -> float:
        return float(np.nan_to_num(np.fmax.reduce(self.values) - np.fmin.reduce(self.values)))

    def features(self, values: Floats) -> Floats:
        """Shaped (len(values), len(columns))."""
        if not self.labels:
            return values[:, None]
        coded = np.vstack([self.coded, np.full(len(self.columns), np.nan)])
        return np.asarray(coded[np.nan_to_num(values, nan=-1).astype(int)])

    def own(self, value: float) -> str | float | None:
        """As the file would have it."""
        if np.isnan(value):
            return None
        return self.labels[int(value)] if self.labels else float(value)

    def text(self, value: float) -> str:
        own = self.own(value)
        return figure(own, self.span) if isinstance(own, float) else own or "missing"


def factors_of(table: Table) -> list[Factor]:
    factors, features, first = [], without_sentinels(table.features.to_numpy(float)), 0
    for feature, names in zip(table.encoding, feature_names(table.encoding), strict=True):
        block, first = features[:, first : first + len(names)], first + len(names)
        if feature.kind == NUMBER:
            factors.append(Factor.of_numbers(feature.column, block[:, 0]))
            continue
        keys = block[:, 0] if len(names) == 1 else block.argmax(axis=1)
        known, values = np.flatnonzero(~np.isnan(block[:, 0])), np.full(len(block), np.nan)
        _, examples, values[known] = np.unique(keys[known], return_index=True, return_inverse=True)
        labels = table.columns[feature.column].labels()[known[examples]].tolist()
        coded = block[known[examples]]
        factors.append(Factor(feature.column, names, values, list(map(str, labels)), coded))
    return factors
