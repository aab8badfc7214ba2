"""Are spoilt rows flagged, and good new ones not? odd_rows.py FILE... [--seeds N]

Each seed keeps a quarter of the specimens back as new rows, and maps the others: once as they are,
and once with a few of them spoilt. For spectra, a first table gives the share of rows whose nearest
neighbour is their own replicate, under each projection of the whole file.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from neuroplane import SelfOrganizingMap, SomSettings, analyse, read_table
from neuroplane.data.splitting import row_groups

PEAK, NOISE = 0.05, 0.01
"""The height of an added peak and the deviation of added noise, as shares of a spectrum's range."""
FAR = 15
"""How many of its column's deviations a spoilt cell is moved by."""


def spoilt(rows: pd.DataFrame, spectra: bool, random: np.random.Generator) -> dict[str, np.ndarray]:
    values = rows.to_numpy()
    if not spectra:
        columns = random.choice(np.flatnonzero(values.std(axis=0)), len(values))
        return {"far cell": values + FAR * np.diag(values.std(axis=0))[columns]}
    ranges, along = np.ptp(values, axis=1)[:, None], np.linspace(0, 1, values.shape[1])
    offsets = along - random.uniform(0.05, 0.95, (len(values), 1))
    return {
        "peak": values + PEAK * ranges * np.exp(-((offsets / 0.01) ** 2) / 2),
        "reversed": values[:, ::-1],
        "noise": values + NOISE * ranges * random.normal(size=values.shape),
    }


def replicates(file: Path, seeds: int) -> dict[str, str]:
    shares = {}
    for method in ("cmlhl", "mlhl", "pca", None):
        found = []
        for seed in range(seeds):
            # The share is that of the rows that the map sees, so the map itself can be brief.
            settings = SomSettings(
                (2, 2), reduce=method, compare=False, clusters=1, radius=1, random_state=seed
            )
            (own,) = analyse(file, settings).record["replicates"].values()
            found.append(own["nearest_is_replicate"])
        shares[method or "none"] = f"{min(found):.2f} to {max(found):.2f}"
    return shares


def flagged(file: Path, reduce: str | None, dirty: bool, seed: int) -> dict[str, float]:
    table, random = read_table(file), np.random.default_rng(seed)
    groups = row_groups(table.features.to_numpy(), table.specimens)
    held = random.permutation(groups.max() + 1)[groups] % 4 == 0
    faults, rows = (
        spoilt(table.features, table.specimens is not None, random),
        table.features.copy(),
    )
    planted = random.permutation(np.flatnonzero(~held))[: 2 * len(faults) * dirty]
    for row, faulty in zip(planted, [*faults.values()] * 2, strict=False):
        rows.iloc[row] = faulty[row]
    model = SelfOrganizingMap(reduce=reduce, random_state=seed).fit(
        rows[~held], None, groups[~held]
    )
    sets = {"good": rows[held], "in training": rows.iloc[planted]}
    sets |= {name: pd.DataFrame(each[held], columns=rows.columns) for name, each in faults.items()}
    return {
        name: model.outliers(each)["outlier"].mean() for name, each in sets.items() if len(each)
    }


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs="+", type=Path)
parser.add_argument("--seeds", type=int, default=5)
arguments = parser.parse_args()
if spectra := [file for file in arguments.files if read_table(file).specimens is not None]:
    print(pd.DataFrame({file.stem: replicates(file, arguments.seeds) for file in spectra}).T, "\n")
rates = {
    (file.stem, reduce or "none", "spoilt" if dirty else "clean"): pd.DataFrame(
        flagged(file, reduce, dirty, seed) for seed in range(arguments.seeds)
    ).mean()
    for file in arguments.files
    for reduce in ("cmlhl", None)
    for dirty in (False, True)
}
print(pd.DataFrame(rates).T.round(3).to_string(na_rep=""))
