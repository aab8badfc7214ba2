"""Plain models on the networks' own folds, and whether one of them should take their place."""

import numpy as np
import scipy
from threadpoolctl import threadpool_limits

from neuroplane.data.splitting import fair_sample
from neuroplane_reference.formats import Floats, Indices

from .cross_validation import without_each
from .outputs import Output

MODELS = "network", "linear", "quadratic"
# A model wins clearly with less than this share of another's squared error.
_CLEARLY = 0.85
_MOST_ROWS, _MOST_CELLS = 4000, 1_000_000
# Columns have a deviation of a half, so this is scikit-learn's default penalty on z-scores.
_PENALTY = 0.25


def _softmax_regression(design: Floats, codes: Indices, weights: Floats, classes: int) -> Floats:
    """Coefficients by (column, class). Importing scikit-learn's would take longer than training."""
    targets, penalties = np.eye(classes)[codes], np.full((design.shape[1], 1), _PENALTY)
    # The last column is the intercept's.
    penalties[-1] = 0

    def loss(flat: Floats) -> tuple[float, Floats]:
        coefficients = flat.reshape(-1, classes)
        logs, pull = (
            scipy.special.log_softmax(design @ coefficients, axis=1),
            penalties * coefficients,
        )
        value = (pull * coefficients).sum() / 2 - weights @ (targets * logs).sum(axis=1)
        slope = pull + design.T @ (weights[:, None] * (np.exp(logs) - targets))
        return value / weights.sum(), slope.ravel() / weights.sum()

    start, limits = np.zeros(design.shape[1] * classes), {"gtol": 1e-3, "maxiter": 100}
    found = scipy.optimize.minimize(loss, start, method="L-BFGS-B", jac=True, options=limits)
    return np.asarray(found.x.reshape(-1, classes))


def logistic_regression(
    output: Output, scaled: Floats, labels: np.ndarray, folds: Indices
) -> np.ndarray:
    """Each row's class, from the other folds' rows, with the weights that the networks had."""
    assert output.classes is not None
    codes, predicted = output.codes(labels), np.empty(len(labels), np.int64)
    sample = fair_sample(min(_MOST_ROWS, max(200, _MOST_CELLS // scaled.shape[1])), codes)
    # The sample keeps small classes whole, so each class is brought back to its share.
    weights = np.bincount(codes) / np.bincount(codes[sample]) * len(sample) / len(codes)
    weights *= 1 if output.class_weights is None else output.class_weights
    design = np.column_stack([scaled, np.ones(len(scaled))])
    with threadpool_limits(1):
        for fold in np.unique(folds):
            seen, own = sample[folds[sample] != fold], folds == fold
            fit = _softmax_regression(design[seen], codes[seen], weights[codes[seen]], len(weights))
            predicted[own] = (design[own] @ fit).argmax(axis=1)
    return np.asarray(output.classes[predicted])


def _winner(errors: Floats) -> int:
    """From squared errors by (model, target). One model serves all the targets."""
    winner = 0
    for rival in range(1, len(errors)):
        ratios = errors[rival] / errors[winner]
        if np.exp(np.log(ratios).mean()) < _CLEARLY and (ratios < 2).all():
            winner = rival
    return winner


def choose_model(actual: Floats, held_out: Floats, folds: Indices) -> tuple[int, Floats]:
    """Which of MODELS to save, from their predictions by (model, row, target), and predictions
    to judge that choice by: each fold's come from the model that the other folds choose."""
    squares = (held_out - actual) ** 2
    losses = np.stack([squares[:, folds == f].sum(axis=1) for f in range(folds.max() + 1)], axis=-1)
    # Below this, models are as good as each other.
    floor = 1e-12 * (actual.var(axis=0) + 1e-30)
    saved = _winner(losses.sum(axis=-1) + floor)
    # The networks are the default, and owe their place to no fold.
    choices = np.array([saved and _winner(others + floor) for others in without_each(losses)])
    return saved, held_out[choices[folds], np.arange(len(folds))]
