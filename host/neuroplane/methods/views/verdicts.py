"""What a view is worth. Only rows that had no part in making it can confirm it."""

from dataclasses import dataclass

import numpy as np
import scipy

from neuroplane_reference.formats import Indices

SEPARABLE = "separable"
MOSTLY_SEPARABLE = "mostly-separable"
TRAINING_ONLY = "training-only"
OVERLAPPING = "overlapping"
TOO_FEW_ROWS = "too-few-rows"
# What each says of one class, and of several.
SUMMARIES = {
    SEPARABLE: ("is separable", "are separable"),
    MOSTLY_SEPARABLE: ("is mostly separable", "are mostly separable"),
    TRAINING_ONLY: ("separates in training only", "separate in training only"),
    OVERLAPPING: ("overlaps others in the best view found", "overlap in the best views found"),
    TOO_FEW_ROWS: ("has too few rows for a verdict", "have too few rows for a verdict"),
}

CONFIRMING_ACCURACY = 0.9
SIGNIFICANCE = 0.01


def fisher_p(hits: int, members: int, false_alarms: int, others: int) -> float:
    """One-sided: the chance of at least so many members among the rows on the class's side."""
    counts = [[hits, members - hits], [false_alarms, others - false_alarms]]
    return float(scipy.stats.fisher_exact(counts, alternative="greater").pvalue)


@dataclass(frozen=True)
class HoldoutScore:
    """How the held-out rows fell about a curve."""

    class_right: int
    class_rows: int
    rest_right: int
    rest_rows: int
    p_value: float
    best_p_value: float
    """What a perfect result would have given."""

    @classmethod
    def of(cls, in_class: np.ndarray, on_class_side: np.ndarray, groups: Indices) -> "HoldoutScore":
        right = in_class == on_class_side
        # Twins and replicates are not independent evidence: each group has one vote on each side.
        votes = []
        for side in (in_class, ~in_class):
            _, voter = np.unique(groups[side], return_inverse=True)
            votes.append(np.bincount(voter, right[side]) * 2 > np.bincount(voter))
        members, others = (len(side) for side in votes)
        return cls(
            class_right=int(right[in_class].sum()),
            class_rows=int(in_class.sum()),
            rest_right=int(right[~in_class].sum()),
            rest_rows=int((~in_class).sum()),
            p_value=fisher_p(int(votes[0].sum()), members, int((~votes[1]).sum()), others),
            best_p_value=fisher_p(members, members, 0, others),
        )

    def beats_chance(self, verdicts_given: int) -> bool:
        return self.p_value < SIGNIFICANCE / verdicts_given

    @property
    def balanced_accuracy(self) -> float | None:
        if not (self.class_rows and self.rest_rows):
            return None
        return (self.class_right / self.class_rows + self.rest_right / self.rest_rows) / 2


def verdict(separates: bool, score: HoldoutScore | None, verdicts_given: int) -> str:
    """`score` is None when no rows were to be held out."""
    if score is not None:
        if score.best_p_value >= SIGNIFICANCE / verdicts_given:
            return TOO_FEW_ROWS
        accurate = (score.balanced_accuracy or 0) >= CONFIRMING_ACCURACY
        if accurate and score.beats_chance(verdicts_given):
            return SEPARABLE if separates else MOSTLY_SEPARABLE
    return TRAINING_ONLY if separates else OVERLAPPING
