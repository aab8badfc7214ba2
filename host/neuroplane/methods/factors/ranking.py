"""Puts the rows' evidence and the network's importances together into one order."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from neuroplane_reference.formats import Floats

from .evidence import LEVEL, Evidence

_MOST_JUDGED = 64
_LEAST_SHARE = 0.1
# Folds share training rows, so a cross-validated figure varies more than its rows suggest.
_FOLD_ALLOWANCE = 1.25

Importance = Callable[[list[list[int]]], Floats]
"""For each set of factors: its importance, and the standard error of that."""


@dataclass(frozen=True)
class Family:
    """Factors that matter and that move together, the strongest first."""

    members: list[int]
    adds: bool
    """Whether it is shown to tell anything that the other families do not."""


def _chance(figure: Floats | float, error: Floats | float) -> Floats:
    return np.asarray(ndtr(-np.nan_to_num(figure / np.maximum(error, 1e-12)) / _FOLD_ALLOWANCE))


def _judged(
    evidence: Evidence, families: list[list[int]], in_network: list[int], importance: Importance
) -> Floats:
    """By factor: its family's importance and standard error, for as many as are worth the time."""
    present = set(in_network)
    others = [f for f in evidence.by_promise.tolist() if f in present and not evidence.matters[f]]
    judged = [*(each for each in families if each[0] in present), *([f] for f in others)]
    figures = np.full((len(evidence.matters), 2), np.nan)
    for family, found in zip(judged, importance(judged[:_MOST_JUDGED]), strict=False):
        figures[family] = found
    # Shuffling one of several related columns makes odd rows, on which any network does worse.
    doubtful = [factor for factor in others if _chance(*figures[factor]) < LEVEL]
    together = importance([evidence.related(factor, others) for factor in doubtful])
    for factor, found in zip(doubtful, together, strict=True):
        figures[factor] = min(figures[factor], found, key=lambda each: each[0])
    return figures


def rank(
    evidence: Evidence, in_network: list[int], importance: Importance, held_out: Floats | None
) -> tuple[list[Family], pd.DataFrame]:
    """The families, strongest first, and a table with a row for each factor.

    A network that has all the factors may find more, such as three that act only together.
    `held_out` has its out-of-fold outputs. It is None for one whose inputs the same rows chose.
    """
    groups, p_values = evidence.families(), evidence.p_values.copy()
    sizes, errors = _judged(evidence, groups, in_network, importance).T
    families = []
    for members in groups:
        own = evidence.own_share(members)
        families.append(Family(members, own is not None))
        # A network may miss a rare cause, and make too much of one that is related to others.
        leader, least, most = members[0], max(own or 0, 0), 1.0
        if np.isfinite(sizes[leader]) and set(evidence.related(leader, in_network)) - set(members):
            most = min(least + max(evidence.alone[leader], 0), most)
        sizes[members] = np.clip(np.nan_to_num(sizes[members]), least, most)

    if held_out is not None and _chance(*evidence.gain_of(held_out)) * 2 < evidence.level:
        chances = _chance(sizes, errors) * np.isfinite(errors).sum()
        least = _LEAST_SHARE * np.fmax.reduce(sizes[~evidence.matters], initial=_LEAST_SHARE)
        for factor in np.flatnonzero(~evidence.matters & (chances < LEVEL) & (sizes > least)):
            evidence.model.add(int(factor))
            families.append(Family([int(factor)], True))
            p_values[factor], sizes[factor] = chances[factor], min(sizes[factor], 1)

    def strength(family: Family) -> tuple[bool, float]:
        return family.adds, (sizes if family.adds else evidence.alone)[family.members[0]]

    families.sort(key=strength, reverse=True)
    named = [factor for family in families for factor in family.members]
    table = pd.DataFrame(
        {
            "importance": sizes,
            "standard_error": errors,
            "matters": np.isin(np.arange(len(sizes)), named),
            "alone": evidence.alone,
            "p_value": np.minimum(p_values, 1),
        }
    )
    rest = evidence.by_promise[np.argsort(p_values[evidence.by_promise], kind="stable")]
    return families, table.iloc[list(dict.fromkeys([*named, *rest]))]
