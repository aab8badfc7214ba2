"""How much a network leans on factors, judged on the rows that each fold left out."""

import numpy as np

from neuroplane.data.splitting import fair_sample, seeded_order
from neuroplane_reference.formats import Floats, Words

from .network import OutcomeNetwork
from .study import Study

_JUDGED_CELLS, _FEWEST_JUDGED, _SHUFFLED_ROWS = 100_000, 1000, 8000
_SHUFFLES = 2, 16


def permutation_importance(
    network: OutcomeNetwork, values: Floats, study: Study, families: list[list[int]], seed: int
) -> Floats:
    """For each family of factors: its importance, and that figure's standard error.

    The importance is half the rise in squared error when the family is shuffled as one, as a share
    of the outcome's variance. For a factor that acts alone, that is the share which it explains.
    """
    model, sides = network.model, (study.outcome > 0) * study.binary * 1
    rows = fair_sample(max(_FEWEST_JUDGED, _JUDGED_CELLS // len(network.features)), sides)
    weights = (np.bincount(sides) / len(sides) / np.bincount(sides[rows]) * len(rows))[sides[rows]]
    inputs, folds = network.inputs(values[rows]), model.row_folds_[rows]
    count = int(np.clip(_SHUFFLED_ROWS // len(rows), *_SHUFFLES))
    donors = np.array([seeded_order(seed, f"importance/{n}", len(rows)) for n in range(count)])

    def losses(mixed: Words) -> Floats:
        """From inputs shaped (shuffles, rows, inputs), each row's mean."""
        outputs = np.empty(mixed.shape[:2])
        for fold in np.unique(folds):
            predicted = network.outputs(mixed[:, folds == fold].reshape(-1, mixed.shape[2]), fold)
            outputs[:, folds == fold] = predicted.reshape(len(mixed), -1)
        return np.asarray(((outputs - study.outcome[rows]) ** 2).mean(axis=0))

    found, unshuffled = [], losses(inputs[None])
    for family in families:
        mixed = np.tile(inputs, (count, 1, 1))
        shuffled = np.isin(network.input_features, study.features_of(family))
        mixed[..., shuffled] = inputs[:, shuffled][donors]
        rises = weights * (losses(mixed) - unshuffled) / (2 * study.outcome.var())
        found.append((rises.mean(), study.standard_error(rises, rows)))
    return np.array(found).reshape(-1, 2)
