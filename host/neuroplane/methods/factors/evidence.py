"""Which factors the rows themselves show to matter, before any network is trained."""

import numpy as np
from scipy.special import chdtrc, ndtri

from neuroplane_reference.formats import Floats

from .additive import Additive, curve_basis, share_explained
from .association import Cells, best_pair
from .experiment import Surface, surfaces
from .study import Study

# The chance of naming a factor in noise is to be far smaller than that of naming one too many.
FIRST_LEVEL, LEVEL = 0.002, 0.01
_ADDING_LEVEL, _OTHER_TESTS = 0.05, 4
_MOST_STEPS, _SHORTLIST, _MOST_LEADERS = 12, 20, 200
_ORDERING_ROWS = 30_000
_CORRELATED, _RELATED = 0.8, 0.2


def detectable_share(rows: float, factors: int) -> float:
    """Of the variance: what a trend must explain to be found four times in five."""
    needed = (ndtri(0.8) - ndtri(FIRST_LEVEL / (6 * factors))) ** 2
    return float(np.tanh(np.sqrt(needed / max(rows - 3, 1))) ** 2)


class Evidence:
    """Tests each factor alone, and then step by step against what the strongest leave unexplained.

    `p_values` allow for all the factors. `alone` is the share of the variance that each explains.
    """

    def __init__(self, study: Study) -> None:
        self._study, self._cells = study, Cells(study)
        self.model = Additive(study)
        count = len(study.blocks)
        self._first = first = self._cells.test(self.model.residuals)
        self.by_promise = np.lexsort([-first.shares, first.p_values])
        self.p_values = first.p_values * count
        self._unexplained = np.zeros(count, bool)
        for surface in surfaces(study):
            self._take_from(surface)
        for _ in range(_MOST_STEPS):
            if not self._step():
                break
        self.matters = self.p_values < self.level
        self.alone = np.full(count, np.nan)
        for factor in np.flatnonzero(self.matters).tolist():
            self.alone[factor] = share_explained(curve_basis(study, factor), self.model.centred)

    @property
    def level(self) -> float:
        return LEVEL if self.model.terms else FIRST_LEVEL

    def _take_from(self, surface: Surface) -> None:
        if min(surface.p_value * _OTHER_TESTS, self.p_values.min()) >= FIRST_LEVEL:
            return
        count = len(self.p_values)
        p_values = np.array([surface.test_factor(factor) for factor in range(count)]) * count
        found = p_values < LEVEL
        self.p_values[found] = np.minimum(self.p_values, p_values)[found]
        for factor in np.argsort(p_values, kind="stable")[: min(found.sum(), _MOST_STEPS)].tolist():
            self.model.add(factor)
        for product in surface.products(LEVEL):
            self._add_product(*product)

    def _add_product(self, p_value: float, features: tuple[int, int]) -> None:
        pair = self._study.owners[list(features)]
        self.p_values[pair] = np.minimum(self.p_values[pair], p_value)
        self.model.add_product(features)

    def _step(self) -> bool:
        """Adds the strongest factor that is left or, failing that, the strongest product."""
        study, model = self._study, self.model
        if model.residuals.var() < 1e-9 * model.centred.var():
            self._unexplained[:] = False
            return False
        tested = self._cells.test(model.residuals, model.rank)
        p_values, shares = tested.p_values * len(study.blocks), tested.shares
        waiting = ~np.isin(np.arange(len(p_values)), model.factors)
        self._unexplained = waiting & (p_values < self.level)
        self.p_values[self._unexplained] = np.minimum(self.p_values, p_values)[self._unexplained]
        # That one which is known to matter adds to the others takes less to show.
        known = waiting & (self.p_values < self.level)
        self._unexplained |= known & (tested.p_values * known.sum() < _ADDING_LEVEL)
        if len(left := np.flatnonzero(self._unexplained)):
            shortlist = left[np.argsort(-shares[left], kind="stable")[:_SHORTLIST]].tolist()
            # All of these are shown to matter, so a sample will do to put them in order.
            every = len(study) // _ORDERING_ROWS + 1
            sample = model.residuals[::every]
            gains = [share_explained(curve_basis(study, f, every), sample) for f in shortlist]
            model.add(shortlist[np.argmax(gains)])
            return True
        preferred = study.features_of(list(dict.fromkeys([*model.factors, *self.by_promise])))
        p_value, features = best_pair(study, model.residuals, model.rank, preferred)
        if p_value * _OTHER_TESTS >= self.level or features in model.products:
            return False
        self._add_product(p_value * _OTHER_TESTS, features)
        return True

    def own_share(self, factors: list[int]) -> float | None:
        """The share of the variance that they add to the others, if they are shown to add any."""
        study, model = self._study, self.model
        lost, terms = model.loss_without(factors)
        left = max(model.residuals.var() / model.centred.var(), 1e-9)
        rows = len(study) / study.inflation(model.residuals)[factors].max()
        noise = left / max(rows - 1 - model.rank, 1)
        if terms and chdtrc(terms, max(lost, 0) / noise) < _ADDING_LEVEL:
            return float(lost - terms * noise)
        return 0.0 if self._unexplained[factors].any() else None

    def gain_of(self, predicted: Floats) -> tuple[float, float]:
        """How far other predictions go with what is still unexplained, and its standard error."""
        residuals = self.model.residuals
        gains = residuals * (predicted - (self._study.outcome - residuals))
        return float(gains.mean()), self._study.standard_error(gains, np.arange(len(gains)))

    def acts_alone(self, factor: int) -> bool:
        """Whether its values have an effect on average over the other factors."""
        adjusted = self._cells.test(self.model.partial([factor]))
        return bool(min(adjusted.values[factor], self._first.values[factor]) < LEVEL)

    def gaps_act(self, factor: int) -> bool:
        return bool(self._cells.test(self.model.partial([factor])).gaps[factor] < LEVEL)

    def shortlist(self) -> list[int]:
        """Those that matter, the most telling first; or else the few that come nearest."""
        families = self.families()
        leaders, members = [each[0] for each in families], [f for each in families for f in each]
        listed = list(dict.fromkeys([*self.model.factors, *leaders, *members]))
        return listed or self.by_promise[:4].tolist()

    def partners(self, factor: int) -> list[int]:
        """Those with which it acts together."""
        pairs = (term for term in self.model.terms if len(term) > 1 and factor in term)
        return list(dict.fromkeys(sum(pair) - factor for pair in pairs))

    def correlation(self, factor: int, others: list[int]) -> Floats:
        """Of ranks. A text with several levels has none."""
        study = self._study
        firsts = [study.blocks[each][0] for each in (factor, *others)]
        single = np.array([len(study.blocks[each]) == 1 for each in (factor, *others)])
        ranks = study.ranks[:: len(study) // 5000 + 1, firsts] * single
        lengths = np.maximum(np.linalg.norm(ranks, axis=0), 1e-9)
        return np.asarray(ranks[:, 0] @ ranks[:, 1:] / lengths[0] / lengths[1:])

    def related(self, factor: int, others: list[int]) -> list[int]:
        """It, and those of `others` with any feature that is correlated with one of its."""
        study, features = self._study, self._study.features_of(others)
        moments = study.ranks[:, study.blocks[factor]].T @ study.ranks[:, features] / len(study)
        close = features[np.abs(moments).max(axis=0) > _RELATED]
        return sorted({factor, *study.owners[close].tolist()})

    def families(self) -> list[list[int]]:
        """Of the factors that matter. Those that move together are one, led by the strongest."""
        left = sorted(np.flatnonzero(self.matters).tolist(), key=lambda f: -round(self.alone[f], 9))
        # Where it is their difference that counts, each tells more beside the other than alone.
        apart = {f for f in self.model.factors if self.model.loss_without([f])[0] > self.alone[f]}
        families: list[list[int]] = []
        while left and len(families) < _MOST_LEADERS:
            leader, *left = left
            near = np.abs(self.correlation(leader, left)) >= _CORRELATED
            mates = [f for f, close in zip(left, near, strict=True) if close and f not in apart]
            families.append([leader, *mates])
            taken = set(mates)
            left = [factor for factor in left if factor not in taken]
        return families + [[factor] for factor in left]
