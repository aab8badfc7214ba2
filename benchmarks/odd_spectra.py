"""Do replicates stay together, and are spoilt spectra flagged? odd_spectra.py FILE... [--seeds N]

Each seed maps a whole file for the first table. For the second it keeps a quarter of the specimens
back as new rows, and trains on the others, once as they are and once with six of them spoilt.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from neuroplane import SelfOrganizingMap, SomSettings, analyse, read_table

FAULTS = ("peak", "reversed", "noise")
PEAK, NOISE = 0.05, 0.01
"""The height of an added peak and the deviation of added noise, as shares of a spectrum's range."""


def spoilt(spectra: pd.DataFrame, fault: str, random: np.random.Generator) -> pd.DataFrame:
    values, along = spectra.to_numpy(), np.linspace(0, 1, spectra.shape[1])
    ranges, at = np.ptp(values, axis=1)[:, None], random.uniform(0.05, 0.95, (len(values), 1))
    faulty = {
        "peak": values + PEAK * ranges * np.exp(-(((along - at) / 0.01) ** 2) / 2),
        "reversed": values[:, ::-1],
        "noise": values + NOISE * ranges * random.normal(size=values.shape),
    }
    return pd.DataFrame(faulty[fault], spectra.index, spectra.columns)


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
    specimens = pd.factorize(table.specimens)[0]
    held = random.permutation(specimens.max() + 1)[specimens] % 4 == 0
    training, new = table.features[~held].copy(), table.features[held]
    planted = random.permutation(len(training))[: 6 * dirty]
    for number, row in enumerate(planted):
        training.iloc[[row]] = spoilt(training.iloc[[row]], FAULTS[number % 3], random)
    model = SelfOrganizingMap(reduce=reduce, random_state=seed)
    model.fit(training, groups=specimens[~held])
    sets = {"good": new, **{fault: spoilt(new, fault, random) for fault in FAULTS}}
    sets |= {"in training": training.iloc[planted]} if dirty else {}
    return {name: model.outliers(rows)["outlier"].mean() for name, rows in sets.items()}


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs="+", type=Path)
parser.add_argument("--seeds", type=int, default=5)
arguments = parser.parse_args()
print(pd.DataFrame({f.stem: replicates(f, arguments.seeds) for f in arguments.files}).T, "\n")
rates = {
    (file.stem, reduce or "none", "spoilt" if dirty else "clean"): pd.DataFrame(
        flagged(file, reduce, dirty, seed) for seed in range(arguments.seeds)
    ).mean()
    for file in arguments.files
    for reduce in ("cmlhl", None)
    for dirty in (False, True)
}
print(pd.DataFrame(rates).T.round(3).to_string())
