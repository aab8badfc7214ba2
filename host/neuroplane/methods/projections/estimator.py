"""CMLHL, MLHL and PCA as one scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from neuroplane.data.principal import principal_axes
from neuroplane.data.scaling import Scaling, filled
from neuroplane.data.spectra import NORMALISATIONS, looks_like_spectra, standard_normal_variate
from neuroplane.data.splitting import subsample
from neuroplane.devices import Device
from neuroplane.errors import InputError
from neuroplane_reference.formats import MAX_STAGES, ONE, Floats, quantise, to_float
from neuroplane_reference.jobs import HebbianJob, Schedule, lateral_layer, power_law
from neuroplane_reference.sampling import seeded_words

from ..estimator import (
    MAX_RESTARTS,
    Estimator,
    check_between,
    check_choice,
    check_whole,
    saturation_notes,
)
from ..training import Trainer

METHODS = ("cmlhl", "mlhl", "pca")
MAX_DIMS = 32

_STEPS = 100_000
_RATE = 0.01
_LATERAL_STRENGTH, _LATERAL_STEPS = 0.05, 3
_FEW_COMPONENTS, _MANY_COMPONENTS = 10, 64
_CHECKPOINTS, _RANKED_ROWS = 48, 4000


def _kurtosis(outputs: Floats) -> Floats:
    squares = (outputs - outputs.mean(axis=1, keepdims=True)) ** 2
    return np.asarray((squares**2).mean(axis=1) / np.maximum(squares.mean(axis=1) ** 2, 1e-300))


class Projection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Finds a few directions in which the rows show structure.

    method: cmlhl, mlhl or pca.
    dims: how many directions; by default 4, or as many as the data has.
    power: 1 to 1.5 seeks clusters, 3 to 4 heavy tails, and 2 the principal subspace.
    sphere: whether all directions are first given the same spread; by default, unless power is 2.
    normalise: columns or spectra; by default spectra if the columns are named like wavelengths.

    After `fit`: `components_` (one row a direction) and `loadings_`, each column's correlation
    with each direction.
    """

    saved_attributes = ("scaling_", "spectra_", "mean_", "components_", "loadings_")

    def __init__(
        self,
        method: str = "cmlhl",
        dims: int | None = None,
        *,
        power: float = 1.5,
        sphere: bool | None = None,
        normalise: str | None = None,
        epochs: int | None = None,
        rate: float | None = None,
        restarts: int = 16,
        random_state: int | None = 0,
        device: str | Device = "cpu",
        verbose: bool = False,
    ) -> None:
        self.method = method
        self.dims = dims
        self.power = power
        self.sphere = sphere
        self.normalise = normalise
        self.epochs = epochs
        self.rate = rate
        self.restarts = restarts
        self.random_state = random_state
        self.device = device
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        values = self._training_values(X)
        with self._trainer() as trainer:
            return self.fit_with(trainer, values)

    def fit_with(self, trainer: Trainer, values: Floats, names: list[str] | None = None) -> Self:
        """As a step of another estimator, which has checked `values` and opened the device."""
        self._check_parameters()
        self.n_features_in_, self.notes_ = values.shape[1], []
        named_like_spectra = looks_like_spectra(names or self._feature_names)
        self.spectra_ = self.normalise == "spectra" or (
            self.normalise is None and named_like_spectra
        )
        self.scaling_ = Scaling.fit(values, (0, 1))
        normal = self._normalised(values)
        spread = normal.std(axis=0)
        weights = (
            np.ones_like(spread) if self.spectra_ else 1 / np.where(spread > 1e-12, spread, np.inf)
        )

        # With few rows for its columns, a table's small components are noise: sphering would
        # raise them to the level of the signal.
        ample = not self.spectra_ and len(values) >= 10 * values.shape[1]
        wanted = max(_MANY_COMPONENTS if ample else _FEW_COMPONENTS, self.dims or 0)
        _, axes, spreads = principal_axes(normal * weights, wanted)
        rank = max(1, int((spreads > 1e-7 * spreads[0]).sum()))
        dims = min(4, rank) if self.dims is None else self.dims
        if dims > rank:
            raise InputError(f"dims is {dims}, but the data has only {rank} independent directions")
        self.mean_, basis = normal.mean(axis=0), axes[:rank] * weights

        if self.method == "pca":
            self.components_ = basis[:dims]
            trainer.record(quantise(axes[:dims]))
        else:
            sphere = self.power != 2 if self.sphere is None else self.sphere
            basis = basis / np.maximum(spreads[:rank, None] if sphere else spreads[0], 1e-300)
            self.components_ = self._learn(trainer, (normal - self.mean_) @ basis.T, dims) @ basis
        outputs = self.project(values)
        scale = np.outer(outputs.std(axis=0), spread) * len(values)
        self.loadings_ = outputs.T @ (normal - self.mean_) / np.where(scale > 0, scale, np.inf)
        return self

    def transform(self, X: Any) -> Floats:
        return self.project(self._new_values(X))

    def project(self, values: Floats) -> Floats:
        return np.asarray((self._normalised(values) - self.mean_) @ self.components_.T)

    def plot(self, X: Any, y: Any = None, ax: Any = None, dims: tuple[int, int] = (0, 1)) -> Any:
        """Draws the rows of `X` in two of the directions, by class. Returns the axes."""
        from neuroplane.output.pictures.projections import draw_projection

        return draw_projection(self.transform(X), y, dims, ax)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _check_parameters(self) -> None:
        check_choice("method", self.method, METHODS)
        check_choice("normalise", self.normalise, (*NORMALISATIONS, None))
        check_whole("dims", self.dims, 1, MAX_DIMS, optional=True)
        check_whole("epochs", self.epochs, 0, optional=True)
        check_whole("restarts", self.restarts, 1, MAX_RESTARTS)
        check_between("power", self.power, 1, 4)
        check_between("rate", self.rate, 1e-5, 0.1, optional=True)

    def _normalised(self, values: Floats) -> Floats:
        scaling = self.scaling_
        complete = filled(values, scaling.fill)
        if self.spectra_:
            return standard_normal_variate(complete)
        width = scaling.high - scaling.low
        return np.clip(complete, scaling.low - width, scaling.high + width)

    def _learn(self, trainer: Trainer, rows: Floats, dims: int) -> Floats:
        """The checkpoint with the most telling direction, and that direction first."""
        table, scale = power_law(self.power)
        steps = _STEPS if self.epochs is None else self.epochs * len(rows)
        # A step grows with the power of the residual, and with the number of outputs that share it.
        rate = (
            self.rate
            or _RATE / max(1, 3 ** (self.power - 2)) / max(1, rows.shape[1] * dims / 40) ** 0.5
        )
        falling = rate * scale * (1 - np.arange(MAX_STAGES) / MAX_STAGES)
        job = HebbianJob(
            rows=quantise(rows),
            schedule=Schedule.of_rates(falling, max(1, -(-steps // MAX_STAGES))),
            seed=self._seed,
            outputs=dims,
            power_table=table,
            lateral=lateral_layer(dims, _LATERAL_STRENGTH),
            lateral_steps=_LATERAL_STEPS if self.method == "cmlhl" else 0,
        )
        limit = round(ONE / rows.shape[1] ** 0.5)
        initial = [
            seeded_words(job.seed, f"weights/{n}", dims * rows.shape[1], limit)
            for n in range(self.restarts)
        ]
        # Near a telling direction the rule's pull is weak, so the last weights may not be best.
        looks = 1 if self.power == 2 else _CHECKPOINTS
        stops = [steps * (look + 1) // looks for look in range(looks)]
        kept = np.concatenate(
            list(trainer.checkpoints(job, np.stack(initial), stops, self.method.upper()))
        )
        trainer.record(kept[-self.restarts :])

        candidates = to_float(kept).reshape(len(kept), dims, -1)
        sample = to_float(job.rows[subsample(_RANKED_ROWS, np.arange(len(rows)))])
        interest = np.array([self._interest(each @ sample.T) for each in candidates]).round(9)
        best = int(np.argmax(3 * interest.max(axis=1) + interest.mean(axis=1)))
        self.notes_ += saturation_notes(kept[best])
        return np.asarray(candidates[best][np.argsort(-interest[best], kind="stable")])

    def _interest(self, outputs: Floats) -> Floats:
        """Clusters flatten a distribution, and outliers lengthen its tails."""
        if self.power == 2:
            return np.asarray(outputs.var(axis=1))
        return _kurtosis(outputs) if self.power > 2 else -_kurtosis(outputs)
