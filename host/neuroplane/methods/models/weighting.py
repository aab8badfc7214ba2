"""Rows with weights, as the rows that a device trains on."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from neuroplane.data.classes import Classes
from neuroplane.errors import InputError
from neuroplane_reference.formats import Floats, Indices

# Weights with a mean in this range count rows. Others are only in proportion to each other.
_COUNTS = 0.5, 4
RARE = 10
_MOST_GROWTH = 4


def class_weights(totals: Floats) -> Indices | None:
    """Whole numbers that bring each rare class level with the commonest, if there is one.

    They are smaller where that would make the table many times as long.
    """
    ratios = np.divide(totals.max(), totals, np.ones(len(totals)), where=totals > 0)
    weights = np.where(ratios.round(9) >= RARE, ratios, 1)
    growth = np.average(weights, weights=totals)
    weights = np.maximum(1, np.rint(weights / max(1, growth / _MOST_GROWTH))).astype(np.int64)
    return weights if weights.max() > 1 else None


def weighted_rows(
    values: Floats, targets: pd.DataFrame, sample_weight: Any, usable: np.ndarray
) -> tuple[Indices, Floats]:
    """Which rows to train on, and their shares of a full step.

    A heavy row is repeated, since one long step would overshoot. The rows' contents decide their
    order, so a weight of 2 gives just what listing the row twice does, wherever in the table.
    """
    weights = np.ones(len(values))
    if sample_weight is not None:
        weights = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
        if weights.shape != (len(values),) or weights.min() < 0 or not weights.any():
            raise InputError(
                f"sample_weight needs one weight for each of {len(values):,} rows; "
                "none may be negative, and not all zero"
            )
        if not _COUNTS[0] <= (mean := weights[weights > 0].mean()) <= _COUNTS[1]:
            weights = weights / mean
    weights = weights * usable
    # A sum, so that the order of the columns does not matter either.
    contents = pd.util.hash_array(values.ravel() + 0.0).reshape(values.shape).sum(axis=1)
    outcomes = [
        column if column.dtype.kind == "f" else Classes.of(column, len(column)).codes
        for _, column in targets.items()
    ]
    order = np.lexsort([*outcomes, contents])
    repeats = np.ceil(weights[order].round(9)).astype(np.int64)
    return order.repeat(repeats), (weights[order] / np.maximum(repeats, 1)).repeat(repeats)
