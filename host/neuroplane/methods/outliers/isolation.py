"""Which rows lie far from the others, judged before anything is fitted to them."""

from dataclasses import dataclass

import numpy as np

from neuroplane.data.scaling import tame_ranges
from neuroplane.data.splitting import subsample
from neuroplane.methods.evaluation import nearest_units
from neuroplane_reference.formats import Floats, Indices, Words, quantise, to_float

from .limits import FEWEST_ROWS, REACH, fence

_NEIGHBOURS, _REFERENCES_A_NEIGHBOUR = 5, 200
_RANGE_ROWS, _CELLS_AT_A_TIME = 5000, 1 << 20
_TRIMMED, _MOST_STRETCH = 0.025, 3
_TIED_SHARE = 0.1
_FEWEST_KIN, _LEAST_KIN_SHARE = 7, 0.04


def bulk_words(values: Floats, shared: bool = False) -> Words:
    """Each column over the range of its bulk, since an odd value would hide behind its own."""
    ordered = np.sort(values[subsample(_RANGE_ROWS, np.arange(len(values)))], axis=0)
    ends = min(max(2, round(_TRIMMED * len(ordered))), len(ordered) // 4)
    low, high = tame_ranges(ordered, None)
    spans = np.maximum(ordered[-1 - ends] - ordered[ends], (high - low) / _MOST_STRETCH)
    gain = 1 / np.where(spans > 0, 4 * (spans.max() if shared else spans), np.inf)
    pieces = np.array_split(values, values.size // _CELLS_AT_A_TIME + 1)
    middle = ordered[len(ordered) // 2]
    return np.vstack([quantise(np.clip((each - middle) * gain, -0.99, 0.99)) for each in pieces])


@dataclass(frozen=True)
class Neighbourhoods:
    groups: Indices
    nearest: Indices
    """Each row's few nearest rows, other than its replicates, among a sample."""
    radii: Floats
    """The distance to the last of them."""

    @classmethod
    def of(cls, rows: Words, groups: Indices) -> "Neighbourhoods":
        """`rows` lie within ±1."""
        firsts = np.unique(groups, return_index=True)[1]
        count = int(np.clip(min(len(firsts) // 6, 15_000 // len(rows)), 2, _NEIGHBOURS))
        references = subsample(_REFERENCES_A_NEIGHBOUR * count, firsts)
        nearest = references[nearest_units(rows[references], rows, count + 1)]
        past_own = (groups[nearest] == groups[:, None]).cumsum(axis=1)[:, :-1] > 0
        nearest = np.where(past_own, nearest[:, 1:], nearest[:, :-1])
        pieces = np.array_split(np.arange(len(rows)), rows.size // _CELLS_AT_A_TIME + 1)
        offsets = (to_float(rows[at]) - to_float(rows[nearest[at, -1]]) for at in pieces)
        return cls(groups, nearest, np.concatenate([np.linalg.norm(o, axis=1) for o in offsets]))

    def kin(self, odd: np.ndarray) -> np.ndarray:
        """Those of the `odd` rows that are many and lie together: a loose group, and no faults."""
        together = odd & (odd[self.nearest].mean(axis=1) > 0.5)
        many = len(np.unique(self.groups[together])) >= _FEWEST_KIN
        return np.asarray(together & (many and together.mean() > _LEAST_KIN_SHARE))


def isolated(rows: Words, groups: Indices) -> np.ndarray:
    """Which rows lie far from all but a few others."""
    if len(rows) < FEWEST_ROWS:
        return np.zeros(len(rows), bool)
    around = Neighbourhoods.of(rows, groups)
    radii = around.radii
    # In a table of categories, most rows have equals and the others are merely rare.
    if np.count_nonzero(radii) < FEWEST_ROWS:
        return (radii > 0) & (np.mean(radii > 0) < _LEAST_KIN_SHARE)
    odd = radii > (usual := fence(radii[radii > 0], REACH))
    if np.mean(radii == 0) > _TIED_SHARE:
        # Radii then come in steps, and the next step is no surprise.
        odd &= radii > 2 * np.median(radii[radii > 0])
    # In one or two columns, a radius grows fast in the tails of any cloud.
    spread = to_float(rows[subsample(_RANGE_ROWS, np.flatnonzero(~odd))]).std(axis=0).mean()
    odd &= radii > min(2 * spread / rows.shape[1], 3 * usual)
    if (kin := around.kin(odd)).any():
        odd = odd & (~odd[around.nearest].any(axis=1) | (radii > fence(radii[kin], REACH)))
    return odd
