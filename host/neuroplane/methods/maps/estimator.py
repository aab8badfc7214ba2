"""The self-organising map as a scikit-learn estimator."""

from typing import Any, Self, cast

import numpy as np
import pandas as pd
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from neuroplane.data.scaling import Scaling, filled
from neuroplane.data.spectra import standard_normal_variate
from neuroplane.data.splitting import row_groups, subsample
from neuroplane.devices import using
from neuroplane.errors import InputError
from neuroplane.methods.estimator import Estimator, with_parameters
from neuroplane.methods.outliers.isolation import bulk_words, isolated
from neuroplane.methods.outliers.limits import independent, verdicts
from neuroplane.methods.outliers.reasons import cell_reasons, judge, odd_rows_finding
from neuroplane.methods.outliers.subspace import Subspace
from neuroplane.methods.progress import part
from neuroplane.methods.projections.estimator import Projection
from neuroplane.methods.training import Trainer
from neuroplane.options import Number, as_tuple
from neuroplane.wording import count
from neuroplane_reference.formats import MAP_MAX, MAX_STAGES, ONE, Floats, Indices, Words, to_float
from neuroplane_reference.grid import Grid

from . import measures
from .clusters import numbered_by_size, units_by_rows, units_by_ward
from .groups import blurred, find_groups
from .limit import NO_LIMIT, squared_limit, stretching_cells
from .plan import Plan, default_steps
from .search import Search
from .settings import MAX_UNITS, MapParameters
from .start import default_shape, pca_start, random_start

MAX_WEIGHTS = 50_000_000

_PARTIAL_RATE_SHARE = 0.1
_GROSS_ODDNESS = 1.5
_GROUPED_ROWS = 2000


