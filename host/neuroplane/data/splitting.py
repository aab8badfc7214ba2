"""Sets rows aside for testing, without letting duplicates end up on both sides."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from neuroplane_reference.formats import Floats, Indices
from neuroplane_reference.sampling import seeded_bytes

_FEW_LEVELS, _TIMES_CHANCE, _MANY_COPIES = 40, 50, 10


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


def _variables(values: Floats) -> Iterator[Indices]:
    """Each column's levels, numbered. Neighbouring 0/1 columns that exclude each other are one."""
    block = np.zeros(len(values), np.int64)
    for level, column in enumerate(values.T, 1):
        if not ((ones := column == 1) | (column == 0) | np.isnan(column)).all():
            yield pd.factorize(column, use_na_sentinel=False)[0]
            continue
        if block[ones].any():
            yield block
            block = np.zeros_like(block)
        block[ones] = level
    yield block


def _expected_copies(values: Floats, copies: Indices) -> Floats:
    """Of each row, by chance. 0 if any column is a measurement, and not a few levels."""
    rows = len(values)
    if any(len(pd.unique(column)) > _FEW_LEVELS for column in values.T):
        return np.zeros(rows)
    expected = np.full(rows, float(rows))
    for levels in _variables(values):
        counts = np.bincount(levels)
        # A row's own copies must not make its values look common.
        usual = np.minimum(counts[levels], rows / np.count_nonzero(counts))
        expected *= np.maximum(counts[levels] - copies, usual) / rows
    return expected


def _duplicates(values: Floats) -> Indices:
    """Numbers the rows. Equal ones share a number, unless chance would have made them equal."""
    # Adding zero makes -0.0 and 0.0 the same.
    values = values + 0.0
    rows = len(values)
    patterns = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(values), index=False))[0]
    copies = np.bincount(patterns)[patterns]
    if copies.max() == 1:
        return np.asarray(patterns)
    expected = _expected_copies(values, copies)
    # Columns that depend on each other make a common row look unlikely, but nobody copies so many.
    copied = (copies - 1 > _TIMES_CHANCE * expected) & (copies <= max(_MANY_COPIES, rows / 20))
    return np.asarray(pd.factorize(np.where(copied, patterns, rows + np.arange(rows)))[0])


def row_groups(values: Floats, specimens: np.ndarray | None = None) -> Indices:
    """Numbers the groups of rows that are duplicates or share a specimen, as they first appear."""
    groups = _duplicates(values)
    if specimens is not None:
        specimen = pd.factorize(np.asarray(specimens))[0]
        known, first = specimen >= 0, groups.max() + 1
        nodes = first + specimen.max() + 1
        links = coo_array(
            (np.ones(known.sum()), (groups[known], first + specimen[known])), (nodes, nodes)
        )
        groups = pd.factorize(connected_components(links, directed=False)[1][groups])[0]
    return np.asarray(groups, np.int64)


def holdout_mask(groups: Indices, strata: Indices, share: float, seed: int) -> np.ndarray:
    """Marks about `share` of each stratum's rows, in whole groups, and never all of a stratum."""
    _, first_rows, group_of_row, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    order = seeded_order(seed, "holdout", len(sizes))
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


def fold_numbers(groups: Indices, strata: Indices, folds: int, seed: int) -> Indices:
    """For each row. Whole groups are dealt out, stratum by stratum; few groups give fewer folds."""
    _, first_rows, group_of_row, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    # Groups of like size are dealt one after another, which keeps the folds alike in size.
    keys = seeded_order(seed, "folds", len(sizes)), -np.log2(sizes).astype(int), strata[first_rows]
    numbers = np.empty(len(sizes), np.int64)
    numbers[np.lexsort(keys)] = np.arange(len(sizes)) % folds
    return numbers[group_of_row]
