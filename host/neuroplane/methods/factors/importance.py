"""Which factors a network really uses, judged on rows that it has not seen."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import ndtri

from neuroplane.data.splitting import seeded_order
from neuroplane_reference.formats import Floats, Words

SIGNIFICANCE = 0.01
_SHUFFLES = 8
# Beside the top factor, one this much weaker is not worth naming, however sure it is.
_LEAST_SHARE = 0.02


def permutation_importance(
    forward: Callable[[Words], Floats], inputs: Words, outcome: np.ndarray, seed: int
) -> pd.DataFrame:
    """For each input: the rise in balanced squared error when it is shuffled, with its error.

    `forward` gives a level near 1 for the outcome and near 0 otherwise.
    """
    losses = (forward(inputs) - outcome) ** 2
    found = []
    for column in range(inputs.shape[1]):
        rises, mixed = -losses, inputs.copy()
        for shuffle in range(_SHUFFLES):
            mixed[:, column] = inputs[
                seeded_order(seed, f"importance/{shuffle}", len(inputs)), column
            ]
            rises = rises + (forward(mixed) - outcome) ** 2 / _SHUFFLES
        sides = rises[outcome], rises[~outcome]
        found.append(
            (
                sum(s.mean() for s in sides) / 2,
                sum(s.var(ddof=1) / len(s) for s in sides) ** 0.5 / 2,
            )
        )
    table = pd.DataFrame(found, columns=["importance", "standard_error"])
    sure = table["importance"] > -ndtri(SIGNIFICANCE / len(table)) * table["standard_error"]
    return table.assign(
        matters=sure & (table["importance"] > _LEAST_SHARE * table["importance"].max())
    )


def boundary(levels: Floats, outcome: np.ndarray) -> float:
    """The level that parts the outcome from the rest with the best balanced accuracy."""
    order = np.argsort(levels, kind="stable")
    gain = np.cumsum(np.where(outcome[order], -1 / outcome.sum(), 1 / (~outcome).sum()))
    return float(levels[order][gain.argmax()])
