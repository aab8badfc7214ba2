"""Factor mining as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from neuroplane.data.factors import Factor
from neuroplane.data.scaling import Scaling
from neuroplane.data.sentinels import without_sentinels
from neuroplane.data.splitting import fair_sample, fold_numbers, row_groups
from neuroplane.methods.estimator import Estimator, with_parameters
from neuroplane.methods.models.cross_validation import strata
from neuroplane.methods.models.estimators import NetworkClassifier, NetworkRegressor
from neuroplane.methods.models.scores import ClassScores, NumberScores, Score
from neuroplane.methods.progress import in_parts, part
from neuroplane.methods.settings import LAYERS
from neuroplane.methods.training import Trainer
from neuroplane_reference.formats import Floats, quantise

from .evidence import Evidence
from .importance import permutation_importance
from .network import OutcomeNetwork
from .nnsom import BINS, MOST_MAPPED, factor_map
from .outcome import Outcome
from .ranking import Family, rank
from .response import Responses
from .settings import FactorsSettings
from .study import Study

_STEPS, _MOST_EPOCHS, _NETWORKS_A_FOLD = 200_000, 300, 3
# With fewer rows than this to an input, a network learns noise sooner than causes.
_ROWS_AN_INPUT, _FEW_INPUTS, _MOST_SCREENED = 15, 16, 64
_DESCRIBED = 6


@with_parameters
class FactorMiner(Estimator, FactorsSettings):
    """Finds the factors that matter to one class or to a number, and the best value of the first.

    After `fit`: `ranking_` (empty if no factor is shown to matter), `best_value_`, `importances_`,
    `responses_` (of the first few), `score_`, `map_` and `model_`, alias `classifier_`.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=self.target_class is not None)
        return tags

    def fit(self, X: Any, y: Any, groups: Any = None, texts: Sequence[Factor] = ()) -> Self:
        """Rows that share a value of `groups`, such as a specimen, count together.

        Each of `texts` names the columns of `X` that code one text column.
        """
        values = self._begin_fit(X)
        self.outcome_ = outcome = Outcome.of(y, len(values), self.target_class)
        self.class_ = outcome.wanted
        self.scaling_ = Scaling.fit(values, (0, 1))
        known = without_sentinels(values)[outcome.rows]
        self.factors_ = self._factors(known, texts)
        study = self._study(values, known, groups)
        self.enough_cases_, self.information_ = outcome.is_enough(study.groups), study.information
        # Sums over several threads could differ in a last bit, and so choose another factor.
        with self._trainer() as trainer, threadpool_limits(1, "blas"):
            evidence = Evidence(study)
            chosen = self._screened(study, evidence)
            refits = self.folds if len(chosen) < len(self.factors_) else 0
            with part(0, first := 0.8 / (1 + refits)):
                network = self._network(trainer, known, study, chosen, outcome.targets)
            self.linear_ = len(network.model.sizes_) == 2
            with part(first, 0.8):
                self.score_ = (
                    self._score(trainer, network, known, study) if self.enough_cases_ else None
                )
            self._rank(network, known, study, evidence, chosen)
            with part(0.8, 1):
                self._map(trainer, network, values, known, study)
        self._keep(network, known)
        return self

    def plot(self, ax: Any = None) -> Any:
        """Draws the response to the top factor beside what was observed. Returns the axes."""
        from neuroplane.output.pictures.factors import draw_profile

        check_is_fitted(self)
        return draw_profile(self, ax)

    def clipped_cells(self, X: Any) -> np.ndarray:
        return np.asarray(self.model_.clipped_cells(X))

    def save(self, path: str | Path) -> None:
        """Writes the network, which predicts the outcome, as a model file."""
        check_is_fitted(self)
        self.model_.save(path)

    @property
    def classifier_(self) -> Any:
        return self.model_

    def _factors(self, known: Floats, texts: Sequence[Factor]) -> list[Factor]:
        rows, factors = self.outcome_.rows, []
        coding = {column: text for text in texts for column in text.columns}
        for name, column in zip(self._feature_names, known.T, strict=True):
            if name not in coding:
                factors.append(Factor.of_numbers(name, column))
            elif name == coding[name].columns[0]:
                factors.append(replace(coding[name], values=coding[name].values[rows]))
        return factors

    def _study(self, values: Floats, known: Floats, groups: Any) -> Study:
        outcome = self.outcome_
        scaled = np.clip(self.scaling_.scaled(known), 0, 1)[:, np.argsort(self.scaling_.order)]
        widths = [len(factor.columns) for factor in self.factors_]
        blocks = np.split(np.arange(values.shape[1]), np.cumsum(widths)[:-1])
        # Equal settings are replicates, unless their measurements are equal too.
        compared = known if outcome.binary else np.column_stack([known, outcome.measured])
        together = row_groups(
            compared, None if groups is None else np.asarray(groups)[outcome.rows]
        )
        features = np.where(np.isnan(known), np.nan, scaled)
        return Study(features, blocks, outcome.levels, outcome.measured, outcome.binary, together)

    def _screened(self, study: Study, evidence: Evidence) -> list[int]:
        """The factors that the network gets: all, unless the table is too wide for its rows."""
        room = max(_FEW_INPUTS, study.information / _ROWS_AN_INPUT)
        if study.owners.size <= room or not LAYERS.normalised(self.hidden):
            return list(range(len(study.blocks)))
        wanted = evidence.shortlist()
        widths = np.cumsum([len(study.blocks[factor]) for factor in wanted])
        fitting = int((widths <= min(room, _MOST_SCREENED)).sum())
        return sorted(wanted[: max(fitting, len(evidence.model.factors), 1)])

    def _network(
        self, trainer: Trainer, known: Floats, study: Study, chosen: list[int], targets: pd.Series
    ) -> OutcomeNetwork:
        kind = NetworkClassifier if study.binary else NetworkRegressor
        epochs = int(np.clip(_STEPS // len(study), 2, _MOST_EPOCHS))
        model = kind.of(self, trainer.device).set_params(
            # On noisy numbers tanh overfits less, and the paper's single neuron is a sigmoid.
            activation="relu" if study.binary and LAYERS.normalised(self.hidden) else "tanh",
            epochs=epochs if self.epochs is None else self.epochs,
            restarts=self.restarts or _NETWORKS_A_FOLD * self.folds,
            normalise="columns",
            random_state=self.seed_,
            verbose=self.verbose,
        )
        network = OutcomeNetwork.fit(model, known, study.features_of(chosen), targets, study.groups)
        trainer.record(model.ensemble_)
        return network

    def _score(
        self, trainer: Trainer, network: OutcomeNetwork, known: Floats, study: Study
    ) -> Score | None:
        """Out of fold. Where the inputs were screened, each fold screens its own, and anew."""
        targets = self.outcome_.targets
        if network.model.held_out_ is None:
            return None
        predicted = network.expected(network.model.held_out_)
        if len(network.features) < known.shape[1]:
            folds = fold_numbers(study.groups, strata(targets.to_frame()), self.folds, self.seed_)
            for tested in (folds == fold for fold in in_parts(np.unique(folds))):
                seen = study.part(~tested)
                chosen = self._screened(seen, Evidence(seen))
                inner = self._network(trainer, known[~tested], seen, chosen, targets[~tested])
                predicted[tested] = inner.expected(inner.levels(known[tested]))
        if not study.binary:
            return NumberScores.of(study.measured, predicted, study.groups).r2
        named = predicted > study.measured.mean()
        return ClassScores.of(study.measured > 0, named, study.groups).balanced_accuracy

    def _rank(
        self,
        network: OutcomeNetwork,
        known: Floats,
        study: Study,
        evidence: Evidence,
        chosen: list[int],
    ) -> None:
        names = np.array([factor.name for factor in self.factors_], object)
        importance = partial(permutation_importance, network, known, study, seed=self.seed_)
        tested = chosen if self.score_ else []
        held_out = network.held_out if len(tested) == len(names) else None
        families, table = rank(evidence, tested, importance, held_out)
        if not self.enough_cases_:
            families, table = [], table.assign(matters=False, p_value=np.nan)
        if self.linear_:
            weights = network.range_weights()
            table["weight"] = pd.Series([max(weights[block], key=abs) for block in study.blocks])
            table = table.sort_values("weight", key=abs, ascending=False, kind="stable")
            families = [Family([factor], True) for factor in table.index[table["matters"]]]
        leaders = {mate: names[each.members[0]] for each in families for mate in each.members[1:]}
        table["moves_with"] = pd.Series(leaders, dtype=object)
        self._order = list(dict.fromkeys([*table.index[table["matters"]], *table.index]))
        self.importances_ = table.set_index(pd.Index(names[table.index], name="factor"))
        self.ranking_ = names[table.index[table["matters"]]].tolist()
        self.families_, self.factor_ = families, names[self._order[0]]
        self.partners_ = names[evidence.partners(self._order[0])].tolist()
        described = [each.members for each in families[:_DESCRIBED] if each.adds]
        responses = Responses(study, evidence, network, self.factors_, known)
        self.responses_ = [responses.of(family) for family in described or [self._order[:1]]]

    def _map(
        self, trainer: Trainer, network: OutcomeNetwork, values: Floats, known: Floats, study: Study
    ) -> None:
        levels = network.levels(values)
        self.levels_, self.boundary_ = network.expected(levels), float(study.outcome.mean())
        if study.binary:
            sample = fair_sample(5000, study.measured.astype(int))
            self.boundary_ = network.boundary(known[sample], study.measured[sample] > 0)
        top, scaling = self.responses_[0], self.scaling_
        feature = study.blocks[self._order[0]][0]
        if len(top.factor.columns) > 1 and top.shape == "levels":
            feature += top.factor.coded[int(top.best)].argmax()
        mapped = np.isin(
            scaling.order, [feature, *study.features_of(self._order)[: MOST_MAPPED - 1]]
        )
        place = scaling.order[mapped].tolist().index(feature)
        words = scaling.words(values)[:, mapped]
        self.map_ = factor_map(
            trainer, words, levels[:, 0], self.boundary_, place, self.epochs, self.seed_
        )
        shares = np.linspace(0, 1, 10 * BINS + 1)
        steps = scaling.restored(np.tile(quantise(shares)[:, None], len(scaling.order)))[:, feature]
        self.map_axis_ = pd.Series(steps, shares, name=self._feature_names[feature])
        best = top.best
        above = self.map_.centre_counts()[0]
        if self.linear_ and above.any() and top.shape != "levels":
            best = np.interp((above.argmax() + 0.5) / BINS, shares, steps)
        self.best_value_ = top.factor.own(best) if self.ranking_ else None

    def _keep(self, network: OutcomeNetwork, known: Floats) -> None:
        self.model_ = network.widened(known).set_params(
            device=self.device, normalise=self.normalisation_
        )
        self.model_.normalisation_ = self.normalisation_
        if self.score_ and not self.outcome_.binary:
            self.model_.scores_ = {self.outcome_.name: self.score_}
        if hasattr(self, "feature_names_in_"):
            self.model_.feature_names_in_ = self.feature_names_in_
