"""What the factors are to explain: one class against the rest, or a number."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from neuroplane.data.classes import Classes
from neuroplane.data.sentinels import without_sentinels
from neuroplane.errors import InputError
from neuroplane.methods.models.outputs import Output
from neuroplane.wording import column_title
from neuroplane_reference.formats import Floats, Indices

FEWEST_CASES, FEWEST_ROWS = 10, 8
_MOST_CLASS_NUMBERS = 10


def _are_measurements(labels: np.ndarray, classes: Classes) -> bool:
    fewest = {"f": 2, "i": _MOST_CLASS_NUMBERS, "u": _MOST_CLASS_NUMBERS}.get(
        labels.dtype.kind, np.inf
    )
    return bool(len(classes.names) > fewest)


@dataclass(frozen=True, eq=False)
class Outcome:
    name: str
    wanted: Any
    """The class, or None for a number."""
    rows: Indices
    """Those that have an outcome. A class's come last, which makes its neuron high for it."""
    measured: Floats

    @classmethod
    def of(cls, y: Any, rows: int, wanted: Any) -> "Outcome":
        if y is None:
            raise InputError(
                "FactorMiner requires y to be passed, but the target y is None. "
                "Name the outcome's column with --label, or with --target if it is a number"
            )
        classes, name = Classes.of(y, rows), getattr(y, "name", None)
        if wanted is None and _are_measurements(labels := np.asarray(y).ravel(), classes):
            numbers = without_sentinels(labels.astype(float)[:, None])[:, 0]
            known = np.flatnonzero(np.isfinite(numbers))
            return cls(str(name or "y"), None, known, numbers[known])
        known = np.flatnonzero(classes.codes >= 0)
        if wanted is None and len(classes.names) != 2:
            raise InputError(
                f"the labels have {len(classes.names):,} classes; name their column with "
                "--label and the outcome with --class, or a numeric outcome with --target"
            )
        code = (
            np.bincount(classes.codes[known]).argmin() if wanted is None else classes.find(wanted)
        )
        cases, wanted = classes.codes[known] == code, classes.names[code]
        if cases.all():
            raise InputError(f"every labelled row is {wanted!r}, so there is only one class")
        order = np.argsort(cases, kind="stable")
        return cls("class", wanted, known[order], cases[order].astype(float))

    @property
    def binary(self) -> bool:
        return self.wanted is not None

    @property
    def title(self) -> str:
        return f"“{self.wanted}”" if self.binary else column_title(self.name)

    @property
    def targets(self) -> pd.Series:
        """As a network is given them."""
        labels = np.where(self.measured > 0, str(self.wanted), f"not {self.wanted}")
        return pd.Series(labels if self.binary else self.measured, name=self.name)

    @property
    def levels(self) -> Floats:
        """A number as a network learns it, with a heavy tail drawn in."""
        if self.binary:
            return self.measured
        return Output.of_numbers(self.name, self.measured).encode(self.measured)[:, 0]

    def is_enough(self, groups: Indices) -> bool:
        if not self.binary:
            return len(np.unique(groups)) >= FEWEST_ROWS
        return all(len(np.unique(groups[self.measured == side])) >= FEWEST_CASES for side in (0, 1))
