"""The self-organising map as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from neuroplane.data.scaling import Scaling, filled
from neuroplane.data.spectra import standard_normal_variate
from neuroplane.devices import using
from neuroplane.errors import InputError
from neuroplane.methods.estimator import Estimator, with_parameters
from neuroplane.methods.projections.estimator import Projection
from neuroplane.methods.training import Trainer
from neuroplane.options import Number, as_tuple
from neuroplane.wording import count
from neuroplane_reference.formats import MAX_STAGES, Floats, Indices, Words, to_float
from neuroplane_reference.grid import Grid

from . import measures
from .plan import Plan, default_steps
from .search import Search
from .settings import MAX_UNITS, MapParameters
from .start import default_shape, pca_start, random_start

MAX_WEIGHTS = 50_000_000

_PARTIAL_RATE_SHARE = 0.1


@with_parameters
class SelfOrganizingMap(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator, MapParameters
):
    """Kohonen's map, trained online on columns that are scaled to 0..1.

    `init` may also be a codebook in the columns' own units, and `reduce` a Projection.
    After `fit`: `codebook_` (rows, columns, features), `winners_`, `hits_`, `u_matrix_`,
    `clusters_`, `quantization_error_`, `topographic_error_`, `radius_` and `history_`.
    Units are numbered row by row.
    """

    clip_margin = 1.0
    saved_attributes = (
        *("scaling_", "projection_", "map_scaling_", "grid_", "words_", "radius_"),
        *("hits_", "clusters_", "steps_"),
    )
    _n_features_out = 2

    def fit(self, X: Any, y: Any = None) -> Self:
        values = self._begin_fit(X)
        with self._trainer() as trainer:
            self.scaling_ = self.map_scaling_ = Scaling.fit(values, (0, 1))
            self.projection_ = self._fitted_projection(trainer, values)
            if self.projection_ is not None or self.normalisation_ == "spectra":
                self.map_scaling_ = Scaling.fit(self._mapped(values), (0, 1), shared=True)
            rows = self.map_scaling_.words(self._mapped(values))
            self.grid_ = self._checked_grid(rows)
            steps = (
                default_steps(rows, self.grid_) if self.epochs is None else self.epochs * len(rows)
            )
            search = Search(trainer, rows, self.grid_, self.neighbourhood, self.seed_)
            if self.radius is None and steps >= 4 * MAX_STAGES:
                search.descend(self.rate, self._start(rows), steps, may_repeat=self.epochs is None)
            else:
                widest = max(1, self.grid_.rows / 2, self.grid_.columns / 2)
                radii = (widest, 1) if self.radius is None else as_tuple(self.radius)
                stages = min(MAX_STAGES, max(1, steps))
                plan = Plan.straight(self.rate, (radii[0], radii[-1]), stages)
                search.run(plan, self._start(rows), steps)
            self.steps_ = 0
            self._keep(search, values)
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """The first call fits. Each later one is a gentle epoch at the map's final radius."""
        if not hasattr(self, "words_"):
            return self.fit(X)
        values = self._begin_fit(X, reset=False, fewest=1)
        plan = Plan.straight(self.rate * _PARTIAL_RATE_SHARE, (self.radius_, self.radius_), 1)
        with self._trainer() as trainer:
            rows = self.map_scaling_.words(self._mapped(values))
            search = Search(trainer, rows, self.grid_, self.neighbourhood, self.seed_ + self.steps_)
            search.run(plan, self.words_, len(rows))
            self._keep(search, values)
        return self

    def predict(self, X: Any) -> Indices:
        """Each row's winner, searched on the device."""
        rows = self.words_of(X)
        with using(self.device) as device:
            return device.winners(self.grid_, self.words_, rows)

    def transform(self, X: Any) -> Floats:
        """Each row's winner as (unit row, unit column)."""
        winners = self.predict(X)
        return np.asarray(measures.positions(self.grid_, winners), float)

    def predict_frame(self, X: Any) -> pd.DataFrame:
        """Each row's winner, with its cluster and the distance to it."""
        winners = self.predict(X)
        return measures.positions(self.grid_, winners).assign(
            cluster=self.clusters_.ravel()[winners],
            distance=measures.distances_to(self.words_, self.words_of(X), winners),
        )

    def describe_predictions(self, predicted: pd.DataFrame) -> str:
        error = predicted["distance"].mean()
        return f"Mapped {count(len(predicted), 'row')}; quantisation error {error:.4f}."

    def quantize(self, X: Any) -> Floats:
        """Each row's winner's codebook vector."""
        winners = self.predict(X)
        return np.asarray(self.codebook_.reshape(self.grid_.units, -1)[winners])

    def distances(self, X: Any) -> Floats:
        """From each row to its winner, in scaled units. A large one marks an outlier."""
        return measures.distances_to(self.words_, self.words_of(X), self.predict(X))

    def activation(self, X: Any) -> Floats:
        """From each row to every unit, shaped (rows, grid rows, grid columns)."""
        from scipy.spatial.distance import cdist

        return np.asarray(cdist(to_float(self.words_of(X)), to_float(self.words_))).reshape(
            -1, *self._shape
        )

    def quantization_error(self, X: Any) -> float:
        return float(self.distances(X).mean())

    def topographic_error(self, X: Any) -> float:
        return measures.errors(self.grid_, self.words_, self.words_of(X))[1]

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the quantisation error, so that more is better."""
        return -self.quantization_error(X)

    def class_counts(self, X: Any, y: Any) -> pd.DataFrame:
        """How many rows of each class each unit wins."""
        counts = pd.crosstab(self.predict(X), np.asarray(y), rownames=["unit"], colnames=["class"])
        return counts.reindex(range(self.grid_.units), fill_value=0)

    def plot(self, kind: str = "u-matrix", ax: Any = None) -> Any:
        """Draws u-matrix, hits, clusters, or a named feature's plane. Returns the axes."""
        from neuroplane.output.pictures.maps import draw_map

        check_is_fitted(self)
        return draw_map(self, kind, ax)

    def clipped_cells(self, X: Any) -> np.ndarray:
        return super().clipped_cells(X) & (not self._spectra)

    def words_of(self, X: Any) -> Words:
        """The rows as the device sees them."""
        values = self._new_values(X)
        return self.map_scaling_.words(self._mapped(values), self.clip_margin)

    @property
    def codebook_(self) -> Floats:
        return self.map_scaling_.restored(self.words_).reshape(*self._shape, -1)

    @property
    def codebook_names_(self) -> list[str]:
        if self.projection_ is None:
            return self._feature_names
        return self.projection_.direction_names_

    @property
    def u_matrix_(self) -> Floats:
        return measures.u_matrix(self.grid_, self.words_).reshape(self._shape)

    @property
    def _shape(self) -> tuple[int, int]:
        return self.grid_.rows, self.grid_.columns

    @property
    def _spectra(self) -> bool:
        if self.projection_ is not None:
            return self.projection_.spectra_
        return "spectra" in (self.normalise, self.normalisation_)

    def _normalisation(self, names: list[str]) -> str:
        asked = self.normalise or getattr(self.reduce, "normalise", None)
        return asked or super()._normalisation(names)

    def _checked_grid(self, rows: Words) -> Grid:
        hexagonal = self.topology == "hex"
        try:
            grid = Grid(
                *(self.grid or default_shape(rows, hexagonal and self.toroidal)),
                hexagonal,
                self.toroidal,
            )
        except ValueError as error:
            raise InputError(str(error)) from error
        Number(2, MAX_UNITS).check("the number of units", grid.units)
        Number(1, MAX_WEIGHTS).check("units times columns", grid.units * rows.shape[1])
        Number(1, grid.units).check("clusters", self.clusters or 1)
        return grid

    def _fitted_projection(self, trainer: Trainer, values: Floats) -> Projection | None:
        if self.reduce is None:
            return None
        projection: Projection = (
            Projection(self.reduce) if isinstance(self.reduce, str) else clone(self.reduce)
        )
        projection.set_params(random_state=self.seed_, normalise=self.normalisation_)
        self.notes_ += projection.fit_with(trainer, values, self.normalisation_, self.seed_).notes_
        return projection

    def _mapped(self, values: Floats) -> Floats:
        """What the map sees, before scaling."""
        if self.projection_ is not None:
            return self.projection_.project(values)
        if self._spectra:
            # A format-1 model's spectra arrive as they were measured.
            return standard_normal_variate(filled(values, self.scaling_.fill))
        return values

    def _start(self, rows: Words) -> Words:
        if not isinstance(self.init, str):
            given = np.asarray(self.init, float)
            if given.size != self.grid_.units * rows.shape[1]:
                raise InputError(
                    f"init must be shaped {(*self._shape, rows.shape[1])}, got {given.shape}"
                )
            return self.map_scaling_.words(given.reshape(self.grid_.units, -1))
        return (
            pca_start(rows, self.grid_)
            if self.init == "pca"
            else random_start(rows, self.grid_, self.seed_)
        )

    def _keep(self, search: Search, values: Floats) -> None:
        self.words_, self.radius_, self.history_ = search.best, search.radius, search.history
        self.steps_ += search.steps
        search.trainer.record(self.words_)
        rows = self.map_scaling_.words(self._mapped(values), self.clip_margin)
        self.winners_ = search.trainer.device.winners(self.grid_, self.words_, rows)
        self.hits_ = np.bincount(self.winners_, minlength=self.grid_.units).reshape(self._shape)
        self.quantization_error_, self.topographic_error_ = measures.errors(
            self.grid_, self.words_, rows
        )
        self.clusters_ = measures.cluster_units(
            self.grid_, self.words_, self.winners_, self.clusters
        ).reshape(self._shape)
