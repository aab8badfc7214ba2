"""Which columns separate a class.

The straight path from another row to a member of the class crosses the curve somewhere. Each column
takes its part in that crossing: its change along the path, times the view's slope across the curve.
Correlated columns share the credit, where shuffling one at a time would hide them all.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from neuroplane.wording import column_title
from neuroplane_reference.formats import Floats, Words, to_float

from .encoder import Encoder
from .readability import Curve

_PATHS = 100, 1000
_PATH_CELLS = 500_000
_BISECTIONS = 10
_MOST_COLUMNS = 10
_SHARE_OF_FIRST = 0.1


@dataclass(frozen=True)
class ColumnShare:
    name: str
    share: float
    level: str
    """`high` or `low` if the class's median lies beyond the middle half of the rest, or empty."""

    def described(self, name: str) -> str:
        return column_title(name) + f" ({self.level})" * bool(self.level)

    def __str__(self) -> str:
        return self.described(self.name)


def _crossings(encoder: Encoder, curve: Curve, starts: Words, steps: Floats) -> Words:
    """On each path, a point just short of the curve."""
    reached = np.zeros((len(starts), 1))
    for halvings in range(1, _BISECTIONS + 1):
        tried = np.rint(starts + (reached + 0.5**halvings) * steps).astype(np.int16)
        reached[~curve.on_class_side(encoder.place(tried))] += 0.5**halvings
    return np.asarray(np.rint(starts + reached * steps), np.int16)


def _slopes(encoder: Encoder, inputs: Words, directions: Floats) -> Floats:
    """How fast each input moves its row along that row's direction in the view."""
    layers, signals = encoder.network.layers(to_float(encoder.weights)), [to_float(inputs)]
    for layer in layers:
        signals.append(np.tanh(signals[-1] @ layer[:, :-1].T + layer[:, -1]))
    derivatives = [1 - signal**2 for signal in signals[1:]]
    if encoder.network.linear_output:
        derivatives[-1][:] = 1
    slopes = directions * encoder.frame[1]
    for layer, derivative in zip(layers[::-1], derivatives[::-1], strict=True):
        slopes = (slopes * derivative) @ layer[:, :-1]
    return np.asarray(slopes)


def input_shares(encoder: Encoder, curve: Curve, members: Words, others: Words) -> Floats:
    """They add up to 1, or are all 0. `members` and `others` lie on their own sides."""
    if not (len(members) and len(others)):
        return np.zeros(members.shape[1])
    random, paths = np.random.default_rng(0), np.clip(_PATH_CELLS // members.shape[1], *_PATHS)
    starts = random.choice(others, paths)
    steps = random.choice(members, paths).astype(float) - starts
    crossings = _crossings(encoder, curve, starts, steps)
    parts = steps * _slopes(encoder, crossings, curve.directions_from(encoder.place(crossings)))
    sizes = np.abs(parts).sum(axis=1, keepdims=True)
    shares = np.maximum((parts / np.where(sizes > 0, sizes, 1)).sum(axis=0), 0)
    return np.asarray(shares / (shares.sum() or 1))


def leading_columns(
    shares: Floats, inputs: Sequence[str], columns: Sequence[str], members: Words, others: Words
) -> tuple[ColumnShare, ...]:
    """`inputs` names each input, and `columns` the column that it came from."""
    totals = pd.Series(shares).groupby(list(columns)).sum().nlargest(_MOST_COLUMNS)
    leading = []
    for name, share in totals[totals > _SHARE_OF_FIRST * totals.max()].items():
        at, level = columns.index(name), ""
        if inputs[at] == name:
            median, (low, high) = np.median(members[:, at]), np.percentile(others[:, at], [25, 75])
            level = "high" if median > high else "low" if median < low else ""
        leading.append(ColumnShare(str(name), round(float(share), 3), level))
    return tuple(leading)
