"""Chooses among checkpoints by the folds that their networks left out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from neuroplane.data.splitting import subsample
from neuroplane.methods.evaluation import activations
from neuroplane_reference.formats import Floats, Indices, Words, to_float
from neuroplane_reference.jobs import Network

from .trainers import Checkpoints, Rows

_SCORED_ROWS = 10_000
_CELLS_AT_A_TIME = 4_000_000
# So many runs in a row, each longer and no better, end the search.
_PATIENCE = 2


def strata(targets: pd.DataFrame) -> Indices:
    """What folds keep in proportion: a target's classes or, failing that, its thirds."""
    labelled = [column for _, column in targets.items() if column.dtype.kind != "f"]
    if labelled:
        return np.asarray(pd.factorize(labelled[0])[0])
    parts = 3 if len(targets) >= 60 else 1
    return np.asarray(
        (targets.iloc[:, 0].rank(method="first") - 1) * parts // len(targets), np.int64
    )


def without_each(losses: Floats) -> Floats:
    """From losses by (..., fold), those of all the other folds, by (fold, ...).

    A fold that took part in a choice would flatter it, so each is tested on the others' choice.
    """
    return np.asarray(losses.sum(axis=-1) - np.moveaxis(losses, -1, 0))


def mean_outputs(network: Network, members: Words, inputs: Words) -> Floats:
    rows = max(1, _CELLS_AT_A_TIME // (len(members) * network.sizes[-1]))
    parts = (inputs[at : at + rows] for at in range(0, len(inputs), rows))
    return np.vstack([activations(network, members, part).mean(axis=0) for part in parts])


@dataclass(frozen=True)
class Candidate:
    run: int
    passes: int
    weights: Words
    training: Floats
    validation: Floats
    """For each fold, its networks' mean squared error on the other folds, and on itself."""


class CrossValidation:
    """`skipped` is the fold that each network leaves out. With one fold, none is left out."""

    def __init__(self, network: Network, rows: Rows, skipped: Indices) -> None:
        self._network, self._skipped = network, skipped
        self._sample = rows[subsample(_SCORED_ROWS, np.arange(len(rows)))]
        folds = np.arange(skipped.max() + 1)
        self._own = (self._sample.folds == folds[:, None]) * self._sample.shares
        self._seen = self._sample.shares - self._own if skipped.any() else self._own
        self._candidates: list[Candidate] = []
        self.last: Candidate
        self.reached_error = False

    @property
    def _inputs(self) -> Words:
        return self._sample.words[:, : self._network.sizes[0]]

    def search(self, runs: Iterable[Checkpoints], max_error: float | None) -> None:
        """Scores the checkpoints of ever longer runs, until one is good enough or they worsen."""
        for run, checkpoints in enumerate(runs):
            for passes, weights in checkpoints:
                self.last = Candidate(run, passes, weights, *self._errors(weights))
                self._candidates.append(self.last)
                if max_error is not None and self.last.training.mean() <= max_error:
                    self.reached_error = True
                    return
            if run - self.best.run >= _PATIENCE:
                return

    def _errors(self, weights: Words) -> tuple[Floats, Floats]:
        targets = to_float(self._sample.words[:, self._network.sizes[0] :])
        errors = np.empty(self._own.shape)
        for fold in range(len(errors)):
            outputs = mean_outputs(self._network, weights[self._skipped == fold], self._inputs)
            errors[fold] = ((outputs - targets) ** 2).mean(axis=1)
        capped = errors
        if self._network.linear_output:
            # A number's error has no bound, and one mistyped value must not make the choice.
            capped = np.minimum(errors, np.quantile(errors[self._own > 0], 0.99, method="nearest"))
        training, validation = (
            (each * shares).sum(axis=1) / np.maximum(shares.sum(axis=1), 1e-12)
            for each, shares in ((errors, self._seen), (capped, self._own))
        )
        return training, validation

    @property
    def _losses(self) -> Floats:
        return np.array([each.validation for each in self._candidates]) * self._own.sum(axis=1)

    @property
    def best(self) -> Candidate:
        if self.reached_error:
            return self.last
        return self._candidates[self._losses.sum(axis=1).argmin()]

    @property
    def history(self) -> dict[str, Any]:
        """Of the best candidate's run, with errors shaped (checkpoints, folds)."""
        best = self.best
        run = [each for each in self._candidates if each.run == best.run]
        curves = ("training", "validation") if self._skipped.any() else ("training",)
        errors = {name: np.array([getattr(each, name) for each in run]) for name in curves}
        return {"epochs": [each.passes for each in run], **errors}

    def held_out(self, inputs: Words, folds: Indices) -> Floats:
        """Each row's outputs, from networks that neither learnt from it nor were chosen by it."""
        outputs = np.empty((len(inputs), self._network.sizes[-1]))
        for fold, choice in enumerate(without_each(self._losses).argmin(axis=1)):
            weights = (self.last if self.reached_error else self._candidates[choice]).weights
            members, own = weights[self._skipped == fold], folds == fold
            outputs[own] = mean_outputs(self._network, members, inputs[own])
        return outputs

    def most_typical(self) -> int:
        """The best candidate's network that is nearest to the mean of them all."""
        outputs = activations(self._network, self.best.weights, self._inputs[::10])
        return int(((outputs - outputs.mean(axis=0)) ** 2).sum(axis=(1, 2)).argmin())
