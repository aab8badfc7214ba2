"""What all of Neuroplane's estimators share."""

import inspect
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from neuroplane.data.scaling import Scaling
from neuroplane.data.spectra import looks_like_spectra, normalised_spectra
from neuroplane.devices import Device, using
from neuroplane.errors import InputError
from neuroplane.options import check, options_of
from neuroplane.wording import column_title, count, figure, listing
from neuroplane_reference.formats import Floats

from .training import Trainer

_Class = TypeVar("_Class", bound=type)


@dataclass_transform(eq_default=False)
def with_parameters(cls: _Class) -> _Class:
    """Makes the options that an estimator inherits its constructor's parameters, and its help."""
    dataclass(eq=False, repr=False)(cls)
    lines = [f"{option.name}: {option.description}" for option in options_of(cls)]
    cls.__doc__ = "\n".join([inspect.cleandoc(cls.__doc__ or ""), "", *lines])
    return cls


def draw_seed(random_state: Any) -> int:
    """A number is the seed itself. None and a RandomState give one, as in scikit-learn."""
    if isinstance(random_state, Integral):
        return int(random_state)
    try:
        return int(check_random_state(random_state).randint(2**31 - 1))
    except ValueError as error:
        raise InputError(f"random_state: {error}") from error


@dataclass(eq=False, kw_only=True)
class _Running:
    device: str | Device = "cpu"
    verbose: bool = False


class Estimator(BaseEstimator, _Running):
    """After `fit`: `seed_`, `weights_sha256_`, `cycles_` (None on the CPU) and `notes_`."""

    random_state: Any
    normalise: str | None
    scaling_: Scaling
    normalisation_ = "columns"
    """With "spectra", each row is normalised on its way in, before anything else sees it."""

    clip_margin: ClassVar[float]
    """How far beyond the scaled range wild values and new rows may lie."""
    saved_attributes: ClassVar[tuple[str, ...]]
    """What a model file holds, besides the parameters and the columns' names."""

    @classmethod
    def of(cls, settings: Any, device: str | Device) -> Self:
        """With those of `settings` that are its parameters. Its progress shows if logs do."""
        given = {option.name: getattr(settings, option.name, None) for option in options_of(cls)}
        verbose = logging.getLogger("neuroplane").isEnabledFor(logging.INFO)
        return cls(device=device, verbose=verbose).set_params(
            **{name: value for name, value in given.items() if value is not None}
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def save(self, path: str | Path) -> None:
        """Writes a model file, which `neuroplane.load` and `neuroplane predict` read."""
        from .storage import Model

        check_is_fitted(self)
        Model.of(self).save(path)

    def as_fitted(self, frame: pd.DataFrame) -> Any:
        """A table's features, with names only if the estimator was fitted with some."""
        return frame if hasattr(self, "feature_names_in_") else frame.to_numpy()

    def describe_predictions(self, predicted: pd.DataFrame) -> str:
        """A sentence about what `predict_frame` gave."""
        predicted = predicted.rename(columns=column_title)
        if len(predicted) == 1:
            cells = predicted.iloc[0].items()
            values = [f"{n} {figure(v) if isinstance(v, float) else f'“{v}”'}" for n, v in cells]
            return f"Predicted for 1 row: {listing(values)}."
        return f"Predicted {listing(list(predicted))} for {count(len(predicted), 'row')}."

    def outside_range(self, X: Any) -> np.ndarray:
        """Which rows have a value beyond the range of the training rows."""
        values = self._new_values(X)
        if self.normalisation_ == "spectra":
            # Of hundreds of channels, some lie a little beyond the range in most good spectra.
            span = self.scaling_.span
            return np.asarray(self.scaling_.clipped(values, span[1] - span[0]).any(axis=1))
        return self.scaling_.outside(values)

    def clipped_cells(self, X: Any) -> np.ndarray:
        """Which values lie so far beyond that range that they count as nearer ones."""
        values = self._new_values(X)
        return self.scaling_.clipped(values, self.clip_margin)

    def normalised(self, X: Any) -> Floats:
        """The rows as `scaling_` takes them: in their own units, unless they are spectra."""
        return self._new_values(X)

    def _begin_fit(self, X: Any, reset: bool = True, fewest: int = 2) -> Floats:
        """Checks the parameters and the rows, and draws the seed."""
        check(self)
        values = self._values(X, reset, fewest)
        self.seed_ = draw_seed(self.random_state)
        return values

    def _values(self, X: Any, reset: bool, fewest: int) -> Floats:
        # A fitted frame's columns may come in any order.
        names = [] if reset else list(getattr(self, "feature_names_in_", ()))
        if names and sorted(map(str, getattr(X, "columns", ()))) == sorted(names):
            X = X[names]
        rules = {"ensure_all_finite": "allow-nan", "ensure_min_samples": fewest}
        values = np.asarray(validate_data(self, X, reset=reset, dtype=np.float64, **rules))
        if reset:
            self.normalisation_ = self._normalisation([*map(str, getattr(X, "columns", ()))])
        return normalised_spectra(values) if self.normalisation_ == "spectra" else values

    def _normalisation(self, names: list[str]) -> str:
        return self.normalise or ("spectra" if looks_like_spectra(names) else "columns")

    def _new_values(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._values(X, reset=False, fewest=1)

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
