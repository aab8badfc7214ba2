"""What sets each cluster apart, and which classes it holds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from neuroplane.data.tables import Table
from neuroplane.methods.outliers.reasons import told_apart
from neuroplane.wording import column_title, count, listing
from neuroplane_reference.formats import Floats, Indices

_MOST_COLUMNS, _MOST_CLASSES = 3, 5
_LEAST_EFFECT = 0.5
"""A difference of means, in the column's standard deviations."""
_BANDS = 20


@dataclass(frozen=True)
class Profile:
    cluster: int
    rows: int
    columns: list[str]
    """Those whose mean differs most from the other rows', in order."""
    apart: str
    classes: dict[str, int]

    @property
    def class_text(self) -> str:
        return listing([f"{name} ({rows:,})" for name, rows in self.classes.items()], _MOST_CLASSES)

    def __str__(self) -> str:
        parts = [f"Cluster {self.cluster}, {count(self.rows, 'row')}: {self.apart}."]
        return " ".join(parts + [f"Classes: {self.class_text}."] * bool(self.classes))


def _telling(effects: Floats, spectra: bool) -> list[int]:
    """Neighbouring channels of a spectrum say the same, so each band gives one."""
    width, chosen = len(effects) // _BANDS if spectra else 0, list[int]()
    for column in np.argsort(-effects.round(9), kind="stable"):
        if len(chosen) == _MOST_COLUMNS or effects[column] < max(_LEAST_EFFECT, effects.max() / 2):
            break
        if all(abs(column - other) > width for other in chosen):
            chosen.append(int(column))
    return chosen


def profiles(
    table: Table, values: Floats, clusters: Indices, good: np.ndarray, spectra: bool
) -> list[Profile]:
    """Means are those of the `good` rows, which an outlier cannot drag."""
    names, found = list(table.features), []
    total, spread = values[good].sum(axis=0), values[good].std(axis=0)
    spread[np.ptp(values[good], axis=0) == 0] = np.inf
    for cluster in np.unique(clusters):
        own, columns, parts = good & (clusters == cluster), [], []
        if 0 < own.sum() < good.sum():
            sums = values[own].sum(axis=0)
            inside, outside = sums / own.sum(), (total - sums) / (good.sum() - own.sum())
            for column in _telling(np.abs(inside - outside) / spread, spectra):
                side = "high" if inside[column] > outside[column] else "low"
                means = " against ".join(told_apart(inside[column], outside[column]))
                columns.append(names[column])
                parts.append(f"{side} {'near ' * spectra}{column_title(names[column])} ({means})")
        labels = [] if table.labels is None else table.labels[clusters == cluster]
        classes = {str(name): int(n) for name, n in pd.Series(labels).value_counts().items()}
        apart = ", ".join(parts) or "near the other rows' mean in every column"
        found.append(
            Profile(int(cluster), int((clusters == cluster).sum()), columns, apart, classes)
        )
    return found
