"""How good predictions are, and how sure that is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from neuroplane.data.classes import natural_key
from neuroplane_reference.formats import Floats, Indices

_Z = 1.959964
# Folds share training rows, so their errors are correlated, and a score's variance is about this
# many times that of independent rows. benchmarks/interval_coverage.py checks it.
_OUT_OF_FOLD = 1.4
_RESAMPLES, _MOST_BLOCKS = 1000, 500


@dataclass(frozen=True)
class Score:
    """With its 95% interval."""

    measure: str
    value: float
    low: float
    high: float
    error: float | None = None
    """For numbers: the root mean squared error, in the target's units."""

    def written(self, value: float) -> str:
        return f"{value:.1%}" if self.error is None else f"{value:.3f}"

    def __str__(self) -> str:
        return "{} {} ({} to {})".format(
            self.measure, *map(self.written, (self.value, self.low, self.high))
        )


def share_right(measure: str, right: np.ndarray, groups: Indices, inflation: float = 1) -> Score:
    """Wilson's interval, in which the rows of a group count as if they always agreed."""
    rows = len(right) ** 2 / (np.bincount(groups) ** 2).sum() / inflation
    share, pull = float(right.mean()), _Z**2 / rows
    middle = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * (share * (1 - share) + pull / 4)) / (1 + pull)
    return Score(measure, share, max(0.0, float(middle - half)), min(1.0, float(middle + half)))


@dataclass(frozen=True)
class ClassScores:
    accuracy: Score
    balanced_accuracy: Score
    recalls: dict[Any, Score]
    confusion: pd.DataFrame
    """Rows are the actual classes, and columns the predicted ones."""

    @classmethod
    def of(
        cls,
        actual: np.ndarray,
        predicted: np.ndarray,
        groups: Indices,
        inflation: float = _OUT_OF_FOLD,
    ) -> "ClassScores":
        classes = sorted({*pd.unique(actual), *pd.unique(predicted)}, key=natural_key)
        codes, guesses = (pd.Index(classes).get_indexer(each) for each in (actual, predicted))
        right = codes == guesses
        recalls = {
            classes[code]: share_right(
                "recall", right[rows], pd.factorize(groups[rows])[0], inflation
            )
            for code, rows in pd.Series(codes).groupby(codes).indices.items()
        }
        # The classes' distances to their limits add as independent errors do (Zou and Donner).
        each = np.array([(score.value, score.low, score.high) for score in recalls.values()])
        mean = float(each[:, 0].mean())
        down, up = (np.linalg.norm(each[:, 1:] - each[:, :1], axis=0) / len(each)).tolist()
        counts = np.zeros((len(classes), len(classes)), np.int64)
        np.add.at(counts, (codes, guesses), 1)
        return cls(
            share_right("accuracy", right, groups, inflation),
            Score("balanced accuracy", mean, mean - down, mean + up),
            recalls,
            pd.DataFrame(counts, classes, classes),
        )

    @property
    def headline(self) -> Score:
        return self.balanced_accuracy

    @property
    def beats_guessing(self) -> bool:
        return self.balanced_accuracy.low > 1 / len(self.recalls)

    @property
    def record(self) -> dict[str, Any]:
        accuracy, balanced = self.accuracy, self.balanced_accuracy
        return {
            "accuracy": accuracy.value,
            "accuracy_interval": [accuracy.low, accuracy.high],
            "balanced_accuracy": balanced.value,
            "balanced_accuracy_interval": [balanced.low, balanced.high],
            "recall": {str(name): score.value for name, score in self.recalls.items()},
            "confusion": {"classes": list(self.confusion), "counts": self.confusion.to_numpy()},
        }


def r_squared(actual: Floats, predicted: Floats) -> float | None:
    """None where it has no meaning: the actual values do not vary."""
    # Importing sklearn.metrics would take longer than most of these commands' work.
    return float(1 - np.mean((actual - predicted) ** 2) / actual.var()) if np.ptp(actual) else None


@dataclass(frozen=True)
class NumberScores:
    r2: Score | None
    mse: float
    worst_rows: Indices
    """The few rows, if any, that make nearly all of the error."""
    r2_of_others: float | None

    @classmethod
    def of(
        cls, actual: Floats, predicted: Floats, groups: Indices, inflation: float = _OUT_OF_FOLD
    ) -> "NumberScores":
        """The interval is a Bayesian bootstrap's, over whole groups."""
        errors, centred = (actual - predicted) ** 2, actual - actual.mean()
        mse = float(errors.mean())
        if (value := r_squared(actual, predicted)) is None:
            return cls(None, mse, np.arange(0), None)
        random = np.random.default_rng(0)
        blocks = random.permutation(groups.max() + 1)[groups] % _MOST_BLOCKS
        sums = np.array([np.bincount(blocks, each) for each in (None, errors, centred, centred**2)])
        weights = random.gamma(1 / inflation, size=(sums.shape[1], _RESAMPLES))
        rows, error, first, second = sums @ weights
        low, high = np.quantile(1 - error / (second - first**2 / rows), [0.025, 0.975]).tolist()
        r2 = Score("R²", value, min(low, value), max(high, value), mse**0.5)
        worst = np.argsort(-errors)
        few = int(np.searchsorted(errors[worst].cumsum(), 0.9 * errors.sum())) + 1
        if value > 0.9 or few > (len(errors) + 80) // 100:
            return cls(r2, mse, worst[:0], None)
        return cls(r2, mse, worst[:few], r_squared(actual[worst[few:]], predicted[worst[few:]]))

    @property
    def headline(self) -> Score | None:
        return self.r2

    @property
    def record(self) -> dict[str, Any]:
        r2 = self.r2
        return {"r2": r2 and r2.value, "r2_interval": r2 and [r2.low, r2.high], "mse": self.mse}


Scores = ClassScores | NumberScores


def score(
    actual: np.ndarray, predicted: np.ndarray, groups: Indices, out_of_fold: bool = True
) -> Scores:
    kind = NumberScores if actual.dtype.kind == "f" else ClassScores
    return kind.of(actual, predicted, groups, _OUT_OF_FOLD if out_of_fold else 1)


def by_key(records: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """From each target's figures to result.json's form, in which each figure has its targets."""
    keys = dict.fromkeys(key for record in records.values() for key in record)
    return {key: {name: own[key] for name, own in records.items() if key in own} for key in keys}