@with_parameters
class SelfOrganizingMap(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator, MapParameters
):
    """Kohonen's map, trained online on columns that are scaled to 0..1.

    `init` may also be a codebook in the columns' own units, and `reduce` a Projection.
    After `fit`: `codebook_` (rows, columns, features), `winners_`, `hits_`, `u_matrix_`,
    `clusters_`, `quantization_error_`, `topographic_error_`, `radius_`, `limit_` and `history_`.
    Units are numbered row by row.
    """

    clip_margin = 1.0
    saved_attributes = (
        *("scaling_", "projection_", "map_scaling_", "grid_", "words_", "radius_"),
        *("hits_", "clusters_", "steps_", "squared_limit_", "subspace_"),
    )
    # Format 1 has neither. An annotation would make them parameters.
    squared_limit_ = cast(int | None, None)
    """A row whose words differ from its winner's by a greater sum of squares is an outlier."""
    subspace_ = cast(Subspace | None, None)
    """Judges spectra, and what a projection leaves out."""
    _n_features_out = 2

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Rows that share a value of `groups`, such as a specimen, are replicates."""
        values = self._begin_fit(X)
        groups = independent(row_groups(values, groups))
        with self._trainer() as trainer:
            with part(0, projecting := 0 if self.reduce is None else 0.4):
                good = self._prepare(trainer, values, groups)
            judged = self._words(values)
            rows = np.clip(judged[good], 0, MAP_MAX)
            self.grid_, self.steps_ = self._checked_grid(rows), 0
            search = Search(trainer, rows, judged, self.grid_, self.neighbourhood, self.seed_)
            with part(projecting, 1):
                self._train(search)
            self._keep(search)
        if self.clusters:
            cut = units_by_ward(self.grid_, self.words_, self.clusters)
        else:
            sample = subsample(_GROUPED_ROWS, np.flatnonzero(good))
            labels = self._groups(values[sample], groups[sample])
            cut = units_by_rows(self.words_, judged[sample], self.winners_[sample], labels)
        self.clusters_ = numbered_by_size(cut, self.winners_).reshape(self._shape)
        judged[good] = rows
        self.squared_limit_ = squared_limit(
            self.words_, judged, self.winners_, groups, good, self._plain, self._spectra
        )
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """The first call fits. Each later one is a gentle epoch at the map's final radius.

        The units keep their clusters, and the map its limit.
        """
        if not hasattr(self, "words_"):
            return self.fit(X)
        judged = self._words(self._begin_fit(X, reset=False, fewest=1))
        rows, seed = np.clip(judged, 0, MAP_MAX), self.seed_ + self.steps_
        plan = Plan.straight(self.steady_rate_, (self.radius_, self.radius_), 1)
        with self._trainer() as trainer:
            search = Search(trainer, rows, judged, self.grid_, self.neighbourhood, seed)
            search.run(plan, self.words_, len(rows))
            self._keep(search)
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

    def predict_frame(self, X: Any, winners: Indices | None = None) -> pd.DataFrame:
        """Each row's winner, its cluster, the distance to it, and the columns of `outliers`."""
        values = self._new_values(X)
        winners = self.predict(X) if winners is None else winners
        distances = measures.distances_to(self.words_, self._words(values), winners)
        frame = measures.positions(self.grid_, winners).assign(
            cluster=self.clusters_.ravel()[winners], distance=distances
        )
        return frame.join(self._verdicts(values, winners, distances))

    def outliers(self, X: Any) -> pd.DataFrame:
        """Each row's `oddness`, whether that makes it an `outlier`, and the `reason`."""
        return self.predict_frame(X).filter(["oddness", "outlier", "reason"])

    def describe_predictions(self, predicted: pd.DataFrame) -> str:
        return (
            f"Mapped {count(len(predicted), 'row')}; quantisation error "
            f"{predicted['distance'].mean():.4f} ({self.distance_units_}). "
            f"{odd_rows_finding(predicted)}"
        )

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
        return self._words(self._new_values(X))

    @property
    def steady_rate_(self) -> float:
        """For learning that goes on after `fit`."""
        return self.rate * _PARTIAL_RATE_SHARE

    @property
    def limit_(self) -> float | None:
        """The distance beyond which a row is an outlier. No row's distance is equal to it."""
        if self.squared_limit_ is None or self.squared_limit_ == NO_LIMIT:
            return None
        return float(np.sqrt(self.squared_limit_ + 0.5) / ONE)

    @property
    def distance_units_(self) -> str:
        if self.projection_ is not None:
            return "the widest direction's range is 1"
        return "the widest channel's range is 1" if self._spectra else "each column's range is 1"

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
    def _plain(self) -> bool:
        return self.reduce is None and self.normalisation_ != "spectra"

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

    def _prepare(self, trainer: Trainer, values: Floats, groups: Indices) -> np.ndarray:
        """Fits all that comes before the map. Gives the rows to learn from: all but the odd ones.

        A map would give an odd row a unit of its own, and then find nothing odd in rows like it.
        """
        self.projection_ = self.subspace_ = None
        scaling = Scaling.fit(values, (0, 1), warp=False)
        cleaned = scaling.cleaned(values)
        if self._plain:
            good = ~isolated(bulk_words(cleaned), groups)
            if (far := stretching_cells(cleaned, good)).any():
                scaling = Scaling.fit(np.where(far, np.nan, values), (0, 1), warp=False)
            self.scaling_ = self.map_scaling_ = scaling
            if not good.all():
                # Only what is far in the map's own units could pass its limit.
                good |= ~isolated(self._words(values) // 3, groups)
            return good
        self.subspace_ = Subspace.fit(cleaned, groups, self.normalisation_ == "spectra")
        # The subspace flags a slightly odd row whether the map has learnt it or not.
        good = ~(self.subspace_.oddness(cleaned) > _GROSS_ODDNESS)
        self.scaling_ = scaling if good.all() else Scaling.fit(values[good], (0, 1), warp=False)
        if self.reduce is not None:
            given = Projection(self.reduce) if isinstance(self.reduce, str) else clone(self.reduce)
            given.set_params(random_state=self.seed_, normalise=self.normalisation_)
            self.projection_ = given.fit_with(
                trainer, values[good], self.normalisation_, self.seed_
            )
            self.notes_ += given.notes_
        self.map_scaling_ = Scaling.fit(self._mapped(values[good]), (0, 1), shared=True)
        return good

    def _words(self, values: Floats) -> Words:
        return self.map_scaling_.words(self._mapped(values), self.clip_margin)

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

    def _train(self, search: Search) -> None:
        rows = search.rows
        steps = default_steps(rows, self.grid_) if self.epochs is None else self.epochs * len(rows)
        if self.radius is None and steps >= 4 * MAX_STAGES:
            search.descend(self.rate, self._start(rows), steps, may_repeat=self.epochs is None)
            return
        widest = max(1, self.grid_.rows / 2, self.grid_.columns / 2)
        radii = (widest, 1) if self.radius is None else as_tuple(self.radius)
        plan = Plan.straight(self.rate, (radii[0], radii[-1]), min(MAX_STAGES, max(1, steps)))
        search.run(plan, self._start(rows), steps)

    def _keep(self, search: Search) -> None:
        self.words_, self.radius_, self.history_ = search.best, search.radius, search.history
        self.steps_ += search.steps
        search.trainer.record(self.words_)
        self.winners_ = search.trainer.device.winners(self.grid_, self.words_, search.judged)
        self.hits_ = np.bincount(self.winners_, minlength=self.grid_.units).reshape(self._shape)
        self.quantization_error_, self.topographic_error_ = measures.errors(
            self.grid_, self.words_, search.judged
        )

    def _verdicts(self, values: Floats, winners: Indices, distances: Floats) -> pd.DataFrame:
        if self.squared_limit_ is None:
            return pd.DataFrame(index=range(len(values)))
        mapped, scaling, distances = self._mapped(values), self.map_scaling_, distances.copy()
        # However many columns there are, one cell that is far enough out makes its row odd.
        far = np.flatnonzero(scaling.clipped(mapped, self.clip_margin).any(axis=1))
        offsets = scaling.scaled(mapped[far]) - to_float(self.words_[winners[far]])
        distances[far] = np.linalg.norm(offsets, axis=1)
        oddness, reasons = distances / (self.limit_ or np.nan), np.full(len(values), "", object)
        if self.subspace_ is not None:
            rows = self._feature_names, values, self.scaling_.cleaned(values)
            left_out, reasons = judge(self.subspace_, *rows, self._spectra)
            oddness = np.fmax(oddness, left_out)
        odd = (oddness > 1) & (reasons == "")
        cleaned, expected = (
            scaling.cleaned(mapped[odd]),
            scaling.restored(self.words_[winners[odd]]),
        )
        blame = ((cleaned - expected) * scaling.gain) ** 2
        reasons[odd] = cell_reasons(self.codebook_names_, mapped[odd], cleaned, expected, blame)
        return verdicts(oddness, reasons)

    def _groups(self, values: Floats, groups: Indices) -> Indices:
        if self.projection_ is None:
            return find_groups(np.clip(to_float(self._words(values)), 0, 1), groups)
        # A projection would hide which columns have only a few levels.
        return find_groups(self._mapped(blurred(self.scaling_.cleaned(values))), groups)
