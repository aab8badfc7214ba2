"""How the outcome changes with one factor: its shape, and its most favourable value."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from neuroplane.data.factors import Factor
from neuroplane.data.splitting import subsample
from neuroplane.wording import figure
from neuroplane_reference.formats import Floats

from .additive import curve_basis, share_explained, smoothed
from .evidence import Evidence
from .network import OutcomeNetwork
from .study import Study

_PROFILE_ROWS, _PROFILE_CELLS, _POINTS = 300, 10_000, 61
_FEW_VALUES, _BINS = 12, 20
# A slope is shown by so many standard errors. It counts if it spans a share of the whole curve,
# and a larger one if few rows lie on it.
_SURE, _LEAST_DROP, _FEW_ROWS, _LEAST_DROP_OF_FEW = 3, 0.15, 0.15, 0.4
_TOP, _POSSIBLE_DROP, _END_ROWS = 0.1, 0.3, 8
_NO_SHAPE = "none", np.nan, np.nan


@dataclass(frozen=True, eq=False)
class Response:
    factor: Factor
    shape: str
    """`rises`, `falls`, `peak`, `valley`, `levels` (of a text, or of two values), or `none`."""
    best: float
    worst: float
    """Values of the factor. NaN if it has no effect by itself."""
    profile: pd.DataFrame
    """The mean `response` as the factor's `value` is moved."""
    observed: pd.DataFrame
    """The outcome's `mean`, `error` and `rows` by `value`, and its mean when `adjusted`."""


def _points(study: Study, factor: Factor, feature: int) -> Floats:
    """Evenly through the rows, and through the range without its wild values."""
    if len(factor.levels) <= _FEW_VALUES:
        return factor.levels
    known = ~np.isnan(factor.values)
    values, tame = factor.values[known], study.features[known, feature]
    low, high = values[tame == tame.min()].max(), values[tame == tame.max()].min()
    shares = np.linspace(0, 1, _POINTS)
    points = np.r_[low + shares * (high - low), np.quantile(values, shares[::2])]
    return np.unique(np.clip(points, low, high))


