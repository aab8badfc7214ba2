"""CMLHL, MLHL and PCA as one scikit-learn transformer."""

from typing import Any, Self, cast

import numpy as np
import pandas as pd
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from neuroplane.data.principal import principal_axes
from neuroplane.data.scaling import Scaling
from neuroplane.data.spectra import standard_normal_variate
from neuroplane.data.splitting import row_groups, subsample
from neuroplane.errors import InputError
from neuroplane.methods.estimator import Estimator, with_parameters
from neuroplane.methods.outliers.limits import independent, verdicts
from neuroplane.methods.outliers.reasons import judge, odd_rows_finding
from neuroplane.methods.outliers.subspace import Subspace
from neuroplane.methods.training import Trainer, falling_rates, saturation_notes
from neuroplane.options import check
from neuroplane.wording import count
from neuroplane_reference.formats import MAX_STAGES, ONE, Floats, quantise, to_float
from neuroplane_reference.jobs import HebbianJob, Schedule, lateral_layer, power_law
from neuroplane_reference.sampling import seeded_words

from .settings import ProjectionParameters

_STEPS = 100_000
_RATE = 0.01
_LATERAL_STRENGTH, _LATERAL_STEPS = 0.05, 3
_FEW_COMPONENTS, _MANY_COMPONENTS = 10, 64
_CHECKPOINTS, _RANKED_ROWS = 48, 4000


def _kurtosis(outputs: Floats) -> Floats:
    squares = (outputs - outputs.mean(axis=1, keepdims=True)) ** 2
    return np.asarray((squares**2).mean(axis=1) / np.maximum(squares.mean(axis=1) ** 2, 1e-300))


@with_parameters
class Projection(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator, ProjectionParameters
):
    """Finds a few directions in which the rows show structure.

    After `fit`: `components_` (one row a direction) and `loadings_`, each column's correlation
    with each direction.
    """

    clip_margin = 1.0
    saved_attributes = ("scaling_", "spectra_", "mean_", "components_", "loadings_", "subspace_")
    subspace_ = cast(Subspace | None, None)
    """Judges which rows are odd. Format 1 has none."""

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Rows that share a value of `groups`, such as a specimen, do not vouch for each other."""
        values = self._begin_fit(X)
        with self._trainer() as trainer:
            self.fit_with(trainer, values, self.normalisation_, self.seed_)
        groups = independent(row_groups(values, groups))
        self.subspace_ = Subspace.fit(self.scaling_.cleaned(values), groups, self.spectra_)
        return self

    def fit_with(self, trainer: Trainer, values: Floats, normalisation: str, seed: int) -> Self:
        """As a step of another estimator, which has checked `values` and opened the device."""
        check(self)
        self.n_features_in_, self.notes_, self.seed_ = values.shape[1], [], seed
        self.normalisation_, self.spectra_ = normalisation, normalisation == "spectra"
        self.scaling_ = Scaling.fit(values, (0, 1), warp=False)
        normal = self._normalised(values)
        spread, weights = normal.std(axis=0), self._weights(normal)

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
            sphere = self.power != 2 and not self.spectra_ if self.sphere is None else self.sphere
            basis = basis / np.maximum(spreads[:rank, None] if sphere else spreads[0], 1e-300)
            rows = (normal - self.mean_) @ basis.T
            self.components_ = self._learn(trainer, rows, dims, sphere) @ basis
        outputs = self.project(values)
        scale = np.outer(outputs.std(axis=0), spread) * len(values)
        self.loadings_ = outputs.T @ (normal - self.mean_) / np.where(scale > 0, scale, np.inf)
        return self

    def transform(self, X: Any) -> Floats:
        return self.project(self._new_values(X))

    def predict_frame(self, X: Any) -> pd.DataFrame:
        return pd.DataFrame(self.transform(X), columns=self.direction_names_).join(self.outliers(X))

    def outliers(self, X: Any) -> pd.DataFrame:
        """Each row's `oddness`, whether that makes it an `outlier`, and the `reason`."""
        values = self._new_values(X)
        if self.subspace_ is None:
            return pd.DataFrame(index=range(len(values)))
        cleaned = self.scaling_.cleaned(values)
        return verdicts(*judge(self.subspace_, self._feature_names, values, cleaned, self.spectra_))

    def describe_predictions(self, predicted: pd.DataFrame) -> str:
        return f"Projected {count(len(predicted), 'row')}. {odd_rows_finding(predicted)}"

    def clipped_cells(self, X: Any) -> np.ndarray:
        return super().clipped_cells(X) & (not self.spectra_)

    def project(self, values: Floats) -> Floats:
        return np.asarray((self._normalised(values) - self.mean_) @ self.components_.T)

    def unprojected(self, values: Floats) -> Floats:
        """The rows that the directions were sought in."""
        normal = self._normalised(values)
        return normal * self._weights(normal)

    def plot(self, X: Any, y: Any = None, ax: Any = None, dims: tuple[int, int] = (0, 1)) -> Any:
        """Draws the rows of `X` in two of the directions, by class. Returns the axes."""
        from neuroplane.output.pictures.projections import draw_projection

        return draw_projection(self.transform(X), y, dims, ax, self.outliers(X))

    @property
    def direction_names_(self) -> list[str]:
        return [f"{self.method}{n + 1}" for n in range(len(self.components_))]

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _normalised(self, values: Floats) -> Floats:
        scaling = self.scaling_
        complete = scaling.cleaned(values)
        if self.spectra_:
            # A format-1 model's spectra arrive as they were measured.
            return standard_normal_variate(complete)
        width = self.clip_margin * (scaling.high - scaling.low)
        return np.clip(complete, scaling.low - width, scaling.high + width)

    def _weights(self, normal: Floats) -> Floats:
        spread = normal.std(axis=0)
        return (
            np.ones_like(spread) if self.spectra_ else 1 / np.where(spread > 1e-12, spread, np.inf)
        )

    def _learn(self, trainer: Trainer, rows: Floats, dims: int, sphered: bool) -> Floats:
        """The checkpoint with the most telling direction, and that direction first."""
        table, scale = power_law(self.power)
        steps = _STEPS if self.epochs is None else self.epochs * len(rows)
        # A step grows with the power of the residual, and with the number of outputs that share it.
        rate = (
            self.rate
            or _RATE / max(1, 3 ** (self.power - 2)) / max(1, rows.shape[1] * dims / 40) ** 0.5
        )
        falling = falling_rates(rate * scale)
        job = HebbianJob(
            rows=quantise(rows),
            schedule=Schedule.of_rates(falling, max(1, -(-steps // MAX_STAGES))),
            seed=self.seed_,
            outputs=dims,
            power_table=table,
            lateral=lateral_layer(dims, _LATERAL_STRENGTH),
            lateral_steps=_LATERAL_STEPS if self.method == "cmlhl" else 0,
        )
        limit = round(ONE / rows.shape[1] ** 0.5)
        initial = [
            seeded_words(job.seed, f"weights/{n}", dims * rows.shape[1], limit)
            for n in range(self.restarts or 1)
        ]
        # On sphered rows the rule's pull is weak, so the last weights may not be best. On others
        # it settles, and earlier weights are only unfinished.
        checkpoints = _CHECKPOINTS if sphered and self.power != 2 else 1
        stops = [steps * (n + 1) // checkpoints for n in range(checkpoints)]
        kept = np.concatenate(
            list(trainer.checkpoints(job, np.stack(initial), stops, self.method.upper()))
        )
        trainer.record(kept[-len(initial) :])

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
