"""What all of Neuroplane's estimators share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral, Real
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from neuroplane_reference.formats import WORD_MAX, Floats, Words

from ..data.scaling import Scaling
from ..devices import Device, using
from ..errors import InputError
from .training import Trainer

MAX_RESTARTS = 4096
_PINNED_SHARE = 0.01


def check_whole(name: str, value: Any, low: int, high: int = 2**31, optional: bool = False) -> None:
    if not (value is None and optional) and not (
        isinstance(value, Integral) and low <= int(value) <= high
    ):
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, got {value!r}")


def check_between(name: str, value: Any, low: float, high: float, optional: bool = False) -> None:
    if not (value is None and optional) and not (
        isinstance(value, Real) and low <= float(value) <= high
    ):
        raise InputError(f"{name} must be from {low:g} to {high:g}, got {value!r}")


def check_choice(name: str, value: Any, choices: Sequence[Any]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, got {value!r}")


def saturation_notes(weights: Words) -> list[str]:
    pinned = float((np.abs(weights.astype(np.int32)) >= WORD_MAX - 8).mean())
    if pinned < _PINNED_SHARE:
        return []
    return [
        f"{pinned:.0%} of the weights are at their limit of ±8, which can hold training back. "
        "A lower rate or fewer epochs would avoid it."
    ]


class Estimator(BaseEstimator):
    """After `fit`: `weights_sha256_`, `cycles_` (None on the CPU) and `notes_` for the user."""

    device: str | Device
    random_state: int | None
    verbose: bool
    scaling_: Scaling

    saved_attributes: ClassVar[tuple[str, ...]]
    """What a model file holds, besides the parameters and the columns' names."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def save(self, path: str | Path) -> None:
        """Writes a model file, which `neuroplane.load` and `neuroplane predict` read."""
        from .storage import Model

        check_is_fitted(self)
        Model.of(self).save(path)

    def outside_range(self, X: Any) -> np.ndarray:
        """Which rows have a value beyond the range of the training rows."""
        values = self._new_values(X)
        return self.scaling_.outside(values)

    @property
    def _seed(self) -> int:
        check_whole("the seed", self.random_state, 0, 2**63, optional=True)
        return int(self.random_state or 0)

    def _training_values(self, X: Any, reset: bool = True, fewest: int = 2) -> Floats:
        return np.asarray(
            validate_data(
                self,
                X,
                reset=reset,
                dtype=np.float64,
                ensure_all_finite="allow-nan",
                ensure_min_samples=fewest,
            )
        )

    def _new_values(self, X: Any) -> Floats:
        """A frame's columns may come in any order."""
        check_is_fitted(self)
        names = list(getattr(self, "feature_names_in_", ()))
        if names and sorted(map(str, getattr(X, "columns", ()))) == sorted(names):
            X = X[names]
        return self._training_values(X, reset=False, fewest=1)

    @property
    def _feature_names(self) -> list[str]:
        numbered = [str(column + 1) for column in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", numbered))

    @contextmanager
    def _trainer(self) -> Iterator[Trainer]:
        self.notes_: list[str] = []
        with using(self.device) as device:
            trainer = Trainer(device, self.verbose)
            yield trainer
            self.weights_sha256_, self.cycles_ = trainer.weights_sha256, trainer.cycles
