"""Why a row is odd, in words."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d

from neuroplane.data.tables import Table
from neuroplane.methods.result import numbered
from neuroplane.wording import column_title, count, listing
from neuroplane_reference.formats import Floats

from .limits import FEWEST_ROWS
from .subspace import Subspace

_MOST_COLUMNS, _NAMED_ROWS = 3, 5
_BAND_SHARE = 0.08


def told_apart(value: float, other: float) -> tuple[str, str]:
    """With three digits, or as many as it takes to show how the two differ."""

    def written(number: float) -> str:
        size, apart = abs(number) or 1, abs(value - other) or np.inf
        digits = int(np.clip(np.log10(max(size / apart * 300, size * 10)), 3, 12))
        return f"{float(f'{number:.{digits}g}') + 0:.12g}"

    return written(value), written(other)


def cell_reasons(
    names: Sequence[str], given: Floats, cleaned: Floats, expected: Floats, blame: Floats
) -> list[str]:
    """For each row, the cells that are most to blame. `cleaned` has their gaps filled."""
    reasons = []
    known = np.where(given == cleaned, given, np.nan)
    for values, usual, shares in zip(known, expected, blame, strict=True):
        worst = np.argsort(-shares, kind="stable")[:_MOST_COLUMNS]
        parts = [
            "{} is {} (expected {})".format(
                column_title(names[at]), *told_apart(values[at], usual[at])
            )
            for at in worst[shares[worst] >= 0.4 * shares[worst[0]]]
            if not np.isnan(values[at])
        ]
        # A gap is filled with its column's median, which may be all that is odd.
        if gaps := [column_title(names[at]) for at in np.flatnonzero(np.isnan(values)).tolist()]:
            parts.append(f"{listing(gaps, _MOST_COLUMNS)} {'are' if gaps[1:] else 'is'} missing")
        reasons.append("; ".join(parts))
    return reasons


def _spectrum_reason(names: Sequence[str], misfit: Floats) -> str:
    squares, width = misfit**2, max(3, round(_BAND_SHARE * len(misfit)))
    channel = int(squares.argmax())
    side = "high" if misfit[channel] > 0 else "low"
    in_band = width * uniform_filter1d(squares, width, mode="constant")[channel]
    if in_band > 0.4 * squares.sum():
        return f"the spectrum is too {side} near {names[channel]}"
    # White noise changes from channel to channel by twice its own power.
    if (np.diff(misfit) ** 2).sum() > squares.sum():
        return "the spectrum is noisy"
    return f"the spectrum has another shape, and differs most near {names[channel]}"


def judge(
    subspace: Subspace, names: Sequence[str], given: Floats, cleaned: Floats, spectra: bool
) -> tuple[Floats, np.ndarray]:
    """Each row's oddness, and the reason for those beyond 1."""
    oddness, reasons = subspace.oddness(cleaned), np.full(len(given), "", object)
    if (odd := oddness > 1).any():
        reasons[odd] = (
            [_spectrum_reason(names, misfit) for misfit in subspace.misfits(cleaned[odd])]
            if spectra
            else cell_reasons(names, given[odd], cleaned[odd], *subspace.blame(cleaned[odd]))
        )
    return oddness, reasons


def ranked(verdicts: pd.DataFrame, table: Table | None = None) -> pd.DataFrame:
    """The outliers, oddest first."""
    rows = numbered(verdicts[["oddness", "reason"]], table)[verdicts["outlier"] == 1]
    return rows.sort_values("oddness", ascending=False, kind="stable")


def odd_rows_finding(verdicts: pd.DataFrame, table: Table | None = None) -> str:
    if "outlier" not in verdicts:
        return "This model is of format 1, and has no limit for odd rows. Train it again for one."
    if verdicts["oddness"].isna().all():
        return f"It takes {FEWEST_ROWS} training rows that differ to tell which rows are odd."
    odd = ranked(verdicts)
    if odd.empty:
        return "No row is odd."
    names = [table.name_of(row) if table else f"row {row + 1}" for row in odd.index[:_NAMED_ROWS]]
    others = f" Then come {listing([*names[1:], *odd.index[_NAMED_ROWS:]], _NAMED_ROWS - 1)}."
    return (
        f"{count(len(odd), 'row is', 'rows are')} odd{', most of all' if len(odd) > 1 else ':'} "
        f"{names[0]}, where {odd['reason'].iloc[0]}.{others if len(odd) > 1 else ''}"
    )
