"""Sets rows aside for testing, without letting twins end up on both sides."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from neuroplane_reference.formats import Floats, Indices
from neuroplane_reference.sampling import seeded_bytes


def seeded_order(seed: int, purpose: str, count: int) -> Indices:
    return np.argsort(np.frombuffer(seeded_bytes(seed, purpose, 8 * count), "<u8"), kind="stable")


def subsample(count: int, rows: Indices, seed: int = 0) -> Indices:
    """A random choice from `rows`, in their own order."""
    return (
        rows
        if len(rows) <= count
        else rows[np.sort(seeded_order(seed, "choice", len(rows))[:count])]
    )


def fair_sample(count: int, codes: Indices) -> Indices:
    """About `count` rows at random, and on top of those enough to keep small classes whole."""
    rows = np.arange(len(codes))
    if len(rows) <= count:
        return rows
    shuffled = seeded_order(0, "choice", len(rows))
    place_in_class = pd.Series(codes[shuffled]).groupby(codes[shuffled]).cumcount().to_numpy()
    share = count // (4 * len(np.unique(codes))) + 1
    return np.sort(shuffled[(rows < count) | (place_in_class < share)])


def row_groups(values: Floats, specimens: np.ndarray | None = None) -> Indices:
    """Numbers the groups of rows that are identical or share a specimen, as they first appear."""
    # Adding zero makes -0.0 and 0.0 the same.
    hashes = pd.util.hash_pandas_object(pd.DataFrame(values + 0.0), index=False)
    groups = pd.factorize(hashes)[0]
    if specimens is not None:
        specimen = pd.factorize(np.asarray(specimens))[0]
        known, first = specimen >= 0, groups.max() + 1
        nodes = first + specimen.max() + 1
        links = coo_array(
            (np.ones(known.sum()), (groups[known], first + specimen[known])), (nodes, nodes)
        )
        groups = pd.factorize(connected_components(links, directed=False)[1][groups])[0]
    return np.asarray(groups, np.int64)


def holdout_mask(
    groups: Indices, strata: Indices, share: float, seed: int, purpose: str = "holdout"
) -> np.ndarray:
    """Marks about `share` of each stratum's rows, in whole groups, and never all of a stratum."""
    _, first_rows, group_of_row, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    order = seeded_order(seed, purpose, len(sizes))
    shuffled = pd.DataFrame({"stratum": strata[first_rows][order], "size": sizes[order]})
    by_stratum = shuffled.groupby("stratum")["size"]
    reached, total = by_stratum.cumsum().to_numpy(), by_stratum.transform("sum").to_numpy()
    chosen = np.empty(len(sizes), bool)
    chosen[order] = (reached - sizes[order] / 2 <= share * total) & (reached < total)
    aside = chosen[group_of_row]
    # A group of mixed rows can take with it the only rows of another stratum.
    for stratum in np.setdiff1d(strata[aside], strata[~aside]):
        aside &= groups != groups[(strata == stratum).argmax()]
    return aside