def _observed(study: Study, factor: Factor, feature: int, partial: Floats) -> pd.DataFrame:
    bins = factor.values
    if not factor.labels and len(factor.levels) > _FEW_VALUES:
        tame, count = study.features[:, feature], np.clip(len(study) // 15, 5, _BINS)
        shares = (tame - np.nanmin(tame)) / (np.nanmax(tame) - np.nanmin(tame) or 1)
        bins = np.minimum(shares * count // 1, count - 1)
    rows = pd.DataFrame({"value": factor.values, "outcome": study.measured, "partial": partial})
    return rows.groupby(bins).agg(
        value=("value", "median"),
        mean=("outcome", "mean"),
        error=("outcome", "sem"),
        rows=("outcome", "size"),
        adjusted=("partial", "mean"),
    )


def _summit(points: Floats, curve: Floats) -> float:
    """The middle of the highest hill's top. On a flat top, the highest point is chance."""
    if len(points) <= _FEW_VALUES:
        return float(points[curve.argmax()])
    heights = curve - curve.max() + _TOP * (curve.max() - max(curve[0], curve[-1]))
    hills = np.cumsum(heights <= 0)
    weights = np.maximum(heights, 1e-12) * (hills == hills[curve.argmax()]) * np.gradient(points)
    return float(figure(np.average(points, weights=weights), np.ptp(points)))


@dataclass(frozen=True, eq=False)
class Responses:
    study: Study
    evidence: Evidence
    network: OutcomeNetwork
    factors: list[Factor]
    values: Floats

    def of(self, family: list[int]) -> Response:
        """To its first member. The others move with it, as they do in the table."""
        study, factor = self.study, self.factors[family[0]]
        at, feature = family[0], study.blocks[family[0]][0]
        # The paper's method knows nothing of the additive model.
        linear = len(self.network.model.sizes_) == 2
        partial = study.outcome if linear else self.evidence.model.partial(family)
        observed = _observed(study, factor, feature, partial)
        acts = len(observed) > 1 and self.evidence.acts_alone(at)
        if not acts and self.evidence.gaps_act(at):
            return self._to_gaps(at, partial)
        if factor.labels or len(factor.levels) <= 2:
            found = self._levels(at, observed, partial) if acts else _NO_SHAPE
            return Response(factor, *found, self._by_level(observed), observed)
        points = _points(study, factor, feature)
        curve = self._dependence(family, points)
        curve = curve if linear else self._corrected(at, points, curve, partial)
        found = self._shape(at, points, curve, partial) if acts else _NO_SHAPE
        return Response(factor, *found, self._profile(points, curve), observed)

    def _profile(self, points: Floats, curve: Floats) -> pd.DataFrame:
        shown = np.clip(curve, 0, 1) if self.study.binary else self.network.expected(curve[:, None])
        return pd.DataFrame({"value": points, "response": shown})

    def _by_level(self, observed: pd.DataFrame) -> pd.DataFrame:
        return self._profile(observed["value"].to_numpy(), observed["adjusted"].to_numpy())

    def _to_gaps(self, at: int, partial: Floats) -> Response:
        """For a factor that matters only by whether it is there."""
        gaps = np.isnan(self.factors[at].values) * 1.0
        factor = Factor(self.factors[at].name, [], gaps, ["given", "missing"], np.empty((2, 0)))
        observed = _observed(self.study, factor, 0, partial)
        worst, best = observed.sort_values("adjusted")["value"]
        return Response(factor, "levels", best, worst, self._by_level(observed), observed)

    def _corrected(self, at: int, points: Floats, curve: Floats, partial: Floats) -> Floats:
        """By a smooth curve through what the network missed, such as a rare or narrow effect."""
        values, places = self.factors[at].values, self.study.features[:, self.study.blocks[at][0]]
        rows = np.argsort(values)[: (~np.isnan(values)).sum()]
        missed = partial[rows] - np.interp(values[rows], points, curve)
        return curve + smoothed(places[rows], missed, np.interp(points, values[rows], places[rows]))

    def _dependence(self, family: list[int], points: Floats) -> Floats:
        """The network's partial dependence, in the units of the study's outcome."""
        leader, *mates = family
        network, factor = self.network, self.factors[leader]
        count = np.clip(_PROFILE_CELLS // len(network.features), 50, _PROFILE_ROWS)
        rows = self.values[subsample(count, np.arange(len(self.values)))]
        moved = np.tile(rows[0], (len(points), 1))
        moved[:, self.study.blocks[leader]] = factor.features(points)
        ordered = np.sort(factor.values[~np.isnan(factor.values)])
        ranks = np.searchsorted(ordered, points) + np.searchsorted(ordered, points, "right")
        places = ranks / (2 * len(ordered))
        for mate, sign in zip(mates, self.evidence.correlation(leader, mates), strict=True):
            feature = self.study.blocks[mate][0]
            shares = places if sign > 0 else 1 - places
            moved[:, feature] = np.nanquantile(self.values[:, feature], shares, method="nearest")
        changed = np.isin(network.input_features, self.study.features_of(family))
        inputs = np.where(changed, network.inputs(moved)[:, None], network.inputs(rows))
        outputs = network.outputs(inputs.reshape(-1, inputs.shape[2]))
        return np.asarray(outputs.reshape(len(points), -1).mean(axis=1))

    def _following(self, at: int, pattern: Floats, outcome: Floats) -> float:
        """By how many standard errors the outcome goes up and down with a factor's `pattern`."""
        if len(pattern) < 4 or not (np.ptp(pattern) and np.ptp(outcome)):
            return 0
        correlation = np.clip(np.corrcoef(pattern, outcome)[0, 1], -0.9999, 0.9999)
        rows = len(pattern) / self.study.inflation(self.evidence.model.residuals)[at]
        return float(correlation * np.sqrt(max(rows - 2, 0) / (1 - correlation**2)))

    def _levels(self, at: int, observed: pd.DataFrame, partial: Floats) -> tuple[str, float, float]:
        gaps = observed["adjusted"] - np.average(observed["adjusted"], weights=observed["rows"])
        # A level of a few rows is drawn towards the mean, as far as the levels' spread suggests.
        spread = max(share_explained(curve_basis(self.study, at), partial - partial.mean()), 0.01)
        gaps *= observed["rows"] / (observed["rows"] + 1 / spread - 1)
        return "levels", observed["value"][gaps.idxmax()], observed["value"][gaps.idxmin()]

    def _shape(
        self, at: int, points: Floats, curve: Floats, partial: Floats
    ) -> tuple[str, float, float]:
        """The curve says where. The rows must bear out each slope that it is named for."""
        known = ~np.isnan(self.factors[at].values)
        values, partial = self.factors[at].values[known], partial[known]
        # The last few rows at either end are too few to bend the curve.
        low, high, ends = points[0], points[-1], min(_END_ROWS, len(values) // 40)
        first, last = np.sort(values)[[ends, -1 - ends]]
        if (inner := (points >= first) & (points <= last)).sum() > 1:
            points, curve = points[inner], curve[inner]
        pattern = np.interp(values, points, curve)

        def slopes(turn: int) -> list[bool | np.bool]:
            """Whether the outcome changes on the way to each end, both adjusted and as it is."""
            sides = values <= points[turn], values >= points[turn]
            return [
                np.ptp(np.r_[pattern[side], curve[turn]]) / (np.ptp(curve) or 1)
                >= (_LEAST_DROP if side.mean() > _FEW_ROWS else _LEAST_DROP_OF_FEW)
                and self._following(at, pattern[side], partial[side]) > _SURE
                and self._following(at, pattern[side], self.study.outcome[known][side]) > 0
                for side in sides
            ]

        top, bottom = int(curve.argmax()), int(curve.argmin())
        if all(slopes(top)):
            return "peak", _summit(points, curve), points[bottom]
        if all(slopes(bottom)):
            return "valley", low if curve[0] > curve[-1] else high, _summit(points, -curve)
        rising = pattern @ self.study.ranks[known, self.study.blocks[at][0]] > 0
        shape, best, worst = ("rises", high, low) if rising else ("falls", low, high)
        # Where it seems to turn, but too few rows say so, the far end is no safe advice.
        turns = curve[top] - np.interp(best, points, curve) > _POSSIBLE_DROP * np.ptp(curve)
        return shape, _summit(points, curve) if turns else best, worst
