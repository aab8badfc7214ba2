"""Compares projections by whether each row's nearest neighbour is one of its own kind."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from neuroplane.data.splitting import subsample
from neuroplane.data.tables import Table
from neuroplane.methods.result import Detail
from neuroplane.wording import listing
from neuroplane_reference.formats import Floats, Indices

UNPROJECTED = "no projection"

_FEWEST_ASKED, _DISTANCES, _DISTANCES_AT_A_TIME = 200, 10_000_000, 1 << 22


def _nearest(points: Floats, asked: Indices, apart: Indices) -> Indices:
    """Among the rows whose number in `apart` differs from the row's own."""
    points = points - points.mean(axis=0)
    halves, found = (points**2).sum(axis=1) / 2, []
    for rows in np.array_split(asked, len(asked) * len(points) // _DISTANCES_AT_A_TIME + 1):
        distances = halves - points[rows] @ points.T
        distances[apart[rows, None] == apart] = np.inf
        found.append(distances.argmin(axis=1))
    return np.concatenate(found)


def nearest_is_alike(
    kinds: np.ndarray, points: Floats, apart: Indices | None = None
) -> float | None:
    """Of the rows that have another of their kind, the share whose nearest row is one."""
    codes = pd.factorize(kinds)[0]
    asked = np.flatnonzero((codes >= 0) & (np.bincount(codes + 1)[codes + 1] > 1))
    if not len(asked):
        return None
    asked = subsample(max(_FEWEST_ASKED, _DISTANCES // len(points)), asked)
    nearest = _nearest(points, asked, np.arange(len(points)) if apart is None else apart)
    return float((codes[nearest] == codes[asked]).mean())


@dataclass(frozen=True)
class Neighbours:
    replicate: float | None
    same_class: float | None
    """Replicates aside, since they would give the class away."""

    @classmethod
    def of(cls, table: Table, points: Floats) -> "Neighbours":
        replicate = same_class = apart = None
        if table.specimens is not None:
            replicate, codes = (
                nearest_is_alike(table.specimens, points),
                pd.factorize(table.specimens)[0],
            )
            if codes.max() > 0:
                apart = np.where(codes < 0, -1 - np.arange(len(codes)), codes)
        if table.labels is not None:
            same_class = nearest_is_alike(table.labels, points, apart)
        return cls(replicate, same_class)


def neighbour_findings(compared: dict[str, Neighbours]) -> list[str]:
    findings = []
    for name, kind in (("replicate", "their own replicate"), ("same_class", "of their own class")):
        shares = {method: getattr(each, name) for method, each in compared.items()}
        if None not in shares.values() and (len(shares) > 1 or name == "replicate"):
            named = [f"{method} " * (len(shares) > 1) + f"{n:.0%}" for method, n in shares.items()]
            sentence = f"Rows whose nearest neighbour is {kind}: {listing(named)}."
            findings.append(Detail(sentence) if len(shares) > 1 else sentence)
    return findings
